/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fast entry. This is data to the module, and code at the start of each window. It runs with
 * the user's GS and page tables and with interrupts off, so it must take no exception. It has no
 * indirect branch and no return, and so needs none of the entry code's defences for them.
 */
#include <linux/linkage.h>
#include <asm/page_types.h>
#include <asm/processor-flags.h>
#include <asm/segment.h>
#include <asm/unistd.h>

#include "layout.h"

#define AT(offset) (.Lwindow + (offset))
/* These are found in four comparisons, and the rest in eight. */
#define QUICK_ENTRIES 8

/* Jumps to the slot of edi, which is at least @low and below @high. */
.macro FIND_SLOT low, high, middle
	.if (\high) - (\low) == 1
	jmp	AT(UB_SLOT(\low))
	.else
	cmp	$(\middle), %edi
	jae	.Lupper\@
	.set	.Lmiddle\@, \middle
	FIND_SLOT \low, .Lmiddle\@, ((\low+.Lmiddle\@)/2)
.Lupper\@:
	FIND_SLOT .Lmiddle\@, \high, ((.Lmiddle\@+\high)/2)
	.endif
.endm

/* Each CPU has its own, which finds that CPU's stack without a register. */
.macro STUB cpu
	.org	AT(UB_STUBS + \cpu * UB_STUB_SIZE), 0xcc
	endbr64
	mov	%rsp, AT(UB_STACKS + \cpu * UB_STACK_SIZE + UB_STACK_FRAME + UB_STACK_FRAME_SP)(%rip)
	lea	AT(UB_STACKS + \cpu * UB_STACK_SIZE + UB_STACK_FRAME)(%rip), %rsp
	cmp	$__NR_tuxcall, %rax
	jne	1f
	cmp	AT(UB_GATES + \cpu * UB_GATE_SIZE)(%rip), %rdi
	jae	1f
	/* With 16 bits, even a mispredicted index reaches no further than a page. */
	bt	%di, AT(UB_IN_USE)(%rip)
	jnc	1f
	/* After sysret, a single step would trap one instruction early. */
	test	$X86_EFLAGS_TF, %r11d
	jnz	1f
	push	%rdi
	jmp	.Lfind_slot
	/* On to the kernel's entry, which is too far for a direct jump, with the user's rsp. */
1:	iretq
.endm

	.section .rodata, "a"
	.balign PAGE_SIZE
SYM_DATA_START(ub_stub_pages)
.Lwindow:
	.set	.Lcpu, 0
	.rept	UB_FASTCALL_CPUS
	STUB	.Lcpu
	.set	.Lcpu, .Lcpu + 1
	.endr
	/* See kernel-hooks/nmi.c. */
	.org	AT(UB_WAY_BACK), 0xcc
	verw	.Lselector(%rip)
	iretq
	.balign	16, 0xcc
.Lselector:
	.word	__KERNEL_DS
	.balign	16, 0xcc
.Lfind_slot:
	FIND_SLOT 0, UB_FASTCALL_ENTRIES, QUICK_ENTRIES
	.balign PAGE_SIZE, 0xcc
SYM_DATA_END_LABEL(ub_stub_pages, SYM_L_GLOBAL, ub_stub_pages_end)
