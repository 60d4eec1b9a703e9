/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ivshmem devices that the broker has set up. Each says by its position register, which no VM
 * can change, which channel it is and which end of it. A channel's memory stays mapped until the
 * module unloads, even if its device is removed.
 */
#ifndef UB_CROSSVM_CHANNEL_H
#define UB_CROSSVM_CHANNEL_H

#include <linux/wait.h>

#include "../../kernel-hooks/cached_bar.h"
#include "wire.h"

struct ub_channel {
	void __iomem *registers;
	struct ub_bar region;
	u32 position;
	bool is_up;
	wait_queue_head_t doorbell;
	spinlock_t counting;			/* of the words in the region that many threads raise */
	unsigned long calling, claimed;		/* a bit for each block */
};

int ub_channels_init(void);
void ub_channels_exit(void);
struct ub_channel *ub_channel_find(unsigned int number);
bool ub_channel_leads_to_broker(const struct ub_channel *channel);
void ub_channel_ring(const struct ub_channel *channel);
size_t ub_channel_half(const struct ub_channel *channel, bool outgoing);
void ub_channel_raise(struct ub_channel *channel, u32 *counter);
void ub_channel_announce(struct ub_channel *channel);
int ub_channel_wait(struct ub_channel *channel, bool (*is_over)(const void *subject),
		    const void *subject, unsigned int state, long timeout);

/* From the start of a half. */
static inline size_t ub_block_offset(unsigned int block)
{
	return UB_HEAD_SIZE + block * (size_t)UB_BLOCK_SIZE;
}

#endif /* UB_CROSSVM_CHANNEL_H */
