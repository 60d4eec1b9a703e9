// SPDX-License-Identifier: GPL-2.0
#include "policy.h"
#include "running.h"
#include "search.h"
#include "stages.h"
#include "trial.h"

#define RATIO_SCALE 65536

static __s64 scale_by(__u64 ns, __s64 part, __u32 whole)
{
	__s64 ratio = part * RATIO_SCALE / whole;

	return (__s64)(ns / RATIO_SCALE) * ratio + (__s64)(ns % RATIO_SCALE) * ratio / RATIO_SCALE;
}

static void count_gain(struct ub_policy *policy, const struct ub_window *window,
		       struct ub_gain *gain)
{
	const struct ub_comparison *real = &policy->finding.real;

	gain->cpu_ns += window->cpu_ns;
	if (!policy->plan.follow && !policy->plan.timed) {
		if (window->syscalls >= GLANCE)
			policy->native_cost = (3ULL * policy->native_cost +
					       ub_window_costs(window).real) / 4;
	} else if (policy->stage == UB_STAGE_RUNNING) {
		gain->saved_ns += scale_by(window->cpu_ns, real->saving, real->cost);
		gain->margin_ns += scale_by(window->cpu_ns, ub_comparison_margin(real), real->cost);
	} else {
		/* The last native windows may be a program's dear start, and prove no gain. */
		__u64 native_ns = ub_time_of(policy->native_cost, window->syscalls);

		gain->saved_ns -= window->cpu_ns - min_t(__u64, native_ns, window->cpu_ns);
		gain->margin_ns += window->cpu_ns / 4;
	}
}

/*
 * A winner's burst of rare code, as when many clients connect, is one more cost for its probes to
 * weigh. It takes two such windows in a row to void what the thread has found.
 */
static bool needs_warming(struct ub_policy *policy, const struct ub_window *window)
{
	bool is_excused = policy->stage == UB_STAGE_RUNNING && !policy->was_unready &&
			  window->optimised && !window->waiting;

	policy->was_unready = !ub_code_is_ready(policy, window);
	return policy->was_unready && !is_excused;
}

/* Code can be dropped or traced again at any time, and a workload can reach new code. */
static void warm_up_again(struct ub_policy *policy)
{
	if (policy->stage == UB_STAGE_RUNNING)
		ub_reset_stake(policy);
	policy->has_finding = false;
	policy->recalled = false;
	ub_begin_warm_up(policy);
}

void ub_policy_init(struct ub_policy *policy, __u32 seed)
{
	*policy = (struct ub_policy){ .random = seed };
	ub_begin_glance(policy, true);
}

/*
 * Takes the window that has just ended, adds it to @gain, and sets policy->plan. Returns true if
 * the thread should call ub_memory_consult(), because it has a new finding or could use an old one.
 */
bool ub_policy_step(struct ub_policy *policy, const struct ub_window *window, struct ub_gain *gain)
{
	bool translated = policy->plan.follow;

	if (!ub_prices_equal(policy->finding.prices, window->prices)) {
		policy->finding.prices = window->prices;
		ub_begin_glance(policy, true);
		return false;
	}
	if (window->spoilt || (!window->syscalls && !window->waiting))
		return false;
	policy->lifetime_ns += window->cpu_ns;
	policy->requests += window->requests;
	count_gain(policy, window, gain);

	if (translated && policy->stage > UB_STAGE_WARMING && !policy->leading_in &&
	    needs_warming(policy, window)) {
		warm_up_again(policy);
		return false;
	}
	if (policy->stage == UB_STAGE_WARMING)
		return ub_after_warm_up(policy, window);
	if (policy->leading_in || !window->syscalls) {
		ub_plan(policy, policy->plan.follow, ub_about(policy, ub_sample_length(policy)));
		return false;
	}

	switch (policy->stage) {
	case UB_STAGE_RESTING:
		return ub_after_rest(policy, window);
	case UB_STAGE_SURVEYING:
		return ub_after_survey(policy, window);
	case UB_STAGE_TIMING:
		ub_after_timing(policy, window);
		return false;
	case UB_STAGE_RUNNING:
		if (translated)
			ub_after_run(policy, window);
		else
			ub_after_probe(policy, window, gain);
		return false;
	default:
		return ub_after_sample(policy, window, gain);
	}
}

/* The same for a thread's last window. */
bool ub_policy_finish(struct ub_policy *policy, const struct ub_window *window,
		      struct ub_gain *gain)
{
	struct ub_finding *finding = &policy->finding;

	if (window->spoilt || !ub_prices_equal(finding->prices, window->prices))
		return false;
	count_gain(policy, window, gain);
	ub_pass_time(policy, window);
	if (policy->has_finding || policy->recalled || policy->stage == UB_STAGE_RESTING)
		return policy->has_finding;

	/* The next run finds more in the daemon's cache, but a program may always end too soon. */
	finding->wait_ns = finding->failures < FAILURE_DOUBLINGS ?
			   0 : ub_spent_ns(policy) * PATIENCE;
	finding->failures = min_t(int, finding->failures + 1, FAILURE_DOUBLINGS);
	finding->follow = UB_NO_SITES;
	finding->unfinished = true;
	policy->has_finding = true;
	return true;
}

/* In place of the survey that the policy has just planned. */
void ub_policy_adopt(struct ub_policy *policy, const struct ub_finding *finding)
{
	policy->finding = *finding;
	if (finding->follow) {
		policy->recalled = true;
		ub_begin_warm_up(policy);
	} else {
		policy->has_finding = true;
		ub_settle(policy, UB_STAGE_RESTING, policy->native_cost);
	}
}
