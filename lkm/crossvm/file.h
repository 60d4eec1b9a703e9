/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A remote descriptor is a local file that holds the other VM's number for it. So this kernel does
 * dup, fork, close-on-exec and each process's limit, and says when a file is closed, and by whom.
 */
#ifndef UB_CROSSVM_FILE_H
#define UB_CROSSVM_FILE_H

#include <linux/fs.h>

#include "caller.h"

/* The first is for a file or folder that is always ready. */
extern const struct file_operations ub_remote_operations[2];

static inline struct ub_remote *ub_remote_of(const struct file *file)
{
	if (file && (file->f_op == &ub_remote_operations[0] || file->f_op == &ub_remote_operations[1]))
		return file->private_data;
	return NULL;
}

struct file *ub_remote_prepare(struct ub_session *session, int flags);
void ub_remote_adopt(struct file *file, int number, const struct ub_file_identity *identity);

#endif /* UB_CROSSVM_FILE_H */
