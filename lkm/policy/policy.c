// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's life is cut into windows of some syscalls each, and a window's cost is its CPU time
 * for one syscall. The policy is told what the last window cost, and plans the next. Three rules:
 *
 * 1. Only a comparison decides. A thread runs translated code while that costs less than native
 *    code does in the windows between. Estimates only choose what is worth comparing.
 * 2. Looking is paid for. Time lost on the worse choice is followed by PATIENCE times as much on
 *    the better one, and whatever goes wrong again is put off for twice as long.
 * 3. A finding holds for one workload. A cost that moves by half starts the search again.
 *
 *   resting -> surveying -> warming -> timing -> (pruning) -> trial -> running
 *      ^           |         |   ^________|__________|__________|_________|  the code is not ready
 *      |___________|_________|__________________________________|            it does not pay
 *
 * A running thread goes back to a trial if a probe disagrees, and to a survey now and then.
 */
#include "policy.h"

/* Looking costs a thread 0.4% of its time. */
#define PATIENCE		256
/* Of a wait or a window. A loser is still tried again within minutes. */
#define MOST_DOUBLINGS		4

/* Windows, in syscalls. Ending one costs about as much as three. */
#define SHORT_WINDOW		256	/* a cycle of a server with a hundred clients */
#define LONG_WINDOW		4096	/* so that its end costs a tight loop 0.1% */
#define LEAD_IN			32	/* refills the caches and predictors after a change of side */
/* A probe runs natively for a short window, so this many between two keep 98% bypassed. */
#define PROBE_INTERVAL		(4 * LONG_WINDOW)

/* The least gain that is worth the daemon's time, as a reciprocal. Half of it is no difference. */
#define LEAST_GAIN		100
/* By now even a large program's warm-up, of some seconds, costs no more than that. */
#define LONG_LIFE_NS		300000000000ULL

/* What a request is taken to cost the daemon, and how many no program has needed. */
#define REQUEST_NS		10000000
#define MOST_REQUESTS		1024
/* What tracing code may cost a thread, in transitions, for each request and for 16 more. */
#define LOSS_PER_REQUEST	16384
/* Code that is not ready after so many syscalls without a request will get no better. */
#define UNREADY_SYSCALLS	(16 * LONG_WINDOW)

/* Fewer say too little about their own spread. Twice as many may be set aside as outliers. */
#define LEAST_PAIRS		6

static __u32 cost_of(__u64 ns, __u64 syscalls)
{
	return max_t(__u64, min_t(__u64, ns * UB_COST_SCALE / syscalls, UB_MAX_COST), 1);
}

static __u64 time_of(__u64 cost, __u64 syscalls)
{
	return cost * syscalls / UB_COST_SCALE;
}

static __u64 priced_ns(const struct ub_window *window)
{
	__s64 transitions = window->syscalls - window->bypassed;

	return max_t(__s64, window->cpu_ns + transitions * ub_surcharge_ns(window->prices), 0);
}

static struct ub_costs costs_of(const struct ub_window *window)
{
	return (struct ub_costs){
		.priced = cost_of(priced_ns(window), window->syscalls),
		.real = cost_of(window->cpu_ns, window->syscalls),
	};
}

static __u8 one_more(__u8 count, __u8 most)
{
	return count + (count < most);
}

/* Planning a window */

static void plan(struct ub_policy *policy, __u64 follow, __u32 syscalls)
{
	policy->plan = (struct ub_plan){
		.follow = follow,
		.syscalls = syscalls,
		.timed = policy->stage == UB_STAGE_SURVEYING || policy->stage == UB_STAGE_TIMING,
	};
}

/* Up to a quarter longer, so that windows do not fall in step with the program's own cycle. */
static void plan_with_jitter(struct ub_policy *policy, __u64 follow, __u32 syscalls)
{
	policy->random = policy->random * 1664525 + 1013904223;
	plan(policy, follow, syscalls + (policy->random >> 16) % (syscalls / 4));
}

static __u32 half_pair_length(const struct ub_policy *policy)
{
	return SHORT_WINDOW << (policy->stage == UB_STAGE_RUNNING ? 0 : policy->finding.wrong_trials);
}

