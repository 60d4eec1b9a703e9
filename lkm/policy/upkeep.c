// SPDX-License-Identifier: GPL-2.0
#include "upkeep.h"

#define MISSES_PER_REQUEST	16	/* at one address; start-up code does not get there */
#define FREE_REQUESTS		24	/* of an eager process: all that a small one needs */

/* Fallbacks to judge by: so many paths, or long ones with 16 slices for each. */
#define LEAST_PATHS		256
#define REMEDY_DOUBLINGS	8
/* Shares, as their reciprocals. */
#define MOST_OF_CPU_TIME	1024	/* 0.5% of the program's own code, where that is a fifth */
#define MOST_OF_PATHS		4	/* beyond it, the layout is for other work */

/* Whether this miss is worth a request. Most code that is missing, as at start-up, hardly runs. */
bool ub_misses_count(struct ub_misses *misses, unsigned long ip, bool eager)
{
	__u8 *count = &misses->counts[(__u32)ip * 0x9e3779b1U >> (32 - UB_MISS_COUNTER_BITS)];
	__u8 next = (*count + 1) % MISSES_PER_REQUEST;

	if (eager && misses->free_requests_used < FREE_REQUESTS) {
		misses->free_requests_used++;
		return true;
	}
	*count = next;
	return !next;
}

/* To judge by. Optimising takes the daemon seconds, so each time asks for twice the evidence. */
bool ub_fallbacks_are_enough(const struct ub_fallbacks *fallbacks, unsigned int remedies)
{
	unsigned int doublings = min_t(unsigned int, remedies, REMEDY_DOUBLINGS);

	return fallbacks->paths >> doublings >= LEAST_PATHS ||
	       fallbacks->slices >> doublings >= 16 * LEAST_PATHS;
}

/* Whether the code that they run should be added to the optimised image. */
bool ub_fallbacks_matter(const struct ub_fallbacks *fallbacks, __u64 cpu_ns)
{
	return fallbacks->ns * MOST_OF_CPU_TIME > cpu_ns - fallbacks->since_cpu_ns;
}

/* Whether the workload is a new one, which deserves a trace of whole paths and a new layout. */
bool ub_fallbacks_dominate(const struct ub_fallbacks *fallbacks, __u64 syscalls)
{
	return (__u64)fallbacks->paths * MOST_OF_PATHS > syscalls - fallbacks->since_syscalls;
}
