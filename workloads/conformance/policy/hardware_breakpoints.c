// Hardware breakpoints on translated code and on its data count every hit.
// Each round: bypassed 18, observed 18
#include "perf_counter.h"

#include <linux/hw_breakpoint.h>

int rounds = 2;
static volatile long watched;

static SEPARATE void touch(void)
{
	watched = 1;
}

static SEPARATE void make_calls(void)
{
	for (int call = 0; call < 20; call++) {
		hot();
		touch();
	}
}

static int break_at(int type, long address)
{
	static struct perf_event_attr event = { .type = PERF_TYPE_BREAKPOINT,
						.bp_len = sizeof(long),
						.exclude_kernel = 1 };

	event.bp_type = type;
	event.bp_addr = address;
	return open_counter(&event);
}

static long count_executions(void)
{
	int executed, written;
	long count;

	make_calls();
	executed = break_at(HW_BREAKPOINT_X, (long)touch);
	written = break_at(HW_BREAKPOINT_W, (long)&watched);
	make_calls();
	count = close_counter(executed);
	check(close_counter(written) == 20);
	return count;
}

/* QEMU 10 sets RF at an interrupt, so one that lands on the breakpoint hides that hit. */
void step(int round UNUSED)
{
	long count = count_executions();

	if (count == 19)
		count = count_executions();
	check(count == 20);
}
