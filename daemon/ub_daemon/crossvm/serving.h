/* SPDX-License-Identifier: GPL-2.0 */
/* Turns what a caller has put in a slot into a syscall that is safe to make. */
#ifndef UB_SERVING_H
#define UB_SERVING_H

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "crossvm/calls.h"

/* A stand-in's own descriptors, which no caller can name. */
enum {
	UB_DEVICE = 3,
	UB_OWN_PROC,	/* a /proc that is attached nowhere, so that ".." does not leave it */
	UB_LENDER,	/* a socket between the session's table and the holders */
};

struct ub_unpacked {
	const struct ub_call *call;
	struct ub_call_request request;		/* with real pointers */
	struct ub_call_context context;		/* whose folder may be UB_OWN_PROC */
	char texts[2][UB_TEXT_SIZE];
};

/* From here on, the compiler must use the copy. */
#define UB_KEEP_COPY(copy) __asm__ volatile("" : : "r"(copy) : "memory")

static inline bool ub_is_callers(int descriptor)
{
	return descriptor >= UB_FIRST_DESCRIPTOR;
}

static inline int ub_count_paths(const struct ub_call *call)
{
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(call->arguments); i++)
		count += call->arguments[i] == UB_PATH;
	return count;
}

/* For a path that stands for a descriptor's link. No text of the caller's is looked up in /proc. */
static inline long ub_unpack_link(struct ub_unpacked *own, size_t i, char *text)
{
	__u64 *arguments = own->request.arguments;

	if (own->call->arguments[i] != UB_PATH || !ub_is_callers(arguments[i]))
		return -EBADF;
	if (i && own->call->arguments[i - 1] == UB_DIR)
		arguments[i - 1] = UB_OWN_PROC;
	else if (ub_count_paths(own->call) == 1)
		own->context.folder = UB_OWN_PROC;
	else
		return -EXDEV;
	sprintf(text, "self/fd/%d", (int)arguments[i]);
	return 0;
}

static inline long ub_unpack_arguments(struct ub_payload *payload, struct ub_unpacked *own)
{
	unsigned int texts = 0;

	for (size_t i = 0; i < ARRAY_SIZE(own->call->arguments); i++) {
		__u64 *argument = &own->request.arguments[i];
		__u8 kind = own->call->arguments[i];

		if (kind == UB_VALUE)
			continue;
		if (kind < UB_PATH) {
			if (!ub_is_callers(*argument) && (kind == UB_FD || (int)*argument != AT_FDCWD))
				return -EBADF;
		} else if (*argument == UB_PRESENT && kind <= UB_TEXT) {
			size_t length = strnlen(payload->texts[texts], UB_TEXT_SIZE - 1);

			memcpy(own->texts[texts], payload->texts[texts], length);
			own->texts[texts][length] = '\0';
			*argument = (__u64)own->texts[texts++];
		} else if (*argument && kind <= UB_TEXT) {
			long error = ub_unpack_link(own, i, own->texts[texts]);

			if (error)
				return error;
			*argument = (__u64)own->texts[texts++];
		} else if (*argument) {
			*argument = (__u64)payload->data;
		}
	}
	return 0;
}

/* Data stays in the payload, since only the kernel reads it. Returns 0 or minus an errno. */
static inline long ub_unpack(const struct ub_call_slot *slot, struct ub_payload *payload,
			     bool read_only, struct ub_unpacked *own)
{
	long error;

	own->request = slot->request;
	UB_KEEP_COPY(own);
	own->call = ub_call_find(&own->request);
	if (own->call && own->call->traits & UB_PLAIN)
		return ub_is_callers(own->request.arguments[0]) ? 0 : -EBADF;
	error = ub_call_check_request(own->call, &own->request, read_only);
	if (error)
		return error;
	own->context = slot->context;
	UB_KEEP_COPY(own);
	/* For any other call, the folder may be left over from an earlier one. */
	if (!ub_count_paths(own->call) && own->request.nr != __NR_getcwd)
		own->context.folder = AT_FDCWD;
	if (own->context.folder != AT_FDCWD && !ub_is_callers(own->context.folder))
		return -EBADF;
	return ub_unpack_arguments(payload, own);
}

#endif /* UB_SERVING_H */
