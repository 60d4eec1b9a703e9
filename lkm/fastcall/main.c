// SPDX-License-Identifier: GPL-2.0
/* ubypass_fastcall.ko. Each provider's module holds it, and it serves nothing without one. */
#include <linux/kobject.h>
#include <linux/mmu_notifier.h>
#include <linux/module.h>
#include <linux/proc_fs.h>

#include "../base/version.h"
#include "../control/extension.h"
#include "gate.h"
#include "stats.h"
#include "table.h"

static ssize_t fastcall_entry_show(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	return sysfs_emit(page, "%u\n", ub_gates_are_on());
}

static ssize_t fastcall_entry_store(struct kobject *kobj, struct kobj_attribute *file,
				    const char *text, size_t size)
{
	u32 value;

	if (kstrtou32(text, 10, &value) || value > 1)
		return -EINVAL;
	return ub_gates_set_on(value) ?: size;
}

static bool obey(const char *command)
{
	if (!sysfs_streq(command, "revoke"))
		return false;
	ub_tables_revoke(NULL);
	return true;
}

static void shut_gates(void)
{
	ub_gates_set_on(false);
}

#define STAT_NAME(constant, name, kind, metric, meaning) #name,

static struct kobj_attribute entry_file = __ATTR_RW(fastcall_entry);
static struct attribute *files[] = { &entry_file.attr, NULL };
static struct proc_dir_entry *report;

static struct ub_extension extension = {
	.name = "fastcall",
	.counter_names = (const char *const []){ UB_STATS(STAT_NAME) },
	.counters = ub_fastcall_counters,
	.counter_count = UB_STAT_COUNT,
	.files = &(const struct attribute_group){ .attrs = files },
	.obey = obey,
	.on_lockdown = shut_gates,
	.answer_spare = ub_fastcall_from_chain,
	.way_back = ub_gate_way_back,
};

static int __init fastcall_init(void)
{
	int error = ub_gates_init(ub_tables_hide);

	if (error)
		return error;
	report = proc_create_single("ubypass/fastcalls", 0400, NULL, ub_tables_show);
	error = report ? ub_extension_register(&extension) : -ENOMEM;
	if (error) {
		proc_remove(report);
		ub_gates_exit();
	}
	return error;
}

/* The last provider has closed every table, so no window is left for an NMI to fall in. */
static void __exit fastcall_exit(void)
{
	ub_extension_unregister(&extension);
	proc_remove(report);
	ub_gates_exit();
	/* A thread may still be on its way out of task work that has let go of the module. */
	synchronize_rcu_tasks();
	mmu_notifier_synchronize();
}

module_init(fastcall_init);
module_exit(fastcall_exit);
MODULE_DESCRIPTION("Privileged functions that a process calls without the kernel's entry code");
MODULE_LICENSE("GPL");
MODULE_VERSION(UB_VERSION);
