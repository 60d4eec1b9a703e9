// SPDX-License-Identifier: GPL-2.0
/* Providers and their devices. The syscall is answered for as long as there is one. */
#include <linux/uaccess.h>

#include "../../kernel-hooks/spare_syscall.h"
#include "table.h"

static_assert(UBYPASS_FASTCALL_SYSCALL == UB_SPARE_SYSCALL);

static DEFINE_MUTEX(providers_lock);
static unsigned int provider_count;

static long add_entry(struct ub_fastcall_provider *provider, unsigned long argument)
{
	struct ub_fastcall_slot *slot = ub_slot_create(provider, argument);
	int index;

	if (IS_ERR(slot))
		return PTR_ERR(slot);
	index = ub_table_add(slot);
	if (index < 0)
		ub_slot_destroy(slot);
	return index;
}

/* The usual way to reach a driver, for comparison. */
static long call_entry(const struct ub_fastcall_provider *provider, const void __user *argument)
{
	struct ubypass_fastcall_arguments call;

	if (copy_from_user(&call, argument, sizeof(call)))
		return -EFAULT;
	return ub_fastcall_from_device(provider, &(struct pt_regs){
		.di = call.index, .si = call.a, .dx = call.b, .r10 = call.c, .r8 = call.d, .r9 = call.e,
	});
}

static long on_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct ub_fastcall_provider *provider =
		container_of(file->private_data, struct ub_fastcall_provider, device);

	switch (command) {
	case UBYPASS_FASTCALL_REGISTER:
		return add_entry(provider, argument);
	case UBYPASS_FASTCALL_DEREGISTER:
		return ub_table_remove(provider, argument);
	case UBYPASS_FASTCALL_CALL:
		return call_entry(provider, (void __user *)argument);
	}
	return -ENOTTY;
}

static void count_one_less(void)
{
	lockdep_assert_held(&providers_lock);
	if (--provider_count)
		return;
	ub_tables_set_served(false);
	ub_spare_syscall_release();
}

int ub_fastcall_provider_register(struct ub_fastcall_provider *provider)
{
	int error = 0;

	snprintf(provider->device_name, sizeof(provider->device_name), "ubypass_%s", provider->name);
	snprintf(provider->node_name, sizeof(provider->node_name), "ubypass/%s", provider->name);
	/* Field by field, since a file may still be open from before its device was removed. */
	provider->operations.owner = provider->owner;
	provider->operations.unlocked_ioctl = on_ioctl;
	provider->device.minor = MISC_DYNAMIC_MINOR;
	provider->device.name = provider->device_name;
	provider->device.nodename = provider->node_name;
	provider->device.fops = &provider->operations;

	mutex_lock(&providers_lock);
	if (!provider_count)
		error = ub_spare_syscall_take(ub_fastcall_from_syscall);
	if (!error) {
		provider_count++;
		ub_tables_set_served(true);
		error = misc_register(&provider->device);
		ub_tables_admit(provider, !error);
		if (error)
			count_one_less();
	}
	mutex_unlock(&providers_lock);
	return error;
}
EXPORT_SYMBOL_GPL(ub_fastcall_provider_register);

void ub_fastcall_provider_unregister(struct ub_fastcall_provider *provider)
{
	mutex_lock(&providers_lock);
	misc_deregister(&provider->device);
	ub_tables_admit(provider, false);
	ub_tables_revoke(provider);
	count_one_less();
	mutex_unlock(&providers_lock);
}
EXPORT_SYMBOL_GPL(ub_fastcall_provider_unregister);
