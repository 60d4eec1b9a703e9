/* SPDX-License-Identifier: GPL-2.0 */
/* Ties a space's images to the code that they were made from. */
#ifndef UB_SOURCE_H
#define UB_SOURCE_H

#include <linux/mutex.h>

#include "../code/image.h"
#include "refusal.h"

struct ub_sources {
	struct mm_struct *mm;
	struct ub_account *account;
	struct mutex *lock;	/* the space's, held for all that changes the watches */
	struct list_head watches;
	/* The images may run only while the last check has seen every invalidation. */
	atomic_t invalidations;
	int checked;
};

static inline bool ub_sources_are_stale(struct ub_sources *sources)
{
	/* Pairs with the release in ub_source_end_check(), which follows the change of table. */
	return smp_load_acquire(&sources->checked) != atomic_read(&sources->invalidations);
}

void ub_sources_init(struct ub_sources *sources, struct mm_struct *mm, struct mutex *lock,
		     struct ub_account *account, bool stale);
void ub_source_on_writer(const struct inode *inode);
void ub_source_on_device(const struct mm_struct *mm);

/* The caller of these holds a reference to the mm's users. */
enum ub_refusal ub_source_objection(struct ub_sources *sources, unsigned long address);
enum ub_refusal ub_source_check_mappings(struct ub_sources *sources);
enum ub_refusal ub_source_check(struct ub_sources *sources, const struct ub_image *image);

int ub_source_begin_check(struct ub_sources *sources);
void ub_source_end_check(struct ub_sources *sources, int invalidations);
void ub_source_unwatch_all(struct ub_sources *sources);

#endif /* UB_SOURCE_H */
