/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UB_HOOKS_SPARE_SYSCALL_H
#define UB_HOOKS_SPARE_SYSCALL_H

#include "hooks.h"

int ub_spare_syscall_take(long (*answer)(const struct pt_regs *regs));
void ub_spare_syscall_release(void);

#endif /* UB_HOOKS_SPARE_SYSCALL_H */
