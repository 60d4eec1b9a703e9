// SPDX-License-Identifier: GPL-2.0
/* What spare_return.S calls. It stands apart from the file that installs that. */
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>

#include "spare_callbacks.h"

DEFINE_STATIC_CALL_NULL(ub_spare_answer, long (const struct pt_regs *regs));

/* Its saved ax holds the return address that the probe in spare_syscall.c has replaced. */
struct pt_regs *ub_spare_frame(void)
{
	return current_pt_regs();
}
