// Syscall tracepoints that are switched on for a warm thread see every entry and every exit.
// Each round: bypassed 38
// Lab only: it switches the machine's tracing on and off
#include "perf_counter.h"

#define EVENTS "/sys/kernel/tracing/events/syscalls/"

int rounds = 1;
static struct perf_event_attr entries, exits;

static void find_tracepoint(struct perf_event_attr *event, const char *path)
{
	FILE *file = fopen(path, "r");

	event->type = PERF_TYPE_TRACEPOINT;
	check(file && fscanf(file, "%llu", &event->config) == 1);
	fclose(file);
}

void prepare(void)
{
	find_tracepoint(&entries, EVENTS "sys_enter_getppid/id");
	find_tracepoint(&exits, EVENTS "sys_exit_getppid/id");
}

static SEPARATE void make_calls(void)
{
	stay_hot(20);
}

void step(int round UNUSED)
{
	int entered, exited;

	make_calls();
	entered = open_counter(&entries);
	exited = open_counter(&exits);
	make_calls();
	check(close_counter(entered) == 20 && close_counter(exited) == 20);
}
