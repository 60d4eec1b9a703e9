// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/slab.h>

#include "caller.h"

static void end_caller(void *redirect)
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
	end_caller(caller);
	return NULL;
}

static void *inherit(void *redirect, const struct task_struct *child)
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

const struct ub_redirect_events ub_caller_events = { .inherit = inherit, .end = end_caller };

int ub_caller_attach(const struct ub_crossvm_attach __user *terms)
{
	struct ub_session *session;
	struct ub_thread *thread;
	struct ub_caller *caller;

	if (ub_caller_current())
		return -EALREADY;
	session = ub_session_begin(terms);
	if (IS_ERR(session))
		return PTR_ERR(session);
	thread = ub_thread_current() ?: ub_thread_track_current();
	caller = thread ? create(session, NULL) : NULL;
	ub_session_put(session);
	if (!caller)
		return -ENOMEM;
	ub_thread_redirect(thread, caller);
	return 0;
}
