/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decides whether a thread runs translated code. policy.c has the model.
 *
 * Nothing in this folder has a clock, a lock or a pointer into the kernel, so it also builds in
 * user space, where tests/policy drives it.
 */
#ifndef UB_POLICY_H
#define UB_POLICY_H

#include "comparison.h"
#include "survey.h"

/* With more than this many transitions' time between syscalls, a thread can gain under 2%. */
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

/* How the next window is to run. */
struct ub_plan {
	__u64 follow;		/* the sites after which translated code runs */
	__u32 syscalls;
	bool timed;
	bool is_lead_in;	/* it only warms the caches for the one after */
	bool is_baseline;	/* it shows what a new workload costs natively */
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
	__u32 workload;		/* its native cost, which tells it from the program's others */
	__u8 failures;		/* in a row; each doubles the wait */
	__u8 wrong_trials;	/* that longer runs have overturned; each doubles a trial's windows */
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

/* With a transition at its assumed price, which decisions go by, and as the clock shows it. */
struct ub_costs {
	__u32 priced, real;
};

struct ub_policy {
	enum ub_stage stage;
	struct ub_plan plan;
	struct ub_finding finding;
	bool has_finding, is_recalled, may_recall;
	__u32 random;
	__u64 lifetime_ns;
	__u32 native_cost;	/* lately */
	bool was_unready;	/* the last translated window */

	/* From a survey to its finding. */
	struct ub_search {
		__u64 lost_ns;		/* against running natively */
		__u32 requests;
		__u32 unready_syscalls;	/* since the last request */
	} search;

	/* A comparison of @finding.follow with other sites, or with none. */
	struct ub_pairing {
		__u64 rival;
		struct ub_costs first_half;	/* of a pair; zero before it */
		__u8 outliers;			/* pairs that were set aside */
	} pairing;

	/* Since the finding. */
	struct ub_settled {
		__u64 syscalls;
		__u32 usual_cost;
		__u16 probes;
		__u8 odd_windows;	/* in a row, whose cost was not the usual one */
	} settled;

	/* What has run translated since the last probe. */
	struct ub_translated {
		__u64 syscalls, ns, priced_ns;
	} run;

	__u8 changes;		/* of workload lately; each doubles the time until the next counts */
};

void ub_policy_init(struct ub_policy *policy, __u32 seed);
bool ub_policy_step(struct ub_policy *policy, const struct ub_window *window, struct ub_gain *gain);
bool ub_policy_finish(struct ub_policy *policy, const struct ub_window *window,
		      struct ub_gain *gain);
void ub_policy_adopt(struct ub_policy *policy, const struct ub_finding *finding);

#endif /* UB_POLICY_H */
