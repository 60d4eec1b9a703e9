// SPDX-License-Identifier: GPL-2.0
/*
 * None of this is charged to a process's cgroup. It cannot be reclaimed, so even a charge that
 * succeeds could later cost a program its life. One limit for the whole machine bounds it instead.
 */
#include <linux/cred.h>
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>
#include <linux/vmalloc.h>

#include "footprint.h"
#include "stats.h"

#define SHARE_OF_RAM	16
#define MOST_RESERVE	(SZ_256M >> PAGE_SHIFT)

#define ACCOUNT_BITS	10

static atomic_long_t held;
/* They are never made or freed. Two users whose ids have the same hash share one. */
static struct ub_account accounts[1 << ACCOUNT_BITS], roots_account;

/* A user namespace is its maker's, or one user could have an account for each id that it maps. */
struct ub_account *ub_account_of_current(void)
{
	const struct user_namespace *space = current_user_ns();
	kuid_t uid = current_uid();

	for (; space->parent; space = space->parent)
		if (!uid_eq(space->owner, GLOBAL_ROOT_UID))
			uid = space->owner;
	if (uid_eq(uid, GLOBAL_ROOT_UID))
		return &roots_account;
	return &accounts[hash_32(__kuid_val(uid), ACCOUNT_BITS)];
}

/* Whether the account may hold @amount of something that the machine has @limit of. */
bool ub_account_allows(const struct ub_account *account, long amount, long limit)
{
	if (account == &roots_account || amount <= max(limit / UB_SHARE_OF_A_USER, 1L))
		return true;
	ub_stat_add(OVER_QUOTA, 1);
	return false;
}

/* The reserve also has room for a worker, which a request may start. */
bool ub_memory_is_short(void)
{
	return si_mem_available() < min_t(long, totalram_pages() / 8, MOST_RESERVE);
}

unsigned long ub_footprint_limit(void)
{
	return totalram_pages() / SHARE_OF_RAM * PAGE_SIZE;
}

static size_t taken_by(size_t size)
{
	return size > PAGE_SIZE ? PAGE_ALIGN(size) : kmalloc_size_roundup(size);
}

/* A table is just over a power of two, which kmalloc() would double. */
static void *allocate(size_t size, gfp_t gfp)
{
	if (size > PAGE_SIZE && gfpflags_allow_blocking(gfp))
		return __vmalloc(size, gfp | __GFP_ZERO);
	return kzalloc(size, gfp);
}

static void release(struct ub_account *account, size_t taken)
{
	atomic_long_sub(taken, &account->bytes);
	atomic_long_sub(taken, &held);
	ub_stat_add(PROCESS_MEMORY, -taken);
}

/* Whether that much more may be held. Either way, settle() must follow. */
static bool reserve(struct ub_account *account, size_t taken)
{
	long own = atomic_long_add_return(taken, &account->bytes);

	ub_stat_add(PROCESS_MEMORY, taken);
	return atomic_long_add_return(taken, &held) <= ub_footprint_limit() &&
	       ub_account_allows(account, own, ub_footprint_limit()) && !ub_memory_is_short();
}

static void *settle(struct ub_account *account, size_t taken, void *memory)
{
	if (!memory) {
		release(account, taken);
		ub_stat_add(MEMORY_REFUSED, 1);
	}
	return memory;
}

/* Zeroed memory, or NULL, after which the caller must leave the program to run natively. */
void *ub_footprint_alloc(struct ub_account *account, size_t size, gfp_t gfp)
{
	size_t taken = taken_by(size);

	return settle(account, taken, reserve(account, taken) ? allocate(size, gfp) : NULL);
}

void ub_footprint_free(struct ub_account *account, const void *memory, size_t size)
{
	if (memory)
		release(account, taken_by(size));
	kvfree(memory);
}

/* The same from a slab cache, which rounds nothing up. It never sleeps. */
void *ub_footprint_take(struct ub_account *account, struct kmem_cache *cache)
{
	size_t taken = kmem_cache_size(cache);
	bool may = reserve(account, taken);

	return settle(account, taken, may ? kmem_cache_zalloc(cache, UB_GFP_NOW) : NULL);
}

/* The caller frees the object, at once or after a grace period. */
void ub_footprint_give_back(struct ub_account *account, struct kmem_cache *cache)
{
	release(account, kmem_cache_size(cache));
}
