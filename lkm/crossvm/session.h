/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls of one process and its descendants to one world.
 *
 * Each of its threads and remote files holds a session, which holds the module and the hook.
 */
#ifndef UB_CROSSVM_SESSION_H
#define UB_CROSSVM_SESSION_H

#include <linux/cred.h>
#include <linux/kref.h>
#include <linux/path.h>

#include "locks.h"

struct ub_session {
	struct ub_pool pool;
	struct ub_exchange exchange;
	struct kref refs;
	struct work_struct ending;
	unsigned int block_number;
	/* Who it was begun for. */
	const struct cred *cred;
	struct path root;
	/* A bit for each ID that one of its threads has had, if it sends all. */
	unsigned long *pids;
	struct pid_namespace *pid_namespace;	/* which lasts while any of its threads does */
	/* An empty folder that cannot be written or left. */
	struct path nowhere;
	struct ub_crossvm_attach terms;
	struct ub_line lines[UB_SESSION_SLOTS];
	struct ub_locks locks;
};

struct ub_session *ub_session_begin(const struct ub_crossvm_attach __user *terms);
void ub_session_put(struct ub_session *session);
void ub_session_note_thread(struct ub_session *session, const struct task_struct *task);
bool ub_session_knows_process(const struct ub_session *session, pid_t pid);
bool ub_session_entitles_current(const struct ub_session *session);

static inline struct ub_session *ub_session_get(struct ub_session *session)
{
	kref_get(&session->refs);
	return session;
}

#endif /* UB_CROSSVM_SESSION_H */
