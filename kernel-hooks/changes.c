// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the module of two changes that no mmu notifier reports: a file is about to be written, and
 * a process has mapped a device. ftrace calls us at the top of the kernel functions concerned. A
 * watch through fsnotify would instead slow every read and write on the file system.
 */
#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/mm.h>

#include "hooks.h"
#include "symbols.h"

#ifndef ftrace_regs_get_argument	/* since 6.2 */
#define ftrace_regs_get_argument(fregs, n) regs_get_kernel_argument(&(fregs)->regs, n)
#endif

static struct ub_change_events tell __ro_after_init;

/* The opener has taken its write count, so a check that this is too early for sees that. */
static void on_open(unsigned long ip, unsigned long caller, struct ftrace_ops *ops,
		    struct ftrace_regs *regs)
{
	const struct file *file = (void *)ftrace_regs_get_argument(regs, 0);

	if (file->f_mode & FMODE_WRITE && S_ISREG(file_inode(file)->i_mode))
		tell.writing(file_inode(file));
}

/* truncate(2) holds a write count too, but opens nothing. */
static void on_truncate(unsigned long ip, unsigned long caller, struct ftrace_ops *ops,
			struct ftrace_regs *regs)
{
	tell.writing(d_inode((struct dentry *)ftrace_regs_get_argument(regs, 1)));
}

/* Every new mapping passes here, with the flags that its driver has given it. */
static void on_mapping(unsigned long ip, unsigned long caller, struct ftrace_ops *ops,
		       struct ftrace_regs *regs)
{
	const struct vm_area_struct *vma = (void *)ftrace_regs_get_argument(regs, 0);

	if (ub_memory_is_device(vma))
		tell.mapped_device(vma->vm_mm);
}

/* Permanent, since safety must not depend on kernel.ftrace_enabled. */
#define PROBE(name, callback) { name, { .func = callback, .flags = FTRACE_OPS_FL_PERMANENT } }

static struct probe {
	const char *function;
	struct ftrace_ops ops;
} probes[] = {
	PROBE("security_file_open", on_open),
	PROBE("do_truncate", on_truncate),
	PROBE("perf_event_mmap", on_mapping),
};

static int attach(struct probe *probe)
{
	void *site = ub_symbol_find(probe->function);
	int error = site ? ftrace_set_filter_ip(&probe->ops, (unsigned long)site, 0, 0) : -ENOENT;

	error = error ?: register_ftrace_function(&probe->ops);
	if (error) {
		pr_err("cannot follow the kernel's %s (error %d)\n", probe->function, error);
		ftrace_free_filter(&probe->ops);
	}
	return error;
}

static void detach_before(struct probe *probe)
{
	while (probe-- > probes) {
		unregister_ftrace_function(&probe->ops);
		ftrace_free_filter(&probe->ops);
	}
}

int ub_changes_init(const struct ub_change_events *handlers)
{
	struct probe *probe;
	int error;

	tell = *handlers;
	for (probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		error = attach(probe);
		if (error) {
			detach_before(probe);
			return error;
		}
	}
	return 0;
}

void ub_changes_exit(void)
{
	detach_before(probes + ARRAY_SIZE(probes));
}
