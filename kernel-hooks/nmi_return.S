/* SPDX-License-Identifier: GPL-2.0 */
/* Where nmi.c sends a slice that an NMI has interrupted, with the slice's own frame on the stack. */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/alternative.h>
#include <asm/nospec-branch.h>
#include <asm/ptrace-abi.h>
#include <asm/unwind_hints.h>

	.section .noinstr.text, "ax"
	.balign 16
SYM_CODE_START(ub_nmi_return)
	UNWIND_HINT_IRET_REGS
	ANNOTATE_NOENDBR
	CLEAR_CPU_BUFFERS
	iretq
	.balign 16, 0xcc
SYM_CODE_END(ub_nmi_return)