/* Code that has not run for a while starts with cold caches, which would favour the incumbent. */
static void plan_half_pair(struct ub_policy *policy, __u64 follow)
{
	if (follow == policy->plan.follow && !policy->plan.timed) {
		plan_with_jitter(policy, follow, half_pair_length(policy));
	} else {
		plan(policy, follow, LEAD_IN);
		policy->plan.is_lead_in = true;
	}
}

/* Entering a stage */

static void settle(struct ub_policy *policy, enum ub_stage stage, __u32 usual_cost)
{
	policy->stage = stage;
	policy->has_finding = true;
	policy->settled = (struct ub_settled){ .usual_cost = usual_cost };
	plan_with_jitter(policy, policy->finding.follow,
			 stage == UB_STAGE_RUNNING ? LONG_WINDOW : SHORT_WINDOW);
}

static void unsettle(struct ub_policy *policy, enum ub_stage stage)
{
	policy->stage = stage;
	policy->has_finding = false;
	policy->is_recalled = false;
}

static void start_afresh(struct ub_policy *policy)
{
	policy->finding = (struct ub_finding){ .prices = policy->finding.prices };
	policy->settled = (struct ub_settled){};
	policy->may_recall = true;
	unsettle(policy, UB_STAGE_RESTING);
	plan(policy, UB_NO_SITES, SHORT_WINDOW / 2);
	policy->plan.is_baseline = true;
}

static void start_search(struct ub_policy *policy)
{
	/* Timing a path takes about as long as a transition. */
	policy->search = (struct ub_search){
		.lost_ns = (__u64)SHORT_WINDOW * policy->finding.prices.measured_ns,
	};
}

static __u64 price_of_search(const struct ub_policy *policy)
{
	return policy->search.lost_ns + (__u64)policy->search.requests * REQUEST_NS;
}

/* Returns true, since that is a finding. */
static bool give_up(struct ub_policy *policy)
{
	struct ub_finding *finding = &policy->finding;

	finding->follow = UB_NO_SITES;
	finding->unfinished = false;
	finding->wait_ns = price_of_search(policy) * PATIENCE << finding->failures;
	finding->failures = one_more(finding->failures, MOST_DOUBLINGS);
	settle(policy, UB_STAGE_RESTING, policy->native_cost);
	return true;
}

static void begin_survey(struct ub_policy *policy)
{
	start_search(policy);
	unsettle(policy, UB_STAGE_SURVEYING);
	plan(policy, UB_NO_SITES, SHORT_WINDOW);
}

static void begin_warm_up(struct ub_policy *policy)
{
	unsettle(policy, UB_STAGE_WARMING);
	policy->finding.follow = UB_ALL_SITES;
	plan(policy, UB_ALL_SITES, SHORT_WINDOW);
}

static void forget_pairs(struct ub_policy *policy)
{
	policy->finding.priced = (struct ub_comparison){};
	policy->finding.real = (struct ub_comparison){};
}

static void begin_pairs(struct ub_policy *policy, enum ub_stage stage, __u64 rival)
{
	unsettle(policy, stage);
	policy->pairing = (struct ub_pairing){ .rival = rival };
	forget_pairs(policy);
	plan_half_pair(policy, policy->finding.follow);
}

static void put_off_probe(struct ub_policy *policy)
{
	__u32 saving = max_t(__s32, policy->finding.priced.saving, 0);

	policy->finding.wait_ns = time_of(saving, LEAD_IN + SHORT_WINDOW * 9 / 8) * PATIENCE;
	policy->run = (struct ub_translated){};
}

static void begin_running(struct ub_policy *policy, __u32 usual_cost)
{
	policy->finding.failures = 0;
	policy->finding.unfinished = false;
	settle(policy, UB_STAGE_RUNNING, usual_cost);
	put_off_probe(policy);
}

/* Resting and surveying */

static void pass_time(struct ub_policy *policy, const struct ub_window *window)
{
	policy->finding.wait_ns -= min_t(__u64, policy->finding.wait_ns, priced_ns(window));
	policy->settled.syscalls += window->syscalls;
}

