/*
 * subject KIND COUNT [THREADS [PROCESSES]]: each thread makes COUNT syscalls of a KIND, or makes
 * them for ever if COUNT is 0. It fails if any gives a wrong result.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int zero, poller;
static pid_t self;
static void (*generated)(void (*)(void));
static __thread volatile long signals;

static void spin(long steps)
{
	for (volatile long step = 0; step < steps; step++)
		;
}

static void ask(void)
{
	if (getpid() != self)
		errx(1, "a wrong pid");
}

static void read_and_ask(void)
{
	char byte;

	if (read(zero, &byte, 1) != 1)
		err(1, "read");
	ask();
}

/* A stop would cut the first short and fail the second. */
static void be_fragile(void)
{
	static char buffer[1 << 20];
	struct epoll_event event;

	if (read(zero, buffer, sizeof(buffer)) != sizeof(buffer))
		errx(1, "a short read");
	for (int i = 0; i < 64; i++)
		read_and_ask();
	if (epoll_wait(poller, &event, 1, random() % 16 == 0))
		err(1, "epoll_wait");
}

/* After a stop, the kernel would go on with restart_syscall, which a filter can forbid. */
static void nap(void)
{
	for (int i = 0; i < 1000; i++)
		read_and_ask();
	if (usleep(500))
		err(1, "usleep");
}

static void count_signal(int signal)
{
	(void)signal;
	signals++;
}

static void signal_self(void)
{
	long before = signals;

	if (raise(SIGUSR1) || signals != before + 1)
		errx(1, "a signal was lost");
}

static void unchained(void)
{
	prctl(PR_GET_DUMPABLE);
}

static void through_generated_code(void)
{
	generated(ask);
}

static void compute(void)
{
	spin(1000);
}

static const struct kind {
	const char *name;
	void (*step)(void);
} kinds[] = {
	{ "ask", ask }, { "read", read_and_ask }, { "fragile", be_fragile },
	{ "signals", signal_self }, { "nap", nap }, { "unchained", unchained },
	{ "generated", through_generated_code }, { "compute", compute },
}, *kind;
static long count;

static void *run(void *unused)
{
	for (long done = 0; !count || done < count; done++)
		kind->step();
	return unused;
}

static void generate(void)
{
	/* sub rsp, 8; mov rax, rdi; call rax; pop rax; ret */
	static const char code[] = "\x48\x83\xec\x08\x48\x89\xf8\xff\xd0\x58\xc3";

	generated = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(generated, code, sizeof(code));
}

int main(int argc, char **argv)
{
	int threads = argc > 3 ? atoi(argv[3]) : 1, processes = argc > 4 ? atoi(argv[4]) : 1;
	int status, failed = 0;
	pthread_t others[threads];

	for (kind = kinds; strcmp(kind->name, argv[1]); kind++)
		;
	count = atol(argv[2]);
	zero = open("/dev/zero", O_RDONLY);
	poller = epoll_create1(0);
	signal(SIGUSR1, count_signal);
	if (kind->step == through_generated_code)
		generate();
	while (--processes && fork())
		;
	self = getpid();
	for (int i = 1; i < threads; i++)
		pthread_create(&others[i], NULL, run, NULL);
	run(NULL);
	for (int i = 1; i < threads; i++)
		pthread_join(others[i], NULL);
	while (wait(&status) > 0)
		failed |= status;
	return failed != 0;
}
