/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Record locks. A process that uses them is given a holder, which borrows each descriptor that the
 * process locks by. The other VM's kernel then sees one owner for each process, and applies all its
 * own rules. Once the process has closed those files, the holder is free for another.
 */
#ifndef UB_CROSSVM_LOCKS_H
#define UB_CROSSVM_LOCKS_H

#include <linux/fs.h>

#include "line.h"
#include "remote.h"

struct ub_holder {
	struct ub_pool pool;
	struct ub_line lines[UB_HOLDER_SLOTS];
	fl_owner_t owner;		/* NULL while it is free */
	struct pid *pid;
	unsigned int users;
	struct list_head loans;
	u64 closings;
};

struct ub_locks {
	struct ub_pool *shared;		/* the session's own, for locks that belong to an open file */
	spinlock_t lock;		/* of all below, but the pools and their lines */
	unsigned int count;		/* of holders that were ever used */
	struct ub_holder holders[UB_HOLDERS];
};

void ub_locks_init(struct ub_locks *locks, struct ub_pool *shared);
long ub_locks_call(struct ub_locks *locks, struct file *file, unsigned int descriptor,
		   const struct ub_call_request *request);
void ub_locks_drop(struct ub_locks *locks, const struct ub_remote *remote, fl_owner_t owner);

#endif /* UB_CROSSVM_LOCKS_H */
