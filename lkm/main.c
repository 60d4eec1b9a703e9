// SPDX-License-Identifier: GPL-2.0
/* Starts the parts, gives each the callbacks that it needs from those above it, and undoes it all. */
#include <linux/mmu_notifier.h>
#include <linux/module.h>
#include <linux/rcupdate.h>

#include "../kernel-hooks/hooks.h"
#include "base/stats.h"
#include "base/version.h"
#include "chain/entry.h"
#include "chain/run_loop.h"
#include "chain/slice.h"
#include "control/procfs.h"
#include "control/switch.h"
#include "control/sysfs.h"
#include "control/upload.h"
#include "space/background.h"
#include "space/eviction.h"
#include "thread/lifetime.h"
#include "thread/profiler.h"

static void on_task_exit(void)
{
	ub_request_on_exit();
	ub_upload_on_exit();
	ub_thread_on_exit();
}

static const struct ub_task_events task_events __initconst = {
	.switching = ub_thread_on_switch,
	.forked = ub_thread_on_fork,
	.executed = ub_thread_on_exec,
	.exiting = on_task_exit,
};

static struct ub_exits __init run_loop_exits(void)
{
	return (struct ub_exits){
		.syscall = ub_syscalls_need_guards ? ub_exit_syscall_guarded : ub_exit_syscall,
		.indirect = ub_follow_indirect,
		.renew = ub_renew,
		.point = ub_exit_point,
	};
}

static int __init ub_init(void)
{
	int error;

	ub_stats_init();
	ub_slices_init();
	ub_images_init(ub_space_evict_one);
	error = ub_platform_check() ?: ub_arena_init(run_loop_exits()) ?:
		ub_hook_init(ub_chain_wants, ub_chain_run) ?: ub_boundary_init() ?:
		ub_memory_init(UB_GUARD_BELOW, UB_GUARD_ABOVE, UB_PROBE_SPAN);
	if (error)
		return error;
	error = ub_threads_init();
	if (error)
		goto undo_memory;
	error = ub_changes_init(&(struct ub_change_events){ ub_source_on_writer, ub_source_on_device });
	if (error)
		goto undo_threads;
	error = ub_spaces_init();
	if (error)
		goto undo_changes;
	error = ub_background_init();
	if (error)
		goto undo_spaces;
	error = ub_ticks_init(ub_run_code, ub_run_code_end, ub_profiler_note_native_tick);
	if (error)
		goto undo_background;
	error = ub_tasks_init(&task_events);
	if (error)
		goto undo_ticks;
	error = ub_nmi_init();
	if (error)
		goto undo_tasks;
	error = ub_procfs_init();
	if (error)
		goto undo_nmi;
	error = ub_sysfs_init();
	if (error)
		goto undo_procfs;
	ub_switch_init();
	return 0;

undo_procfs:
	ub_procfs_exit();
undo_nmi:
	ub_nmi_exit();
undo_tasks:
	ub_tasks_exit();
undo_ticks:
	ub_ticks_exit();
undo_background:
	ub_background_exit();
undo_spaces:
	ub_spaces_exit();
undo_changes:
	ub_changes_exit();
undo_threads:
	ub_threads_free_cache();
undo_memory:
	ub_memory_exit();
	return error;
}

/* No thread is in a chain, since each one that is holds the module. */
static void __exit ub_exit(void)
{
	ub_sysfs_exit();
	ub_procfs_exit();
	ub_switch_exit();
	ub_nmi_exit();
	/* A thread may still be in the trampoline, or just past the end of its lease. */
	synchronize_rcu_tasks();
	ub_ticks_exit();
	ub_tasks_exit();
	ub_threads_exit();
	ub_uploads_exit();
	ub_background_exit();
	ub_spaces_exit();
	mmu_notifier_synchronize();
	ub_changes_exit();
	ub_threads_free_cache();
	ub_memory_exit();
}

module_init(ub_init);
module_exit(ub_exit);
MODULE_DESCRIPTION("Runs the verified user code between hot syscalls inside the kernel");
MODULE_LICENSE("GPL");
MODULE_VERSION(UB_VERSION);
