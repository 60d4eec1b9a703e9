// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "../base/footprint.h"
#include "../base/settings.h"
#include "chores.h"
#include "slices.h"
#include "trace.h"

/* Short paths say all that they have to long before they fill the ring. */
#define ENOUGH_PATHS 2048
#define ENOUGH_FALLBACKS 512
#define FALLBACK_PATIENCE (120 * HZ)

/* A trace also ends when this many times its length has run, and has shown nothing new. */
#define DULL_LENGTHS 4

u32 ub_trace_sink[UB_TRACE_SLOTS];

static atomic_t rings;

void ub_trace_init(struct ub_trace *trace, const struct mm_struct *mm, struct mutex *lock,
		   struct ub_account *account)
{
	trace->mm = mm;
	trace->lock = lock;
	trace->account = account;
}

static void forget_ring(struct ub_account *account)
{
	atomic_dec(&account->rings);
	atomic_dec(&rings);
}

/* Rings take at most a quarter of the limit, so a crowd of new processes is traced in turns. */
static struct ub_log *new_ring(struct ub_account *account)
{
	long most = ub_footprint_limit() / 4 / sizeof(struct ub_log);
	int own = atomic_inc_return(&account->rings);
	struct ub_log *ring = NULL;

	if (atomic_inc_return(&rings) <= most && ub_account_allows(account, own, most))
		ring = ub_footprint_alloc(account, sizeof(*ring), UB_GFP_PATIENT);
	if (ring)
		ub_chores_tidy_later();
	else
		forget_ring(account);
	return ring;
}

static struct ub_log *detach_ring(struct ub_trace *trace)
{
	struct ub_log *ring = trace->ring;

	lockdep_assert_held(trace->lock);
	if (ring) {
		WRITE_ONCE(trace->ring, NULL);
		ub_slices_interrupt(trace->mm);
	}
	WRITE_ONCE(trace->complete, false);
	trace->length = 0;
	trace->unfolded = 0;
	trace->dull = 0;
	trace->last_run = NULL;
	trace->paths = 0;
	WRITE_ONCE(trace->gaps, 0);
	WRITE_ONCE(trace->suspended, false);
	WRITE_ONCE(trace->missed, false);
	return ring;
}

/* Without memory the process goes on with its tracing images, and is traced later. */
void ub_trace_start(struct ub_trace *trace, bool of_fallbacks)
{
	struct ub_log *ring = detach_ring(trace) ?: new_ring(trace->account);

	if (ring)
		memset_startat(ring, 0, stretches);
	WRITE_ONCE(trace->of_fallbacks, of_fallbacks);
	WRITE_ONCE(trace->deadline, jiffies + FALLBACK_PATIENCE);
	WRITE_ONCE(trace->suspended, !ring);
	/* Pairs with the acquire in ub_trace_claim(), which must see the length reset. */
	smp_store_release(&trace->ring, ring);
}

/* Records the fallbacks from an optimised image, unless that has begun. */
void ub_trace_start_remedy(struct ub_trace *trace, bool may_sleep)
{
	lockdep_assert_held(trace->lock);
	if (trace->ring || trace->suspended)
		return;
	trace->remedies++;
	if (may_sleep)
		ub_trace_start(trace, true);
	else
		ub_trace_suspend(trace);
}

/* A tracing image has come for a process that has no optimised one. */
void ub_trace_note_new_code(struct ub_trace *trace)
{
	if (ub_trace_has_many_gaps(trace))
		ub_trace_start(trace, false);
}

static u32 blocks_traced(const struct ub_trace *trace)
{
	return max(READ_ONCE(trace->length), READ_ONCE(trace->dull) / DULL_LENGTHS);
}

/* Repeated paths take no room, so a short trace_length bounds their number too. */
static u32 enough_paths(const struct ub_trace *trace)
{
	return min_t(u32, READ_ONCE(trace->of_fallbacks) ? ENOUGH_FALLBACKS : ENOUGH_PATHS,
		     ub_setting(trace_length) / 2);
}

