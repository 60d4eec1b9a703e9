// SPDX-License-Identifier: GPL-2.0
/*
 * Bills translated code as user time. The kernel bills each timer tick by the ring that it
 * interrupts. A slice runs with interrupts off, so a tick that falls in one arrives at a known
 * place, right after the sti that ends it. Such a tick is changed into a user tick, which then
 * reaches every clock, timer and cgroup as one from user mode would. A slice pays nothing for it.
 */
#include <linux/irqflags.h>
#include <linux/kprobes.h>
#include <linux/objtool.h>
#include <asm/irq_regs.h>

#include "hooks.h"

static unsigned long loop_start __ro_after_init, loop_size __ro_after_init;
static void (*tell_of_user_tick)(unsigned long ip) __ro_after_init;

/* local_irq_enable() at an address of its own. An interrupt waits one instruction after sti. */
noinline __noclone void ub_ticks_end_slice(void)
{
	trace_hardirqs_on();
	asm volatile("sti; nop; .globl ub_after_slice; ub_after_slice:" ANNOTATE_NOENDBR
		     : : : "memory");
}

/* Runs before account_process_tick(task, user_tick). */
static int on_tick(struct kprobe *probe, struct pt_regs *arguments)
{
	struct pt_regs *regs = get_irq_regs();

	if (regs && user_mode(regs))
		tell_of_user_tick(regs->ip);
	else if (regs &&
		 (regs->ip == (unsigned long)ub_after_slice || regs->ip - loop_start < loop_size))
		arguments->si = true;
	return 0;
}

static struct kprobe probe = { .symbol_name = "account_process_tick", .pre_handler = on_tick };

/* The fast loop lets interrupts in only at the end of a slice. */
int ub_ticks_init(const void *loop, const void *loop_end, void (*on_user_tick)(unsigned long ip))
{
	int error;

	tell_of_user_tick = on_user_tick;
	loop_start = (unsigned long)loop;
	loop_size = loop_end - loop;
	error = register_kprobe(&probe);
	if (error)
		pr_err("cannot probe the kernel's %s (error %d)\n", probe.symbol_name, error);
	return error;
}

void ub_ticks_exit(void)
{
	unregister_kprobe(&probe);
}
