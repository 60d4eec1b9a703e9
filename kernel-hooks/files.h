/* SPDX-License-Identifier: GPL-2.0 */
/* What stands in for a file syscall needs of the kernel's internals. */
#ifndef UB_FILES_H
#define UB_FILES_H

#include <linux/file.h>

/* New in 6.12, which hides the field. */
#ifndef fd_file
#define fd_file(descriptor) ((descriptor).file)
#endif

struct iov_iter;
struct path;

int ub_files_init(void);
unsigned long ub_files_loader_base(void);
void ub_files_set_working_folder(const struct path *folder);
size_t ub_files_count_writable(const struct iov_iter *buffer, size_t size);

#endif /* UB_FILES_H */
