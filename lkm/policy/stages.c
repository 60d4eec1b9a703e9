// SPDX-License-Identifier: GPL-2.0
#include "stages.h"

#define REQUEST_NS		10000000	/* about what one costs the daemon */

#define SYSCALLS_PER_CHANGE	2048		/* at least, doubling with each */
#define CHANGE_DOUBLINGS	12

/* Up to a quarter longer, so that windows do not fall in step with the program's own cycle. */
__u32 ub_about(struct ub_policy *policy, __u32 syscalls)
{
	policy->random = policy->random * 1664525 + 1013904223;
	return syscalls + (policy->random >> 16) % (syscalls / 4);
}

void ub_plan(struct ub_policy *policy, __u64 follow, __u32 syscalls)
{
	policy->plan = (struct ub_plan){
		.follow = follow,
		.syscalls = syscalls,
		.timed = policy->stage == UB_STAGE_SURVEYING || policy->stage == UB_STAGE_TIMING,
	};
	policy->leading_in = false;
	policy->glancing = false;
}

__u32 ub_sample_length(const struct ub_policy *policy)
{
	return SAMPLE << (policy->stage == UB_STAGE_RUNNING ? 0 : policy->finding.doubts);
}

/* Code that has not run for a while starts with cold caches, which would favour the incumbent. */
void ub_plan_sample(struct ub_policy *policy, __u64 follow)
{
	bool switches = follow != policy->plan.follow || policy->plan.timed;

	ub_plan(policy, follow, switches ? LEAD_IN : ub_about(policy, ub_sample_length(policy)));
	policy->leading_in = switches;
}

void ub_settle(struct ub_policy *policy, enum ub_stage stage, __u32 usual_cost)
{
	policy->stage = stage;
	policy->usual_cost = usual_cost;
	policy->syscalls = 0;
	policy->probes = 0;
	policy->odd_windows = 0;
	policy->was_unready = false;
	ub_plan(policy, policy->finding.follow,
		stage == UB_STAGE_RUNNING ? ub_about(policy, RUN) : SHORTEST_REST);
}

void ub_begin_glance(struct ub_policy *policy, bool may_recall)
{
	policy->finding = (struct ub_finding){ .prices = policy->finding.prices };
	policy->has_finding = false;
	policy->recalled = false;
	policy->may_recall = may_recall;
	ub_settle(policy, UB_STAGE_RESTING, 0);
	ub_plan(policy, UB_NO_SITES, GLANCE);
	policy->glancing = true;
}

__u64 ub_spent_ns(const struct ub_policy *policy)
{
	return policy->stake_ns + (__u64)policy->requests * REQUEST_NS;
}

/* Returns true, since that is a finding. */
bool ub_give_up(struct ub_policy *policy)
{
	struct ub_finding *finding = &policy->finding;

	finding->follow = UB_NO_SITES;
	finding->unfinished = false;
	finding->wait_ns = ub_spent_ns(policy) * PATIENCE << finding->failures;
	finding->failures = min_t(__u32, finding->failures + 1, FAILURE_DOUBLINGS);
	policy->has_finding = true;
	ub_settle(policy, UB_STAGE_RESTING, policy->native_cost);
	return true;
}

void ub_reset_stake(struct ub_policy *policy)
{
	/* Timing a path takes about as long as a transition. */
	policy->stake_ns = (__u64)SURVEY * policy->finding.prices.measured_ns;
	policy->warm_up_syscalls = 0;
	policy->requests = 0;
}

void ub_begin_survey(struct ub_policy *policy)
{
	ub_reset_stake(policy);
	policy->has_finding = false;
	policy->recalled = false;
	policy->stage = UB_STAGE_SURVEYING;
	ub_plan(policy, UB_NO_SITES, SURVEY);
}

void ub_begin_warm_up(struct ub_policy *policy)
{
	policy->stage = UB_STAGE_WARMING;
	if (!policy->recalled)
		policy->finding.follow = UB_ALL_SITES;
	ub_plan(policy, policy->finding.follow, SAMPLE);
}

void ub_forget_pairs(struct ub_policy *policy)
{
	policy->finding.priced = (struct ub_comparison){};
	policy->finding.real = (struct ub_comparison){};
}

void ub_add_pair(struct ub_policy *policy, struct ub_costs own, struct ub_costs rival)
{
	ub_comparison_add(&policy->finding.priced, own.priced, rival.priced);
	ub_comparison_add(&policy->finding.real, own.real, rival.real);
}

void ub_begin_pairs(struct ub_policy *policy, enum ub_stage stage, __u64 rival)
{
	policy->stage = stage;
	policy->rival = rival;
	policy->has_finding = false;
	policy->recalled = false;
	policy->first_half = (struct ub_costs){};
	policy->outliers = 0;
	ub_forget_pairs(policy);
	ub_plan_sample(policy, policy->finding.follow);
}

void ub_put_off_probe(struct ub_policy *policy)
{
	struct ub_finding *finding = &policy->finding;

	finding->wait_ns = ub_time_of(max_t(__s32, finding->priced.saving, 0),
				      LEAD_IN + SAMPLE + SAMPLE / 8) * PATIENCE;
	policy->run_syscalls = 0;
	policy->run_ns = 0;
	policy->run_priced_ns = 0;
}

void ub_begin_running(struct ub_policy *policy, __u32 usual_cost)
{
	policy->finding.failures = 0;
	policy->finding.unfinished = false;
	policy->has_finding = true;
	policy->rival = UB_NO_SITES;
	ub_settle(policy, UB_STAGE_RUNNING, usual_cost);
	ub_put_off_probe(policy);
}

void ub_pass_time(struct ub_policy *policy, const struct ub_window *window)
{
	struct ub_finding *finding = &policy->finding;

	finding->wait_ns -= min_t(__u64, finding->wait_ns, ub_window_priced_ns(window));
	policy->syscalls += window->syscalls;
}

/* A workload that never stops changing is looked at ever more rarely. */
bool ub_workload_has_changed(struct ub_policy *policy, __u32 cost)
{
	__u64 least = (__u64)SYSCALLS_PER_CHANGE << policy->changes;

	if (!policy->usual_cost)
		policy->usual_cost = cost;
	if (ub_costs_alike(cost, policy->usual_cost)) {
		policy->odd_windows = 0;
		return false;
	}
	policy->odd_windows = min_t(int, policy->odd_windows + 1, ODD_WINDOWS);
	if (policy->odd_windows < ODD_WINDOWS || policy->syscalls < least)
		return false;
	if (policy->syscalls < 64 * least)
		policy->changes = min_t(int, policy->changes + 1, CHANGE_DOUBLINGS);
	else if (policy->changes)
		policy->changes--;
	policy->usual_cost = cost;
	policy->syscalls = 0;
	return true;
}
