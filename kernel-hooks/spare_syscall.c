// SPDX-License-Identifier: GPL-2.0
/*
 * Answers a syscall that Linux reserves and does not implement. The probe is on the function for
 * missing syscalls, so no other syscall pays for it. It replaces the return address, since a probe
 * that moved the instruction pointer could not be optimised into a jump.
 */
#include <linux/compat.h>
#include <linux/kprobes.h>
#include <linux/ptrace.h>

#include "spare_callbacks.h"
#include "spare_syscall.h"

static struct kprobe probe;

static int on_missing_syscall(struct kprobe *unused, struct pt_regs *regs)
{
	unsigned long *return_address = (void *)regs->sp;
	struct pt_regs *frame = ub_spare_frame();

	if ((int)frame->orig_ax == UB_SPARE_SYSCALL && !in_compat_syscall()) {
		frame->ax = *return_address;
		*return_address = (unsigned long)ub_spare_return;
	}
	return 0;
}

/* @answer must not sleep, because nothing holds the module. */
int ub_spare_syscall_take(long (*answer)(const struct pt_regs *regs))
{
	static_call_update(ub_spare_answer, answer);
	probe = (struct kprobe){
		.symbol_name = "__x64_sys_ni_syscall",
		.pre_handler = on_missing_syscall,
	};
	return register_kprobe(&probe);
}

/* A thread may be on its way to the answer until a Tasks RCU grace period has passed. */
void ub_spare_syscall_release(void)
{
	unregister_kprobe(&probe);
}
