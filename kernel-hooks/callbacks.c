// SPDX-License-Identifier: GPL-2.0
/* What this folder's assembly calls and counts. It stands apart from the files that install that. */
#include <linux/export.h>

#include "callbacks.h"

DEFINE_PER_CPU(int, ub_countdown);
DEFINE_STATIC_CALL_NULL(ub_dispatch, long (const struct pt_regs *regs, unsigned int nr));
EXPORT_STATIC_CALL_GPL(ub_dispatch);
/* The trampoline calls these. @wants must not sleep, and @run stands in for x64_sys_call(). */
DEFINE_STATIC_CALL_NULL(ub_hook_wants, bool (struct pt_regs *regs, unsigned int nr));
DEFINE_STATIC_CALL_NULL(ub_hook_run, long (struct pt_regs *regs, unsigned int nr));
