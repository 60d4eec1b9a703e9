// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/slab.h>

#include "folder.h"

struct ub_folder *ub_folder_create(void)
{
	struct ub_folder *folder = kzalloc(sizeof(*folder), GFP_ATOMIC | __GFP_NOWARN);

	if (folder) {
		refcount_set(&folder->refs, 1);
		spin_lock_init(&folder->lock);
	}
	return folder;
}

void ub_folder_put(struct ub_folder *folder)
{
	if (!folder || !refcount_dec_and_test(&folder->refs))
		return;
	ub_folder_set(folder, NULL);
	kfree(folder);
}

/* A new reference, or NULL while the folder is local. */
struct file *ub_folder_get_file(struct ub_folder *folder)
{
	struct file *file;

	spin_lock(&folder->lock);
	file = folder->file ? get_file(folder->file) : NULL;
	spin_unlock(&folder->lock);
	return file;
}

/* Takes the caller's reference to @file. */
void ub_folder_set(struct ub_folder *folder, struct file *file)
{
	spin_lock(&folder->lock);
	swap(folder->file, file);
	spin_unlock(&folder->lock);
	if (file)
		fput(file);
}
