// SPDX-License-Identifier: GPL-2.0
#include "folding.h"

/* Past this, even a stretch that is like no other has only its new branches kept. */
#define NEARLY_FULL	(UB_TRACE_SLOTS / 16 * 9)
/* Hundreds of shorter ones fit, and counting them as their look-alikes would skew the weights. */
#define LONG_STRETCH	128
/* New branches this close together stay in one excerpt, which so never outgrows its source. */
#define LONGEST_GAP	8

#define GOLDEN_RATIO	0x9e3779b1U

struct keys {
	__u32 same;	/* of all its branches in order */
	__u32 similar;	/* shared by two stretches as often as a branch of one is in both */
};

static __u32 hash_branch(__u32 from, __u32 to)
{
	__u32 hash = (from * GOLDEN_RATIO + to) * GOLDEN_RATIO;

	return (hash ^ hash >> 15) * GOLDEN_RATIO;
}

/* Neither is zero, which is the key of an empty slot. */
static struct keys keys_of(const __u32 *blocks, __u32 count)
{
	__u32 same = count, least = ~0U, from = 0, hash;

	for (; count--; from = *blocks++) {
		hash = hash_branch(from, *blocks);
		same = same * GOLDEN_RATIO + hash;
		least = hash < least ? hash : least;
	}
	return (struct keys){ same | 1, least * GOLDEN_RATIO | 1 };
}

static struct ub_known_stretch *slot_of(struct ub_log *log, __u32 key)
{
	return &log->stretches[key >> (32 - UB_STRETCH_BITS)];
}

static bool count_repeat(struct ub_log *log, __u32 key)
{
	const struct ub_known_stretch *known = slot_of(log, key);

	if (known->key != key)
		return false;
	log->words[known->count_at] += log->words[known->count_at] < UB_MOST_REPEATS;
	return true;
}

/* Returns whether it is new. */
static bool note_branch(struct ub_log *log, __u32 from, __u32 to)
{
	__u32 bit = hash_branch(from, to) >> (32 - UB_BRANCH_BITS);
	__u8 before = log->branches[bit / 8];

	log->branches[bit / 8] |= BIT(bit % 8);
	return log->branches[bit / 8] != before;
}

/* Makes a stretch of each run of new branches, in place. Returns the end of the last. */
static __u32 keep_excerpts(struct ub_log *log, __u32 start, __u32 end)
{
	__u32 *words = log->words, from = 0, kept = start, copied = 0, at;

	for (at = start + 1; at < end; at++) {
		__u32 to = words[at];

		if (note_branch(log, from, to)) {
			if (!copied || at - copied > LONGEST_GAP) {
				words[kept++] = 0;
				copied = from ? at - 1 : at;
			}
			while (copied <= at)
				words[kept++] = words[copied++];
		}
		from = to;
	}
	return kept;
}

/* Its count is at @start. Returns its new end. */
static __u32 fold_stretch(struct ub_log *log, __u32 start, __u32 end)
{
	struct keys keys;
	__u32 at;

	if (end <= start + 1)
		return start;
	keys = keys_of(log->words + start + 1, end - start - 1);
	if (count_repeat(log, keys.same))
		return start;
	if ((start >= UB_CROWDED_TRACE && end - start > LONG_STRETCH &&
	     count_repeat(log, keys.similar)) || start >= NEARLY_FULL)
		return keep_excerpts(log, start, end);

	*slot_of(log, keys.same) = (struct ub_known_stretch){ keys.same, start };
	*slot_of(log, keys.similar) = (struct ub_known_stretch){ keys.similar, start };
	for (at = start + 1; at < end; at++)
		note_branch(log, at > start + 1 ? log->words[at - 1] : 0, log->words[at]);
	return end;
}

/* Takes the stretches from @start on, whose counts are still zero. Returns the trace's new length. */
__u32 ub_fold(struct ub_log *log, __u32 start, __u32 end)
{
	__u32 kept = start, size;

	for (; start < end; start += size) {
		for (size = 1; start + size < end && log->words[start + size]; size++)
			;
		if (kept != start)
			memmove(log->words + kept, log->words + start, size * sizeof(*log->words));
		kept = fold_stretch(log, kept, kept + size);
	}
	return kept;
}
