/*
 * Makes hot syscalls with a little checked work between them. It has no libc, so there is little
 * to translate. Each letter of the argument is a step:
 *   c  make 500 calls               e  make calls for ever
 *   p  sleep for ever               f  fork; the child takes the next steps and the parent waits
 *   t  start a thread, which takes the next steps while this one sleeps
 *   w  wait for SIGUSR1             r  read a byte of standard input
 *   m  map a page of /dev/mem       u  become user 4321
 * A leading digit N first makes it user 60000 + N.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#ifndef SALT
#define SALT 1 /* gives a test a program that no cache has seen */
#endif

#define THREAD (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)

static inline long sys(long number, long a, long b, long c, long d)
{
	register long r10 asm("r10") = d;

	asm volatile("syscall"
		     : "+a"(number)
		     : "D"(a), "S"(b), "d"(c), "r"(r10)
		     : "rcx", "r11", "memory");
	return number;
}

static __attribute__((noipa)) void make_calls(void)
{
	volatile long total = 0;

	for (int call = 0; call < 500; call++)
		total += SALT + sys(SYS_getpgid, -1, 0, 0, 0);
	if (total != 500 * (SALT - 3L)) /* ESRCH is 3 */
		sys(SYS_exit_group, 1, 0, 0, 0);
}

static void map_device(void)
{
	long opened = sys(SYS_open, (long)"/dev/mem", O_RDONLY, 0, 0), result = SYS_mmap;
	register long file asm("r8") = opened, offset asm("r9") = 0xa0000;
	register long flags asm("r10") = MAP_SHARED;

	asm volatile("syscall"
		     : "+a"(result)
		     : "D"(0), "S"(4096), "d"(PROT_READ), "r"(flags), "r"(file), "r"(offset)
		     : "rcx", "r11", "memory");
	if (result < 0)
		sys(SYS_exit_group, 1, 0, 0, 0);
}

__attribute__((used, noreturn)) void take_steps(const char *steps)
{
	static const long usr1 = 1L << (SIGUSR1 - 1);
	int status = 0;
	char byte;

	if (*steps >= '0' && *steps <= '9')
		sys(SYS_setuid, 60000 + *steps - '0', 0, 0, 0);
	sys(SYS_rt_sigprocmask, SIG_BLOCK, (long)&usr1, 0, sizeof(usr1));
	for (; *steps; steps++) {
		if (*steps == 'c')
			make_calls();
		while (*steps == 'e')
			make_calls();
		if (*steps == 'w')
			while (sys(SYS_rt_sigtimedwait, (long)&usr1, 0, 0, sizeof(usr1)) < 0)
				;
		if (*steps == 'm')
			map_device();
		if (*steps == 'u')
			sys(SYS_setuid, 4321, 0, 0, 0);
		if (*steps == 'r')
			sys(SYS_read, 0, (long)&byte, 1, 0);
		if (*steps == 'f' && sys(SYS_fork, 0, 0, 0, 0)) {
			sys(SYS_wait4, -1, (long)&status, 0, 0);
			break;
		}
		/* The sleeper uses no stack, so the new thread can have it. */
		if (*steps == 'p' || (*steps == 't' && sys(SYS_clone, THREAD, 0, 0, 0)))
			for (;;)
				sys(SYS_pause, 0, 0, 0, 0);
	}
	for (;;)
		sys(SYS_exit_group, status != 0, 0, 0, 0);
}

asm(".globl _start; _start: mov 16(%rsp), %rdi; call take_steps");
