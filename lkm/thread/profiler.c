// SPDX-License-Identifier: GPL-2.0
/* The kernel's side of policy/: the clocks, the counters and the locks. It decides nothing. */
#include <linux/cred.h>
#include <linux/hash.h>

#include "../../kernel-hooks/hooks.h"
#include "../base/realtime.h"
#include "../base/settings.h"
#include "../base/stats.h"
#include "../policy/memory.h"
#include "profiler.h"

#define CANDIDATE_BITS		4
/* Syscalls until a thread looks whether a bar has gone. The end of a pause is cheaper to see. */
#define REST_WHEN_BARRED	2048
#define REST_WHEN_PAUSED	128

struct candidates {
	struct candidate {
		pid_t tid;
		u64 sampled_ns;
	} slots[1 << CANDIDATE_BITS];
};

static DEFINE_PER_CPU(struct candidates, candidates);

static DEFINE_SPINLOCK(memory_lock);
static struct ub_memory memory;

/* A window counts only if this is the same at both of its ends. A new thread has 0. */
static atomic_t epoch = ATOMIC_INIT(1);
#define SPOILT_EPOCH (-1)

static struct ub_prices prices(void)
{
	u32 measured = ub_setting(measured_transition_ns);

	return (struct ub_prices){ measured, ub_setting(transition_ns) ?: measured,
				   ub_setting(measured_run_loop_ns) };
}

/* Called for one in so many syscalls of untracked threads. Says whether to track this one. */
bool ub_profiler_sample(void)
{
	u32 period = ub_setting(sample_period);
	struct candidate *candidate;
	u64 now = local_clock();
	bool busy;

	preempt_disable();
	/* The jitter keeps threads that take turns from always being sampled the same way round. */
	__this_cpu_write(ub_countdown, period - (hash_64(now, 32) & 7));
	candidate = &this_cpu_ptr(&candidates)->slots[hash_32(current->pid, CANDIDATE_BITS)];
	busy = candidate->tid == current->pid &&
	       now - candidate->sampled_ns < (u64)period * UB_BUSY_INTERVAL * prices().assumed_ns;
	*candidate = (struct candidate){ current->pid, now };
	preempt_enable();
	return busy && !ub_request_from_daemon() && !ub_realtime_forbids();
}

/* While the hook is off, threads use CPU time and their syscalls go uncounted. */
void ub_profiler_spoil_windows(void)
{
	atomic_inc(&epoch);
}

void ub_profiler_forget_findings(void)
{
	spin_lock(&memory_lock);
	memset(&memory, 0, sizeof(memory));
	spin_unlock(&memory_lock);
}

/* For a thread that is new, or has a new program. Its next syscall opens the first window. */
void ub_profiler_begin(struct ub_thread *thread, enum ub_mode mode)
{
	thread->mode = mode;
	thread->profile = (struct ub_profile){};
	ub_policy_init(&thread->profile.policy, task_pid_nr(thread->task));
}

static void consult_memory(struct ub_profile *profile)
{
	/* With the user in it, no one can spoil a finding for another's processes. */
	if (!profile->program)
		profile->program = ub_task_program() * GOLDEN_RATIO_64 + __kuid_val(current_euid());
	spin_lock(&memory_lock);
	ub_memory_consult(&memory, profile->program, &profile->policy);
	spin_unlock(&memory_lock);
}

static void close_window(struct ub_thread *thread)
{
	struct ub_profile *profile = &thread->profile;
	struct ub_window *window = &profile->window;
	struct ub_space *space = thread->space;
	u64 cpu_ns = ub_task_cpu_ns();
	int now = atomic_read(&epoch);
	struct ub_site *site;

	window->cpu_ns = cpu_ns - profile->start.cpu_ns;
	window->syscalls = thread->totals.syscalls - profile->start.syscalls;
	window->bypassed = thread->totals.bypassed - profile->start.bypassed;
	window->spoilt = now != profile->start.epoch;
	window->optimised = space && ub_space_is_optimised(space);
	window->asking = space && ub_request_is_open(&space->request);
	window->waiting |= ub_space_is_waiting(space);
	window->prices = prices();
	if (profile->policy.plan.timed)
		for_each_site(site, thread->sites)
			ub_survey_add_site(&window->survey, window->prices, ub_site_policy_bit(site),
					   &site->native, &site->translated);
	profile->start = (struct ub_mark){
		cpu_ns, thread->totals.syscalls, thread->totals.bypassed, now
	};
}

static enum ub_site_state standing_of(const struct ub_site *site, const struct ub_policy *policy)
{
	if (policy->stage == UB_STAGE_RESTING && !policy->finding.wait_ns)
		return UB_SITE_COLD;
	if (!(policy->finding.follow & site->bit))
		return UB_SITE_DEMOTED;
	return policy->stage == UB_STAGE_RUNNING || site->state == UB_SITE_ACTIVE ?
	       UB_SITE_ACTIVE : UB_SITE_HOT;
}

/* The site has been called often enough for the code after it to be worth translating. */
void ub_profiler_promote(struct ub_thread *thread, struct ub_site *site)
{
	site->bit = ub_site_policy_bit(site);
	site->state = standing_of(site, &thread->profile.policy);
	ub_stat_add(PROMOTIONS, 1);
}