/* It takes two windows in a row. A workload that never stops changing is looked at ever less. */
static bool workload_has_changed(struct ub_policy *policy, __u32 cost)
{
	struct ub_settled *settled = &policy->settled;
	__u64 least = (__u64)LONG_WINDOW / 2 << policy->changes;

	if (!settled->usual_cost)
		settled->usual_cost = cost;
	settled->odd_windows = ub_costs_alike(cost, settled->usual_cost) ?
			       0 : one_more(settled->odd_windows, 2);
	if (settled->odd_windows < 2 || settled->syscalls < least)
		return false;
	if (settled->syscalls < PATIENCE / 4 * least)
		policy->changes = one_more(policy->changes, 3 * MOST_DOUBLINGS);
	else if (policy->changes)
		policy->changes--;
	settled->usual_cost = cost;
	settled->syscalls = 0;
	return true;
}

/* Long enough for its end to cost next to nothing, and no longer, so that a change is soon seen. */
static __u32 next_rest(const struct ub_policy *policy, const struct ub_window *window)
{
	if (policy->settled.odd_windows)
		return LONG_WINDOW / 4;
	if (window->cpu_ns > (__u64)PROBE_INTERVAL * window->prices.measured_ns)
		return policy->plan.syscalls;
	return min_t(__u32, 2 * policy->plan.syscalls, PROBE_INTERVAL);
}

static bool after_rest(struct ub_policy *policy, const struct ub_window *window)
{
	struct ub_finding *finding = &policy->finding;
	__u32 cost = costs_of(window).real;
	bool is_busy = cost / UB_COST_SCALE < (__u64)UB_BUSY_INTERVAL * window->prices.assumed_ns;
	bool may_recall = policy->may_recall;

	pass_time(policy, window);
	policy->native_cost = cost;
	if (finding->wait_ns && workload_has_changed(policy, cost)) {
		start_afresh(policy);
		return false;
	}
	if (finding->wait_ns || !is_busy) {
		plan(policy, UB_NO_SITES, next_rest(policy, window));
		return false;
	}
	/* A second try keeps the workload's name, so that its finding replaces the first one's. */
	if (!policy->has_finding)
		finding->workload = cost;
	policy->may_recall = false;
	begin_survey(policy);
	return may_recall;
}

static bool after_survey(struct ub_policy *policy, const struct ub_window *window)
{
	__s64 native_ns = time_of(policy->native_cost, window->syscalls);

	if (!window->optimised && policy->lifetime_ns < LONG_LIFE_NS &&
	    window->survey.prospect_ns * LEAST_GAIN < native_ns)
		return give_up(policy);
	begin_warm_up(policy);
	return false;
}

/* Warming and timing */

static bool may_get_better(const struct ub_policy *policy)
{
	return policy->search.unready_syscalls < UNREADY_SYSCALLS;
}

static bool code_is_ready(const struct ub_policy *policy, const struct ub_window *window)
{
	if (window->waiting)
		return false;
	return !may_get_better(policy) ||
	       (window->optimised && ub_few_are_unready(ub_window_unready(window), window->syscalls));
}

/*
 * A path in tracing code costs several others' gain, and a thread that has lost its trial is traced
 * no further. So the first trial waits for nearly all paths, and for fewer the longer it has waited.
 */
static bool is_worth_a_trial(const struct ub_policy *policy, const struct ub_window *window)
{
	__u64 waited = max_t(__u32, policy->search.unready_syscalls, UNREADY_SYSCALLS / 8);

	return !may_get_better(policy) ||
	       ub_few_are_unready(ub_window_unready(window), window->syscalls * waited / UNREADY_SYSCALLS);
}

/* All the code is there, and hardly a path reaches its syscall. Optimising will not help. */
static bool is_futile(const struct ub_window *window)
{
	return !window->missed && !window->waiting && window->bypassed * 16 < window->syscalls;
}

static void add_to_search(struct ub_policy *policy, const struct ub_window *window)
{
	__s64 native_ns = time_of(policy->native_cost, window->syscalls) +
			  window->syscalls * ub_surcharge_ns(window->prices);

	policy->search.lost_ns += max_t(__s64, (__s64)priced_ns(window) - native_ns, 0);
	policy->search.unready_syscalls += window->syscalls;
}