/* How much of the trace has been recorded, by whichever of its bounds is nearer. */
unsigned int ub_trace_percent(const struct ub_trace *trace)
{
	return min(max(100 * blocks_traced(trace) / ub_setting(trace_length),
		       100 * READ_ONCE(trace->paths) / enough_paths(trace)), 100U);
}

void ub_trace_stop(struct ub_trace *trace)
{
	struct ub_log *ring = detach_ring(trace);

	if (ring)
		forget_ring(trace->account);
	ub_footprint_free(trace->account, ring, sizeof(*ring));
}

/* Leaves the trace to be started afresh, in the background, once a slice has something for it. */
void ub_trace_suspend(struct ub_trace *trace)
{
	ub_trace_stop(trace);
	WRITE_ONCE(trace->suspended, true);
}

/* With interrupts off, as for a slice, so that detach_ring() waits and then undoes it. */
void ub_trace_check_deadline(struct ub_trace *trace)
{
	local_irq_disable();
	/* Pairs with the release in ub_trace_start(). */
	if (smp_load_acquire(&trace->ring) && trace->of_fallbacks &&
	    time_is_before_jiffies(trace->deadline))
		WRITE_ONCE(trace->complete, true);
	local_irq_enable();
}

/*
 * Follows a path, or a part of a very long one. It takes too long to have interrupts off, so the
 * lock keeps the ring. Whatever this finds busy is left for the next time.
 */
void ub_trace_fold(struct ub_trace *trace)
{
	u32 before;

	if (!mutex_trylock(trace->lock))
		return;
	if (trace->ring && !test_and_set_bit_lock(0, &trace->busy)) {
		if (!trace->complete) {
			before = trace->length;
			trace->length = ub_fold(trace->ring, trace->unfolded, before);
			trace->dull = trace->length > trace->unfolded ?
				      0 : trace->dull + before - trace->length;
			trace->unfolded = trace->length;
			trace->last_run = NULL;
		}
		clear_bit_unlock(0, &trace->busy);
	}
	mutex_unlock(trace->lock);
}

/* Points the next slice at the trace, if it wants more. The slice may not be the fast loop's. */
bool ub_trace_claim(struct ub_trace *trace, struct ub_run *run, bool new_stretch, bool new_path)
{
	/* Pairs with the release in ub_trace_start(). */
	struct ub_log *ring = smp_load_acquire(&trace->ring);

	lockdep_assert_irqs_disabled();
	if (!ring && READ_ONCE(trace->suspended)) {
		WRITE_ONCE(trace->missed, true);
		ub_chores_resume_traces();
	}
	if (!ring || test_and_set_bit_lock(0, &trace->busy))
		return false;
	if (trace->complete) {
		clear_bit_unlock(0, &trace->busy);
		return false;
	}
	if (new_stretch || trace->last_run != run) {
		ring->words[trace->length++] = 0;
		trace->paths += new_path || !trace->of_fallbacks;
	}
	trace->last_run = run;
	run->trace_ring = ring->words;
	run->trace_count = trace->length;
	return true;
}

void ub_trace_release(struct ub_trace *trace, struct ub_run *run)
{
	trace->length = clamp_t(u64, run->trace_count, trace->length, UB_TRACE_SLOTS);
	if (blocks_traced(trace) >= ub_setting(trace_length) || trace->paths > enough_paths(trace)) {
		WRITE_ONCE(trace->complete, true);
		if (!trace->of_fallbacks)
			WRITE_ONCE(trace->has_completed, true);
	}
	run->trace_ring = ub_trace_sink;
	clear_bit_unlock(0, &trace->busy);
}

ssize_t ub_trace_read(struct ub_trace *trace, char *buffer, size_t offset, size_t size)
{
	size_t recorded;

	if (mutex_lock_killable(trace->lock))
		return -EINTR;
	recorded = READ_ONCE(trace->complete) ? trace->length * sizeof(u32) : 0;
	size = offset < recorded ? min(size, recorded - offset) : 0;
	if (size)
		memcpy(buffer, (char *)trace->ring->words + offset, size);
	mutex_unlock(trace->lock);
	return size;
}