static void prepare_sites(struct ub_thread *thread)
{
	const struct ub_policy *policy = &thread->profile.policy;
	enum ub_site_state state;
	struct ub_site *site;

	for_each_site(site, thread->sites) {
		if (policy->plan.timed)
			site->translated = (struct ub_path_times){};
		if (policy->stage == UB_STAGE_SURVEYING)
			site->native = (struct ub_path_times){};
		if (!site->bit || policy->plan.is_baseline || policy->stage == UB_STAGE_SURVEYING)
			continue;
		if (!ub_profiler_follows(thread, site))
			ub_site_leave_fast_loop(thread->sites, site);
		state = standing_of(site, policy);
		if (state == UB_SITE_DEMOTED && site->state != state)
			ub_stat_add(DEMOTIONS, 1);
		site->state = state;
	}
}

static void rest(struct ub_thread *thread, int syscalls)
{
	ub_thread_time_path(thread, NULL);
	ub_thread_skip(thread, syscalls - 1);
	thread->mode = UB_MODE_NATIVE;
	thread->profile.window_end = thread->totals.syscalls + syscalls;
}

/*
 * Translated code cannot run for now. That says nothing of whether it pays, so the policy is not
 * told: the thread rests, and then takes up its plan again with a fresh window.
 */
void ub_profiler_note_bar(struct ub_thread *thread, enum ub_exit reason)
{
	if (thread->mode == UB_MODE_EAGER)
		return;
	WRITE_ONCE(thread->profile.bar, reason);
	thread->profile.start.epoch = SPOILT_EPOCH;
	rest(thread, ub_space_is_paused(thread->space) ? REST_WHEN_PAUSED : REST_WHEN_BARRED);
}

/* While a thread warms up, the places where ticks find it in user mode name its hot code. */
void ub_profiler_note_native_tick(unsigned long ip)
{
	struct ub_thread *thread = ub_thread_current();
	struct ub_space *space = thread ? READ_ONCE(thread->space) : NULL;

	if (space && READ_ONCE(thread->profile.policy.stage) == UB_STAGE_WARMING)
		ub_wanted_note_hint(&space->wanted, ip);
}

/* Called by the thread itself. It does not sleep. */
void ub_profiler_next_window(struct ub_thread *thread)
{
	struct ub_profile *profile = &thread->profile;
	struct ub_policy *policy = &profile->policy;
	const struct ub_plan *plan = &policy->plan;
	enum ub_stage stage = policy->stage;
	bool was_baseline = plan->is_baseline;
	struct ub_gain gain = {};

	if (profile->bar && ub_space_is_paused(thread->space))
		return rest(thread, REST_WHEN_PAUSED);
	WRITE_ONCE(profile->bar, UB_NO_BAR);
	close_window(thread);
	if (ub_policy_step(policy, &profile->window, &gain))
		consult_memory(profile);
	ub_thread_count_gain(thread, &gain);
	pr_debug("thread %d: %llu ns, %u syscalls, %u bypassed, %u unoptimised; stage %d, follow %llx\n",
		 current->pid, profile->window.cpu_ns, profile->window.syscalls,
		 profile->window.bypassed, profile->window.unoptimised, policy->stage, plan->follow);
	if (policy->stage != stage || stage == UB_STAGE_PRUNING || was_baseline)
		prepare_sites(thread);

	profile->window = (struct ub_window){};
	profile->window_end = thread->totals.syscalls + plan->syscalls;
	ub_thread_time_path(thread, NULL);
	thread->mode = plan->follow ? UB_MODE_RUNNING : plan->timed ? UB_MODE_TIMED : UB_MODE_NATIVE;
	if (thread->mode == UB_MODE_NATIVE)
		ub_thread_skip(thread, plan->syscalls - 1);
}

/* The current thread is leaving its program, which may be gone already. */
void ub_profiler_end(struct ub_thread *thread)
{
	struct ub_profile *profile = &thread->profile;
	struct ub_gain gain = {};

	if (thread->mode == UB_MODE_WAITING || thread->mode == UB_MODE_EAGER || !profile->start.epoch)
		return;
	ub_thread_skip(thread, 0);
	close_window(thread);
	if (ub_policy_finish(&profile->policy, &profile->window, &gain))
		consult_memory(profile);
	ub_thread_count_gain(thread, &gain);
}

/* The thread has reached its next syscall. */
void ub_profiler_stop_timing(struct ub_thread *thread, bool through_user_mode)
{
	struct ub_profile *profile = &thread->profile;
	u64 ns = local_clock() - profile->timing_since_ns;
	struct ub_path_times *times;

	/* After the clock: a context switch clears it, as the time would be another thread's. */
	barrier();
	times = READ_ONCE(thread->timing);
	ub_thread_time_path(thread, NULL);
	if (times)
		ub_path_times_add(times, ns, through_user_mode,
				  ub_window_unready(&profile->window) != profile->unready_before);
}

/* This and the next are for other threads to call. */
bool ub_profiler_is_undecided(const struct ub_thread *thread)
{
	enum ub_stage stage = READ_ONCE(thread->profile.policy.stage);

	return READ_ONCE(thread->mode) != UB_MODE_WAITING && stage != UB_STAGE_RESTING &&
	       stage != UB_STAGE_RUNNING && !READ_ONCE(thread->profile.bar);
}

const char *ub_profiler_mode_name(const struct ub_thread *thread)
{
	enum ub_mode mode = READ_ONCE(thread->mode);

	if (mode == UB_MODE_EAGER)
		return "eager";
	if (ub_profiler_is_undecided(thread))
		return "profiling";
	if (READ_ONCE(thread->profile.bar))
		return "resting";
	return mode != UB_MODE_WAITING && READ_ONCE(thread->profile.policy.stage) == UB_STAGE_RUNNING ?
	       "running" : "resting";
}
