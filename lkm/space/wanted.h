/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that a process is seen to need, gathered so that one request can ask for all of it.
 * Threads and timer ticks write here without a lock. A lost address only comes up again.
 */
#ifndef UB_WANTED_H
#define UB_WANTED_H

#include <linux/bits.h>
#include <linux/types.h>

struct pt_regs;

#define UB_WANTED_BITS	8
/* Marks an address that is only likely to run. A path has ended at any other. */
#define UB_WANTED_HINT	BIT_ULL(63)

struct ub_wanted {
	unsigned long latest;	/* miss, unless it has been asked for since */
	unsigned int misses;	/* since the last request */
	u64 slots[1 << UB_WANTED_BITS];
};

void ub_wanted_note_miss(struct ub_wanted *wanted, const struct pt_regs *regs);
void ub_wanted_note_hint(struct ub_wanted *wanted, unsigned long ip);
unsigned int ub_wanted_count(const struct ub_wanted *wanted);
size_t ub_wanted_take(struct ub_wanted *wanted, u64 *addresses, size_t room);

static inline void ub_wanted_note_request(struct ub_wanted *wanted)
{
	WRITE_ONCE(wanted->latest, 0);
	WRITE_ONCE(wanted->misses, 0);
}

#endif /* UB_WANTED_H */
