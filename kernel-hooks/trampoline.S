/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Called by the first instruction of x64_sys_call(regs, nr). Returning lets the syscall run with
 * no frame of ours beneath it, so a thread that is not in a chain never delays unloading.
 */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/ibt.h>
#include <asm/nospec-branch.h>
#include <asm/percpu.h>
#include <asm/unwind_hints.h>

	.text
SYM_CODE_START(ub_trampoline)
	UNWIND_HINT_FUNC
	ENDBR
	decl	PER_CPU_VAR(ub_countdown)
	js	.Lconsider
	RET
.Lconsider:
	push	%rdi
	push	%rsi
	call	__SCT__ub_hook_wants
	pop	%rsi
	pop	%rdi
	test	%al, %al
	jz	.Lreturn
	/*
	 * Leaves x64_sys_call() out by returning elsewhere. To drop the return address would put the
	 * return predictor one entry off, for every frame above.
	 */
	lea	take_over(%rip), %rax
	mov	%rax, (%rsp)
.Lreturn:
	RET
SYM_CODE_END(ub_trampoline)

SYM_CODE_START_LOCAL(take_over)
	UNWIND_HINT_FUNC
	ANNOTATE_NOENDBR
	jmp	__SCT__ub_hook_run
SYM_CODE_END(take_over)

/* The same, when it is called in place of x64_sys_call(). */
SYM_CODE_START(ub_trampoline_in_place)
	UNWIND_HINT_FUNC
	ANNOTATE_NOENDBR
	decl	PER_CPU_VAR(ub_countdown)
	js	1f
	jmp	__SCT__ub_dispatch
1:	push	%rdi
	push	%rsi
	call	__SCT__ub_hook_wants
	pop	%rsi
	pop	%rdi
	test	%al, %al
	jnz	take_over
	jmp	__SCT__ub_dispatch
SYM_CODE_END(ub_trampoline_in_place)

	/* Lets objtool find the keys of the static calls, and so patch the calls themselves. */
	.pushsection .discard.addressable, "aw"
	.quad	__SCK__ub_hook_wants, __SCK__ub_hook_run, __SCK__ub_dispatch
	.popsection
