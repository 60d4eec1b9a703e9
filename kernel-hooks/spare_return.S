/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's function for missing syscalls returns here, and this returns to its caller. */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/errno.h>
#include <asm/nospec-branch.h>
#include <asm/ptrace-abi.h>
#include <asm/unwind_hints.h>

	.text
SYM_CODE_START(ub_spare_return)
	UNWIND_HINT_FUNC
	ANNOTATE_NOENDBR
	call	ub_spare_frame
	mov	%rax, %rdi
	pushq	RAX(%rdi)
	UNWIND_HINT_FUNC
	movq	$-ENOSYS, RAX(%rdi)
	jmp	__SCT__ub_spare_answer
SYM_CODE_END(ub_spare_return)

	/* Lets objtool find the key of the static call, and so patch the call itself. */
	.pushsection .discard.addressable, "aw"
	.quad	__SCK__ub_spare_answer
	.popsection
