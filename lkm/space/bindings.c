// SPDX-License-Identifier: GPL-2.0
#include "../base/footprint.h"
#include "bindings.h"
#include "chores.h"
#include "slices.h"

/* What one address space may hold in tracing images. Its one optimised image comes on top. */
#define MAX_IMAGES	4096
#define MAX_GRANULES	(UB_GRANULE_COUNT / 2)

#define DOOMED		XA_MARK_1

void ub_bindings_init(struct ub_bindings *bindings, const struct mm_struct *mm, struct mutex *lock,
		      struct ub_account *account)
{
	bindings->mm = mm;
	bindings->lock = lock;
	bindings->account = account;
	xa_init(&bindings->images);
	ub_refusals_init(&bindings->refusals, account);
}

/* They are empty, but an insertion that ran out of memory can leave empty nodes. */
void ub_bindings_destroy(struct ub_bindings *bindings)
{
	WARN_ON(bindings->image_count);
	xa_destroy(&bindings->images);
}

static void add_entries(struct ub_table *table, const struct ub_image *image)
{
	const struct ub_entry *entry = image->view.entries;
	const struct ub_entry *end = entry + image->view.header->entry_count;
	enum ub_slot_kind kind = ub_image_is_optimised(image) ? UB_SLOT_OPTIMISED : UB_SLOT_TRACING;
	const u8 *old, *code = ub_extent_code(image->extent);

	for (; entry < end; entry++) {
		old = ub_table_find(table, entry->ip);
		if (!old || old == UB_REFUSED || kind == UB_SLOT_OPTIMISED)
			ub_table_set(table, entry->ip, code + entry->offset, kind);
	}
}

static void replace_table(struct ub_bindings *bindings, struct ub_table *table)
{
	struct ub_table *old = bindings->table;

	/* Pairs with the dependent loads of a lookup: the table is complete before it is seen. */
	smp_store_release(&bindings->table, table);
	/* Pairs with forget_old_code(): whoever sees the new generation sees the new table. */
	smp_store_release(&bindings->generation, bindings->generation + 1);
	ub_slices_interrupt(bindings->mm);
	ub_table_put(old);
	if (ub_table_is_private(table))
		ub_chores_tidy_later();
}

void ub_bindings_share_table(struct ub_bindings *bindings)
{
	struct ub_table *shared = ub_table_share(bindings->table);

	lockdep_assert_held(bindings->lock);
	if (shared != bindings->table)
		replace_table(bindings, shared);
}

static int make_room(struct ub_bindings *bindings, unsigned int entries)
{
	struct ub_table *larger;

	if (ub_table_has_room(bindings->table, entries))
		return 0;
	larger = ub_table_create(bindings->account, bindings->table, entries);
	if (!larger)
		return -ENOMEM;
	replace_table(bindings, larger);
	return 0;
}

static int hold_image(struct ub_bindings *bindings, struct ub_image *image)
{
	int error = xa_insert(&bindings->images, image->extent.first, image, UB_GFP_PATIENT);

	if (error)
		return error;
	ub_image_get(image);
	bindings->image_count++;
	bindings->granules += image->extent.count;
	if (ub_image_is_optimised(image))
		WRITE_ONCE(bindings->optimised, image);
	return 0;
}

/* It goes at the next rebuild. */
void ub_bindings_doom(struct ub_bindings *bindings, const struct ub_image *image)
{
	xa_set_mark(&bindings->images, image->extent.first, DOOMED);
}

/* Makes the table anew, without the doomed images or the refusals. Without memory it is empty. */
void ub_bindings_rebuild(struct ub_bindings *bindings)
{
	unsigned int entries = 0;
	struct ub_table *table;
	struct ub_image *image;
	unsigned long index;

	lockdep_assert_held(bindings->lock);
	xa_for_each(&bindings->images, index, image)
		if (!xa_get_mark(&bindings->images, index, DOOMED))
			entries += image->view.header->entry_count;
	table = entries ? ub_table_create(bindings->account, NULL, entries) : NULL;
	xa_for_each(&bindings->images, index, image)
		if (table && !xa_get_mark(&bindings->images, index, DOOMED))
			add_entries(table, image);
	replace_table(bindings, table);
	if (table && bindings->optimised)
		ub_bindings_share_table(bindings);
	ub_refusals_clear(&bindings->refusals);

	xa_for_each_marked(&bindings->images, index, image, DOOMED) {
		xa_erase(&bindings->images, index);
		bindings->image_count--;
		bindings->granules -= image->extent.count;
		if (image == bindings->optimised)
			WRITE_ONCE(bindings->optimised, NULL);
		ub_image_put(image);
	}
}

void ub_bindings_drop_all(struct ub_bindings *bindings)
{
	struct ub_image *image;
	unsigned long index;

	xa_for_each(&bindings->images, index, image)
		ub_bindings_doom(bindings, image);
	ub_bindings_rebuild(bindings);
}

bool ub_bindings_have_room(const struct ub_bindings *bindings, const struct ub_image *image)
{
	return ub_image_is_optimised(image) ||
	       (bindings->image_count < MAX_IMAGES && bindings->granules < MAX_GRANULES);
}

/* From here on the image can run. An optimised one takes the place of the last. */
int ub_bindings_add(struct ub_bindings *bindings, struct ub_image *image)
{
	struct ub_image *superseded = bindings->optimised;

	lockdep_assert_held(bindings->lock);
	if (make_room(bindings, image->view.header->entry_count) ||
	    (!xa_load(&bindings->images, image->extent.first) && hold_image(bindings, image)))
		return -ENOMEM;
	if (!ub_image_is_optimised(image)) {
		add_entries(bindings->table, image);
		return 0;
	}
	if (superseded && superseded != image)
		ub_bindings_doom(bindings, superseded);
	ub_bindings_rebuild(bindings);
	return 0;
}

/* None of them can run before the next rebuild. */
void ub_bindings_inherit(struct ub_bindings *bindings, struct ub_bindings *parent)
{
	struct ub_image *image;
	unsigned long index;

	lockdep_assert_held(bindings->lock);
	lockdep_assert_held(parent->lock);
	xa_for_each(&parent->images, index, image)
		if (!(bindings->optimised && ub_image_is_optimised(image)))
			hold_image(bindings, image);
}

/* Keeps threads from asking for @ip again. False without memory. */
bool ub_bindings_refuse(struct ub_bindings *bindings, unsigned long ip, enum ub_refusal reason)
{
	lockdep_assert_held(bindings->lock);
	if (make_room(bindings, 1) || !ub_refusals_add(&bindings->refusals, ip, reason))
		return false;
	ub_table_set(bindings->table, ip, UB_REFUSED, UB_SLOT_NO_CODE);
	return true;
}

/* Records @ip as the refusal that was one too many. False without memory. */
bool ub_bindings_give_up(struct ub_bindings *bindings, unsigned long ip)
{
	lockdep_assert_held(bindings->lock);
	return ub_refusals_add(&bindings->refusals, ip, UB_REFUSAL_MANY_REFUSALS);
}
