/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An address space and all that the module holds for it.
 *
 * Lifetimes. Each tracked thread holds a reference to its space, a child's space to its parent's
 * until it has inherited, and queued background work to its own. The last put unlists the space, and
 * a kernel worker frees it. A space pins its mm_struct but not the mappings, and holds a reference
 * to each of its images. A slice holds nothing: what it reads is freed only after
 * ub_slices_interrupt().
 *
 * Lock order, which ub_spaces_init() shows to lockdep:
 *
 *   a space's lock, a child's before its parent's; it may be held across a page fault
 *     the process's mmap lock
 *     shared_lock in table.c
 *     images_lock in code/image.c
 *       arena_lock in code/arena.c
 *
 * Each spinlock of the module is innermost.
 */
#ifndef UB_SPACE_H
#define UB_SPACE_H

#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "../policy/upkeep.h"
#include "admission.h"
#include "bindings.h"
#include "request.h"
#include "source.h"
#include "trace.h"
#include "wanted.h"

/* Belongs to background.c. */
struct ub_background {
	struct delayed_work refresh;
	unsigned long refresh_is_due;	/* bit 0 */
	unsigned long next_refresh;	/* jiffies */
	/* As the last round of tidying found them. */
	u32 table_used, trace_progress;
};

struct ub_space {
	struct kref refs;
	struct list_head node;
	struct work_struct release;
	u64 id;
	struct mm_struct *mm;
	struct ub_account *account;	/* which all its parts are held for */
	unsigned long last_used;	/* jiffies */
	u64 paused_until;		/* in 64-bit jiffies; its threads run natively till then */
	atomic64_t daemon_ns;		/* CPU time that the daemon has spent on it */

	struct mutex lock;		/* for the next two, and for the parts that point at it */
	struct ub_space *parent;	/* until its images have been inherited */
	bool denied;

	/* Each part changes only through the file of its name. */
	struct ub_admission admission;
	struct ub_bindings bindings;
	struct ub_sources sources;
	struct ub_request request;
	struct ub_trace trace;
	struct ub_misses misses;
	struct ub_background background;
	struct ub_wanted wanted;
};

static inline bool ub_space_is_optimised(const struct ub_space *space)
{
	return READ_ONCE(space->bindings.optimised);
}

/* With no optimised image, whatever ran while the daemon is at work would only be slower. */
static inline bool ub_space_is_waiting(const struct ub_space *space)
{
	return space && !ub_space_is_optimised(space) &&
	       (ub_request_is_open(&space->request) || ub_request_is_backing_off(&space->request));
}

static inline bool ub_space_is_paused(const struct ub_space *space)
{
	u64 until = space ? READ_ONCE(space->paused_until) : 0;

	return unlikely(until) && time_is_after_jiffies64(until);
}

/* Writes once a tick at most, since all of the process's threads read this cache line. */
static inline void ub_space_note_use(struct ub_space *space)
{
	if (time_is_before_jiffies(READ_ONCE(space->last_used)))
		WRITE_ONCE(space->last_used, jiffies);
}

static inline struct ub_space *ub_space_get(struct ub_space *space)
{
	if (space)
		kref_get(&space->refs);
	return space;
}

int ub_spaces_init(void);
void ub_spaces_exit(void);

struct ub_space *ub_space_of_current(struct ub_space *parent);
struct ub_space *ub_space_find(u64 id);
struct ub_space *ub_space_find_from(u64 id);
struct ub_space *ub_space_next(struct ub_space *space);
void ub_space_put(struct ub_space *space);

/* May sleep. Whoever leaves the loop early puts the space. */
#define for_each_space(space) \
	for (space = ub_space_find_from(0); space; space = ub_space_next(space))

/* The caller of these holds the space's lock. */
bool ub_space_inherit(struct ub_space *space);
void ub_space_drop_images(struct ub_space *space);
void ub_space_clear(struct ub_space *space, bool denied);

#endif /* UB_SPACE_H */
