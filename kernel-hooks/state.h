/* SPDX-License-Identifier: GPL-2.0 */
/* The current thread's state, as a chain must read it. Inline, since every slice does. */
#ifndef UB_STATE_H
#define UB_STATE_H

#include <linux/entry-common.h>
#include <linux/posix-timers.h>
#include <linux/sched/prio.h>
#include <linux/sched/signal.h>
#include <asm/fpu/api.h>
#include <asm/fsgsbase.h>

#include "hooks.h"

/* The part of the work before user mode that a chain does itself. */
#ifdef TIF_NEED_RESCHED_LAZY	/* since 6.13 */
#define UB_WORK_RESCHEDULE	(_TIF_NEED_RESCHED | _TIF_NEED_RESCHED_LAZY)
#else
#define UB_WORK_RESCHEDULE	_TIF_NEED_RESCHED
#endif
#ifdef _TIF_RSEQ		/* since 6.19, a context switch raises this instead */
#define UB_WORK_RESUME		(_TIF_NOTIFY_RESUME | _TIF_RSEQ)
#else
#define UB_WORK_RESUME		_TIF_NOTIFY_RESUME
#endif
#define UB_WORK_DONE_IN_CHAIN	(UB_WORK_RESCHEDULE | UB_WORK_RESUME)
#define UB_WORK_SIGNALS		(_TIF_SIGPENDING | _TIF_NOTIFY_SIGNAL)
#define UB_SYSCALL_WORK_EXIT	(SYSCALL_WORK_SYSCALL_AUDIT | SYSCALL_WORK_SYSCALL_TRACEPOINT)

/* For assembly, through <linux/kbuild.h>. */
#define UB_STATE_OFFSETS() do {								\
	OFFSET(TASK_FLAGS, task_struct, thread_info.flags);				\
	OFFSET(TASK_SYSCALL_WORK, task_struct, thread_info.syscall_work);		\
	OFFSET(TASK_PAGEFAULT_DISABLED, task_struct, pagefault_disabled);		\
	DEFINE(FLAGS_OF_SIGNALS, UB_WORK_SIGNALS);					\
	DEFINE(FLAGS_THAT_STOP,								\
	       EXIT_TO_USER_MODE_WORK | _TIF_NEED_FPU_LOAD | _TIF_USER_RETURN_NOTIFY);	\
} while (0)

/* A snapshot for the ub_work_ functions. */
static inline unsigned long ub_work_read(void)
{
	return read_thread_flags();
}

/* A signal, or anything else that only the kernel's own exit may do. */
static inline bool ub_work_ends_chain(unsigned long work)
{
	return work & EXIT_TO_USER_MODE_WORK & ~UB_WORK_DONE_IN_CHAIN;
}

static inline bool ub_work_is_due(unsigned long work)
{
	return work & UB_WORK_DONE_IN_CHAIN;
}

/* Does one piece of what is due. It may sleep, and may move regs->ip. */
static inline void ub_work_do(unsigned long work, struct pt_regs *regs)
{
	if (work & UB_WORK_RESCHEDULE)
		schedule();
	else
		ub_boundary_resume(regs);
}

DECLARE_STATIC_CALL(ub_load_vector_registers, void (void));

/* Interrupts must have been off since @work was read, and stay off for as long as they are used. */
static inline void ub_work_load_vector_registers(unsigned long work)
{
	lockdep_assert_irqs_disabled();
	if (work & _TIF_NEED_FPU_LOAD)
		static_call(ub_load_vector_registers)();
}

static inline unsigned long ub_state_syscall_work(void)
{
	return READ_ONCE(current_thread_info()->syscall_work);
}

static inline bool ub_state_is_only_filtered(void)
{
	return ub_state_syscall_work() == SYSCALL_WORK_SECCOMP;
}

static inline bool ub_state_has_signal(void)
{
	return read_thread_flags() & UB_WORK_SIGNALS;
}

/* Whether all that is due is what every context switch leaves behind. */
static inline bool ub_state_only_resumes(void)
{
	unsigned long work = read_thread_flags() & EXIT_TO_USER_MODE_WORK;

	return work && !(work & ~UB_WORK_RESUME) &&
	       !(ub_state_syscall_work() & SYSCALL_WORK_EXIT & ~UB_SYSCALL_WORK_EXIT);
}

/*
 * A slice has ended short of a syscall, and interrupts are about to come in. The kernel must take
 * them as it takes one in user mode, which alone aborts a restartable sequence.
 */
static inline void ub_state_note_interruption(void)
{
	lockdep_assert_irqs_disabled();
#if UB_HAS_RSEQ_EVENTS
	current->rseq.event.user_irq = true;
#endif
}

#if UB_HAS_SECCOMP_PERMIT
typedef bool ub_filter_t(void);
#define UB_FILTER_FUNCTION		"__seccomp_permit_syscall"
#define ub_state_filter_permits()	static_call(ub_filter)()
#else
/* From 6.14 it takes no argument, and this one does no harm. */
typedef int ub_filter_t(const void *no_data);
#define UB_FILTER_FUNCTION		"__secure_computing"
#define ub_state_filter_permits()	(static_call(ub_filter)(NULL) != -1)
#endif
DECLARE_STATIC_CALL(ub_filter, ub_filter_t);

/* Lets seccomp, audit and tracers see a syscall. Returns the one to make, or -1 for none. */
static inline long ub_state_enter_syscall(struct pt_regs *regs, long nr)
{
	unsigned long work = ub_state_syscall_work();

	return work ? ub_boundary_enter(regs, work) : nr;
}

/* Lets audit and tracepoints see it return. */
static inline void ub_state_leave_syscall(struct pt_regs *regs)
{
	unsigned long work = ub_state_syscall_work();

	if (work & UB_SYSCALL_WORK_EXIT)
		ub_boundary_leave(regs, work);
}

/* At the end of a chain whose last syscall they have seen return. */
static inline void ub_state_skip_exit_tracepoint(struct ub_quiet_exit *quiet)
{
	if (ub_state_syscall_work() & SYSCALL_WORK_SYSCALL_TRACEPOINT)
		ub_boundary_leave_quietly(quiet);
}

static inline unsigned long ub_state_fs_base(void)
{
	return x86_fsbase_read_cpu();
}

/* In the kernel, swapgs has left the program's base in this register. */
static inline unsigned long ub_state_gs_base(void)
{
	unsigned long base;

	rdmsrq(MSR_KERNEL_GS_BASE, base);
	return base;
}

/* With an LDT, a context switch can change either base. */
static inline bool ub_state_has_ldt(void)
{
#ifdef CONFIG_MODIFY_LDT_SYSCALL
	return READ_ONCE(current->mm->context.ldt);
#else
	return false;
#endif
}

static inline bool ub_state_has_virtual_timer(void)
{
	return current->signal->it[CPUCLOCK_VIRT].expires;
}

/* SCHED_FIFO, SCHED_RR, SCHED_DEADLINE, or the holder of a lock that one of those waits for. */
static inline bool ub_state_is_realtime(void)
{
	return unlikely(READ_ONCE(current->prio) < MAX_RT_PRIO);
}

#endif /* UB_STATE_H */
