/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UB_HOOKS_SPARE_SYSCALL_H
#define UB_HOOKS_SPARE_SYSCALL_H

#include "hooks.h"

int ub_spare_syscall_take(long (*answer)(const struct pt_regs *regs));
void ub_spare_syscall_release(void);

/* Between spare_syscall.c and spare_return.S. */
extern const char ub_spare_return[];
struct pt_regs *ub_spare_frame(void);

#endif /* UB_HOOKS_SPARE_SYSCALL_H */
