/* SPDX-License-Identifier: GPL-2.0 */
/* Finds busy threads, measures their windows for the policy, and carries out its plans. */
#ifndef UB_PROFILER_H
#define UB_PROFILER_H

#include <linux/sched/clock.h>

#include "thread.h"

/* Calls that a site must have had before its code is worth a translation. */
#define UB_LEAST_CALLS 4

bool ub_profiler_sample(void);
void ub_profiler_begin(struct ub_thread *thread, enum ub_mode mode);
void ub_profiler_end(struct ub_thread *thread);
void ub_profiler_next_window(struct ub_thread *thread);
void ub_profiler_promote(struct ub_thread *thread, struct ub_site *site);
void ub_profiler_stop_timing(struct ub_thread *thread, bool through_user_mode);
void ub_profiler_note_bar(struct ub_thread *thread, enum ub_exit reason);
void ub_profiler_note_native_tick(unsigned long ip);
bool ub_profiler_is_undecided(const struct ub_thread *thread);
const char *ub_profiler_mode_name(const struct ub_thread *thread);
void ub_profiler_spoil_windows(void);
void ub_profiler_forget_findings(void);

/* The thread is not to be counted or accelerated before its next exec. */
static inline void ub_profiler_wait_for_exec(struct ub_thread *thread)
{
	thread->mode = UB_MODE_WAITING;
}

static inline void ub_profiler_start_timing(struct ub_thread *thread, struct ub_path_times *times)
{
	ub_thread_time_path(thread, times);
	thread->profile.unready_before = ub_window_unready(&thread->profile.window);
	thread->profile.timing_since_ns = local_clock();
}

/* Syscalls that the thread may still make under its plan. */
static inline long ub_profiler_window_left(const struct ub_thread *thread)
{
	return thread->profile.window_end - thread->totals.syscalls;
}

static inline bool ub_profiler_times_paths(const struct ub_thread *thread)
{
	return thread->profile.policy.plan.timed;
}

static inline bool ub_profiler_follows(const struct ub_thread *thread, const struct ub_site *site)
{
	return thread->profile.policy.plan.follow & site->bit;
}

/* The same, for a site that has just been called and may so have become hot. */
static inline bool ub_profiler_consider(struct ub_thread *thread, struct ub_site *site)
{
	if (unlikely(!site->bit) && site->count >= UB_LEAST_CALLS)
		ub_profiler_promote(thread, site);
	return ub_profiler_follows(thread, site);
}

/* Moves on to the next window if it is time. Returns whether the plan has translated code run. */
static inline bool ub_profiler_keep_to_plan(struct ub_thread *thread)
{
	if (thread->mode == UB_MODE_RUNNING && ub_space_is_waiting(thread->space)) {
		thread->profile.window.waiting = true;
		thread->profile.window_end = 0;
	}
	if (ub_profiler_window_left(thread) <= 0)
		ub_profiler_next_window(thread);
	return thread->mode == UB_MODE_RUNNING;
}

/* Finds the site of the syscall that has just returned. An eager thread follows them all. */
static inline struct ub_site *ub_profiler_note_site(struct ub_thread *thread,
						    const struct pt_regs *regs)
{
	struct ub_site *site = ub_thread_note_site(thread, regs);

	if (site && thread->mode == UB_MODE_EAGER)
		site->state = UB_SITE_ACTIVE;
	return site;
}

static inline void ub_profiler_note_miss(struct ub_thread *thread)
{
	thread->profile.window.missed++;
}

static inline void ub_profiler_note_request(struct ub_thread *thread)
{
	thread->profile.window.requests++;
}

static inline void ub_profiler_note_tracing_code(struct ub_thread *thread)
{
	thread->profile.window.unoptimised += !thread->profile.unoptimised;
	thread->profile.unoptimised = true;
}

/* Returns whether the path that has ended ran tracing code. */
static inline bool ub_profiler_end_path(struct ub_thread *thread)
{
	bool unoptimised = thread->profile.unoptimised;

	thread->profile.unoptimised = false;
	return unoptimised;
}

#endif /* UB_PROFILER_H */
