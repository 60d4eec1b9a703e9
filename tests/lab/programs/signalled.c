/*
 * signalled CASE SWITCH writes 1 to SWITCH once it has started up. A thread on another CPU then
 * sends ROUNDS signals, one at a time. The exit status is how many of them
 *   first:  interrupted a poll that began well after they were sent;
 *   spread: landed in a loop where most of the time is spent.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define ROUNDS 100

static volatile int is_warm, sent, done, found;
extern const char work_start[], work_end[];

static inline __attribute__((always_inline)) long call(long number)
{
	asm volatile("syscall" : "+a"(number) : "D"(0), "S"(0), "d"(0) : "rcx", "r11", "memory");
	return number;
}

static void move_to(int cpu)
{
	unsigned long mask = 1UL << cpu;

	syscall(SYS_sched_setaffinity, 0, sizeof(mask), &mask);
}

static void *sender(void *unused)
{
	move_to(1);
	for (; sent < ROUNDS; sent++) {
		do
			usleep(1500);
		while (!is_warm || done < sent);
		tgkill(getpid(), getpid(), SIGUSR1);
	}
	return unused;
}

static void do_nothing(int signal __attribute__((unused)))
{
}

static void note_place(int signal, siginfo_t *info, void *context)
{
	const char *ip = (char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	found += info->si_signo == signal && ip >= work_start && ip < work_end;
	done++;
}

static __attribute__((noipa)) void poll_once_sent(void)
{
	call(SYS_getgid);
	for (int looks = 2000; looks && sent == done; looks--)
		;
	if (sent > done) {
		found += call(SYS_poll) == -EINTR;
		done++;
	}
}

static __attribute__((noipa)) void work(void)
{
	call(SYS_getgid);
	asm volatile("mov $8000, %%edx; work_start: imul %%rdx, %%rax; dec %%edx; jnz work_start\n"
		     "work_end:"
		     : : : "rax", "rdx", "cc");
}

int main(int count, char **words)
{
	void (*turn)(void) = strcmp(words[1], "first") ? work : poll_once_sent;
	struct sigaction noting = { .sa_sigaction = note_place, .sa_flags = SA_SIGINFO };
	pthread_t thread;

	if (turn == work)
		sigaction(SIGUSR1, &noting, NULL);
	else
		signal(SIGUSR1, do_nothing);
	move_to(0);
	pthread_create(&thread, NULL, sender, NULL);
	if (write(open(words[count - 1], O_WRONLY), "1", 1) != 1)
		return ROUNDS + 1;
	for (int warming = 0; warming < 4000; warming++)
		turn();
	is_warm = 1;
	while (done < ROUNDS)
		turn();
	_exit(found);
}
