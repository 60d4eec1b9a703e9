/* SPDX-License-Identifier: GPL-2.0 */
/* The working folder, while it is in the other VM. Threads share it as they share the local one. */
#ifndef UB_CROSSVM_FOLDER_H
#define UB_CROSSVM_FOLDER_H

#include <linux/refcount.h>
#include <linux/spinlock.h>

struct ub_folder {
	refcount_t refs;
	spinlock_t lock;
	struct file *file;	/* a remote one, or NULL */
};

/* None of these sleeps. */
struct ub_folder *ub_folder_create(void);
void ub_folder_put(struct ub_folder *folder);
struct file *ub_folder_get_file(struct ub_folder *folder);
void ub_folder_set(struct ub_folder *folder, struct file *file);

#endif /* UB_CROSSVM_FOLDER_H */
