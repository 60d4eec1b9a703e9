/* SPDX-License-Identifier: GPL-2.0 */
/* The one table of syscalls that concern the other VM. Pure: the stand-in is built on it too. */
#ifndef UB_CROSSVM_CALLS_H
#define UB_CROSSVM_CALLS_H

#include "../base/portable.h"
#include "wire.h"

/* Calls that are no syscalls. */
enum {
	UB_FIRST_OWN_CALL = 507,
	UB_CALL_STAGE = UB_FIRST_OWN_CALL,	/* bytes, size, offset: a part of a large write */
	UB_CALL_FETCH,				/* the same, of the last large read */
	UB_CALL_FLUSH,				/* a descriptor: closes a copy of it */
	UB_CALL_UNLOCK,				/* a descriptor, and whether a holder keeps it */
	UB_CALL_READINESS,			/* a descriptor: its events */
	UB_CALL_COUNT
};

/* From 512 they would have the caller's kernel restart the call. */
#define UB_MOST_ERRNO 255

enum ub_argument {
	UB_VALUE,
	UB_FD,
	UB_DIR,		/* which the next argument is relative to */
	UB_ADDRESS,	/* of a socket, as long as the next argument says */
	UB_PATH,
	UB_TEXT,	/* a string that says nothing about where the call goes */
	UB_IN,		/* bytes, as many as the next argument says */
	UB_OUT,		/* the same, of which the result says how many were filled */
	UB_FIXED_IN,
	UB_FIXED_OUT,
	UB_FIXED_BOTH,
};

enum ub_call_trait {
	UB_KNOWN	= 0x0001,
	UB_PLAIN	= 0x0002,	/* it takes a descriptor and numbers, and needs no context */
	UB_WRITES	= 0x0004,	/* so a read-only world refuses it */
	UB_BY_RIGHTS	= 0x0008,	/* even on a descriptor, it depends on who asks */
	UB_OPENS	= 0x0010,	/* its result is a descriptor */
	UB_MOVES	= 0x0020,	/* to a folder, which it opens, and whose name is its data */
	UB_STREAMS	= 0x0040,	/* a descriptor, up to UB_WHOLE_SIZE bytes, an offset and flags */
	UB_VECTORS	= 0x0080,	/* it is sent as one that streams */
	UB_LOCKS	= 0x0100,	/* a struct flock goes with it */
	UB_ASKS		= 0x0200,	/* about the system; it has no path or descriptor */
	UB_NAMES_PID	= 0x0400,	/* in its first argument */
	UB_INTERNAL	= 0x0800,	/* the module sends it, and never a program */
	UB_UNSENDABLE	= 0x1000,
};

struct ub_call {
	__u16 traits;
	__u8 arguments[6];
	__u8 flags_at;		/* the argument with open flags, if any */
	__u16 fixed_size;
};

extern const struct ub_call ub_calls[UB_CALL_COUNT];

const struct ub_call *ub_call_find(const struct ub_call_request *request);
long ub_call_check_request(const struct ub_call *call, const struct ub_call_request *request,
			   bool read_only);
long ub_call_check_reply(const struct ub_call *call, const struct ub_call_request *request,
			 __s64 result);

/* False for one of F_OFD_*, which belongs to the open file. */
bool ub_call_locks_for_process(const struct ub_call_request *request);

#endif /* UB_CROSSVM_CALLS_H */
