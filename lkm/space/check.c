// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/mm.h>

#include "../base/stats.h"
#include "check.h"

static enum ub_refusal bind_locked(struct ub_space *space, struct ub_image *image)
{
	enum ub_refusal refusal;

	if (space->denied)
		return UB_REFUSAL_GONE;
	if (!ub_bindings_have_room(&space->bindings, image))
		return UB_REFUSAL_MANY_IMAGES;
	refusal = ub_source_check(&space->sources, image) ?: ub_source_check_mappings(&space->sources);
	if (refusal)
		return refusal;
	if (ub_bindings_add(&space->bindings, image))
		return UB_REFUSAL_NO_MEMORY;

	if (ub_image_is_optimised(image))
		ub_trace_stop(&space->trace);
	else if (!ub_space_is_optimised(space))
		ub_trace_note_new_code(&space->trace);
	return UB_REFUSAL_NONE;
}

/* Checks the image against the process's own code, and lets the process run it. */
enum ub_refusal ub_space_bind(struct ub_space *space, struct ub_image *image)
{
	enum ub_refusal refusal = UB_REFUSAL_DAEMON_FAILED;

	if (!mmget_not_zero(space->mm))
		return UB_REFUSAL_GONE;
	if (!mutex_lock_killable(&space->lock)) {
		refusal = bind_locked(space, image);
		mutex_unlock(&space->lock);
	}
	mmput(space->mm);
	return refusal;
}

static void refresh_locked(struct ub_space *space)
{
	struct ub_bindings *bindings = &space->bindings;
	int invalidations = ub_source_begin_check(&space->sources);
	bool changed = ub_space_inherit(space) || !bindings->table || bindings->refusals.count;
	unsigned int held = bindings->image_count;
	struct ub_image *image;
	unsigned long index;

	xa_for_each(&bindings->images, index, image)
		if (ub_source_check(&space->sources, image)) {
			ub_bindings_doom(bindings, image);
			changed = true;
		}
	/* Last, when the watches are there through which a later mapping finds the space. */
	if (ub_source_check_mappings(&space->sources))
		ub_bindings_drop_all(bindings);
	else if (changed)
		ub_bindings_rebuild(bindings);
	ub_stat_add(IMAGES_INVALIDATED, held - bindings->image_count);
	if (changed && !bindings->optimised && bindings->image_count)
		ub_trace_start(&space->trace, false);
	ub_source_end_check(&space->sources, invalidations);
}

/* Reclaim and migration notify just as a real change does, so images are checked, not dropped. */
int ub_space_refresh(struct ub_space *space)
{
	if (mutex_lock_interruptible(&space->lock))
		return -EINTR;
	if (ub_sources_are_stale(&space->sources))
		refresh_locked(space);
	mutex_unlock(&space->lock);
	return 0;
}
