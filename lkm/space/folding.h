/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps a trace short, so that it can cover thousands of long paths.
 *
 * A trace is a series of stretches: a count of repeats, and then the blocks that ran without a
 * break. A stretch that has been seen before is only counted. Once room is short, so is a long one that
 * resembles an earlier one, and only its new branches are kept. This file is pure, and is also
 * built in user space.
 */
#ifndef UB_FOLDING_H
#define UB_FOLDING_H

#include "../base/format.h"
#include "../base/portable.h"

/* No code lies this low, so a reader can tell a count from an address. */
#define UB_MOST_REPEATS		2048

#define UB_CROWDED_TRACE	(UB_TRACE_SLOTS / 16 * 3)
#define UB_STRETCH_BITS		10
#define UB_BRANCH_BITS		18

/* Images write the words, with any values. All the rest must be zero when a trace starts. */
struct ub_log {
	__u32 words[UB_TRACE_SLOTS];
	struct ub_known_stretch {
		__u32 key, count_at;
	} stretches[1 << UB_STRETCH_BITS];
	__u8 branches[(1 << UB_BRANCH_BITS) / 8];
};

__u32 ub_fold(struct ub_log *log, __u32 start, __u32 end);

#endif /* UB_FOLDING_H */
