/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The memory that two VMs share, and the device through which their processes reach it.
 *
 * The other VM can change any byte at any moment. Each side therefore reads a value once, checks
 * its copy, and keeps all that it relies on in memory of its own. No pointer crosses.
 */
#ifndef UB_CROSSVM_WIRE_H
#define UB_CROSSVM_WIRE_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Channel 0 leads to the broker, and each other one to a VM. */
#define UB_CHANNELS		16
#define UB_SESSIONS		12	/* in each direction of a channel */
#define UB_SESSION_SLOTS	64
#define UB_HOLDERS		64
#define UB_HOLDER_SLOTS		8
#define UB_LOCK_SIZE		32
#define UB_TEXT_SIZE		4096
#define UB_DATA_SIZE		0x10000
/* The most that a stand-in gathers in its own memory, to read or write it by one syscall. */
#define UB_WHOLE_SIZE		0x4000000
/* How long a side looks for the other's next step before it sleeps: about 0.15 ms. */
#define UB_SPIN_TICKS		400000

/* A region has a half for the calls of each end: a page, and then a block for each session. */
#define UB_HALF_SIZE		0x4000000
#define UB_BLOCK_SIZE		0x500000
#define UB_HEAD_SIZE		0x1000
/* The broker's region has a page, a page for each world offered, and then the directory. */
#define UB_CONTROL_SIZE		0x100000
#define UB_OFFERS		16

/* What a pointer becomes. A path may also be a descriptor, for its link in /proc/self/fd. */
#define UB_NULL			0
#define UB_PRESENT		1
/* Those below are the stand-ins' own. */
#define UB_FIRST_DESCRIPTOR	8

struct ub_call_request {
	__u64 nr;
	__u64 arguments[6];
};

/* The state of the calling thread that a call depends on. A stand-in keeps none of it. */
struct ub_call_context {
	__s32 folder;		/* for a relative path that has no argument for one, or AT_FDCWD */
	__u32 umask;
	__u64 size_limit;	/* RLIMIT_FSIZE */
};

struct ub_file_identity {
	__u64 device, inode;
	__u32 mode;
};

enum ub_stand_in_state {
	UB_ABSENT,
	UB_AWAKE,
	UB_ASLEEP,
};

/* Signals that a call has raised. */
#define UB_RAISED_PIPE		1
#define UB_RAISED_XFSZ		2

struct ub_call_slot {
	/* The caller writes these. */
	__u32 posted;		/* counts requests */
	__u32 caller_sleeps;
	struct ub_call_request request;
	struct ub_call_context context;
	__u32 cancels;		/* each asks for the stand-in's syscall to be interrupted */

	/* And the callee these. */
	__u32 answered __attribute__((aligned(128)));
	__u32 state;
	__s64 result;
	__u32 spun;		/* ticks, before this request */
	__u32 raised;
	__u32 pid;
	struct ub_file_identity opened;

	__u8 lock[UB_LOCK_SIZE];	/* a struct flock, both ways */
};

struct ub_payload {
	char texts[2][UB_TEXT_SIZE];
	__u8 data[UB_DATA_SIZE];
} __attribute__((aligned(4096)));

/*
 * Record locks belong to a table of descriptors, so each calling process that uses them has a
 * holder, whose stand-ins share a table of their own. All other stand-ins share the session's.
 */
struct ub_holder_block {
	__u32 changes;
	struct ub_call_slot slots[UB_HOLDER_SLOTS];
};

struct ub_session_block {
	__u32 claimed;		/* by the callee's kernel, while any process there can reach the block */
	__u32 changes;		/* raised for a cancel, and for a request with no stand-in */
	__u64 epoch;		/* the caller's random name for the session; 0 once it has ended */
	__u64 world;
	__u64 judged;		/* the epoch that the callee has accepted or refused */
	__u32 refusal;		/* an errno, or 0 */
	__u32 summonses;	/* raised for any request with no stand-in */
	struct ub_call_slot slots[UB_SESSION_SLOTS];
	struct ub_holder_block holders[UB_HOLDERS];
	struct ub_payload payloads[UB_SESSION_SLOTS];
};

/* On /dev/ubypass/crossvm. A descriptor takes one OPEN or CLAIM. */
struct ub_crossvm_place {
	__u32 channel;
	__u32 block;		/* for CLAIM */
};

struct ub_crossvm_wait {
	__u32 offset;		/* of a word in what the descriptor maps */
	__u32 value;		/* to wait until it no longer has */
};

struct ub_crossvm_attach {
	__u32 channel;
	__u32 timeout_ms;	/* after which a call is asked to stop; 0 for none */
	__u64 world;
	__u32 patience_ms;	/* for the world to accept the session; 0 for no limit */
	__u32 unused;
	__u32 sends_all;	/* whether a path that matches no rule is sent, and system information */
	__u32 rule_count;
	char rules[UB_TEXT_SIZE];	/* prefixes that go the other way, each ending in a NUL */
};

/* Lets it map the half with incoming calls, or the broker's region. */
#define UB_CROSSVM_OPEN		_IOW('U', 0x10, struct ub_crossvm_place)
/* Lets it map one block of that, which no other can claim until it is closed. */
#define UB_CROSSVM_CLAIM	_IOW('U', 0x11, struct ub_crossvm_place)
#define UB_CROSSVM_WAIT		_IOW('U', 0x12, struct ub_crossvm_wait)
#define UB_CROSSVM_RING		_IO('U', 0x13)
/* Sends the syscalls of this thread, and of all that it starts, to a world. */
#define UB_CROSSVM_ATTACH	_IOW('U', 0x14, struct ub_crossvm_attach)

#endif /* UB_CROSSVM_WIRE_H */
