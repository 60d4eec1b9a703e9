/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From program addresses to translated code. One writer adds to a table while slices read it with
 * interrupts off. Nothing is ever removed: the writer makes a new table instead. Nor is
 * a table added to once it is shared, which any spaces with the very same entries may do.
 */
#ifndef UB_TABLE_H
#define UB_TABLE_H

#include <linux/list.h>

#include "../base/footprint.h"
#include "../code/run.h"

/* In place of code: the daemon has said that this address cannot be translated. */
#define UB_REFUSED ((const u8 *)1)

enum ub_slot_kind { UB_SLOT_NO_CODE, UB_SLOT_TRACING, UB_SLOT_OPTIMISED };

/* Written whole, since a refusal can turn into code while slices read it. */
union ub_slot_entry {
	struct {
		s32 code;	/* a module lies in the last 2 GiB */
		u32 kind;
	};
	u64 whole;
};

struct ub_table {
	unsigned int bits, used;
	unsigned int sharers;	/* 0 while it is private */
	u32 digest;
	struct ub_account *account;	/* of the space that made it */
	struct hlist_node node;
	struct ub_slot {
		unsigned long ip;	/* 0 in an empty slot */
		union ub_slot_entry entry;
	} slots[];
};

static inline u32 ub_table_mask(const struct ub_table *table)
{
	return BIT(table->bits) - 1;
}

/* The slot that holds @ip, or the empty one where it belongs. ub_follow_indirect() does the same. */
static inline struct ub_slot *ub_table_slot(struct ub_table *table, unsigned long ip)
{
	u32 index = (u32)ip * UB_TABLE_HASH >> UB_TABLE_HASH_SHIFT;
	unsigned long found;

	/* Pairs with the release in ub_table_set(): a slot with an address has its code. */
	while ((found = smp_load_acquire(&table->slots[index & ub_table_mask(table)].ip)) &&
	       found != ip)
		index++;
	return &table->slots[index & ub_table_mask(table)];
}

static inline const u8 *ub_table_find(struct ub_table *table, unsigned long ip)
{
	struct ub_slot *slot;

	if (!ip)
		return UB_REFUSED;
	if (!table)
		return NULL;
	slot = ub_table_slot(table, ip);
	/* Pairs with the same release: the slot may have been filled since the search. */
	return smp_load_acquire(&slot->ip) == ip ? (u8 *)(long)READ_ONCE(slot->entry.code) : NULL;
}

static inline bool ub_table_is_private(const struct ub_table *table)
{
	return table && !READ_ONCE(table->sharers);
}

bool ub_table_has_room(const struct ub_table *table, unsigned int more);
struct ub_table *ub_table_create(struct ub_account *account, const struct ub_table *from,
				 unsigned int more);
struct ub_table *ub_table_share(struct ub_table *table);
void ub_table_might_lock(void);
void ub_table_put(struct ub_table *table);
void ub_table_set(struct ub_table *table, unsigned long ip, const u8 *code, enum ub_slot_kind kind);

#endif /* UB_TABLE_H */
