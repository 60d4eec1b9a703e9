/* SPDX-License-Identifier: GPL-2.0 */
/* Finds out which VM a syscall's paths and descriptors are in. */
#ifndef UB_CROSSVM_ROUTE_H
#define UB_CROSSVM_ROUTE_H

#include <linux/file.h>

#include "file.h"

/*
 * One syscall on its way. Its descriptors and strings have the form in which they are sent, and the
 * remote files are held meanwhile.
 */
struct ub_route {
	const struct ub_call *call;
	struct ub_call_request request;
	int folder;				/* for the call's context */
	struct file *files[2];
	unsigned int file_count, text_count;	/* the texts are in the caller's scratch */
	bool has_local, has_remote;
	bool walks;				/* along a path, and so needs rights */
};

int ub_route_find(struct ub_caller *caller, struct ub_route *route, unsigned long ip);

static inline void ub_route_end(struct ub_route *route)
{
	while (route->file_count)
		fput(route->files[--route->file_count]);
}

#endif /* UB_CROSSVM_ROUTE_H */
