/* SPDX-License-Identifier: GPL-2.0 */
/* Starts and ends the tracking of a thread. None of it sleeps. */
#ifndef UB_LIFETIME_H
#define UB_LIFETIME_H

#include "thread.h"

/* What becomes of a thread's redirect. control/extension.h has the rules. */
DECLARE_STATIC_CALL(ub_redirect_inherit, void *(void *redirect, const struct task_struct *child));
DECLARE_STATIC_CALL(ub_redirect_end, void (void *redirect));

struct ub_thread *ub_thread_track_current(void);
void ub_thread_on_fork(struct task_struct *child);
void ub_thread_on_exec(void);
void ub_thread_on_exit(void);
void ub_threads_exit(void);

#endif /* UB_LIFETIME_H */
