/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module does for an image without ending its slice: it renews the budget, and follows
 * an indirect branch. The program has just had the run of the branch predictors, and the registers
 * are its own, so nothing here may branch indirectly. Control goes back only by a return whose
 * prediction the matching call has pushed, through the kernel's return thunk, freshly untrained.
 * docs/security.md has the argument.
 */
#include <linux/linkage.h>
#include <asm/alternative.h>
#include <asm/asm-offsets.h>
#include <asm/ibt.h>
#include <asm/nospec-branch.h>
#include <asm/percpu.h>
#include <asm/smap.h>
#include <asm/unwind_hints.h>

#include "../code/run.h"
#include "offsets.h"
#include "paused.h"

/*
 * Makes the budget whole by adding quanta, unless the slice should end. Takes the run in rcx, and
 * uses rax and rdx. A slice starts without reading the clock: its first renewal sets the deadline,
 * and knows that it is the first because each syscall moves ub_fast_left.
 */
.macro RENEW frame, stop
	mov	RUN_TASK(%rcx), %rax
	testl	$FLAGS_THAT_STOP, TASK_FLAGS(%rax)
	jnz	\stop
	rdtsc
	mov	PER_CPU_VAR(ub_fast_left), %edx
	cmp	RUN_RENEWED_IN(%rcx), %edx
	je	1f
	mov	%edx, RUN_RENEWED_IN(%rcx)
	mov	%eax, RUN_FIRST_RENEWAL(%rcx)
	movl	$0, RUN_RENEWALS(%rcx)
1:	sub	RUN_FIRST_RENEWAL(%rcx), %eax
	cmp	ub_slice_cycles(%rip), %eax
	ja	\stop
	mov	RUN_MOST_RENEWALS(%rcx), %edx
2:	cmp	%edx, RUN_RENEWALS(%rcx)
	jae	\stop
	incl	RUN_RENEWALS(%rcx)
	addq	$UB_QUANTUM, \frame+UB_FRAME_BUDGET(%rsp)
	js	2b
.endm

	.section .noinstr.text, "ax"

/*
 * Called by the stub that the arena gives each charge. Changes only the flags, and returns with SF
 * set if the budget stays spent. The image then leaves by its own way, and the run keeps all that
 * is needed to return from here once more.
 */
SYM_CODE_START(ub_renew)
	UNWIND_HINT_FUNC
	ANNOTATE_NOENDBR
	mov	%rax, 8+UB_FRAME_RAX(%rsp)
	mov	%rcx, 8+UB_FRAME_RCX(%rsp)
	mov	%rdx, 8+UB_FRAME_RDX(%rsp)
	mov	8+UB_FRAME_RUN(%rsp), %rcx
	RENEW	8, .Lpause
.Lreturn:
	UNTRAIN_RET
	mov	8+UB_FRAME_RAX(%rsp), %rax
	mov	8+UB_FRAME_RCX(%rsp), %rcx
	mov	8+UB_FRAME_RDX(%rsp), %rdx
	cmpq	$0, 8+UB_FRAME_BUDGET(%rsp)
	/* The verifier's facts about these registers hold only once the loads have. */
	lfence
	RET
.Lpause:
	FOR_PAUSED_REGISTERS SAVE
	mov	8+UB_FRAME_RAX(%rsp), %rax
	mov	%rax, RUN_PAUSED(%rcx)
	mov	8+UB_FRAME_RCX(%rsp), %rax
	mov	%rax, RUN_PAUSED+8(%rcx)
	mov	8+UB_FRAME_RDX(%rsp), %rax
	mov	%rax, RUN_PAUSED+16(%rcx)
	mov	(%rsp), %rax
	mov	%rax, RUN_PAUSED_AT(%rcx)
	jmp	.Lreturn
SYM_CODE_END(ub_renew)

.macro RESTORE_PROGRAM
	movzwl	UB_FRAME_STATUS(%rsp), %eax
	add	$0x7f, %al
	sahf
	mov	UB_FRAME_RAX(%rsp), %rax
	mov	UB_FRAME_RCX(%rsp), %rcx
.endm

/*
 * Goes on at the program address in r11, if an image of the running tier has an entry there. The
 * other tier needs C, for the trace. r10 is what the code has run since it last paid.
 */
SYM_CODE_START(ub_follow_indirect)
	UNWIND_HINT_FRAME
	ANNOTATE_NOENDBR
	/* Untraining is then a flush of all predictors, and costs far more than a slice. */
	ALTERNATIVE "", "jmp ub_exit_indirect", X86_FEATURE_ENTRY_IBPB
	mov	%rax, UB_FRAME_RAX(%rsp)
	mov	%rcx, UB_FRAME_RCX(%rsp)
	lahf
	seto	%al
	mov	%ax, UB_FRAME_STATUS(%rsp)
	mov	UB_FRAME_RUN(%rsp), %rcx
	sub	%r10, UB_FRAME_BUDGET(%rsp)
	js	.Lspent
.Lpaid:
	imul	$UB_TABLE_HASH, %r11d, %eax
	shr	$UB_TABLE_HASH_SHIFT, %eax
.Lprobe:
	and	RUN_SLOT_MASK(%rcx), %eax
	mov	%eax, %r10d
	shl	$4, %r10
	add	RUN_SLOTS(%rcx), %r10
	cmp	SLOT_IP(%r10), %r11
	jne	.Lnext_slot
	mov	SLOT_KIND(%r10), %eax
	cmp	RUN_KIND(%rcx), %eax
	jne	.Lleave
	/* Code that was written since the slice began needs a serialised CPU. */
	mov	ub_text_epoch(%rip), %rax
	cmp	PER_CPU_VAR(ub_text_seen), %rax
	jne	.Lleave
	movslq	SLOT_CODE(%r10), %r11
	mov	%r11, RUN_CODE(%rcx)
	UNTRAIN_RET
	RESTORE_PROGRAM
	mov	$0, %r10d
	call	ub_return_to_r11
	ud2
.Lnext_slot:
	cmpq	$0, SLOT_IP(%r10)
	je	.Lleave
	inc	%eax
	/* A program can choose addresses that collide. */
	subq	$UB_LEAST_TRAP_DEBT, UB_FRAME_BUDGET(%rsp)
	jns	.Lprobe
.Lleave:
	RESTORE_PROGRAM
	jmp	ub_exit_indirect
.Lspent:
	mov	%rdx, %r10
	RENEW	0, .Lout_of_time
	mov	%r10, %rdx
	jmp	.Lpaid
.Lout_of_time:
	mov	%r10, %rdx
	jmp	.Lleave
SYM_CODE_END(ub_follow_indirect)
