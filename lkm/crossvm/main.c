// SPDX-License-Identifier: GPL-2.0
/* ubypass_crossvm.ko. Each session and each open file holds it. */
#include <linux/module.h>

#include "../base/version.h"
#include "caller.h"
#include "device.h"
#include "send.h"

#define STAT_NAME(constant, name, kind, metric, meaning) #name,

static struct ub_extension extension = {
	.name = "crossvm",
	.counter_names = (const char *const []){ UB_STATS(STAT_NAME) },
	.counters = ub_crossvm_counters,
	.counter_count = UB_STAT_COUNT,
	.redirect = &(const struct ub_redirect_operations){
		.concerns = ub_send_concerns,
		.make = ub_send_syscall,
		.inherit = ub_caller_inherit,
		.end = ub_caller_end,
	},
};

static int __init crossvm_init(void)
{
	int error = ub_extension_register(&extension);

	if (error)
		return error;
	error = ub_channels_init();
	if (error)
		goto undo_extension;
	error = ub_crossvm_device_init();
	if (error)
		goto undo_channels;
	return 0;

undo_channels:
	ub_channels_exit();
undo_extension:
	ub_extension_unregister(&extension);
	return error;
}

/* The last step also waits for the work that let go of the last session. */
static void __exit crossvm_exit(void)
{
	ub_crossvm_device_exit();
	ub_channels_exit();
	ub_extension_unregister(&extension);
}

module_init(crossvm_init);
module_exit(crossvm_exit);
MODULE_DESCRIPTION("Makes a program's syscalls in another virtual machine");
MODULE_LICENSE("GPL");
MODULE_VERSION(UB_VERSION);
