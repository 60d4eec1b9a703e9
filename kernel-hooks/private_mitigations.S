/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The run loop uses the kernel's own macros for its mitigations, so that it follows the kernel's
 * choices. Newer kernels keep three symbols of those macros for KVM. These take their place, inside
 * the module alone.
 */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/msr-index.h>
#include <asm/nospec-branch.h>
#include <asm/segment.h>
#include <asm/unwind_hints.h>

#include "kernel_has.h"

#if UB_HAS_EXPORTS_FOR_KVM

/* verw clears the buffers only with a selector for writable data, read from memory. */
	.section .rodata, "a"
SYM_DATA(x86_verw_sel, .word __KERNEL_DS)

	.section .noinstr.text, "ax"
SYM_FUNC_START(clear_bhb_loop)
	ANNOTATE_NOENDBR
	jmp	__SCT__ub_clear_history
SYM_FUNC_END(clear_bhb_loop)

/* The kernel's is entry code, which cannot be looked up. This changes the same three registers. */
SYM_FUNC_START(write_ibpb)
	ANNOTATE_NOENDBR
	mov	$PRED_CMD_IBPB, %eax
	cltd
	mov	$MSR_IA32_PRED_CMD, %ecx
	wrmsr
	FILL_RETURN_BUFFER %rax, RSB_CLEAR_LOOPS, X86_BUG_IBPB_NO_RET
	RET
SYM_FUNC_END(write_ibpb)

	/* Lets objtool find the key of the static call, and so patch the call itself. */
	.pushsection .discard.addressable, "aw"
	.quad	__SCK__ub_clear_history
	.popsection

#endif
