// A thread with the ID or NT flag set stays accelerated, and still sees the flag.
// Each round: bypassed 3
// At most: state 0
#include "conformance.h"

#include <x86intrin.h>

#define NESTED_TASK (1 << 14)
#define ID (1 << 21)

void step(int round)
{
	unsigned long chosen = round % 2 ? ID : ID | NESTED_TASK, seen;

	__writeeflags(__readeflags() | chosen);
	hot();
	hot();
	seen = __readeflags();
	hot();
	hot();
	check((__readeflags() & (ID | NESTED_TASK)) == chosen);
	__writeeflags(__readeflags() & ~chosen);
	check((seen & (ID | NESTED_TASK)) == chosen);
}
