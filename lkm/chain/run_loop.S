/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The run loop: enters translated code, and takes it back.
 *
 * When a slice ends at a syscall whose site the thread has cached, and nothing else needs doing,
 * the fast loop makes that syscall and starts the next slice without returning to C. Interrupts
 * are on only from just before that syscall, so a tick that arrives in this file fell in a slice.
 */
#include <linux/linkage.h>
#include <asm/alternative.h>
#include <asm/asm-offsets.h>
#include <asm/errno.h>
#include <asm/ibt.h>
#include <asm/nospec-branch.h>
#include <asm/percpu.h>
#include <asm/ptrace-abi.h>
#include <asm/smap.h>
#include <asm/unistd.h>
#include <asm/unwind_hints.h>

#include "../../kernel-hooks/mitigations.h"
#include "../../kernel-hooks/user_memory.h"
#include "../code/run.h"
#include "offsets.h"
#include "paused.h"

.macro COPY from, to, through=%rax
	mov	\from, \through
	mov	\through, \to
.endm

/* Tells lockdep what sti and cli cannot. Keeps all but the flags. */
.macro TRACE_IRQS function
#ifdef CONFIG_TRACE_IRQFLAGS
	.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	push	%\register
	.endr
	call	\function
	.irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
	pop	%\register
	.endr
#endif
.endm

/*
 * Stores what a syscall or a stack unwinder reads. A syscall replaces rax, rcx and r11, and the
 * five that are left stay in place across it: a debugger or a core dump must wait for our return.
 * Leaves the pt_regs in rdi, the flags in r9 and the task in rdx.
 */
.macro END_SLICE
	ASM_CLAC
	mov	%rdi, %r10
	mov	UB_FRAME_REGS(%rsp), %rdi
	mov	%r10, RDI(%rdi)
	mov	%r9, RSP(%rdi)
	pushf
	pop	%r9
	and	$UB_STATUS_FLAGS, %r9d
	or	UB_FRAME_FLAGS(%rsp), %r9d
	mov	%r9, EFLAGS(%rdi)
	mov	%rdx, RDX(%rdi)
	mov	%rbp, RBP(%rdi)
	mov	%rsi, RSI(%rdi)
	mov	%r8, R8(%rdi)
	COPY	UB_FRAME_R9(%rsp), R9(%rdi), %rdx
	COPY	UB_FRAME_R10(%rsp), R10(%rdi), %rdx
	mov	UB_FRAME_TASK(%rsp), %rdx
	decl	TASK_PAGEFAULT_DISABLED(%rdx)
.endm

/* The five registers that END_SLICE leaves in place. */
.macro STORE_KEPT regs
	mov	%rbx, RBX(\regs)
	mov	%r12, R12(\regs)
	mov	%r13, R13(\regs)
	mov	%r14, R14(\regs)
	mov	%r15, R15(\regs)
.endm

.macro LOAD_CALLEE_SAVED regs
	mov	RBX(\regs), %rbx
	mov	RBP(\regs), %rbp
	mov	R12(\regs), %r12
	mov	R13(\regs), %r13
	mov	R14(\regs), %r14
	mov	R15(\regs), %r15
.endm

/* Like syscall entry, leaves a hijacked prediction no register that the program chose. */
.macro CLEAR registers:vararg
	.irp register, \registers
	xor	%\register, %\register
	.endr
.endm

/*
 * Follows END_SLICE. Puts the site in r8, and goes to @otherwise unless it is at home and cached.
 * The mask keeps every slot that is tried inside the table, on a mispredicted path too.
 */
.macro FIND_SITE otherwise
	lea	(%r11, %rax, 2), %r8d
	imul	$UB_SITE_HASH, %r8d, %r8d
	and	$UB_SITE_MASK, %r8d
	add	UB_FRAME_SITES(%rsp), %r8
	cmp	SITE_FAST_IP(%r8), %r11
	jne	\otherwise
	cmp	SITE_NR(%r8), %rax
	jne	\otherwise
.endm

/* For a site that is not in its home slot, and for the spare syscall's, which has no fast_ip. */
.macro SEARCH_SITES plain, spare
	mov	$UB_SITE_PROBES, %r10d
