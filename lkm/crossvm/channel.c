// SPDX-License-Identifier: GPL-2.0
#include <linux/interrupt.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>

#include "../base/ivshmem.h"
#include "channel.h"
#include "stats.h"

static_assert(sizeof(struct ub_session_block) <= UB_BLOCK_SIZE);
static_assert(UB_HEAD_SIZE + UB_SESSIONS * UB_BLOCK_SIZE <= UB_HALF_SIZE);

static struct ub_channel channels[UB_CHANNELS];

struct ub_channel *ub_channel_find(unsigned int number)
{
	struct ub_channel *channel;

	if (number >= UB_CHANNELS)
		return NULL;
	channel = &channels[array_index_nospec(number, UB_CHANNELS)];
	/* Pairs with probe(). */
	return smp_load_acquire(&channel->is_up) ? channel : NULL;
}

bool ub_channel_leads_to_broker(const struct ub_channel *channel)
{
	return channel == channels;
}

void ub_channel_ring(const struct ub_channel *channel)
{
	if (READ_ONCE(channel->is_up))
		writel((channel->position ^ 1) << 16, channel->registers + UB_IVSHMEM_DOORBELL);
	ub_stat_add(CROSSVM_DOORBELLS, 1);
}

/* Where it starts in the region. */
size_t ub_channel_half(const struct ub_channel *channel, bool outgoing)
{
	return (channel->position % 2 == outgoing) * (size_t)UB_HALF_SIZE;
}

/* No locked instruction touches the region: were it uncached, one would stall the host's bus. */
void ub_channel_raise(struct ub_channel *channel, u32 *counter)
{
	spin_lock(&channel->counting);
	/* The other VM reads the counter, and then what it tells of. */
	virt_store_release(counter, READ_ONCE(*counter) + 1);
	spin_unlock(&channel->counting);
}

/* Tells the other VM's worlds that a session has begun or ended. */
void ub_channel_announce(struct ub_channel *channel)
{
	ub_channel_raise(channel, channel->region.memory + ub_channel_half(channel, true));
	ub_channel_ring(channel);
}

struct waiter {
	struct wait_queue_entry entry;
	bool (*is_over)(const void *subject);
	const void *subject;
};

/* One doorbell serves all the sessions of a channel, and most who wait are not meant. */
static int wake_if_over(struct wait_queue_entry *entry, unsigned int mode, int flags, void *key)
{
	struct waiter *waiter = container_of(entry, struct waiter, entry);

	return waiter->is_over(waiter->subject) ? default_wake_function(entry, mode, flags, key) : 0;
}

/* Returns 0, -ERESTARTSYS or -ETIMEDOUT. @is_over also runs in the doorbell's interrupt. */
int ub_channel_wait(struct ub_channel *channel, bool (*is_over)(const void *subject),
		    const void *subject, unsigned int state, long timeout)
{
	struct waiter waiter = { .is_over = is_over, .subject = subject };
	int result = 1;

	init_wait(&waiter.entry);
	waiter.entry.func = wake_if_over;
	while (result > 0) {
		prepare_to_wait(&channel->doorbell, &waiter.entry, state);
		if (is_over(subject))
			result = 0;
		else if (signal_pending_state(state, current))
			result = -ERESTARTSYS;
		else if (!timeout)
			result = -ETIMEDOUT;
		else
			timeout = schedule_timeout(timeout);
	}
	finish_wait(&channel->doorbell, &waiter.entry);
	return result;
}

static irqreturn_t on_doorbell(int irq, void *data)
{
	struct ub_channel *channel = data;

	ub_stat_add(CROSSVM_WAKE_UPS, 1);
	wake_up_all(&channel->doorbell);
	return IRQ_HANDLED;
}

/* Ends what this VM left behind, if it has been reset. */
static void start_afresh(struct ub_channel *channel)
{
	unsigned int i;

	if (ub_channel_leads_to_broker(channel)) {
		memset(channel->region.memory + UB_HEAD_SIZE, 0, UB_OFFERS * PAGE_SIZE);
		ub_channel_ring(channel);
		return;
	}
	for (i = 0; i < UB_SESSIONS; i++) {
		void *block = channel->region.memory + ub_block_offset(i);
		struct ub_session_block *ours = block + ub_channel_half(channel, true);
		struct ub_session_block *theirs = block + ub_channel_half(channel, false);

		WRITE_ONCE(ours->epoch, 0);
		WRITE_ONCE(theirs->claimed, 0);
	}
	ub_channel_announce(channel);
}

static int listen_to(struct pci_dev *device, struct ub_channel *channel)
{
	int error = pci_alloc_irq_vectors(device, 1, 1, PCI_IRQ_MSIX);

	if (error < 0)
		return error;
	pci_set_master(device);
	return request_irq(pci_irq_vector(device, 0), on_doorbell, 0, KBUILD_MODNAME, channel);
}

static int probe(struct pci_dev *device, const struct pci_device_id *id)
{
	struct ub_channel *channel;
	u32 position, number;
	size_t size;
	int error = pcim_enable_device(device);

	if (error)
		return error;
	position = ub_ivshmem_position(device);
	number = (position - UB_IVSHMEM_FIRST_CHANNEL) / 2;
	size = number ? 2 * UB_HALF_SIZE : UB_CONTROL_SIZE;
	if (number >= UB_CHANNELS || channels[number].position ||
	    pci_resource_len(device, UB_IVSHMEM_MEMORY) != size)
		return -ENODEV;

	channel = &channels[number];
	channel->position = position;
	channel->registers = pci_ioremap_bar(device, UB_IVSHMEM_REGISTERS);
	init_waitqueue_head(&channel->doorbell);
	spin_lock_init(&channel->counting);
	if (!channel->registers)
		return -ENOMEM;
	error = ub_bar_map(&channel->region, &device->resource[UB_IVSHMEM_MEMORY]) ?:
		listen_to(device, channel);
	if (error)
		return error;
	pci_info(device, "channel %u is mapped %s\n", number,
		 ub_bar_is_cached(&channel->region) ? "write-back" : "uncached");
	pci_set_drvdata(device, channel);
	/* Pairs with ub_channel_find(). */
	smp_store_release(&channel->is_up, true);
	start_afresh(channel);
	return 0;
}

static void remove(struct pci_dev *device)
{
	struct ub_channel *channel = pci_get_drvdata(device);

	WRITE_ONCE(channel->is_up, false);
	free_irq(pci_irq_vector(device, 0), channel);
}

static const struct pci_device_id devices[] = { { UB_IVSHMEM_DEVICE }, {} };

static struct pci_driver driver = {
	.name = KBUILD_MODNAME,
	.id_table = devices,
	.probe = probe,
	.remove = remove,
	.driver.suppress_bind_attrs = true,
};

int ub_channels_init(void)
{
	return pci_register_driver(&driver);
}

void ub_channels_exit(void)
{
	struct ub_channel *channel;

	pci_unregister_driver(&driver);
	for (channel = channels; channel < channels + UB_CHANNELS; channel++) {
		ub_bar_unmap(&channel->region);
		if (channel->registers)
			iounmap(channel->registers);
	}
}
