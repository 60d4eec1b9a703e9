// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel does not clear CPU buffers when an NMI returns to ring 0, where it expects its own
 * code. So an NMI that interrupts a slice or an extension's code is made to return through a few
 * instructions that do, and that then go on by iretq, which no predictor steers.
 */
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/cpufeature.h>
#include <asm/nmi.h>

#include "hooks.h"

#define NAME "ubypass"

DEFINE_STATIC_CALL_RET0(ub_other_way_back,
			unsigned long (unsigned long ip, struct ub_iret_frame **frame));
static DEFINE_PER_CPU(unsigned long, last_way_back);
DEFINE_PER_CPU(long, ub_nmi_detours);

/* A slice runs like this. Little else does, and loses nothing by the detour. */
static bool may_be_in_slice(unsigned long sp, unsigned long flags)
{
	return !(flags & X86_EFLAGS_IF) && pagefault_disabled() &&
	       sp - (unsigned long)task_stack_page(current) - PAGE_SIZE < THREAD_SIZE - PAGE_SIZE;
}

/*
 * A nested NMI can replace all of @regs at any moment, and this runs again after it. So the
 * address is read last and changed first, and neither change is made over the nested one's.
 */
static int after_nmi(unsigned int type, struct pt_regs *regs)
{
	unsigned long sp = READ_ONCE(regs->sp), flags = READ_ONCE(regs->flags);
	unsigned long ip = READ_ONCE(regs->ip), way = this_cpu_read(last_way_back);
	struct ub_iret_frame *frame;

	if (user_mode(regs))
		return NMI_DONE;
	if (way && ip - way < UB_WAY_BACK_SIZE) {
		cmpxchg(&regs->ip, ip, way);
		return NMI_DONE;
	}
	way = static_call(ub_other_way_back)(ip, &frame);
	if (!way) {
		if (!may_be_in_slice(sp, flags))
			return NMI_DONE;
		way = (unsigned long)ub_nmi_return;
		frame = (struct ub_iret_frame *)sp - 1;
	}
	*frame = (struct ub_iret_frame){ ip, __KERNEL_CS, flags, sp, __KERNEL_DS };
	this_cpu_write(last_way_back, way);
	if (cmpxchg(&regs->ip, ip, way) == ip)
		cmpxchg(&regs->sp, sp, (unsigned long)frame);
	this_cpu_inc(ub_nmi_detours);
	return NMI_DONE;
}

/*
 * The kernel excuses an NMI with no cause if it comes at the same address as the last, which then
 * served two. The detour hides that from it.
 */
static int excuse_second_nmi(unsigned int type, struct pt_regs *regs)
{
	return regs->ip == this_cpu_read(last_way_back) ? NMI_HANDLED : NMI_DONE;
}

/* Ours comes after the handlers of perf, which so see where the NMI fell. */
int ub_nmi_init(void)
{
	int error;

	if (!boot_cpu_has(X86_FEATURE_CLEAR_CPU_BUF))
		return 0;
	error = register_nmi_handler(NMI_UNKNOWN, excuse_second_nmi, NMI_FLAG_FIRST, NAME);
	if (error)
		return error;
	error = register_nmi_handler(NMI_LOCAL, after_nmi, 0, NAME);
	if (error)
		unregister_nmi_handler(NMI_UNKNOWN, NAME);
	return error;
}

/* Each waits for RCU, and so for a detour, which runs with interrupts off. */
void ub_nmi_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, NAME);
	unregister_nmi_handler(NMI_UNKNOWN, NAME);
}
