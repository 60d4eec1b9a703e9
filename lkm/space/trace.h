/* SPDX-License-Identifier: GPL-2.0 */
/* Records which blocks a process runs, for the daemon to optimise by. */
#ifndef UB_TRACE_H
#define UB_TRACE_H

#include <linux/mutex.h>

#include "../base/footprint.h"
#include "../code/run.h"
#include "folding.h"

#define UB_TRACE_BYTES (UB_TRACE_SLOTS * sizeof(u32))
#define UB_LEAST_PATHS_PER_GAP 32

struct ub_trace {
	const struct mm_struct *mm;
	struct ub_account *account;
	struct mutex *lock;	/* the space's, held for all but what a slice does */
	struct ub_log *ring;	/* NULL unless recording; slices read it with interrupts off */
	u32 length, paths, gaps;
	u32 unfolded;		/* where the words start that are still as the slices left them */
	u32 dull;		/* blocks that have run since the last that was kept */
	unsigned long busy;	/* one slice records at a time */
	const struct ub_run *last_run;
	bool complete;
	bool has_completed;	/* ever, so the process made its optimised image and was not given it */
	/* With an optimised image only the fallbacks are recorded, until @deadline at the latest. */
	bool of_fallbacks;
	unsigned long deadline;
	unsigned int remedies;
	u64 most_syscalls;	/* that a thread had made when it fell back; a lost update does no harm */
	/* It has no ring just now, and a slice has since had something to record. */
	bool suspended, missed;
};

/* Where slices log when nothing is being recorded. No one reads it. */
extern u32 ub_trace_sink[UB_TRACE_SLOTS];

void ub_trace_init(struct ub_trace *trace, const struct mm_struct *mm, struct mutex *lock,
		   struct ub_account *account);
void ub_trace_start(struct ub_trace *trace, bool of_fallbacks);
void ub_trace_start_remedy(struct ub_trace *trace, bool may_sleep);
void ub_trace_note_new_code(struct ub_trace *trace);
unsigned int ub_trace_percent(const struct ub_trace *trace);
void ub_trace_suspend(struct ub_trace *trace);
void ub_trace_stop(struct ub_trace *trace);
void ub_trace_check_deadline(struct ub_trace *trace);
bool ub_trace_claim(struct ub_trace *trace, struct ub_run *run, bool new_stretch, bool new_path);
void ub_trace_release(struct ub_trace *trace, struct ub_run *run);
void ub_trace_fold(struct ub_trace *trace);
ssize_t ub_trace_read(struct ub_trace *trace, char *buffer, size_t offset, size_t size);

/* One path would otherwise fill a crowded trace, as a garbage collector's does. */
static inline bool ub_trace_cannot_wait_to_fold(const struct ub_trace *trace)
{
	u32 length = READ_ONCE(trace->length);

	return length > UB_CROWDED_TRACE && length - READ_ONCE(trace->unfolded) > UB_TRACE_SLOTS / 8;
}

/* A path has ended at missing code. Threads share the count without a lock. */
static inline void ub_trace_note_gap(struct ub_trace *trace)
{
	WRITE_ONCE(trace->gaps, READ_ONCE(trace->gaps) + 1);
}

/* Rare code must not keep a thread in its slow tracing images for ever. */
static inline bool ub_trace_has_many_gaps(const struct ub_trace *trace)
{
	return (u64)READ_ONCE(trace->gaps) * UB_LEAST_PATHS_PER_GAP >= READ_ONCE(trace->paths);
}

/* Whether a trace is there to be read. */
static inline bool ub_trace_is_ready(struct ub_trace *trace)
{
	if (!READ_ONCE(trace->ring))
		return false;
	ub_trace_check_deadline(trace);
	return READ_ONCE(trace->complete);
}

#endif /* UB_TRACE_H */
