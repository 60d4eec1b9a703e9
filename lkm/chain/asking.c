// SPDX-License-Identifier: GPL-2.0
#include "../space/answer.h"
#include "../thread/profiler.h"
#include "asking.h"

/* Each path shows only its first miss, so a request waits until many have had their say. */
#define MISSES_PER_BATCH 128

/* Returns true if the thread should look again for what it asked for. */
static bool ask(struct ub_chain *chain, enum ub_request_kind kind, unsigned long ip)
{
	struct ub_request *request = &chain->space->request;

	/* The daemon can be tracked before it says what it is, and must not wait for itself. */
	if (ub_request_from_daemon())
		return !ub_space_deny_current(chain->space);
	if (ub_request_make(request, kind, ip)) {
		ub_profiler_note_request(chain->thread);
		if (kind == UB_REQUEST_TRANSLATE)
			ub_wanted_note_request(&chain->space->wanted);
	}
	return ub_chain_may_sleep(chain) && ub_request_wait(request);
}

/* An eager process has all of its code translated, unless an earlier one has done so for it. */
static bool is_worth_asking(const struct ub_chain *chain)
{
	struct ub_space *space = chain->space;
	bool optimised = ub_space_is_optimised(space), eager = ub_chain_is_eager(chain);

	if (!optimised)
		ub_trace_note_gap(&space->trace);
	if (eager && (!optimised || READ_ONCE(space->trace.has_completed)))
		return true;
	if (!eager)
		ub_wanted_note_miss(&space->wanted, chain->regs);
	if (optimised)
		return ub_misses_count(&space->misses, chain->regs->ip, eager);
	/* The first answer may be the optimised image of an earlier run. */
	return !READ_ONCE(space->request.count) || READ_ONCE(space->wanted.misses) >= MISSES_PER_BATCH;
}

/* The code at regs->ip is missing. Returns true if the thread should look again. */
bool ub_ask_for_code(struct ub_chain *chain, bool asked_before)
{
	if ((asked_before || is_worth_asking(chain)) &&
	    ask(chain, UB_REQUEST_TRANSLATE, chain->regs->ip))
		return true;
	ub_profiler_note_miss(chain->thread);
	return false;
}

/*
 * The daemon has not judged the thread's credentials. It does with any request, so one that would
 * ask for code next asks for that. Returns true if the thread should look again.
 */
bool ub_ask_for_verdict(struct ub_chain *chain)
{
	const struct ub_space *space = chain->space;

	if (READ_ONCE(space->request.count) || READ_ONCE(space->bindings.image_count) ||
	    READ_ONCE(space->parent))
		return ask(chain, UB_REQUEST_JUDGE, 0);
	return ub_ask_for_code(chain, false);
}

/* Here and below a thread does not wait for the lock, since its fallbacks will bring it back. */
static void drop_trace_of_fallbacks(struct ub_space *space)
{
	if (!mutex_trylock(&space->lock))
		return;
	if (space->trace.of_fallbacks)
		ub_trace_stop(&space->trace);
	mutex_unlock(&space->lock);
}

static void trace_fallbacks(struct ub_space *space, bool may_sleep)
{
	if (!mutex_trylock(&space->lock))
		return;
	if (ub_space_is_optimised(space))
		ub_trace_start_remedy(&space->trace, may_sleep);
	mutex_unlock(&space->lock);
}

/* Such as a runtime's monitor. Its new code must not cost the others their optimised image. */
static bool is_minor_thread(const struct ub_thread *thread, const struct ub_trace *trace)
{
	return thread->totals.syscalls < READ_ONCE(trace->most_syscalls) / 8;
}

/* The space's trace is complete. */
void ub_ask_with_trace(struct ub_chain *chain)
{
	struct ub_thread *thread = chain->thread;
	struct ub_space *space = chain->space;

	if (ub_request_is_open(&space->request) && !ub_chain_is_eager(chain))
		return;
	if (!READ_ONCE(space->trace.of_fallbacks)) {
		unsigned long missing = READ_ONCE(space->wanted.latest);

		if (missing && ub_trace_has_many_gaps(&space->trace))
			ask(chain, UB_REQUEST_TRANSLATE, missing);
		else
			ask(chain, UB_REQUEST_OPTIMISE, 0);
	} else if (ub_request_is_open(&space->request) ||
		   is_minor_thread(thread, &space->trace) ||
		   !ub_fallbacks_dominate(&thread->fallbacks, thread->totals.syscalls)) {
		ask(chain, UB_REQUEST_EXTEND, 0);
	} else {
		drop_trace_of_fallbacks(space);
		ask(chain, UB_REQUEST_RETRACE, 0);
	}
	thread->fallbacks.paths = 0;
}

/* The last path ran tracing code, although the process has an optimised image. */
void ub_fallback_count(struct ub_chain *chain)
{
	struct ub_thread *thread = chain->thread;
	struct ub_fallbacks *fallbacks = &thread->fallbacks;
	struct ub_trace *trace = &chain->space->trace;

	if (!fallbacks->paths) {
		*fallbacks = (struct ub_fallbacks){ thread->totals.syscalls, ub_task_cpu_ns() };
		if (thread->totals.syscalls > READ_ONCE(trace->most_syscalls))
			WRITE_ONCE(trace->most_syscalls, thread->totals.syscalls);
	}
	fallbacks->paths++;
	if (READ_ONCE(trace->ring) || !ub_fallbacks_are_enough(fallbacks, READ_ONCE(trace->remedies)))
		return;
	if (ub_fallbacks_matter(fallbacks, ub_task_cpu_ns()))
		trace_fallbacks(chain->space, ub_chain_may_sleep(chain));
	fallbacks->paths = 0;
}
