// SPDX-License-Identifier: GPL-2.0
#include "../base/realtime.h"
#include "../thread/lease.h"
#include "../thread/lifetime.h"
#include "../thread/profiler.h"
#include "chain.h"
#include "entry.h"
#include "sleepers.h"
#include "syscalls.h"

/* Called before a syscall. It must not sleep, because nothing holds the module yet. */
bool ub_chain_wants(struct pt_regs *regs, unsigned int nr)
{
	struct ub_thread *thread = ub_thread_current();
	struct ub_site *site;

	if (!thread && ub_profiler_sample())
		thread = ub_thread_track_current();
	if (!thread)
		return false;
	if (thread->timing)
		ub_profiler_stop_timing(thread, true);
	ub_thread_count_syscall(thread);
	if (unlikely(thread->redirect)) {
		/* Its extension holds the module, so the lease is never refused. */
		if (static_call(ub_redirect_concerns)(nr))
			return ub_lease_use(thread);
		if (thread->mode != UB_MODE_EAGER)
			return false;
	} else if (thread->mode == UB_MODE_WAITING) {
		ub_thread_skip(thread, INT_MAX);
	} else if (thread->mode != UB_MODE_EAGER && ub_profiler_keep_to_plan(thread)) {
		site = thread->sites ? ub_site_find(thread->sites, regs->ip, nr) : NULL;
		if (site && !ub_profiler_consider(thread, site)) {
			ub_site_count_call(site);
			ub_site_count_transition(site);
			return false;
		}
	}
	if (thread->mode < UB_MODE_TIMED || ub_syscall_class(nr) == UB_SYSCALL_NEVER)
		return false;
	if (ub_realtime_forbids()) {
		ub_thread_count_exit(thread, UB_EXIT_STATE, regs->ip);
		ub_profiler_note_bar(thread, UB_EXIT_STATE);
		return false;
	}
	return ub_lease_use(thread);
}

/* Stands in for x64_sys_call(), with the thread's lease in use. */
long ub_chain_run(struct pt_regs *regs, unsigned int nr)
{
	struct ub_thread *thread = ub_thread_current();
	struct ub_site *profiled = NULL;

	regs->ax = ub_syscall_make(thread->redirect, regs, nr);
	if (thread->mode == UB_MODE_TIMED)
		profiled = ub_thread_note_site(thread, regs);
	else if (thread->mode >= UB_MODE_RUNNING)
		ub_chain_follow(thread, regs);

	ub_sleepers_leave_chain(thread, regs);
	if (profiled) {
		ub_site_count_transition(profiled);
		ub_profiler_start_timing(thread, &profiled->native);
	}
	return regs->ax;
}
