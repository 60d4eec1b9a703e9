/* SPDX-License-Identifier: GPL-2.0 */
/* For this folder alone. */
#ifndef UB_HOOKS_SPARE_CALLBACKS_H
#define UB_HOOKS_SPARE_CALLBACKS_H

#include <linux/static_call.h>

struct pt_regs;

DECLARE_STATIC_CALL(ub_spare_answer, long (const struct pt_regs *regs));

extern const char ub_spare_return[];
struct pt_regs *ub_spare_frame(void);

#endif /* UB_HOOKS_SPARE_CALLBACKS_H */
