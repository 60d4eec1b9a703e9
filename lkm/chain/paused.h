/* SPDX-License-Identifier: GPL-2.0 */
/* For assembly: moves a paused slice's registers, but for rax, rcx and rdx, by the run in rcx. */
#ifndef UB_PAUSED_H
#define UB_PAUSED_H

.macro FOR_PAUSED_REGISTERS action
	.set .Lnumber, 0
	.irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	.if .Lnumber > 2 && .Lnumber != 4
	\action %\register, (RUN_PAUSED + 8 * .Lnumber)(%rcx)
	.endif
	.set .Lnumber, .Lnumber + 1
	.endr
.endm

.macro SAVE register, place
	mov	\register, \place
.endm

.macro RESTORE register, place
	mov	\place, \register
.endm

#endif /* UB_PAUSED_H */
