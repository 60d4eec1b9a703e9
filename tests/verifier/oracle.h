/* Runs an accepted image from hostile state and watches it, sharing no logic with the verifier. */
#ifndef ORACLE_H
#define ORACLE_H

#include <stdbool.h>
#include <stdint.h>

#include "verifier.h"

struct oracle_counts {
	uint64_t runs, instructions, accesses, lookups;
};

extern struct oracle_counts oracle_counts;

/*
 * Returns NULL, or what the image did wrong. A @transient run stands for a CPU that mispredicts:
 * for one window of instructions it ignores faults and takes branches at random.
 */
const char *oracle_run(const struct ub_image_view *view, const struct ub_link *links,
		       uint32_t link_count, uint64_t seed, bool transient);

static inline uint64_t next_random(uint64_t *state)
{
	uint64_t mixed = *state += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
	return mixed ^ mixed >> 32;
}

#endif
