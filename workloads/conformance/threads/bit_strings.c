// A bit offset in a register reaches past the operand, in both directions.
// Each round: bypassed 2
// At most: unsupported 0
#include "conformance.h"

static unsigned long words[16];

void step(int round)
{
	long bit = round * 61 % 1024 - 512;
	bool was_set, was_clear, is_set;

	hot();
	asm volatile("lock bts %2, (%1)" : "=@ccc"(was_set) : "r"(words), "r"(bit + 512) : "memory");
	check(words[(bit + 512) / 64] == 1UL << (bit & 63));
	asm volatile("lock btc %k2, (%1)" : "=@ccnc"(was_clear) : "r"(words + 8), "r"(bit) : "memory");
	asm volatile("bt %k2, (%1)" : "=@ccc"(is_set) : "r"(words + 8), "r"(bit) : "memory");
	hot();
	check(!was_set && !was_clear && !is_set);
}
