/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The image format and the exit reasons: all that the translator and the module agree on.
 * docs/image-format.md explains the rules. Included by C, by assembly and by user-space tools.
 */
#ifndef UB_FORMAT_H
#define UB_FORMAT_H

#define UB_IMAGE_MAGIC		0x43544255	/* "UBTC" */
#define UB_IMAGE_VERSION	4
#define UB_IMAGE_OPTIMISED	0x1		/* header flag: built from a trace, logs none */

#define UB_MAX_IMAGE_SIZE	0x400000
#define UB_MAX_CODE_SIZE	0x100000
#define UB_MAX_POINTS		0x10000
#define UB_MAX_ENTRIES		0x4000

/* The frame: the only kernel memory that an image can name, as offsets from the real rsp. */
#define UB_FRAME_R9		0
#define UB_FRAME_R10		8
#define UB_FRAME_R11		16
#define UB_FRAME_FS_BASE	24
#define UB_FRAME_LOW_MASK	32
#define UB_FRAME_HIGH_MASK	40
#define UB_FRAME_GS_BASE	48
#define UB_FRAME_POISON		56
#define UB_FRAME_BUDGET		64
#define UB_FRAME_TRACE_COUNT	72
#define UB_FRAME_TRACE_RING	80
#define UB_FRAME_FLAGS		88	/* the program's flags, less the status flags */
#define UB_FRAME_POINT		96

/* Translated code reaches the low 47 bits; higher addresses are left to user mode. */
#define UB_ADDRESS_BITS		47
/* One readable byte, then this much unmapped space: indexed by an address's high bits. */
#define UB_PROBE_SPAN		0x20000
/* Unmapped space below address zero and above UB_ADDRESS_BITS that a confined access may hit. */
#define UB_GUARD_BELOW		0x800000
#define UB_GUARD_ABOVE		0x8000000000
/* What a clamp makes of a wild address: a place in the guard below. */
#define UB_POISON		(-0x4000)

/* How far a confined register may be offset in an operand, or moved by one instruction. */
#define UB_MAX_DISP_DOWN	0x100000
#define UB_MAX_STEP_DOWN	2048
#define UB_MAX_STEP_UP		0x100000
#define UB_STEP_DOWN_PER_DEBT	4

/* The budget counts bytes of code executed. Debt is what has run but is not yet charged. */
#define UB_MAX_BUDGET		0x80000	/* of one slice, with all its renewals */
#define UB_MAX_DEBT		4096
/* An instruction that can miss every cache counts as this long, so that debt bounds its time. */
#define UB_LEAST_TRAP_DEBT	8
#define UB_REP_DEBT		1024
#define UB_MAX_REP_BYTES	0x10000

#define UB_TRACE_SLOTS		0x10000

/* Branch targets outside the image, as code offsets. Point n is UB_TARGET_POINT - n. */
#define UB_TARGET_SYSCALL	(-1)
#define UB_TARGET_INDIRECT	(-2)
#define UB_TARGET_POINT		(-3)

/* Why a thread went back to user mode: constant, name in sysfs and reports, meaning. */
#define UB_EXIT_REASONS(X) \
	X(FAULT, fault, "a page fault, a trap or a pointer beyond 47 bits") \
	X(UNSUPPORTED, unsupported, "an instruction that is not translated") \
	X(BUDGET, budget, "the path ran too long without a syscall") \
	X(MISSING, missing, "the next code is not translated yet") \
	X(REFUSED, refused, "the next code is writable, generated or modified") \
	X(SYSCALL, syscall, "a syscall that is never chained") \
	X(SIGNAL, signal, "a signal or a syscall restart was due") \
	X(FILTERED, filtered, "seccomp or a tracer answered the syscall") \
	X(OBSERVED, observed, "a debugger, tracer or breakpoint is watching") \
	X(STATE, state, "thread state that only user mode can honour") \
	X(COLD, cold, "the syscall's site is not hot or does not pay") \
	X(CHAIN_LIMIT, chain_limit, "the chain reached its length limit") \
	X(DISABLED, disabled, "acceleration is off, or off for this process")

#ifndef __ASSEMBLY__

#include <linux/types.h>

#define UB_EXIT_ENUM(constant, name, meaning) UB_EXIT_##constant,
enum ub_exit {
	UB_EXIT_REASONS(UB_EXIT_ENUM)
	UB_EXIT_COUNT
};

/* Followed by entries, points, sources, labels, code and source bytes, without padding. */
struct ub_image_header {
	__u32 magic;
	__u16 version;
	__u16 flags;
	__u32 size;		/* of the whole image */
	__u32 code_size;
	__u64 space;		/* the address space named by the request */
	__u32 entry_count;
	__u32 point_count;
	__u32 fault_count;	/* the leading points, which faults resolve to */
	__u32 source_count;
	__u32 label_count;
	__u32 source_size;
};

/* Where a slice may start when the thread is at @ip. */
struct ub_entry {
	__u64 ip;
	__u32 offset;
	__u32 reserved;
};

/* An instruction boundary of the program at which a slice may end. */
struct ub_point {
	__u64 ip;
	__u32 offset;		/* fault points: the first code byte that it covers */
	__s16 stack_delta;	/* the program's rsp is r9 plus this */
	__u16 reason;		/* UB_EXIT_FAULT to UB_EXIT_MISSING */
};

/* A run of the program's code that the image was made from. */
struct ub_source {
	__u64 ip;
	__u32 size;
	__u32 reserved;
};

/* A branch target, with what every path to it must have established. */
struct ub_label {
	__u32 offset;
	__u16 confined;		/* one bit a register, in encoding order */
	__u16 small;
	__u16 debt;
	__u16 reserved;
};

#endif /* __ASSEMBLY__ */
#endif /* UB_FORMAT_H */
