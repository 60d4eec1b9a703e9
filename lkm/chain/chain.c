// SPDX-License-Identifier: GPL-2.0
#include "../thread/profiler.h"
#include "asking.h"
#include "chain.h"
#include "slice.h"
#include "syscalls.h"

static bool is_restart_code(long result)
{
	return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK && result != -ENOIOCTLCMD;
}

/* What no syscall of a chain can change. */
static enum ub_exit check_thread(struct ub_chain *chain)
{
	struct ub_thread *thread = chain->thread;

	/* A virtual timer's signal must not wait behind a syscall that sleeps. */
	if (!ub_slices_begin(chain) || ub_state_has_virtual_timer())
		return UB_EXIT_STATE;
	if (!thread->space && !ub_thread_find_space(thread))
		return UB_EXIT_MISSING;
	chain->space = thread->space;
	ub_space_note_use(chain->space);
	return UB_GO_ON;
}

/* A filter has answered the syscall, or a tracer has put any other in its place, even exec. */
static enum ub_exit make_other_syscall(struct ub_chain *chain, long nr)
{
	struct pt_regs *regs = chain->regs;

	chain->site = NULL;
	chain->exit_reported = false;
	if (nr >= 0 && nr < NR_syscalls)
		regs->ax = ub_syscall_make(chain->thread->redirect, regs,
					   array_index_nospec(nr, NR_syscalls));
	return UB_EXIT_FILTERED;
}

/* Makes the syscall that a path has reached, as the kernel's entry code would. */
static enum ub_exit make_syscall(struct ub_chain *chain)
{
	unsigned long next_ip = chain->thread->run.target;
	struct pt_regs *regs = chain->regs;
	long asked = regs->ax, nr;

	regs->ip = next_ip - UB_SYSCALL_SIZE;
	if (ub_syscall_class(asked) == UB_SYSCALL_NEVER || next_ip - 1 >= TASK_SIZE_MAX)
		return UB_EXIT_SYSCALL;
	/* It came before the syscall, and so must not interrupt it. */
	if (ub_state_has_signal())
		return UB_EXIT_SIGNAL;
	regs->ip = next_ip;
	regs->cx = next_ip;
	regs->r11 = regs->flags;
	regs->orig_ax = asked;
	regs->ax = -ENOSYS;
	ub_thread_count_bypassed(chain->thread, 1);

	nr = ub_state_enter_syscall(regs, asked);
	if (nr != asked)
		return make_other_syscall(chain, nr);
	chain->site = NULL;
	chain->exit_reported = false;
	regs->ax = ub_syscall_make(chain->thread->redirect, regs, array_index_nospec(nr, NR_syscalls));
	return UB_GO_ON;
}

static enum ub_exit end_path(struct ub_chain *chain, int outcome)
{
	struct ub_run *run = &chain->thread->run;

	if (outcome == UB_RUN_AT_SYSCALL)
		return make_syscall(chain);
	chain->exit_reported = outcome == UB_RUN_AFTER_WATCHED_SYSCALL;
	if (!run->diverted)
		return UB_GO_ON;
	run->diverted = false;
	ub_site_count_transition(chain->site);
	return make_other_syscall(chain, run->target);
}

/* Decides whether to follow the syscall that has just returned. */
static enum ub_exit begin_path(struct ub_chain *chain)
{
	struct ub_thread *thread = chain->thread;
	struct ub_space *space = chain->space;
	bool was_unoptimised = ub_profiler_end_path(thread);

	chain->started = false;
	chain->recording = false;
	if (!chain->site)
		chain->site = ub_profiler_note_site(thread, chain->regs);
	if (!chain->site)
		return UB_EXIT_MISSING;
	if (is_restart_code(chain->regs->ax))
		return UB_EXIT_SIGNAL;
	if (ub_chain_syscalls_left(chain) <= 0)
		return UB_EXIT_CHAIN_LIMIT;
	/* The path before counts even if it ended in a hand-back, or has led to a cold site. */
	if (was_unoptimised && ub_space_is_optimised(space))
		ub_fallback_count(chain);
	if (ub_trace_is_ready(&space->trace) && !ub_space_is_paused(space))
		ub_ask_with_trace(chain);
	if (!ub_chain_is_eager(chain)) {
		if (thread->mode != UB_MODE_RUNNING || !ub_profiler_keep_to_plan(thread) ||
		    !ub_profiler_consider(thread, chain->site))
			return UB_EXIT_COLD;
		if (ub_profiler_times_paths(thread))
			ub_profiler_start_timing(thread, &chain->site->translated);
	}
	if (!chain->exit_reported)
		ub_state_leave_syscall(chain->regs);
	chain->exit_reported = true;
	/* A thread that never leaves the kernel would hold up Tasks RCU. */
	rcu_tasks_qs(current, false);
	return UB_GO_ON;
}

static enum ub_exit follow_paths(struct ub_chain *chain)
{
	enum ub_exit reason;
	int outcome;

	do {
		reason = begin_path(chain);
		if (reason == UB_GO_ON)
			reason = ub_slice_run(chain, &outcome);
		if (reason == UB_GO_ON)
			reason = end_path(chain, outcome);
	} while (reason == UB_GO_ON);
	return reason;
}

static bool bars_translated_code(enum ub_exit reason)
{
	if (reason == UB_EXIT_MISSING)
		return !ub_request_has_daemon();
	return reason == UB_EXIT_OBSERVED || reason == UB_EXIT_STATE ||
	       (reason == UB_EXIT_DISABLED && ub_setting(enabled));
}

/* The current thread's syscall has returned, and its result is in @regs. */
void ub_chain_follow(struct ub_thread *thread, struct pt_regs *regs)
{
	struct ub_chain chain = {
		.thread = thread,
		.regs = regs,
		.last_syscall = thread->totals.syscalls + ub_setting(chain_limit),
	};
	enum ub_exit reason = check_thread(&chain);

	if (reason == UB_GO_ON)
		reason = follow_paths(&chain);
	else
		chain.site = ub_profiler_note_site(thread, regs);
	if (chain.exit_reported)
		ub_state_skip_exit_tracepoint(&thread->quiet_exit);
	if (chain.site)
		ub_site_count_transition(chain.site);
	ub_thread_count_exit(thread, reason, regs->ip);
	if (bars_translated_code(reason))
		ub_profiler_note_bar(thread, reason);
}
