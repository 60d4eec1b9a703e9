/* SPDX-License-Identifier: GPL-2.0 */
/* For this folder alone. */
#ifndef UB_HOOKS_CALLBACKS_H
#define UB_HOOKS_CALLBACKS_H

#include "hooks.h"

DECLARE_STATIC_CALL(ub_hook_wants, bool (struct pt_regs *regs, unsigned int nr));
DECLARE_STATIC_CALL(ub_hook_run, long (struct pt_regs *regs, unsigned int nr));

#endif /* UB_HOOKS_CALLBACKS_H */
