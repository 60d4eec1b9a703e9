// A gs: operand uses the program's base, never the kernel's.
// Each round: bypassed 1
// At most: unsupported 0
#include "conformance.h"

#include <asm/prctl.h>

static volatile long blocks[2][2];

void step(int round)
{
	long value;

	check(sys(arch_prctl, ARCH_SET_GS, blocks[round % 2]) == 0);
	blocks[round % 2][1] = round;
	hot();
	asm volatile("mov %%gs:8, %0" : "=r"(value));
	hot();
	check(value == round);
}
