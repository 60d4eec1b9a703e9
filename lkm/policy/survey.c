// SPDX-License-Identifier: GPL-2.0
#include "survey.h"

/* More than a timed window has. With the longest time that counts, their total fits 32 bits. */
#define MAX_PATHS		1024
/* A site with fewer is neither a winner nor a loser. */
#define LEAST_PATHS		4
/* Translated code is taken to be slower by this share, as the best servers' is on a real CPU. */
#define SLOWDOWN_DIVISOR	16

void ub_path_times_add(struct ub_path_times *times, __u64 ns, bool through_user_mode, bool unready)
{
	if (times->paths == MAX_PATHS)
		return;
	times->total_ns += min_t(__u64, ns, ~0U / MAX_PATHS);
	times->paths++;
	times->transitions += through_user_mode;
	times->unready += unready;
}

static __s64 priced_mean(const struct ub_path_times *times, struct ub_prices prices)
{
	return (times->total_ns + times->transitions * ub_surcharge_ns(prices)) / times->paths;
}

static __s64 prospect_of_path(__s64 native_ns, struct ub_prices prices)
{
	__s64 loop_ns = prices.run_loop_ns;
	__s64 user_ns = max_t(__s64, native_ns - prices.measured_ns, 0);

	/* A path that loses more is dropped, which costs the end of one chain and the start of one. */
	return max_t(__s64, prices.assumed_ns - loop_ns - user_ns / SLOWDOWN_DIVISOR, -2 * loop_ns);
}

void ub_survey_add_site(struct ub_survey *survey, struct ub_prices prices, __u64 site,
			const struct ub_path_times *native, const struct ub_path_times *translated)
{
	survey->prospect_ns += native->paths * prospect_of_path(ub_path_times_mean(native), prices);
	if (native->paths < LEAST_PATHS || translated->paths < LEAST_PATHS)
		return;
	if (priced_mean(translated, prices) < priced_mean(native, prices))
		survey->winning |= site;
	else
		survey->losing |= site;
	if (!ub_few_are_unready(translated->unready, translated->paths))
		survey->unready |= site;
}
