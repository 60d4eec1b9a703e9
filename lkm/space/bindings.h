/* SPDX-License-Identifier: GPL-2.0 */
/* The images that a space holds, and the table that leads into them. */
#ifndef UB_BINDINGS_H
#define UB_BINDINGS_H

#include <linux/mutex.h>
#include <linux/xarray.h>

#include "../code/image.h"
#include "refusal.h"
#include "table.h"

struct ub_bindings {
	/*
	 * Slices read these with interrupts off. Whoever retires a table or an image moves the
	 * generation on and interrupts the slices before freeing it.
	 */
	struct ub_table *table;
	u32 generation;
	struct ub_image *optimised;

	const struct mm_struct *mm;
	struct ub_account *account;
	struct mutex *lock;	/* the space's, held for every change */
	struct xarray images;	/* by first granule; each has a reference */
	unsigned int image_count, granules;
	struct ub_refusals refusals;
};

void ub_bindings_init(struct ub_bindings *bindings, const struct mm_struct *mm, struct mutex *lock,
		      struct ub_account *account);
void ub_bindings_destroy(struct ub_bindings *bindings);
bool ub_bindings_have_room(const struct ub_bindings *bindings, const struct ub_image *image);
int ub_bindings_add(struct ub_bindings *bindings, struct ub_image *image);
void ub_bindings_inherit(struct ub_bindings *bindings, struct ub_bindings *parent);
bool ub_bindings_refuse(struct ub_bindings *bindings, unsigned long ip, enum ub_refusal reason);
bool ub_bindings_give_up(struct ub_bindings *bindings, unsigned long ip);
void ub_bindings_doom(struct ub_bindings *bindings, const struct ub_image *image);
void ub_bindings_rebuild(struct ub_bindings *bindings);
void ub_bindings_drop_all(struct ub_bindings *bindings);
void ub_bindings_share_table(struct ub_bindings *bindings);

#endif /* UB_BINDINGS_H */