1:	cmp	SITE_IP(%r8), %r11
	jne	2f
	cmp	SITE_NR(%r8), %rax
	jne	2f
	cmpq	$0, SITE_FAST_CODE(%r8)
	je	.Lat_syscall
	cmp	$__NR_tuxcall, %rax
	jne	\plain
	jmp	\spare
2:	sub	UB_FRAME_SITES(%rsp), %r8
	add	$UB_SITE_SIZE, %r8d
	and	$UB_SITE_MASK, %r8d
	add	UB_FRAME_SITES(%rsp), %r8
	dec	%r10d
	jnz	1b
	jmp	.Lat_syscall
.endm

/*
 * Makes the syscall's frame and lets interrupts in. A signal that came during the slice, or comes
 * with one of those, would have been handled before the syscall began, so it takes all this back.
 * Puts the number in esi, and goes to @watched if a filter, audit or a tracepoint must see it.
 */
.macro BEGIN_SYSCALL guarded, watched
	decl	PER_CPU_VAR(ub_fast_left)
	js	.Lat_syscall
	mov	%r11, RIP(%rdi)
	mov	%r11, RCX(%rdi)
	mov	%r9, R11(%rdi)
	mov	%rax, ORIG_RAX(%rdi)
	movq	$-ENOSYS, RAX(%rdi)
.if \guarded
	/* rdx, rsi, rdi and r8 hold the kernel's own values, and r9 only the flags. */
	STORE_KEPT %rdi
	mov	%rcx, UB_FRAME_RCX(%rsp)
	CLEAR	eax, ebx, ecx, ebp, esi, r10d, r11d, r12d, r13d, r14d, r15d
	DISTRUST_PREDICTORS
	mov	UB_FRAME_TASK(%rsp), %rdx
.endif
#ifdef CONFIG_FRAME_POINTER
	/* Such a kernel follows rbp, so it must be the saved one's address and not the program's. */
	lea	UB_FRAME_SIZE+40(%rsp), %rbp
#endif
	TRACE_IRQS trace_hardirqs_on
	sti
	/* From the site and not from rax, so that a mispredicted comparison picks no other syscall. */
	mov	SITE_NR(%r8), %esi
	testl	$FLAGS_OF_SIGNALS, TASK_FLAGS(%rdx)
	jnz	.Ltake_back\guarded
	mov	%r8, UB_FRAME_SITE(%rsp)
	incq	SITE_COUNT(%r8)
	mov	%r9, UB_FRAME_R11(%rsp)
.if \guarded
	CLEAR	r9d
.endif
	cmpq	$0, TASK_SYSCALL_WORK(%rdx)
	jne	\watched
.endm

/* Follows the syscall. Leaves the pt_regs in rcx, the task in rsi and the result in r10. */
.macro END_SYSCALL reload, otherwise
	cli
	TRACE_IRQS trace_hardirqs_off
	mov	%rax, %r10
	mov	UB_FRAME_REGS(%rsp), %rcx
.if \reload
	LOAD_CALLEE_SAVED %rcx
#ifdef CONFIG_FRAME_POINTER
.else
	mov	RBP(%rcx), %rbp
#endif
.endif
	/* A restart code counts only while a signal is pending, which the flags show. */
	mov	UB_FRAME_TASK(%rsp), %rsi
	mov	TASK_FLAGS(%rsi), %eax
	and	$FLAGS_THAT_STOP, %eax
	/* The bits that enable breakpoints. One above them stays set after the last has gone. */
	or	PER_CPU_VAR(cpu_dr7), %al
	or	PER_CPU_VAR(ub_attention), %eax
	jnz	\otherwise
	movq	$UB_QUANTUM, UB_FRAME_BUDGET(%rsp)
	mov	UB_FRAME_SITE(%rsp), %r11
	mov	SITE_FAST_CODE(%r11), %r11
.endm

/* Zen 1 would show the program the kernel's last quotient. Uses rax, rdx and rdi. */
.macro CLEAR_DIVIDER
	ALTERNATIVE "", "xor %eax, %eax; cltd; lea 1(%rax), %edi; div %edi", X86_BUG_DIV0
.endm

