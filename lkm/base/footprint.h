/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that the module holds for threads and processes. */
#ifndef UB_FOOTPRINT_H
#define UB_FOOTPRINT_H

#include <linux/atomic.h>
#include <linux/gfp.h>
#include <linux/slab.h>

/* Neither ever starts the OOM killer. The first is for a program's own threads, and never sleeps. */
#define UB_GFP_NOW	(GFP_NOWAIT | __GFP_NOMEMALLOC | __GFP_NOWARN)
#define UB_GFP_PATIENT	(GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* What one user holds. Any but root may have a quarter of each thing that there is a limit to. */
struct ub_account {
	atomic_long_t bytes;
	atomic_t threads, rings;
};

#define UB_SHARE_OF_A_USER 4

bool ub_account_allows(const struct ub_account *account, long amount, long limit);
bool ub_memory_is_short(void);
unsigned long ub_footprint_limit(void);
struct ub_account *ub_account_of_current(void);
void *ub_footprint_alloc(struct ub_account *account, size_t size, gfp_t gfp);
void ub_footprint_free(struct ub_account *account, const void *memory, size_t size);
void *ub_footprint_take(struct ub_account *account, struct kmem_cache *cache);
void ub_footprint_give_back(struct ub_account *account, struct kmem_cache *cache);

#endif /* UB_FOOTPRINT_H */
