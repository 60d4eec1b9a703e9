// SPDX-License-Identifier: GPL-2.0
#include <linux/fs_struct.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "files.h"
#include "symbols.h"

DEFINE_STATIC_CALL_NULL(ub_set_fs_pwd, set_fs_pwd);

int ub_files_init(void)
{
	return ub_symbol_bind(ub_set_fs_pwd, true, "set_fs_pwd") ? 0 : -ENOENT;
}

void ub_files_set_working_folder(const struct path *folder)
{
	static_call(ub_set_fs_pwd)(current->fs, folder);
}

/* Where the current process's dynamic loader starts, or 0. */
unsigned long ub_files_loader_base(void)
{
	const unsigned long *pair = current->mm->saved_auxv;

	for (; pair < current->mm->saved_auxv + AT_VECTOR_SIZE - 1 && *pair; pair += 2)
		if (*pair == AT_BASE)
			return pair[1];
	return 0;
}

/* cmpxchg needs the right to write whatever it finds, and with these operands changes nothing. */
static bool is_writable(u8 __user *byte)
{
	u8 zero = 0;

	return __try_cmpxchg_user(byte, &zero, 0, faulted) >= 0;
}

/* How many of the next @size bytes of @buffer can be written. It leaves them as they are. */
size_t ub_files_count_writable(const struct iov_iter *buffer, size_t size)
{
	u8 __user *start;
	size_t done = 0;

	/* This walks the page tables under a lock, and so is kept for the rarer case. */
	if (!iter_is_ubuf(buffer))
		return size - fault_in_iov_iter_writeable(buffer, size);
	start = buffer->ubuf + buffer->iov_offset;
	if (!access_ok(start, size))
		return 0;
	while (done < size && is_writable(start + done))
		done += PAGE_SIZE - offset_in_page(start + done);
	return min(done, size);
}