static bool has_cost_too_much(const struct ub_search *search, struct ub_prices prices)
{
	return search->requests >= MOST_REQUESTS ||
	       search->lost_ns > (search->requests + 16ULL) * LOSS_PER_REQUEST * prices.assumed_ns;
}

static bool after_warm_up(struct ub_policy *policy, const struct ub_window *window)
{
	bool translated = policy->plan.follow, is_ready;

	if (window->requests)
		policy->search.unready_syscalls = 0;
	if (translated) {
		add_to_search(policy, window);
		if (is_futile(window) || has_cost_too_much(&policy->search, window->prices))
			return give_up(policy);
	}
	is_ready = translated && code_is_ready(policy, window) &&
		   (policy->is_recalled || is_worth_a_trial(policy, window));
	if (!is_ready && (window->waiting || window->asking)) {
		plan(policy, UB_NO_SITES, SHORT_WINDOW);
	} else if (!is_ready) {
		plan(policy, policy->finding.follow, SHORT_WINDOW);
	} else if (policy->is_recalled) {
		begin_running(policy, 0);
	} else {
		policy->stage = UB_STAGE_TIMING;
		plan(policy, UB_ALL_SITES, SHORT_WINDOW);
	}
	return false;
}

static void after_timing(struct ub_policy *policy, const struct ub_window *window)
{
	__u64 losing = window->survey.losing & ~window->survey.winning;

	add_to_search(policy, window);
	/* A site that is dropped runs no more tracing code, and so would never be optimised. */
	if (losing & window->survey.unready && may_get_better(policy))
		begin_warm_up(policy);
	else if (losing && window->survey.winning)
		begin_pairs(policy, UB_STAGE_PRUNING, ~losing);
	else
		begin_pairs(policy, UB_STAGE_TRIAL, UB_NO_SITES);
}

/*
 * Code can be dropped or traced again at any time, and a workload can reach new code. But one window
 * of rare code, as when many clients connect, is only one more cost to weigh. If it voided a trial,
 * a close one would never end.
 */
static bool needs_warming(struct ub_policy *policy, const struct ub_window *window)
{
	bool may_be_a_burst = policy->stage != UB_STAGE_TIMING && !policy->was_unready &&
			      window->optimised && !window->waiting;

	policy->was_unready = !code_is_ready(policy, window);
	return policy->was_unready && !may_be_a_burst;
}

/* Pruning and the trial */

static __u32 difference(const struct ub_comparison *comparison)
{
	return max_t(__s32, comparison->saving, -comparison->saving);
}

/* The margin is widened by half, because it is looked at after every pair. */
static __u32 sure_difference(const struct ub_comparison *comparison)
{
	return max_t(__s64, difference(comparison) - ub_comparison_margin(comparison) * 3LL / 2, 0);
}

static __u32 no_difference(const struct ub_comparison *comparison)
{
	return comparison->cost / (2 * LEAST_GAIN);
}

static bool is_decided(const struct ub_comparison *comparison)
{
	if (comparison->pairs < LEAST_PAIRS)
		return false;
	return comparison->pairs == UB_PAIRS_REMEMBERED || sure_difference(comparison) ||
	       ub_comparison_margin(comparison) < no_difference(comparison);
}

static bool decide(struct ub_policy *policy)
{
	struct ub_finding *finding = &policy->finding;
	const struct ub_comparison *priced = &finding->priced;

	policy->search.lost_ns += time_of(difference(priced),
					  priced->pairs * half_pair_length(policy));
	if (policy->stage == UB_STAGE_PRUNING) {
		if (priced->saving < 0 && sure_difference(priced) > no_difference(priced))
			finding->follow = policy->pairing.rival;
		begin_pairs(policy, UB_STAGE_TRIAL, UB_NO_SITES);
		return false;
	}
	if (priced->saving <= 0)
		return give_up(policy);
	begin_running(policy, finding->real.cost);
	return true;
}

static void add_pair(struct ub_policy *policy, struct ub_costs own, struct ub_costs rival)
{
	ub_comparison_add(&policy->finding.priced, own.priced, rival.priced);
	ub_comparison_add(&policy->finding.real, own.real, rival.real);
}

