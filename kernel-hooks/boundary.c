// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's own entry and exit work, run between the syscalls of a chain. Signal delivery is
 * left out on purpose: it can end the thread, so a signal always ends the chain first.
 */
#include "compat.h"

/*
 * resume_user_mode_work() is inline, and what it calls is not exported. Those calls are pointed
 * at stand-ins, so that a kernel which does more there fails to link and loses no work.
 */
#define task_work_run			ub_run_task_work
#define blkcg_maybe_throttle_current	ub_run_blkcg_work
#define __rseq_handle_notify_resume	ub_run_rseq_work
#if UB_HAS_INLINE_OVER_HIGH
#define __mem_cgroup_handle_over_high	ub_run_memcg_work
#define MEMCG_WORK "__mem_cgroup_handle_over_high"
#else
#define mem_cgroup_handle_over_high	ub_run_memcg_work
#define MEMCG_WORK "mem_cgroup_handle_over_high"
#endif

#include <linux/audit.h>
#include <linux/entry-common.h>
#include <linux/key.h>
#include <linux/module.h>
#include <linux/resume_user_mode.h>
#include <linux/tracepoint.h>

#include "hooks.h"

#if UB_HAS_SYSCALL_TRACE_ENTER
DEFINE_STATIC_CALL_NULL(ub_entry_work, syscall_trace_enter);
#define ENTRY_WORK "syscall_trace_enter"
#else
DEFINE_STATIC_CALL_NULL(ub_entry_work, syscall_enter_from_user_mode_work);
#define ENTRY_WORK "syscall_enter_from_user_mode_work"
#endif

DEFINE_STATIC_CALL_NULL(ub_audit_exit, void (int success, long result));
DEFINE_STATIC_CALL_NULL(ub_exit_probes, void (void *unused, struct pt_regs *regs, long result));
DEFINE_STATIC_CALL_NULL(ub_task_work, void (void));
DEFINE_STATIC_CALL_NULL(ub_add_task_work, task_work_add);
DEFINE_STATIC_CALL_NULL(ub_memcg_work, void (gfp_t gfp));
DEFINE_STATIC_CALL_NULL(ub_blkcg_work, void (void));
DEFINE_STATIC_CALL_NULL(ub_rseq_work, void (struct ksignal *signal, struct pt_regs *regs));

void ub_run_task_work(void)
{
	static_call(ub_task_work)();
}

#ifdef CONFIG_MEMCG
void ub_run_memcg_work(gfp_t gfp)
{
	static_call(ub_memcg_work)(gfp);
}
#endif

#ifdef CONFIG_BLK_CGROUP
void ub_run_blkcg_work(void)
{
	static_call(ub_blkcg_work)();
}
#endif

#ifdef CONFIG_RSEQ
void ub_run_rseq_work(struct ksignal *signal, struct pt_regs *regs)
{
	static_call(ub_rseq_work)(signal, regs);
}
#endif

int ub_boundary_init(void)
{
	struct tracepoint *sys_exit = ub_tracepoint_find("sys_exit");

	if (sys_exit)
		static_call_update(ub_exit_probes, sys_exit->iterator);
	if (ub_symbol_bind(ub_entry_work, true, ENTRY_WORK) &&
	    ub_symbol_bind(ub_add_task_work, true, "task_work_add") &&
	    ub_symbol_bind(ub_task_work, true, "task_work_run") &&
	    ub_symbol_bind(ub_audit_exit, IS_ENABLED(CONFIG_AUDITSYSCALL),
			   "__audit_syscall_exit") &&
	    ub_symbol_bind(ub_memcg_work, IS_ENABLED(CONFIG_MEMCG), MEMCG_WORK) &&
	    ub_symbol_bind(ub_blkcg_work, IS_ENABLED(CONFIG_BLK_CGROUP),
			   "blkcg_maybe_throttle_current") &&
	    ub_symbol_bind(ub_rseq_work, IS_ENABLED(CONFIG_RSEQ), "__rseq_handle_notify_resume"))
		return 0;
	return -ENOENT;
}

/* The current thread runs @work on its way to user mode, or as it exits. */
int ub_boundary_add_work(struct callback_head *work)
{
	return static_call(ub_add_task_work)(current, work, TWA_RESUME);
}

/* trace_sys_exit(), which is not exported, with the protection that its probes count on. */
static void fire_exit_tracepoint(struct pt_regs *regs)
{
#ifdef DECLARE_TRACE_SYSCALL	/* since 6.13 they may sleep */
	guard(rcu_tasks_trace)();
	static_call_cond(ub_exit_probes)(NULL, regs, regs->ax);
#else
	preempt_disable_notrace();
	static_call_cond(ub_exit_probes)(NULL, regs, regs->ax);
	preempt_enable_notrace();
#endif
}

/* syscall_exit_work(), less ptrace. When the chain ends the kernel finds the audit record closed. */
void ub_boundary_leave(struct pt_regs *regs, unsigned long work)
{
	if (audit_context())
		static_call_cond(ub_audit_exit)(is_syscall_success(regs), regs->ax);
	if (work & SYSCALL_WORK_SYSCALL_TRACEPOINT)
		fire_exit_tracepoint(regs);
}

/* If tracing has ended meanwhile, the flag only costs the thread a test of a disabled tracepoint. */
static void trace_again(struct callback_head *work)
{
	set_syscall_work(SYSCALL_TRACEPOINT);
	container_of(work, struct ub_quiet_exit, work)->pending = false;
	module_put(THIS_MODULE);
}

/*
 * The kernel fires sys_exit when the hook returns, which after a hand-back would report a syscall
 * that no one made. It goes by the thread's flag, and runs task work after that and before user
 * mode, so the flag is taken away until then. Task work also runs before a thread's exit can free
 * @quiet, since it precedes the delivery of any signal.
 */
void ub_boundary_leave_quietly(struct ub_quiet_exit *quiet)
{
	if (WARN_ON_ONCE(quiet->pending))
		return;
	init_task_work(&quiet->work, trace_again);
	if (ub_boundary_add_work(&quiet->work))
		return;
	__module_get(THIS_MODULE);
	quiet->pending = true;
	clear_syscall_work(SYSCALL_TRACEPOINT);
}

/* It may move regs->ip. */
void ub_boundary_resume(struct pt_regs *regs)
{
	resume_user_mode_work(regs);
}
