// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/hashtable.h>
#include <linux/log2.h>
#include <linux/mutex.h>
#include <linux/overflow.h>

#include "../base/footprint.h"
#include "table.h"

#define MIN_BITS 7

static_assert(sizeof(struct ub_slot) == 16);

static DEFINE_MUTEX(shared_lock);
static DEFINE_HASHTABLE(shared, 8);

void ub_table_might_lock(void)
{
	might_lock(&shared_lock);
}

/* A table is never more than half full, so a search is short and always ends. */
bool ub_table_has_room(const struct ub_table *table, unsigned int more)
{
	return ub_table_is_private(table) && table->used + more <= BIT(table->bits) / 2;
}

/* A table with what @from holds, if there is one, and room for @more. */
struct ub_table *ub_table_create(struct ub_account *account, const struct ub_table *from,
				 unsigned int more)
{
	unsigned int i, needed = more + (from ? from->used : 0);
	unsigned int bits = max(order_base_2(needed * 3), MIN_BITS);
	struct ub_table *table;

	table = ub_footprint_alloc(account, struct_size(table, slots, BIT(bits)), UB_GFP_PATIENT);
	if (!table)
		return NULL;
	table->account = account;
	table->bits = bits;
	for (i = 0; from && i < BIT(from->bits); i++)
		ub_table_set(table, from->slots[i].ip, (u8 *)(long)from->slots[i].entry.code,
			     from->slots[i].entry.kind);
	return table;
}

static bool has_same_entries(const struct ub_table *table, struct ub_table *other)
{
	const struct ub_slot *slot;

	if (table->digest != other->digest || table->used != other->used)
		return false;
	for (slot = table->slots; slot < table->slots + BIT(table->bits); slot++)
		if (slot->ip && ub_table_slot(other, slot->ip)->entry.whole != slot->entry.whole)
			return false;
	return true;
}

/* Returns either @table, now shared, or an equal one, which leaves @table for the caller to put. */
struct ub_table *ub_table_share(struct ub_table *table)
{
	const struct ub_slot *slot;
	struct ub_table *twin;

	table->digest = 0;
	for (slot = table->slots; slot < table->slots + BIT(table->bits); slot++)
		table->digest += hash_long(slot->ip + slot->entry.whole, 32);

	mutex_lock(&shared_lock);
	hash_for_each_possible(shared, twin, node, table->digest)
		if (has_same_entries(table, twin))
			break;
	if (!twin) {
		twin = table;
		hash_add(shared, &table->node, table->digest);
	}
	WRITE_ONCE(twin->sharers, twin->sharers + 1);
	mutex_unlock(&shared_lock);
	return twin;
}

/* No slice of the caller's space may be reading it still. */
void ub_table_put(struct ub_table *table)
{
	bool is_last = true;

	if (!table)
		return;
	if (!ub_table_is_private(table)) {
		mutex_lock(&shared_lock);
		WRITE_ONCE(table->sharers, table->sharers - 1);
		is_last = !table->sharers;
		if (is_last)
			hash_del(&table->node);
		mutex_unlock(&shared_lock);
	}
	if (is_last)
		ub_footprint_free(table->account, table, struct_size(table, slots, BIT(table->bits)));
}

void ub_table_set(struct ub_table *table, unsigned long ip, const u8 *code, enum ub_slot_kind kind)
{
	union ub_slot_entry entry = { .code = (long)code, .kind = kind };
	struct ub_slot *slot;

	if (!ip)
		return;
	slot = ub_table_slot(table, ip);
	table->used += !slot->ip;
	WRITE_ONCE(slot->entry.whole, entry.whole);
	/* Pairs with the acquires in table.h. */
	smp_store_release(&slot->ip, ip);
}
