/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The contract between the chain loop in C, the run loop in assembly, and the arena. The user-mode
 * runner is built on it too.
 */
#ifndef UB_RUN_H
#define UB_RUN_H

#include "../base/format.h"

#define UB_ARENA_SIZE		0x1000000

/* The run loop's own part of the frame, above all that an image can name. */
#define UB_FRAME_RUN		(UB_FRAME_POINT + 8)
#define UB_FRAME_REGS		(UB_FRAME_RUN + 8)
#define UB_FRAME_TASK		(UB_FRAME_REGS + 8)
#define UB_FRAME_SITES		(UB_FRAME_TASK + 8)
#define UB_FRAME_SITE		(UB_FRAME_SITES + 8)
#define UB_FRAME_RAX		(UB_FRAME_SITE + 8)	/* these four for a moment, while it works */
#define UB_FRAME_RCX		(UB_FRAME_RAX + 8)
#define UB_FRAME_RDX		(UB_FRAME_RCX + 8)
#define UB_FRAME_STATUS		(UB_FRAME_RDX + 8)
#define UB_FRAME_SIZE		(UB_FRAME_STATUS + 8)

/* How a run ended. The first two follow a syscall of the fast loop, when something needs doing. */
#define UB_RUN_AFTER_SYSCALL		0
#define UB_RUN_AFTER_WATCHED_SYSCALL	1	/* its exit work is done, unless it is @diverted */
#define UB_RUN_AT_SYSCALL		2	/* @target is the address after one not yet made */
#define UB_RUN_AT_TARGET		3	/* the program goes on at @target */
#define UB_RUN_AT_POINT			4	/* @target is the number of a point */

/*
 * A slice starts with one quantum of budget. It gets another while no signal is waiting and the
 * clock allows. The last two of UB_MAX_BUDGET are left for credit that a paused slice brings along.
 */
#define UB_QUANTUM		(2 * UB_MAX_DEBT)
#define UB_MOST_RENEWALS	(UB_MAX_BUDGET / UB_QUANTUM - 2)
#define UB_SLICE_NS		16000	/* from a slice's first renewal to its last */

/* What going through the table costs the budget, so that even empty slices cannot loop. */
#define UB_LOOKUP_CHARGE	128

/* Where the search for an address starts in a table: (ip * HASH >> SHIFT) & mask, in 32 bits. */
#define UB_TABLE_HASH		0x61c88647
#define UB_TABLE_HASH_SHIFT	12

/* A site's place in a thread's table, in bytes: ((ip + 2 * nr) * UB_SITE_HASH) & UB_SITE_MASK. */
#define UB_SITE_COUNT		64
#define UB_SITE_SIZE		128
#define UB_SITE_HASH		0x13c7
#define UB_SITE_MASK		((UB_SITE_COUNT - 1) * UB_SITE_SIZE)
#define UB_SITE_PROBES		8	/* slots that the fast loop tries */

/* Translated code has the status flags. Of the others, these two are set, and NT and ID may be. */
#define UB_STATUS_FLAGS		0x8d5
#define UB_FIXED_FLAGS		0x202
#define UB_IDLE_FLAGS		0x204000

#ifdef __ASSEMBLY__

/* Above the frame are six saved registers and the return address. */
.macro UNWIND_HINT_FRAME
	UNWIND_HINT UNWIND_HINT_TYPE_CALL, ORC_REG_SP, (UB_FRAME_SIZE + 56)
.endm

/* The slots that an image relies on and cannot change. Uses rax. */
.macro SET_FRAME_CONSTANTS frame
	movq	$UB_POISON, UB_FRAME_POISON(\frame)
	movabs	$(1 << UB_ADDRESS_BITS) - 1, %rax
	mov	%rax, UB_FRAME_LOW_MASK(\frame)
	not	%rax
	mov	%rax, UB_FRAME_HIGH_MASK(\frame)
.endm

#else

#include "../base/portable.h"

/* In place of an exit reason. */
#define UB_GO_ON UB_EXIT_COUNT

/*
 * Whether a path goes on through the table, after a slice that has ended short of a syscall: at a
 * point with @reason, or with UB_GO_ON at an indirect branch.
 */
static inline enum ub_exit ub_run_go_on(enum ub_exit reason, long *budget)
{
	if (reason != UB_GO_ON && reason != UB_EXIT_MISSING)
		return reason;
	*budget -= UB_LOOKUP_CHARGE;
	return *budget < 0 ? UB_EXIT_BUDGET : UB_GO_ON;
}

/* Whether translated code can run with these flags. */
static inline bool ub_run_accepts_flags(unsigned long flags)
{
	return (flags & ~(UB_STATUS_FLAGS | UB_IDLE_FLAGS)) == UB_FIXED_FLAGS;
}

struct ub_run {
	struct pt_regs *regs;
	struct task_struct *task;
	struct ub_site *sites;
	unsigned long flags, fs_base, gs_base;
	__u32 *trace_ring;
	const struct ub_slot *slots;	/* of the table, for an indirect branch */
	__u32 slot_mask, kind;		/* of the slots that it may follow */
	__u32 most_renewals;
	/* In and out. */
	__u32 renewals, first_renewal;	/* of the slice that @renewed_in names; low half of the TSC */
	int renewed_in;			/* a value of ub_fast_left */
	__u64 trace_count;
	const __u8 *code;		/* in the image that a slice before any syscall is running */
	const __u8 *paused_at;		/* where a slice that was refused a renewal could go on */
	unsigned long paused[16];	/* with these registers */
	/* Out. */
	long budget;
	struct ub_site *site;	/* of the fast loop's last syscall, or NULL if it made none */
	unsigned long target;
	bool diverted;		/* a filter or a tracer has put syscall @target, or none, in its place */
};

extern const __u8 ub_arena[];

#endif /* __ASSEMBLY__ */
#endif /* UB_RUN_H */
