/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads and writes. One that is larger than a line's data is gathered in the stand-in's own memory,
 * so that it is still one syscall there.
 */
#ifndef UB_CROSSVM_TRANSFER_H
#define UB_CROSSVM_TRANSFER_H

#include <linux/uio.h>

#include "line.h"
#include "remote.h"

#define UB_AT_POSITION (-1)	/* in place of an offset */

long ub_transfer(struct ub_pool *pool, const struct ub_remote *remote, struct iov_iter *bytes,
		 loff_t offset, int flags);
long ub_transfer_syscall(struct ub_pool *pool, const struct ub_remote *remote,
			 const struct ub_call *call, const struct ub_call_request *request);

#endif /* UB_CROSSVM_TRANSFER_H */
