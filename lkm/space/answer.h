/* SPDX-License-Identifier: GPL-2.0 */
/* What the daemon can say to a space. docs/sysfs-abi.txt has the commands. */
#ifndef UB_ANSWER_H
#define UB_ANSWER_H

#include "space.h"

int ub_space_answer(struct ub_space *space);
int ub_space_defer(struct ub_space *space);
int ub_space_retry(struct ub_space *space);
int ub_space_retrace(struct ub_space *space);
int ub_space_allow(struct ub_space *space);
int ub_space_deny(struct ub_space *space);
int ub_space_deny_current(struct ub_space *space);
int ub_space_pause(struct ub_space *space, u64 ms);
int ub_space_bill(struct ub_space *space, u64 ns);
int ub_spaces_rejudge(void);
int ub_spaces_reset(void);

#endif /* UB_ANSWER_H */
