// SPDX-License-Identifier: GPL-2.0
/* Signals stand in for the kernel's exception table, and single steps count instructions. */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <ucontext.h>

#include "runner.h"
#include "verifier/verifier.h"

struct fault ub_faults[UB_MAX_LINKS(ARENA_SIZE)];
__u32 ub_step_counts[ARENA_SIZE];
char ub_syscall_selector;
bool ub_single_run;

static bool within(__u64 address, const void *start, size_t size)
{
	return address - (__u64)start < size;
}

static const struct fault *find_fault(__u32 offset)
{
	size_t low = 0, high = ub_control.fault_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (ub_faults[middle].offset == offset)
			return &ub_faults[middle];
		if (ub_faults[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

static bool has_state(const greg_t *regs, const struct cpu *state)
{
	static const int order[REGISTER_COUNT] = {
		REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
		REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
	};

	for (int i = 0; i < REGISTER_COUNT; i++)
		if ((__u64)regs[order[i]] != state->regs[i])
			return false;
	return (__u64)regs[REG_RIP] == state->ip &&
	       !((regs[REG_EFL] ^ state->flags) & ub_control.until_flags);
}

static void stop_single_run(greg_t *regs, int signal)
{
	ub_control.signal = signal;
	ub_control.program.ip = regs[REG_RIP];
	regs[REG_RIP] = (greg_t)ub_exit_signal;
	regs[REG_EFL] &= ~FLAG_TRAP;
}

/* The instruction at rip is about to run. Returns whether a single run ends here. */
static bool step(greg_t *regs)
{
	__u64 ip = regs[REG_RIP];

	if (ip == (__u64)ub_leave)
		regs[REG_EFL] &= ~FLAG_TRAP;
	if (within(ip, ub_slice_start, ub_slice_end - ub_slice_start) ||
	    within(ip, ub_stubs, STUBS_SIZE))
		return false;
	if (within(ip, ub_arena, ARENA_SIZE))
		ub_step_counts[ip - (__u64)ub_arena]++;
	return ub_control.steps++ && ub_single_run &&
	       (has_state(regs, &ub_control.until) || ub_control.steps > ub_control.step_limit);
}

/* On its way to the handler, the kernel takes a number like -512 for a result and acts on it. */
static void undo_restart(greg_t *regs, const siginfo_t *info)
{
	regs[REG_RIP] = (greg_t)info->si_call_addr;
	if (regs[REG_RAX] == -EINTR)
		regs[REG_RAX] = info->si_syscall;
}

static void on_trap(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	bool translated = within(regs[REG_RIP], ub_arena, ARENA_SIZE);
	const struct fault *fault = translated ? find_fault(regs[REG_RIP] - (__u64)ub_arena) : NULL;

	if (signal == SIGTRAP && info->si_code == TRAP_TRACE) {
		if (step(regs))
			stop_single_run(regs, signal);
	} else if (fault) {
		FRAME(POINT) = fault->point;
		regs[REG_RIP] = (greg_t)ub_exit_point;
	} else if (ub_single_run && !translated) {
		if (signal == SIGSYS)
			undo_restart(regs, info);
		stop_single_run(regs, signal);
	} else {
		ub_control.signal = signal;
		ub_control.program.ip = regs[REG_RIP];
		for (;;)
			ub_tell(EVENT_CRASHED);
	}
}

void ub_catch_traps(void)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS };
	static char stack[STACK_SIZE];
	stack_t alternate = { .ss_sp = stack, .ss_size = sizeof(stack) };
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK };
	const size_t sigreturn_size = 16;

	if (sigaltstack(&alternate, NULL))
		err(1, "sigaltstack");
	for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++)
		if (sigaction(signals[i], &action, NULL))
			err(1, "sigaction");
	/* libc's return from a handler is the one syscall that a single run may make. */
	if (sigaction(SIGSYS, NULL, &action) ||
	    prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, action.sa_restorer,
		  sigreturn_size, &ub_syscall_selector))
		err(1, "syscall user dispatch");
}
