// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <asm/unistd.h>

#include "../../kernel-hooks/files.h"
#include "transfer.h"

/* A buffer is touched before it is read into, so a short read must not pay for all of a vast one. */
#define MOST_READ SZ_1M

enum { BYTES = 1, SIZE, OFFSET };

/* Moves the line's data to or from @offset in the stand-in's memory. */
static long move_part(struct ub_line *line, unsigned int nr, size_t size, size_t offset)
{
	struct ub_call_request request = { nr, { UB_PRESENT, size, offset } };

	return min(ub_line_call(line, &request, UB_BRIEF), 0L);
}

/*
 * Where no byte of a buffer can be used the stand-in is given NULL, so that its kernel decides
 * between EFAULT and whatever comes before it.
 */
static long call_with(struct ub_line *line, struct ub_call_request request, size_t usable,
		      long *data_size)
{
	request.arguments[BYTES] = usable || !request.arguments[SIZE] ? UB_PRESENT : UB_NULL;
	request.arguments[SIZE] = usable ?: request.arguments[SIZE];
	return ub_line_call_for_data(line, &ub_calls[request.nr], &request, data_size);
}

/* The last part stays in the line's data. */
static long write_whole(struct ub_line *line, const struct ub_call_request *request,
			struct iov_iter *bytes, bool is_fifo)
{
	size_t size = request->arguments[SIZE], taken = 0;
	long error, unused;

	for (;;) {
		size_t part = copy_from_iter(line->payload->data,
					     min_t(size_t, size - taken, UB_DATA_SIZE), bytes);

		taken += part;
		if (part < UB_DATA_SIZE || taken == size)
			break;
		error = move_part(line, UB_CALL_STAGE, part, taken - part);
		if (error)
			return error;
	}
	/* A pipe takes no part of a page that faults. */
	if (taken < size && is_fifo && taken < PAGE_SIZE)
		taken = 0;
	ub_line_set_context(line, AT_FDCWD);
	return call_with(line, *request, taken, &unused);
}

/* What is read cannot be put back, so it asks for no more than the buffer can take. */
static long read_whole(struct ub_line *line, const struct ub_call_request *request,
		       struct iov_iter *bytes)
{
	size_t room = ub_files_count_writable(bytes, request->arguments[SIZE]);
	long part, given = 0, result = call_with(line, *request, room, &part);

	while (given < result) {
		size_t copied = copy_to_iter(line->payload->data, part, bytes);
		long error;

		given += copied;
		if (copied < part)
			return given ?: -EFAULT;
		part = min_t(long, result - given, UB_DATA_SIZE);
		error = part ? move_part(line, UB_CALL_FETCH, part, given) : 0;
		if (error)
			return error;
	}
	return result;
}

/* @flags are those of preadv2(). */
long ub_transfer(struct ub_pool *pool, const struct ub_remote *remote, struct iov_iter *bytes,
		 loff_t offset, int flags)
{
	bool writes = iov_iter_rw(bytes) == WRITE, is_fifo = S_ISFIFO(remote->identity.mode);
	struct ub_call_request request = { .arguments = { remote->number, 0, 0, offset, flags } };
	struct ub_line *line = ub_line_take(pool, UB_MAY_BLOCK);
	long size, result, total = 0;

	if (IS_ERR(line))
		return PTR_ERR(line);
	if (offset == UB_AT_POSITION)
		request.nr = writes ? __NR_write : __NR_read;
	else
		request.nr = writes ? __NR_pwrite64 : __NR_pread64;
	do {
		size = min_t(size_t, iov_iter_count(bytes), writes ? UB_WHOLE_SIZE : MOST_READ);
		request.arguments[SIZE] = size;
		result = writes ? write_whole(line, &request, bytes, is_fifo) :
				  read_whole(line, &request, bytes);
		total += max(result, 0L);
		if (offset != UB_AT_POSITION)
			request.arguments[OFFSET] = offset + total;
	} while (result == size && iov_iter_count(bytes) && (writes || !is_fifo) &&
		 !fatal_signal_pending(current));
	ub_line_put(line);
	return total ?: result;
}

/* Any of the family of read() and write(), with the caller's own pointer in @request. */
long ub_transfer_syscall(struct ub_pool *pool, const struct ub_remote *remote,
			 const struct ub_call *call, const struct ub_call_request *request)
{
	int direction = call->traits & UB_WRITES ? WRITE : READ, flags = 0;
	void __user *buffer = u64_to_user_ptr(request->arguments[BYTES]);
	struct iovec few[UIO_FASTIOV], *vectors = few;
	loff_t offset = request->arguments[OFFSET];
	size_t size = request->arguments[SIZE];
	struct iov_iter bytes;
	long result;

	switch (request->nr) {
	case __NR_read: case __NR_readv: case __NR_write: case __NR_writev:
		offset = UB_AT_POSITION;
		break;
	case __NR_preadv2: case __NR_pwritev2:
		flags = request->arguments[5];
		if (offset == UB_AT_POSITION)
			break;
		fallthrough;
	default:
		if (offset < 0)
			return -EINVAL;
	}
	if (call->traits & UB_STREAMS) {
		if (!access_ok(buffer, size))
			return -EFAULT;
		iov_iter_ubuf(&bytes, direction, buffer, min_t(size_t, size, MAX_RW_COUNT));
		return ub_transfer(pool, remote, &bytes, offset, flags);
	}
	result = import_iovec(direction, buffer, size, ARRAY_SIZE(few), &vectors, &bytes);
	if (result < 0)
		return result;
	result = ub_transfer(pool, remote, &bytes, offset, flags);
	kfree(vectors);
	return result;
}