/*
 * One long syscall of the program's own would decide for whichever side it missed. Rare costs of
 * translated code are left to the probes, and one that keeps coming back counts after all.
 */
static bool sets_aside(struct ub_policy *policy, struct ub_costs own, struct ub_costs rival)
{
	const struct ub_comparison *real = &policy->finding.real;

	if (policy->pairing.outliers == 2 * LEAST_PAIRS ||
	    !ub_comparison_is_outlier(real, own.real, rival.real))
		return false;
	policy->pairing.outliers++;
	/* Of the first two, either could be the odd one. */
	if (real->pairs == 1)
		forget_pairs(policy);
	return true;
}

/* Each pair starts on the side that the last one ended on, so that a drift favours neither. */
static bool after_half_pair(struct ub_policy *policy, const struct ub_window *window,
			    struct ub_gain *gain)
{
	struct ub_pairing *pairing = &policy->pairing;
	bool is_rival = policy->plan.follow == pairing->rival;
	struct ub_costs costs = costs_of(window), first = pairing->first_half;
	struct ub_costs own = is_rival ? first : costs, rival = is_rival ? costs : first;

	if (!first.real) {
		pairing->first_half = costs;
		plan_half_pair(policy, is_rival ? policy->finding.follow : pairing->rival);
		return false;
	}
	pairing->first_half = (struct ub_costs){};
	if (!sets_aside(policy, own, rival)) {
		add_pair(policy, own, rival);
		gain->comparisons += policy->stage == UB_STAGE_TRIAL;
	}
	if (is_decided(&policy->finding.priced))
		return decide(policy);
	plan_half_pair(policy, policy->plan.follow);
	return false;
}

/* Running */

static struct ub_costs costs_since_probe(const struct ub_policy *policy)
{
	return (struct ub_costs){
		.priced = cost_of(policy->run.priced_ns, policy->run.syscalls),
		.real = cost_of(policy->run.ns, policy->run.syscalls),
	};
}

/* Whether translation lost, and by three times the noise so far. */
static bool overturns(const struct ub_comparison *priced, __s64 native_cost, __u32 translated_cost)
{
	__s64 saving = native_cost - translated_cost;

	return saving < 0 && priced->saving - saving > 3LL * ub_comparison_deviation(priced);
}

/* A recalled finding may be for other work of about the same cost, so noise excuses no loss. */
static bool is_unconfirmed(const struct ub_policy *policy)
{
	return policy->is_recalled && !policy->settled.probes;
}

/* The native window is paired with all that has run since the last, which shows rare costs too. */
static void after_probe(struct ub_policy *policy, const struct ub_window *window,
			struct ub_gain *gain)
{
	struct ub_costs native = costs_of(window), translated = costs_since_probe(policy);
	struct ub_finding *finding = &policy->finding;
	bool is_overturned = overturns(&finding->priced, native.priced, translated.priced);

	if (!ub_costs_alike(native.real, finding->real.cost + finding->real.saving) &&
	    (is_overturned || policy->settled.odd_windows == 2)) {
		start_afresh(policy);
		return;
	}
	add_pair(policy, translated, native);
	gain->comparisons++;
	if (is_overturned || finding->priced.saving <= 0 ||
	    (is_unconfirmed(policy) && native.priced < translated.priced)) {
		if (is_overturned)
			finding->wrong_trials = one_more(finding->wrong_trials, MOST_DOUBLINGS + 2);
		finding->workload = native.real;
		start_search(policy);
		begin_pairs(policy, UB_STAGE_TRIAL, UB_NO_SITES);
	} else if (++policy->settled.probes == PATIENCE) {
		/* A site that was dropped may pay by now, and only a survey looks at it again. */
		finding->wrong_trials /= 2;
		begin_survey(policy);
	} else {
		policy->settled.odd_windows = 0;
		put_off_probe(policy);
		plan_with_jitter(policy, finding->follow, LONG_WINDOW);
	}
}

static bool probe_is_due(const struct ub_policy *policy)
{
	const struct ub_comparison *priced = &policy->finding.priced;
	__s64 native_cost = (__s64)priced->cost + priced->saving;
	__u32 cost = costs_since_probe(policy).priced;

	if (is_unconfirmed(policy) && cost > native_cost)
		return true;
	return policy->run.syscalls >= PROBE_INTERVAL &&
	       (!policy->finding.wait_ns || overturns(priced, native_cost, cost));
}

