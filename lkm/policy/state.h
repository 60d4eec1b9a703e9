/* SPDX-License-Identifier: GPL-2.0 */
/* What the policy is told, what it plans, and what it keeps for a thread. */
#ifndef UB_POLICY_STATE_H
#define UB_POLICY_STATE_H

#include "comparison.h"
#include "survey.h"

/* A thread with more than this many transitions' time between syscalls has too little to gain. */
#define UB_BUSY_INTERVAL 64

enum ub_stage {
	UB_STAGE_RESTING,	/* native, at the cost of an untracked thread */
	UB_STAGE_SURVEYING,	/* native, with each path timed */
	UB_STAGE_WARMING,	/* translated, or native while the daemon works */
	UB_STAGE_TIMING,	/* translated, with each path timed */
	UB_STAGE_PRUNING,	/* all sites against all but those that seem to lose */
	UB_STAGE_TRIAL,		/* translated against native */
	UB_STAGE_RUNNING,	/* translated, but for a native window now and then */
};

struct ub_plan {
	__u64 follow;		/* the sites after which translated code runs */
	__u32 syscalls;
	bool timed;
};

/* What happened under a plan. A window may end early. */
struct ub_window {
	__u64 cpu_ns;
	__u32 syscalls, bypassed;
	__u32 unoptimised;	/* paths that ran tracing code */
	__u32 missed;		/* paths that ended at code with no translation */
	__u32 requests;		/* made of the daemon */
	bool optimised;		/* the process has an optimised image */
	bool asking;		/* the daemon is at work for it */
	bool waiting;		/* and it has no optimised image to run meanwhile */
	bool spoilt;		/* its figures mean nothing, as when the hook was off for part of it */
	struct ub_prices prices;
	struct ub_survey survey;	/* if the plan was timed */
};

static inline __u32 ub_window_unready(const struct ub_window *window)
{
	return window->unoptimised + window->missed;
}

/* All that another thread of the same program needs in order not to find it out again. */
struct ub_finding {
	struct ub_prices prices;
	__u32 signature;	/* the native cost that led to the survey */
	__u8 failures;		/* in a row */
	__u8 doubts;		/* trials that longer runs have belied; each doubles the samples */
	bool unfinished;	/* the thread ended before it knew */
	__u64 follow;		/* no site, if translation does not pay */
	__u64 wait_ns;		/* priced CPU time until the other choice is tried again */
	struct ub_comparison priced, real;	/* translated against native */
};

/* Sums over a thread's windows, on the clock and without the assumed price. */
struct ub_gain {
	__u64 cpu_ns;
	__s64 saved_ns;		/* what native code would have taken, less @cpu_ns */
	__u64 margin_ns;	/* of @saved_ns, either way */
	__u64 comparisons;	/* pairs of windows behind it */
};

static inline void ub_gain_add(struct ub_gain *sum, const struct ub_gain *gain)
{
	sum->cpu_ns += gain->cpu_ns;
	sum->saved_ns += gain->saved_ns;
	sum->margin_ns += gain->margin_ns;
	sum->comparisons += gain->comparisons;
}

struct ub_costs {
	__u32 priced, real;
};

struct ub_policy {
	enum ub_stage stage;
	__u32 random;
	struct ub_plan plan;
	struct ub_finding finding;
	__u64 lifetime_ns;
	__u32 native_cost;	/* lately */

	/* From the survey to the finding. */
	__u64 stake_ns;		/* what finding out has cost the thread */
	__u32 warm_up_syscalls, requests;
	__u64 rival;		/* the sites that @finding.follow is compared with */
	struct ub_costs first_half;	/* of a pair; zero before it */
	__u8 outliers;		/* pairs that were set aside */
	bool leading_in;	/* this window only warms the caches for the next */
	bool glancing;		/* this short rest only shows what the workload is */
	bool may_recall, recalled, has_finding;

	/* Since the finding. */
	__u64 syscalls;
	__u32 usual_cost;
	__u64 run_syscalls, run_ns, run_priced_ns;	/* translated, since the last probe */
	__u16 probes;
	__u8 odd_windows;
	bool was_unready;	/* the last translated window */
	__u8 changes;		/* of workload lately, each of which makes the next slower to count */
};

static inline __u32 ub_cost_of(__u64 ns, __u64 syscalls)
{
	return max_t(__u64, min_t(__u64, ns * UB_COST_SCALE / syscalls, UB_MAX_COST), 1);
}

static inline __u64 ub_time_of(__u64 cost, __u64 syscalls)
{
	return cost * syscalls / UB_COST_SCALE;
}

static inline __u64 ub_window_priced_ns(const struct ub_window *window)
{
	__s64 transitions = window->syscalls - window->bypassed;

	return max_t(__s64, window->cpu_ns + transitions * ub_surcharge_ns(window->prices), 0);
}

static inline struct ub_costs ub_window_costs(const struct ub_window *window)
{
	return (struct ub_costs){
		.priced = ub_cost_of(ub_window_priced_ns(window), window->syscalls),
		.real = ub_cost_of(window->cpu_ns, window->syscalls),
	};
}

#endif /* UB_POLICY_STATE_H */
