// SPDX-License-Identifier: GPL-2.0
#include "stages.h"
#include "trial.h"

#define LEAST_PAIRS		6
#define NEGLIGIBLE		200	/* share of a cost, as its reciprocal */
#define MOST_OUTLIERS		12	/* pairs set aside in one comparison */

static __u32 difference(const struct ub_comparison *comparison)
{
	return max_t(__s32, comparison->saving, -comparison->saving);
}

/* The margin is widened, because it is looked at after every pair. */
static __u32 sure_difference(const struct ub_comparison *comparison)
{
	return max_t(__s64, difference(comparison) - ub_comparison_margin(comparison) * 3LL / 2, 0);
}

static bool is_decided(const struct ub_comparison *comparison)
{
	return comparison->pairs == UB_PAIRS_REMEMBERED ||
	       (comparison->pairs >= LEAST_PAIRS &&
		(sure_difference(comparison) ||
		 ub_comparison_margin(comparison) < comparison->cost / NEGLIGIBLE));
}

static bool decide(struct ub_policy *policy)
{
	struct ub_finding *finding = &policy->finding;
	const struct ub_comparison *priced = &finding->priced;

	policy->stake_ns += ub_time_of(difference(priced),
				       priced->pairs * ub_sample_length(policy));
	if (policy->stage == UB_STAGE_PRUNING) {
		if (priced->saving < 0 && sure_difference(priced) > priced->cost / NEGLIGIBLE)
			finding->follow = policy->rival;
		ub_begin_pairs(policy, UB_STAGE_TRIAL, UB_NO_SITES);
		return false;
	}
	if (priced->saving <= 0)
		return ub_give_up(policy);
	ub_begin_running(policy, finding->real.cost);
	return true;
}

/*
 * One long syscall of the program's own would decide for whichever side it missed. Rare costs of
 * translated code are left to the probes, and one that keeps coming back counts after all.
 */
static bool sets_aside(struct ub_policy *policy, struct ub_costs own, struct ub_costs rival)
{
	const struct ub_comparison *real = &policy->finding.real;

	if (policy->outliers == MOST_OUTLIERS ||
	    !ub_comparison_is_outlier(real, own.real, rival.real))
		return false;
	policy->outliers++;
	/* Of the first two, either could be the odd one. */
	if (real->pairs == 1)
		ub_forget_pairs(policy);
	return true;
}

/* Each pair starts on the side that the last one ended on, so that a drift favours neither. */
bool ub_after_sample(struct ub_policy *policy, const struct ub_window *window, struct ub_gain *gain)
{
	bool is_rival = policy->plan.follow == policy->rival;
	struct ub_costs costs = ub_window_costs(window), first = policy->first_half;
	struct ub_costs own = is_rival ? first : costs, rival = is_rival ? costs : first;

	if (!first.real) {
		policy->first_half = costs;
		ub_plan_sample(policy, is_rival ? policy->finding.follow : policy->rival);
		return false;
	}
	policy->first_half = (struct ub_costs){};
	if (!sets_aside(policy, own, rival)) {
		ub_add_pair(policy, own, rival);
		gain->comparisons += policy->stage == UB_STAGE_TRIAL;
	}
	if (is_decided(&policy->finding.priced))
		return decide(policy);
	ub_plan_sample(policy, policy->plan.follow);
	return false;
}