static void after_run(struct ub_policy *policy, const struct ub_window *window)
{
	bool has_changed;

	pass_time(policy, window);
	has_changed = workload_has_changed(policy, costs_of(window).real);
	if (has_changed)
		put_off_probe(policy);
	policy->run.syscalls += window->syscalls;
	policy->run.ns += window->cpu_ns;
	policy->run.priced_ns += priced_ns(window);
	if (has_changed || probe_is_due(policy))
		plan_half_pair(policy, UB_NO_SITES);
	else
		plan_with_jitter(policy, policy->finding.follow, LONG_WINDOW);
}

/* The gain that is reported, which decides nothing */

/* @ns * @part / @whole, without its overflow. */
static __s64 share_of(__u64 ns, __s64 part, __u32 whole)
{
	return (__s64)(ns / whole) * part + (__s64)(ns % whole) * part / whole;
}

static void count_gain(struct ub_policy *policy, const struct ub_window *window,
		       struct ub_gain *gain)
{
	const struct ub_comparison *real = &policy->finding.real;

	gain->cpu_ns += window->cpu_ns;
	if (!policy->plan.follow && !policy->plan.timed) {
		if (window->syscalls >= SHORT_WINDOW / 2)
			policy->native_cost = (3ULL * policy->native_cost + costs_of(window).real) / 4;
	} else if (policy->stage == UB_STAGE_RUNNING) {
		gain->saved_ns += share_of(window->cpu_ns, real->saving, real->cost);
		gain->margin_ns += share_of(window->cpu_ns, ub_comparison_margin(real), real->cost);
	} else {
		/* The last native windows may be a program's dear start, and prove no gain. */
		__u64 native_ns = time_of(policy->native_cost, window->syscalls);

		gain->saved_ns -= window->cpu_ns - min_t(__u64, native_ns, window->cpu_ns);
		gain->margin_ns += window->cpu_ns / 4;
	}
}

void ub_policy_init(struct ub_policy *policy, __u32 seed)
{
	*policy = (struct ub_policy){ .random = seed };
	start_afresh(policy);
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
		start_afresh(policy);
		return false;
	}
	if (window->spoilt || (!window->syscalls && !window->waiting))
		return false;
	policy->lifetime_ns += window->cpu_ns;
	policy->search.requests += window->requests;
	count_gain(policy, window, gain);

	if (policy->stage == UB_STAGE_WARMING)
		return after_warm_up(policy, window);
	if (translated && !policy->plan.is_lead_in && needs_warming(policy, window)) {
		if (policy->stage == UB_STAGE_RUNNING)
			start_search(policy);
		begin_warm_up(policy);
		return false;
	}
	if (policy->plan.is_lead_in || !window->syscalls) {
		plan_with_jitter(policy, policy->plan.follow, half_pair_length(policy));
		return false;
	}

	switch (policy->stage) {
	case UB_STAGE_RESTING:
		return after_rest(policy, window);
	case UB_STAGE_SURVEYING:
		return after_survey(policy, window);
	case UB_STAGE_TIMING:
		after_timing(policy, window);
		return false;
	case UB_STAGE_RUNNING:
		if (translated)
			after_run(policy, window);
		else
			after_probe(policy, window, gain);
		return false;
	default:
		return after_half_pair(policy, window, gain);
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
	pass_time(policy, window);
	if (policy->has_finding || policy->is_recalled || policy->stage == UB_STAGE_RESTING)
		return policy->has_finding;

	/* The next run finds more in the daemon's cache, but a program may always end too soon. */
	finding->wait_ns = finding->failures < MOST_DOUBLINGS ? 0 : price_of_search(policy) * PATIENCE;
	finding->failures = one_more(finding->failures, MOST_DOUBLINGS);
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
		policy->is_recalled = true;
		policy->stage = UB_STAGE_WARMING;
		plan(policy, finding->follow, SHORT_WINDOW);
	} else {
		settle(policy, UB_STAGE_RESTING, policy->native_cost);
	}
}
