// SPDX-License-Identifier: GPL-2.0
/* Since 6.19, a critical section is aborted only if the thread was interrupted in user mode. */
#include <linux/sched.h>

unsigned long probe = offsetof(struct task_struct, rseq.event.user_irq);
