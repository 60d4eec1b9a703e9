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
#if UB_HAS_RSEQ_EVENTS
#define __rseq_handle_slowpath		ub_run_rseq_work
#define RSEQ_WORK "__rseq_handle_slowpath"
#else
#define __rseq_handle_notify_resume	ub_run_rseq_work
#define RSEQ_WORK "__rseq_handle_notify_resume"
#endif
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

#include "state.h"
#include "symbols.h"

DEFINE_STATIC_CALL_NULL(ub_filter, ub_filter_t);
DEFINE_STATIC_CALL_NULL(ub_load_vector_registers, void (void));
DEFINE_STATIC_CALL_NULL(ub_enter_probes, void (void *unused, struct pt_regs *regs, long nr));
DEFINE_STATIC_CALL_NULL(ub_audit_entry, void (int nr, unsigned long a, unsigned long b,
					      unsigned long c, unsigned long d));
DEFINE_STATIC_CALL_NULL(ub_audit_exit, void (int success, long result));
DEFINE_STATIC_CALL_NULL(ub_exit_probes, void (void *unused, struct pt_regs *regs, long result));
DEFINE_STATIC_CALL_NULL(ub_task_work, void (void));
DEFINE_STATIC_CALL_NULL(ub_add_task_work, task_work_add);
DEFINE_STATIC_CALL_NULL(ub_memcg_work, void (gfp_t gfp));
DEFINE_STATIC_CALL_NULL(ub_blkcg_work, void (void));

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

#if UB_HAS_RSEQ_EVENTS
DEFINE_STATIC_CALL_NULL(ub_rseq_work, void (struct pt_regs *regs));

void ub_run_rseq_work(struct pt_regs *regs)
{
	static_call(ub_rseq_work)(regs);
}
#else
DEFINE_STATIC_CALL_NULL(ub_rseq_work, void (struct ksignal *signal, struct pt_regs *regs));
#endif

#if defined(CONFIG_RSEQ) && !UB_HAS_RSEQ_EVENTS
void ub_run_rseq_work(struct ksignal *signal, struct pt_regs *regs)
{
	static_call(ub_rseq_work)(signal, regs);
}
#endif

int ub_boundary_init(void)
{
	struct tracepoint *sys_exit = ub_tracepoint_find("sys_exit");
	struct tracepoint *sys_enter = ub_tracepoint_find("sys_enter");

	if (sys_enter && sys_exit) {
		static_call_update(ub_enter_probes, sys_enter->iterator);
		static_call_update(ub_exit_probes, sys_exit->iterator);
	}
	if (ub_symbol_bind(ub_filter, IS_ENABLED(CONFIG_SECCOMP), UB_FILTER_FUNCTION) &&
	    ub_symbol_bind(ub_load_vector_registers, true, "switch_fpu_return") &&
	    ub_symbol_bind(ub_audit_entry, IS_ENABLED(CONFIG_AUDITSYSCALL),
			   "__audit_syscall_entry") &&
	    ub_symbol_bind(ub_add_task_work, true, "task_work_add") &&
	    ub_symbol_bind(ub_task_work, true, "task_work_run") &&
	    ub_symbol_bind(ub_audit_exit, IS_ENABLED(CONFIG_AUDITSYSCALL),
			   "__audit_syscall_exit") &&
	    ub_symbol_bind(ub_memcg_work, IS_ENABLED(CONFIG_MEMCG), MEMCG_WORK) &&
	    ub_symbol_bind(ub_blkcg_work, IS_ENABLED(CONFIG_BLK_CGROUP),
			   "blkcg_maybe_throttle_current") &&
	    ub_symbol_bind(ub_rseq_work, IS_ENABLED(CONFIG_RSEQ), RSEQ_WORK))
		return 0;
	return -ENOENT;
}

/* trace_sys_enter() and trace_sys_exit() are not exported. Their probes count on this protection. */
#ifdef DECLARE_TRACE_SYSCALL	/* since 6.13 they may sleep */
#define FIRE(probes, regs, value) do {			\
	guard(rcu_tasks_trace)();			\
	static_call_cond(probes)(NULL, regs, value);	\
} while (0)
#else
#define FIRE(probes, regs, value) do {			\
	preempt_disable_notrace();			\
	static_call_cond(probes)(NULL, regs, value);	\
	preempt_enable_notrace();			\
} while (0)
#endif

/*
 * syscall_trace_enter(), in its order, for the three kinds of work that do not end a chain. Returns
 * the syscall to make, which a tracer or a probe may have changed, or -1 for none.
 */
long ub_boundary_enter(struct pt_regs *regs, unsigned long work)
{
	if (work & SYSCALL_WORK_SECCOMP && !ub_state_filter_permits())
		return -1;
	if (work & SYSCALL_WORK_SYSCALL_TRACEPOINT)
		FIRE(ub_enter_probes, regs, (int)regs->orig_ax);
	if (audit_context())
		static_call_cond(ub_audit_entry)(regs->orig_ax, regs->di, regs->si, regs->dx,
						 regs->r10);
	return (int)regs->orig_ax;
}

/* syscall_exit_work(), less ptrace. When the chain ends the kernel finds the audit record closed. */
void ub_boundary_leave(struct pt_regs *regs, unsigned long work)
{
	if (audit_context())
		static_call_cond(ub_audit_exit)(is_syscall_success(regs), regs->ax);
	if (work & SYSCALL_WORK_SYSCALL_TRACEPOINT)
		FIRE(ub_exit_probes, regs, regs->ax);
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
	if (static_call(ub_add_task_work)(current, &quiet->work, TWA_RESUME))
		return;
	__module_get(THIS_MODULE);
	quiet->pending = true;
	clear_syscall_work(SYSCALL_TRACEPOINT);
}

/* It may move regs->ip. */
void ub_boundary_resume(struct pt_regs *regs)
{
#if UB_HAS_RSEQ_EVENTS
	/* The kernel tries a quick way first, which is inline. This is what that falls back on. */
	if (_TIF_RSEQ && test_and_clear_thread_flag(TIF_RSEQ))
		ub_run_rseq_work(regs);
#endif
	resume_user_mode_work(regs);
#ifdef CONFIG_UNWIND_USER	/* since 6.17, perf keeps a user stack trace until user mode */
	scoped_guard(irq)
		unwind_reset_info();
#endif
}
