/* SPDX-License-Identifier: GPL-2.0 */
/* The arithmetic that the policy needs, in the kernel and in user space. */
#ifndef UB_POLICY_NUMBERS_H
#define UB_POLICY_NUMBERS_H

#include "../base/portable.h"

#ifdef __KERNEL__
#include <linux/math.h>
#include <linux/minmax.h>
#else
#include <math.h>

#define min_t(type, a, b)	((type)(a) < (type)(b) ? (type)(a) : (type)(b))
#define max_t(type, a, b)	((type)(a) > (type)(b) ? (type)(a) : (type)(b))
#define int_sqrt(x)		((unsigned long)sqrt(x))
#endif

/* A cost is CPU time for one syscall, in 16ths of a nanosecond. The cap lets it be squared. */
#define UB_COST_SCALE	16
#define UB_MAX_COST	(1 << 29)

/* What a transition costs here, what the policy is to reckon with, and what a slice costs. */
struct ub_prices {
	__u32 measured_ns, assumed_ns, run_loop_ns;
};

/* What the clock does not show of a transition's price. It can be negative. */
static inline __s64 ub_surcharge_ns(struct ub_prices prices)
{
	return (__s64)prices.assumed_ns - prices.measured_ns;
}

static inline bool ub_prices_equal(struct ub_prices a, struct ub_prices b)
{
	return a.measured_ns == b.measured_ns && a.assumed_ns == b.assumed_ns &&
	       a.run_loop_ns == b.run_loop_ns;
}

/* Costs that are not within a half of each other come from different workloads. */
static inline bool ub_costs_alike(__u32 a, __u32 b)
{
	return a <= b + b / 2 && b <= a + a / 2;
}

#endif /* UB_POLICY_NUMBERS_H */
