/* SPDX-License-Identifier: GPL-2.0 */
/* A file that is open in the other VM. */
#ifndef UB_CROSSVM_REMOTE_H
#define UB_CROSSVM_REMOTE_H

#include <linux/wait.h>
#include <linux/workqueue.h>

#include "wire.h"

#define UB_NOT_OPEN (-1)

struct ub_remote {
	struct ub_session *session;
	int number;		/* in the session's table there, or UB_NOT_OPEN */
	int flags;		/* that it was opened with */
	struct ub_file_identity identity;
	/* Nothing tells of a change in readiness, so those who wait are woken to ask again. */
	wait_queue_head_t waiters;
	struct delayed_work reminder;
};

#endif /* UB_CROSSVM_REMOTE_H */
