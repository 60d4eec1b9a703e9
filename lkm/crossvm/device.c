// SPDX-License-Identifier: GPL-2.0
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../../kernel-hooks/files.h"
#include "caller.h"
#include "device.h"

#define NO_CLAIM (-1)

/* The part of a channel that one descriptor reaches. It is set once. */
struct view {
	struct ub_channel *channel;
	size_t start, size;
	int claim;
};

static int narrow_to_claim(struct view *view, unsigned int block)
{
	bool is_offer = ub_channel_leads_to_broker(view->channel);

	if (block >= (is_offer ? UB_OFFERS : UB_SESSIONS))
		return -ERANGE;
	if (test_and_set_bit(block, &view->channel->claimed))
		return -EBUSY;
	view->claim = block;
	view->size = is_offer ? PAGE_SIZE : UB_BLOCK_SIZE;
	view->start += UB_HEAD_SIZE + block * view->size;
	WRITE_ONCE(*(u32 *)(view->channel->region.memory + view->start), 1);
	return 0;
}

static void end_view(struct view *view)
{
	if (view && view->claim != NO_CLAIM) {
		WRITE_ONCE(*(u32 *)(view->channel->region.memory + view->start), 0);
		clear_bit_unlock(view->claim, &view->channel->claimed);
		ub_channel_ring(view->channel);
	}
	kfree(view);
}

static int set_view(struct file *file, const void __user *argument, bool claims)
{
	struct ub_crossvm_place place;
	struct ub_channel *channel;
	struct view *view;
	int error;

	if (copy_from_user(&place, argument, sizeof(place)))
		return -EFAULT;
	channel = ub_channel_find(place.channel);
	if (!channel)
		return -ENODEV;
	/* A stand-in has a view already, and must not so much as touch another block. */
	if (READ_ONCE(file->private_data))
		return -EALREADY;
	view = kmalloc(sizeof(*view), GFP_KERNEL_ACCOUNT);
	if (!view)
		return -ENOMEM;
	if (ub_channel_leads_to_broker(channel))
		*view = (struct view){ channel, 0, UB_CONTROL_SIZE, NO_CLAIM };
	else
		*view = (struct view){ channel, ub_channel_half(channel, false), UB_HALF_SIZE, NO_CLAIM };
	error = claims ? narrow_to_claim(view, place.block) : 0;
	if (!error && cmpxchg(&file->private_data, NULL, view))
		error = -EALREADY;
	if (error)
		end_view(view);
	return error;
}

struct watch {
	const u32 *word;
	u32 value;
};

static bool has_changed(const void *subject)
{
	const struct watch *watch = subject;

	return READ_ONCE(*watch->word) != watch->value;
}

static int wait_for_change(const struct view *view, const void __user *argument)
{
	struct ub_crossvm_wait wait;
	struct watch watch;

	if (copy_from_user(&wait, argument, sizeof(wait)))
		return -EFAULT;
	if (wait.offset >= view->size || wait.offset % sizeof(*watch.word))
		return -EINVAL;
	watch.value = wait.value;
	watch.word = view->channel->region.memory + view->start +
		     array_index_nospec(wait.offset, view->size);
	return ub_channel_wait(view->channel, has_changed, &watch, TASK_INTERRUPTIBLE,
			       MAX_SCHEDULE_TIMEOUT);
}

static long on_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	const struct view *view = READ_ONCE(file->private_data);

	switch (command) {
	case UB_CROSSVM_OPEN:
	case UB_CROSSVM_CLAIM:
		return set_view(file, (void __user *)argument, command == UB_CROSSVM_CLAIM);
	case UB_CROSSVM_ATTACH:
		return view ? -EALREADY : ub_caller_attach((void __user *)argument);
	case UB_CROSSVM_WAIT:
		return view ? wait_for_change(view, (void __user *)argument) : -ENXIO;
	case UB_CROSSVM_RING:
		if (view)
			ub_channel_ring(view->channel);
		return view ? 0 : -ENXIO;
	}
	return -ENOTTY;
}

static int on_mmap(struct file *file, struct vm_area_struct *vma)
{
	const struct view *view = READ_ONCE(file->private_data);

	if (!view || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	return ub_bar_map_to_user(&view->channel->region, view->start, view->size, vma);
}

static int on_open(struct inode *inode, struct file *file)
{
	file->private_data = NULL;
	return 0;
}

static int on_release(struct inode *inode, struct file *file)
{
	end_view(file->private_data);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = on_open,
	.release = on_release,
	.unlocked_ioctl = on_ioctl,
	.mmap = on_mmap,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ubypass-crossvm",
	.nodename = "ubypass/crossvm",
	.fops = &operations,
};

int ub_crossvm_device_init(void)
{
	return ub_files_init() ?: misc_register(&device);
}

void ub_crossvm_device_exit(void)
{
	misc_deregister(&device);
}
