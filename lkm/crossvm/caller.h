/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread whose syscalls may be sent. It is made when the thread is attached or forked, and ends
 * with it. Only the thread itself uses it.
 */
#ifndef UB_CROSSVM_CALLER_H
#define UB_CROSSVM_CALLER_H

#include <linux/limits.h>

#include "../control/extension.h"
#include "folder.h"
#include "session.h"

struct ub_caller {
	struct ub_session *session;
	struct ub_folder *folder;
	bool is_landlocked;		/* by rules that the other VM cannot apply */
	/* For two texts, and for working. NULL until the first path. */
	char (*scratch)[PATH_MAX];
};

static inline struct ub_caller *ub_caller_current(void)
{
	return ub_redirect_get();
}

int ub_caller_attach(const struct ub_crossvm_attach __user *terms);
void *ub_caller_inherit(void *redirect, const struct task_struct *child);
void ub_caller_end(void *redirect);

#endif /* UB_CROSSVM_CALLER_H */
