#include "harness.h"

#include <limits.h>

#define PROCESS_RECORD_BYTES 4096
#define MAX_EXTRA_ROUNDS 50
#define MAX_DAEMON_WAIT_MS 120000

struct reading {
	long elapsed_ns, cpu_ns, syscalls, bypassed, slices;
	int optimised;
	bool undecided; /* the policy is still surveying, warming up or comparing */
};

static long operations = 100000;
static long warm_up = 100000;
static bool switching;

char **parse_arguments(int argc, char **argv, int count, const char *usage)
{
	int option;

	while ((option = getopt(argc, argv, "n:w:s")) != -1 && option != '?') {
		if (option == 'n')
			operations = parse_number(optarg, 1, INT_MAX);
		else if (option == 'w')
			warm_up = parse_number(optarg, 0, INT_MAX);
		else
			switching = true;
	}
	if (option != -1 || argc - optind != count)
		errx(2, "usage: [-n OPERATIONS] [-w WARM_UP_OPERATIONS] [-s] %s", usage);
	return argv + optind;
}

/* This thread's counts, if the module tracks it. */
static void read_counts(struct reading *reading)
{
	char text[PROCESS_RECORD_BYTES + 1] = "", line[32], mode[16] = "";
	int fd = open(SYSFS "process", O_RDONLY);
	off_t offset = (off_t)getpid() * PROCESS_RECORD_BYTES;
	const char *thread;

	if (fd < 0)
		return;
	usleep(1); /* a resting thread's syscalls are added up when it leaves the CPU */
	if (pread(fd, text, PROCESS_RECORD_BYTES, offset) < 0 || close(fd))
		err(1, SYSFS "process");
	sscanf(text, "space %*d %*d %*d %d", &reading->optimised);
	snprintf(line, sizeof(line), "thread\t%d\t", getpid());
	thread = strstr(text, line);
	if (thread)
		sscanf(thread + strlen(line), "%15s %ld %ld slices %ld", mode, &reading->syscalls,
		       &reading->bypassed, &reading->slices);
	reading->undecided = !strcmp(mode, "profiling");
}

static void read_clocks(const struct workload *workload, struct reading *reading)
{
	reading->cpu_ns = workload->cpu_ns ? workload->cpu_ns() : clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	reading->elapsed_ns = clock_ns(CLOCK_MONOTONIC);
}

/* Never inlined: the warm-up must run the very code that is timed. */
static __attribute__((noipa)) struct reading run_round(const struct workload *workload)
{
	struct reading before = { 0 }, after = { 0 };

	if (workload->prepare)
		workload->prepare();
	read_counts(&before);
	read_clocks(workload, &before);
	workload->run(operations);
	read_clocks(workload, &after);
	read_counts(&after);
	return (struct reading){
		.elapsed_ns = after.elapsed_ns - before.elapsed_ns,
		.cpu_ns = after.cpu_ns - before.cpu_ns,
		.syscalls = after.syscalls - before.syscalls,
		.bypassed = after.bypassed - before.bypassed,
		.slices = after.slices - before.slices,
		.optimised = before.optimised && after.optimised,
		.undecided = before.undecided || after.undecided,
	};
}

/* Waits until the daemon has nothing to do, and returns how many requests it has ever had. */
static long answered_requests(void)
{
	char text[32];

	for (int waited = 0; *read_text(SYSFS "requests", text, sizeof(text)); waited += 10) {
		if (waited > MAX_DAEMON_WAIT_MS)
			errx(1, "the daemon does not answer");
		usleep(10000);
	}
	return atol(read_text(SYSFS "stats/requests", text, sizeof(text)));
}

/* The first round past the warm-up in which nothing was asked of the daemon or left to decide. */
static struct reading warm_round(const struct workload *workload)
{
	long requests = -1;

	for (long done = 0;; done += operations) {
		struct reading round = run_round(workload);
		long earlier = requests;

		requests = answered_requests();
		if ((round.optimised || done >= warm_up) && !round.undecided && requests == earlier)
			return round;
		/* On a busy host, other programs keep the daemon working. */
		if (done >= warm_up + MAX_EXTRA_ROUNDS * operations)
			return round;
	}
}

long measure(const struct workload *workload)
{
	struct reading round;

	if (switching)
		write_text(SYSFS "enabled", "1");
	round = warm_up ? warm_round(workload) : run_round(workload);
	if (switching)
		write_text(SYSFS "enabled", "0");
	printf("ns_per_operation %.2f\n", (double)round.elapsed_ns / operations);
	printf("operations %ld\nelapsed_ns %ld\ncpu_ns %ld\nsyscalls %ld\nbypassed %ld\n",
	       operations, round.elapsed_ns, round.cpu_ns, round.syscalls, round.bypassed);
	printf("all_slices %ld\n", round.slices);
	return operations;
}
