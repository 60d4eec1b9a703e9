// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/mm.h>

#include "answer.h"
#include "slices.h"

/* A process with this many untranslatable targets runs generated code, and is left alone. */
#define MAX_REFUSALS 1024

static bool refuse(struct ub_space *space, unsigned long ip, enum ub_refusal reason)
{
	if (space->bindings.refusals.count < MAX_REFUSALS)
		return ub_bindings_refuse(&space->bindings, ip, reason);
	ub_space_clear(space, true);
	return ub_bindings_give_up(&space->bindings, ip);
}

/* Returns the reason if the request should be made again later. */
static enum ub_refusal settle(struct ub_space *space)
{
	const struct ub_request *request = &space->request;
	enum ub_refusal reason = READ_ONCE(request->outcome);

	if (request->kind == UB_REQUEST_OPTIMISE || request->kind == UB_REQUEST_EXTEND) {
		if (ub_refusal_soon_passes(reason))
			return reason;
		ub_trace_stop(&space->trace);
	}
	if (request->kind != UB_REQUEST_TRANSLATE || space->denied ||
	    ub_table_find(space->bindings.table, request->ip))
		return UB_REFUSAL_NONE;
	reason = reason ?: ub_source_objection(&space->sources, request->ip) ?:
		 UB_REFUSAL_UNTRANSLATED;
	if (ub_refusal_soon_passes(reason))
		return reason;
	return refuse(space, request->ip, reason) ? UB_REFUSAL_NONE : UB_REFUSAL_NO_MEMORY;
}

int ub_space_answer(struct ub_space *space)
{
	struct ub_request *request = &space->request;
	enum ub_refusal setback;
	int error;

	/* A daemon that has served the thread has judged it too. */
	ub_space_allow(space);
	if (!mmget_not_zero(space->mm))
		return ub_space_defer(space);
	error = mutex_lock_killable(&space->lock);
	if (error)
		goto out;
	if (ub_request_is_open(request)) {
		setback = settle(space);
		if (setback) {
			ub_request_back_off(request, setback);
		} else {
			ub_request_forgive(request);
			ub_request_close(request);
		}
	}
	mutex_unlock(&space->lock);
out:
	mmput(space->mm);
	return error;
}

int ub_space_defer(struct ub_space *space)
{
	ub_request_defer(&space->request);
	return 0;
}

int ub_space_retry(struct ub_space *space)
{
	ub_request_back_off(&space->request, UB_REFUSAL_DAEMON_FAILED);
	return 0;
}

int ub_space_retrace(struct ub_space *space)
{
	struct ub_bindings *bindings = &space->bindings;

	if (mutex_lock_killable(&space->lock))
		return -EINTR;
	if (bindings->optimised) {
		ub_bindings_doom(bindings, bindings->optimised);
		ub_bindings_rebuild(bindings);
	}
	ub_trace_start(&space->trace, false);
	mutex_unlock(&space->lock);
	return 0;
}

static int clear(struct ub_space *space, bool denied)
{
	if (mutex_lock_killable(&space->lock))
		return -EINTR;
	ub_space_clear(space, denied);
	mutex_unlock(&space->lock);
	return 0;
}

static bool record_verdict(struct ub_space *space, enum ub_standing standing)
{
	struct ub_identity identity = ub_request_identity(&space->request, space->mm);

	if (identity.cred)
		ub_admission_record(&space->admission, identity, standing);
	return identity.cred;
}

/* The credentials behind the open request may run the space's images. The request stays open. */
int ub_space_allow(struct ub_space *space)
{
	if (!record_verdict(space, UB_ALLOWED))
		return -ESRCH;
	/* One that has too much untranslatable code is denied too, and stays so. */
	if (READ_ONCE(space->denied) && !READ_ONCE(space->bindings.refusals.count))
		return clear(space, false);
	return 0;
}

int ub_space_deny(struct ub_space *space)
{
	int error = clear(space, true);

	if (error)
		return error;
	record_verdict(space, UB_DENIED);
	ub_request_close(&space->request);
	return 0;
}

/* For the daemon's own process, which has no one to ask. */
int ub_space_deny_current(struct ub_space *space)
{
	ub_admission_record(&space->admission, ub_identity_of_current(), UB_DENIED);
	return clear(space, true);
}

/* Its images stay. @ms is 0 to let it go on, and U64_MAX for as long as it lives. */
int ub_space_pause(struct ub_space *space, u64 ms)
{
	u64 until = get_jiffies_64() + (ms > UINT_MAX ? S64_MAX / 2 : msecs_to_jiffies(ms));

	WRITE_ONCE(space->paused_until, ms ? until : 0);
	ub_slices_interrupt(space->mm);
	return 0;
}

int ub_space_bill(struct ub_space *space, u64 ns)
{
	atomic64_add(ns, &space->daemon_ns);
	return 0;
}

/* Its threads ask before they run an image again, and for the addresses that were refused. */
static int rejudge(struct ub_space *space)
{
	ub_admission_forget(&space->admission);
	ub_slices_interrupt(space->mm);
	if (mutex_lock_killable(&space->lock))
		return -EINTR;
	WRITE_ONCE(space->denied, false);
	ub_request_forgive(&space->request);
	if (space->bindings.refusals.count)
		ub_bindings_rebuild(&space->bindings);
	mutex_unlock(&space->lock);
	return 0;
}

int ub_spaces_rejudge(void)
{
	struct ub_space *space;
	int error = 0;

	for_each_space(space)
		error = rejudge(space) ?: error;
	return error;
}

int ub_spaces_reset(void)
{
	struct ub_space *space;
	int error = 0;

	for_each_space(space) {
		ub_admission_forget(&space->admission);
		error = error ?: clear(space, false);
	}
	return error;
}
