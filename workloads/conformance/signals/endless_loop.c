// A signal reaches a loop that makes no syscall, in bounded time.
// Each round: bypassed 1
// Tiers: optimised
#include "timer.h"

int rounds = 8;
static volatile bool signalled;

static HANDLER(stop_loop)
{
	signalled = true;
}

void prepare(void)
{
	on_signal(SIGALRM, stop_loop, 0);
}

void step(int round UNUSED)
{
	long start = seconds_now();

	signalled = false;
	signal_after(50000);
	hot();
	while (!signalled)
		;
	check(seconds_now() - start < 10);
}
