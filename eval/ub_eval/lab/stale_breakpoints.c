// SPDX-License-Identifier: GPL-2.0
/*
 * For emulated guests with several CPUs. The kernel patches its own text through a temporary int3.
 * If one CPU of QEMU translates that int3 while another overwrites it, the translation outlives
 * the byte, and the guest dies or hangs at a breakpoint that is not there. Any write to the byte
 * drops the translation, so this makes one and tries the instruction again.
 */
#include <linux/ftrace.h>
#include <linux/kdebug.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/ptrace.h>

#define INT3 0xcc

/* An int3 that is there may belong to the next patch already, so it gets one more try. */
static DEFINE_PER_CPU(unsigned long, retried);

static void rewrite(u8 *text)
{
	unsigned long cr0 = read_cr0();

	/* write_cr0() refuses to clear this bit. The lock keeps another CPU's patch whole. */
	asm volatile("mov %1, %%cr0; lock orb $0, %0; mov %2, %%cr0"
		     : "+m"(*text) : "r"(cr0 & ~X86_CR0_WP), "r"(cr0) : "memory");
}

static bool tries_again(struct pt_regs *regs)
{
	u8 *text = (u8 *)regs->ip - 1;
	bool present;

	if (user_mode(regs))
		return false;
	present = READ_ONCE(*text) == INT3;
	if (present && __this_cpu_read(retried) == regs->ip)
		return false;
	__this_cpu_write(retried, present ? regs->ip : 0);
	rewrite(text);
	regs->ip = (unsigned long)text;
	return true;
}

static int handled(struct pt_regs *regs)
{
	return 1;
}

/*
 * kprobes must not see a stale int3. Where a kprobe uses ftrace they would claim it and step to
 * address 0. Elsewhere, Linux 6.1's would try it again for ever.
 */
static void before_kprobes(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			   struct ftrace_regs *call)
{
	struct pt_regs *arguments = ftrace_get_regs(call);

	if (tries_again((struct pt_regs *)arguments->di))
		arguments->ip = (unsigned long)handled;
}

/* The hook is off while kernel.ftrace_enabled is 0. */
static int on_die(struct notifier_block *block, unsigned long event, void *data)
{
	const struct die_args *trap = data;

	return event == DIE_INT3 && tries_again(trap->regs) ? NOTIFY_STOP : NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = on_die, .priority = INT_MIN };
static struct ftrace_ops hook = {
	.func = before_kprobes,
	.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_IPMODIFY,
};

static int __init stale_breakpoints_init(void)
{
	char function[] = "kprobe_int3_handler";

	return ftrace_set_filter(&hook, function, strlen(function), 1) ?:
	       register_ftrace_function(&hook) ?: register_die_notifier(&notifier);
}
module_init(stale_breakpoints_init);

MODULE_DESCRIPTION("Survives QEMU's stale translations of patched kernel text");
MODULE_LICENSE("GPL");