/* rcx is the pt_regs, rsi the task, r10 the program's rax and r11 the code. */
.macro START_SLICE
	incl	TASK_PAGEFAULT_DISABLED(%rsi)
	mov	RSP(%rcx), %r9
	mov	R8(%rcx), %r8
	mov	RDI(%rcx), %rdi
	mov	RSI(%rcx), %rsi
	mov	RDX(%rcx), %rdx
	movbe	EFLAGS(%rcx), %ax
	mov	RCX(%rcx), %rcx
	CLEAR_CPU_BUFFERS
	/* Sets the status flags and no others: al overflows just if it has the bit of OF. */
	add	$0x78, %al
	sahf
	mov	%r10, %rax
	OPEN_USER_MEMORY
	/* An image has no endbr64, so that no stray indirect branch of the kernel's can enter one. */
#ifdef CONFIG_X86_KERNEL_IBT
	ALTERNATIVE "", "jmp .Lenter_by_return", X86_FEATURE_IBT
#endif
	JMP_NOSPEC r11
.endm

.macro CALL_AND_GO_ON guarded, function
	BEGIN_SYSCALL \guarded, .Lwatched\guarded
	call	\function
	END_SYSCALL \guarded, .Lafter_syscall
.if \guarded
	CLEAR_DIVIDER
.endif
	START_SLICE
.endm

.macro FAST_LOOP guarded
	UNWIND_HINT_FRAME
	ANNOTATE_NOENDBR
	END_SLICE
	FIND_SITE .Lsearch\guarded
.Lplain\guarded:
	CALL_AND_GO_ON \guarded, __SCT__ub_dispatch

	/* A filter or a tracer may read and write any register of the thread. */
.Lwatched\guarded:
.if !\guarded
	STORE_KEPT %rdi
.endif
	call	ub_syscall_make_watched
	END_SYSCALL 1, .Lafter_watched_syscall
.if \guarded
	CLEAR_DIVIDER
.endif
	START_SLICE

.Lsearch\guarded:
	SEARCH_SITES .Lplain\guarded, .Lspare\guarded
.Lspare\guarded:
	CALL_AND_GO_ON \guarded, __SCT__ub_chain_spare

.Ltake_back\guarded:
	cli
	incl	PER_CPU_VAR(ub_fast_left)
	TRACE_IRQS trace_hardirqs_off
.if \guarded
	LOAD_CALLEE_SAVED %rdi
	mov	UB_FRAME_RCX(%rsp), %rcx
.endif
	mov	RIP(%rdi), %r11
	mov	ORIG_RAX(%rdi), %rax
	jmp	.Lat_syscall
.endm

	.section .noinstr.text, "ax"
	.balign 64
SYM_CODE_START(ub_run_code)
	UNWIND_HINT_FUNC
	ENDBR
	push	%rbp
	push	%rbx
	push	%r12
	push	%r13
	push	%r14
	push	%r15
	sub	$UB_FRAME_SIZE, %rsp
	mov	%rsi, %r11
	mov	RUN_REGS(%rdi), %rcx
	mov	RUN_TASK(%rdi), %rsi

	mov	%rdi, UB_FRAME_RUN(%rsp)
	mov	%rcx, UB_FRAME_REGS(%rsp)
	mov	%rsi, UB_FRAME_TASK(%rsp)
	movq	$0, UB_FRAME_SITE(%rsp)
	movq	$UB_QUANTUM, UB_FRAME_BUDGET(%rsp)
	SET_FRAME_CONSTANTS %rsp
	COPY	RUN_SITES(%rdi), UB_FRAME_SITES(%rsp)
	COPY	RUN_FLAGS(%rdi), UB_FRAME_FLAGS(%rsp)
	COPY	RUN_FS_BASE(%rdi), UB_FRAME_FS_BASE(%rsp)
	COPY	RUN_GS_BASE(%rdi), UB_FRAME_GS_BASE(%rsp)
	COPY	RUN_TRACE_RING(%rdi), UB_FRAME_TRACE_RING(%rsp)
	COPY	RUN_TRACE_COUNT(%rdi), UB_FRAME_TRACE_COUNT(%rsp)
	COPY	R9(%rcx), UB_FRAME_R9(%rsp)
	COPY	R10(%rcx), UB_FRAME_R10(%rsp)
	COPY	R11(%rcx), UB_FRAME_R11(%rsp)
	LOAD_CALLEE_SAVED %rcx
	mov	RAX(%rcx), %r10
	CLEAR_DIVIDER
	/* No load in the image may bypass these stores and see what the stack held before. */
	lfence
	test	%r11, %r11
	jz	.Lresume
	START_SLICE
