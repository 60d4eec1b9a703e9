/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the times of single paths suggest. They miss what a transition does to caches and
 * predictors, so they only choose what is worth a trial.
 */
#ifndef UB_POLICY_SURVEY_H
#define UB_POLICY_SURVEY_H

#include "numbers.h"

/* A set of sites has a bit for each. Two that share a bit are followed or dropped together. */
#define UB_NO_SITES	0ULL
#define UB_ALL_SITES	(~0ULL)

/* Code is judged once one path in eight at most runs tracing code or meets a miss. */
static inline bool ub_few_are_unready(__u32 unready, __u32 paths)
{
	return unready * 8 <= paths;
}

/* From the offset in the page, which is the same under every address layout. */
static inline __u64 ub_site_bit(unsigned long ip)
{
	return 1ULL << ((__u32)(ip & 0xfff) * 0x9e3779b1U >> 26);
}

/* Times from the return of one site's syscall to the thread's next syscall. */
struct ub_path_times {
	__u32 total_ns;
	__u16 paths;
	__u16 transitions;	/* paths that went through user mode */
	__u16 unready;		/* paths that ran tracing code, or met code with no translation */
};

struct ub_survey {
	__s64 prospect_ns;	/* what translation might have saved on the native paths */
	__u64 winning, losing;	/* sites, by their translated paths against their native ones */
	__u64 unready;		/* sites whose translated paths may yet get quicker */
};

void ub_path_times_add(struct ub_path_times *times, __u64 ns, bool through_user_mode, bool unready);
void ub_survey_add_site(struct ub_survey *survey, struct ub_prices prices, __u64 site,
			const struct ub_path_times *native, const struct ub_path_times *translated);

static inline __u32 ub_path_times_mean(const struct ub_path_times *times)
{
	struct ub_path_times copy = *times;	/* another thread may be clearing it */

	return copy.total_ns / (copy.paths ?: 1);
}

#endif /* UB_POLICY_SURVEY_H */
