// SPDX-License-Identifier: GPL-2.0
#include "search.h"
#include "stages.h"

/* A survey must promise this share of the thread's time, as its reciprocal. */
#define LEAST_PROSPECT		100
/* A thread that has run this long can spare the few seconds that a large program takes to try. */
#define LONG_SHOT_AFTER_NS	300000000000ULL

#define WARM_UP_TRANSITIONS	(1 << 18)	/* what a warm-up may cost the thread */
#define TRANSITIONS_PER_REQUEST	(1 << 14)	/* and on top, since a large program needs many */
#define WARM_UP_SYSCALLS	(1 << 16)	/* after which code is judged as it is */
#define WARM_UP_REQUESTS	1024
#define LEAST_BYPASSED		16		/* share of a window, as its reciprocal */

/* Long enough for its ends to cost next to nothing, and no longer, so that a change is soon seen. */
static __u32 next_rest(const struct ub_policy *policy, const struct ub_window *window)
{
	if (policy->odd_windows)
		return SHORTEST_REST;
	if (window->cpu_ns > (__u64)LONGEST_REST * window->prices.measured_ns)
		return policy->plan.syscalls;
	return min_t(__u32, 2 * policy->plan.syscalls, LONGEST_REST);
}

bool ub_after_rest(struct ub_policy *policy, const struct ub_window *window)
{
	struct ub_finding *finding = &policy->finding;
	__u32 cost = ub_window_costs(window).real;
	bool busy = cost / UB_COST_SCALE < (__u64)UB_BUSY_INTERVAL * window->prices.assumed_ns;
	bool may_recall = policy->may_recall;

	ub_pass_time(policy, window);
	policy->native_cost = cost;
	if (finding->wait_ns && ub_workload_has_changed(policy, cost)) {
		ub_begin_glance(policy, true);
		return false;
	}
	if (finding->wait_ns || !busy) {
		ub_plan(policy, UB_NO_SITES, next_rest(policy, window));
		return false;
	}
	/* A second try keeps the signature, so that its finding replaces the first one's. */
	if (!policy->has_finding)
		finding->signature = cost;
	policy->may_recall = false;
	ub_begin_survey(policy);
	return may_recall;
}

bool ub_after_survey(struct ub_policy *policy, const struct ub_window *window)
{
	__s64 native_ns = ub_time_of(policy->native_cost, window->syscalls);

	if (!window->optimised && policy->lifetime_ns < LONG_SHOT_AFTER_NS &&
	    window->survey.prospect_ns * LEAST_PROSPECT < native_ns)
		return ub_give_up(policy);
	ub_begin_warm_up(policy);
	return false;
}

bool ub_code_is_ready(const struct ub_policy *policy, const struct ub_window *window)
{
	if (window->waiting)
		return false;
	return policy->warm_up_syscalls >= WARM_UP_SYSCALLS ||
	       (window->optimised &&
		ub_window_unready(window) * UB_MOST_UNREADY <= window->syscalls);
}

/* All the code is there, and still the paths end in hand-backs. Optimising will not help. */
static bool is_futile(const struct ub_window *window)
{
	return !window->missed && !window->waiting &&
	       window->bypassed * LEAST_BYPASSED < window->syscalls;
}

static void add_to_stake(struct ub_policy *policy, const struct ub_window *window)
{
	__s64 native_ns = ub_time_of(policy->native_cost, window->syscalls) +
			  window->syscalls * ub_surcharge_ns(window->prices);

	policy->stake_ns += max_t(__s64, (__s64)ub_window_priced_ns(window) - native_ns, 0);
}

bool ub_after_warm_up(struct ub_policy *policy, const struct ub_window *window)
{
	__u64 allowed = WARM_UP_TRANSITIONS + (__u64)policy->requests * TRANSITIONS_PER_REQUEST;
	bool translated = policy->plan.follow;

	if (translated) {
		add_to_stake(policy, window);
		policy->warm_up_syscalls += window->syscalls;
		if (is_futile(window) || policy->requests >= WARM_UP_REQUESTS ||
		    policy->stake_ns > allowed * window->prices.assumed_ns)
			return ub_give_up(policy);
	}
	if (window->waiting ||
	    (window->asking && (!translated || !ub_code_is_ready(policy, window)))) {
		ub_plan(policy, UB_NO_SITES, translated ? GLANCE :
			min_t(__u32, 2 * policy->plan.syscalls, LONGEST_WAIT));
	} else if (!translated || !ub_code_is_ready(policy, window)) {
		ub_plan(policy, policy->finding.follow, SAMPLE);
	} else if (policy->recalled) {
		ub_begin_running(policy, 0);
	} else {
		policy->stage = UB_STAGE_TIMING;
		ub_plan(policy, UB_ALL_SITES, SURVEY);
	}
	return false;
}

void ub_after_timing(struct ub_policy *policy, const struct ub_window *window)
{
	__u64 losing = window->survey.losing & ~window->survey.winning;

	add_to_stake(policy, window);
	policy->warm_up_syscalls += window->syscalls;
	/* A site that is dropped runs no more tracing code, and so would never be optimised. */
	if (losing & window->survey.unready && policy->warm_up_syscalls < WARM_UP_SYSCALLS)
		ub_begin_warm_up(policy);
	else if (losing && window->survey.winning)
		ub_begin_pairs(policy, UB_STAGE_PRUNING, ~losing);
	else
		ub_begin_pairs(policy, UB_STAGE_TRIAL, UB_NO_SITES);
}