.Lresume:
	incl	TASK_PAGEFAULT_DISABLED(%rsi)
	call	ub_resume_paused
	ud2
#ifdef CONFIG_X86_KERNEL_IBT
.Lenter_by_return:
	UNWIND_HINT_FRAME
	call	ub_return_to_r11
	ud2
#endif

	.balign 64
SYM_INNER_LABEL(ub_exit_syscall, SYM_L_GLOBAL)
	FAST_LOOP 0

	/* The arena links to this one instead where predictors are shared, or the divider leaks. */
	.balign 64
SYM_INNER_LABEL(ub_exit_syscall_guarded, SYM_L_GLOBAL)
	FAST_LOOP 1

SYM_INNER_LABEL(ub_exit_indirect, SYM_L_GLOBAL)
	UNWIND_HINT_FRAME
	ANNOTATE_NOENDBR
	END_SLICE
	mov	$UB_RUN_AT_TARGET, %esi
	jmp	.Lat_boundary

SYM_INNER_LABEL(ub_exit_point, SYM_L_GLOBAL)
	UNWIND_HINT_FRAME
	ANNOTATE_NOENDBR
	END_SLICE
	movzwl	UB_FRAME_POINT(%rsp), %r11d
	mov	$UB_RUN_AT_POINT, %esi
	jmp	.Lat_boundary

.Lat_syscall:
	mov	$UB_RUN_AT_SYSCALL, %esi
.Lat_boundary:
	mov	%rax, RAX(%rdi)
	mov	%rcx, RCX(%rdi)
	COPY	UB_FRAME_R11(%rsp), R11(%rdi)
	mov	UB_FRAME_RUN(%rsp), %rdi
	mov	%r11, RUN_TARGET(%rdi)
	DISTRUST_PREDICTORS
	jmp	.Lreturn

.Lafter_watched_syscall:
	mov	$UB_RUN_AFTER_WATCHED_SYSCALL, %esi
	jmp	1f
.Lafter_syscall:
	mov	$UB_RUN_AFTER_SYSCALL, %esi
1:	mov	%r10, RAX(%rcx)
	mov	UB_FRAME_RUN(%rsp), %rdi
.Lreturn:
	mov	UB_FRAME_REGS(%rsp), %rax
	STORE_KEPT %rax
	COPY	UB_FRAME_TRACE_COUNT(%rsp), RUN_TRACE_COUNT(%rdi)
	COPY	UB_FRAME_BUDGET(%rsp), RUN_BUDGET(%rdi)
	COPY	UB_FRAME_SITE(%rsp), RUN_SITE(%rdi)
	mov	%esi, %eax
	add	$UB_FRAME_SIZE, %rsp
	pop	%r15
	pop	%r14
	pop	%r13
	pop	%r12
	pop	%rbx
	pop	%rbp
	RET
SYM_INNER_LABEL(ub_run_code_end, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	int3
SYM_CODE_END(ub_run_code)

/* Starts a slice, in a new frame, by returning from the call of ub_renew() that paused the last. */
SYM_CODE_START(ub_resume_paused)
	UNWIND_HINT_FUNC
	mov	8+UB_FRAME_RUN(%rsp), %rcx
	mov	RUN_PAUSED_AT(%rcx), %rax
	mov	%rax, (%rsp)
	movq	$0, RUN_PAUSED_AT(%rcx)
	FOR_PAUSED_REGISTERS RESTORE
	mov	RUN_PAUSED(%rcx), %rax
	mov	RUN_PAUSED+16(%rcx), %rdx
	mov	RUN_PAUSED+8(%rcx), %rcx
	CLEAR_CPU_BUFFERS
	cmp	%eax, %eax
	OPEN_USER_MEMORY
	RET
SYM_CODE_END(ub_resume_paused)

/* A retpoline, whatever the kernel has chosen for itself. The caller follows it with a trap. */
SYM_CODE_START(ub_return_to_r11)
	UNWIND_HINT_FUNC
	mov	%r11, (%rsp)
	RET
SYM_CODE_END(ub_return_to_r11)

	/* Lets objtool find the key of the static call, and so patch the call itself. */
	.pushsection .discard.addressable, "aw"
	.quad	__SCK__ub_dispatch, __SCK__ub_chain_spare
	.popsection
