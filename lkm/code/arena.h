/* SPDX-License-Identifier: GPL-2.0 */
/* Executable memory for images, and the exception table that covers it. */
#ifndef UB_ARENA_H
#define UB_ARENA_H

#include "../verifier/verifier.h"
#include "run.h"

#define UB_GRANULE_SIZE		512
#define UB_GRANULE_COUNT	(UB_ARENA_SIZE / UB_GRANULE_SIZE)

struct ub_image;

struct ub_extent {
	unsigned int first, count;	/* in granules */
};

/* Where an image calls on the module. */
struct ub_exits {
	const u8 *syscall, *indirect, *point, *renew;
};

extern struct ub_image *ub_granule_owners[UB_GRANULE_COUNT];

/* With interrupts off, the owner of code that a table has named stays alive. */
static inline struct ub_image *ub_arena_owner(const u8 *code)
{
	return READ_ONCE(ub_granule_owners[(code - ub_arena) / UB_GRANULE_SIZE]);
}

static inline const u8 *ub_extent_code(struct ub_extent extent)
{
	return ub_arena + extent.first * UB_GRANULE_SIZE;
}

u16 ub_arena_confined_at(const u8 *paused_at);
int ub_arena_init(struct ub_exits run_loop_exits);
int ub_arena_load(struct ub_image *image, const struct ub_image_view *view,
		  const struct ub_link *links, u32 link_count, struct ub_extent *extent);
void ub_arena_might_lock(void);
void ub_arena_unload(struct ub_extent extent);

#endif /* UB_ARENA_H */
