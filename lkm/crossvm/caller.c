// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/slab.h>

#include "caller.h"

void ub_caller_end(void *redirect)
{
	struct ub_caller *caller = redirect;

	ub_folder_put(caller->folder);
	ub_session_put(caller->session);
	kfree(caller->scratch);
	kfree(caller);
}

/* With a folder of its own, unless it is given one to share. */
static struct ub_caller *create(struct ub_session *session, struct ub_folder *shared)
{
	struct ub_caller *caller = kzalloc(sizeof(*caller), GFP_ATOMIC | __GFP_NOWARN);

	if (!caller)
		return NULL;
	caller->session = ub_session_get(session);
	if (shared)
		refcount_inc(&shared->refs);
	caller->folder = shared ?: ub_folder_create();
	if (caller->folder)
		return caller;
	ub_caller_end(caller);
	return NULL;
}

void *ub_caller_inherit(void *redirect, const struct task_struct *child)
{
	struct ub_caller *caller, *parent = redirect;
	bool shares_folder = child->fs == current->fs;

	caller = create(parent->session, shares_folder ? parent->folder : NULL);
	if (!caller)
		return NULL;
	if (!shares_folder)
		ub_folder_set(caller->folder, ub_folder_get_file(parent->folder));
	caller->is_landlocked = parent->is_landlocked;
	ub_session_note_thread(caller->session, child);
	return caller;
}

int ub_caller_attach(const struct ub_crossvm_attach __user *terms)
{
	struct ub_session *session;
	struct ub_caller *caller;
	int error;

	if (ub_caller_current())
		return -EALREADY;
	session = ub_session_begin(terms);
	if (IS_ERR(session))
		return PTR_ERR(session);
	caller = create(session, NULL);
	ub_session_put(session);
	if (!caller)
		return -ENOMEM;
	error = ub_redirect_set(caller);
	if (error)
		ub_caller_end(caller);
	return error;
}
