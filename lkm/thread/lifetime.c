// SPDX-License-Identifier: GPL-2.0
#include <linux/compat.h>
#include <linux/sched/signal.h>

#include "../base/settings.h"
#include "group.h"
#include "lease.h"
#include "lifetime.h"
#include "profiler.h"

DEFINE_STATIC_CALL_NULL(ub_redirect_inherit,
			void *(void *redirect, const struct task_struct *child));
DEFINE_STATIC_CALL_NULL(ub_redirect_end, void (void *redirect));

static struct ub_thread *track(struct task_struct *task, const struct ub_thread *parent)
{
	struct ub_thread *thread = ub_thread_create(task, parent);
	enum ub_mode mode = UB_MODE_NATIVE;

	if (!thread)
		return NULL;
	if (parent && (parent->mode == UB_MODE_WAITING || parent->mode == UB_MODE_EAGER))
		mode = parent->mode;
	ub_profiler_begin(thread, mode);
	if (parent && parent->group)
		ub_group_join(thread, parent->group);
	ub_thread_list(thread);
	return thread;
}

static void untrack(struct ub_thread *thread)
{
	if (thread->redirect)
		static_call(ub_redirect_end)(thread->redirect);
	ub_group_leave(thread);
	ub_thread_destroy(thread);
}

struct ub_thread *ub_thread_track_current(void)
{
	struct ub_thread *thread;

	preempt_disable();
	thread = track(current, NULL);
	ub_thread_give_cpu_to(thread);
	preempt_enable();
	return thread;
}

/* A child that could not be followed would escape its redirect, so it must not run. */
static void track_with_redirect(struct task_struct *child, const struct ub_thread *parent)
{
	struct ub_thread *thread = track(child, parent);
	void *redirect = thread ? static_call(ub_redirect_inherit)(parent->redirect, child) : NULL;

	if (redirect)
		ub_thread_redirect(thread, redirect);
	else
		send_sig(SIGKILL, child, true);
}

void ub_thread_on_fork(struct task_struct *child)
{
	struct ub_thread *parent = ub_thread_current();

	if (!parent || ub_request_from_daemon())
		return;
	if (parent->redirect)
		track_with_redirect(child, parent);
	else if (parent->group || parent->profile.policy.stage >= UB_STAGE_WARMING)
		track(child, parent);
}

void ub_thread_on_exec(void)
{
	struct ub_thread *thread = ub_thread_current();

	if (!thread)
		return;
	/* Nor must a 32-bit program, whose syscalls do not pass the hook. */
	if (thread->redirect && in_compat_syscall())
		send_sig(SIGKILL, current, true);
	ub_profiler_end(thread);
	ub_thread_forget_program(thread);
	/* Unless it is being watched, a program that ends soon should pay nothing. */
	ub_thread_skip(thread, thread->group ? 0 : 2 * ub_setting(sample_period));
	if (thread->mode == UB_MODE_WAITING)
		ub_thread_clear_totals(thread);
	ub_profiler_begin(thread, ub_group_is_eager(thread->group) ? UB_MODE_EAGER : UB_MODE_NATIVE);
}

void ub_thread_on_exit(void)
{
	struct ub_thread *thread = ub_thread_current();

	if (!thread)
		return;
	ub_profiler_end(thread);
	ub_thread_give_cpu_to(NULL);
	ub_lease_end(thread);
	untrack(thread);
}

/* No hook is left that could reach a thread. */
void ub_threads_exit(void)
{
	ub_leases_exit();
	ub_threads_drain(untrack);
}
