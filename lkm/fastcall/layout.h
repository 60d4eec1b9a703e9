/* SPDX-License-Identifier: GPL-2.0 */
/* Where everything lies in a process's window. The stub and the functions are assembled for it. */
#ifndef UB_FASTCALL_LAYOUT_H
#define UB_FASTCALL_LAYOUT_H

#define UB_FASTCALL_ENTRIES	128
/* CPUs from this number up take the ordinary path. */
#define UB_FASTCALL_CPUS	512

/* The same pages for every process. */
#define UB_STUBS		0
#define UB_STUB_SIZE		64
#define UB_WAY_BACK		(UB_STUBS + UB_FASTCALL_CPUS * UB_STUB_SIZE)
#define UB_GATES		0x10000		/* for each CPU, a bound on the index: all, or 0 */
#define UB_GATE_SIZE		64
/* The process's own. */
#define UB_IN_USE		0x20000		/* a bit for each entry */
#define UB_STACKS		0x30000
#define UB_STACK_SIZE		512
/* Each CPU's stack ends in a struct ub_iret_frame, and starts with one for after an NMI. */
#define UB_STACK_FRAME		(UB_STACK_SIZE - 40)
#define UB_STACK_FRAME_SP	24

#define UB_SLOT_SIZE		0x200000
#define UB_SLOT(index)		(((index) + 1) * UB_SLOT_SIZE)

/* From the start of an entry's slot, where its code is. Unmapped pages lie between the regions. */
#define UB_CONFIG		0x10000
#define UB_PRIVATE		0x40000
#define UB_SHARED		0xc0000
#define UB_DEVICE(number)	(0x140000 + (number) * 0x60000)

#define UB_CONFIG_SIZE		64
#define UB_DEVICE_REGIONS	2
#define UB_MAX_REGION_SIZE	0x40000

#endif /* UB_FASTCALL_LAYOUT_H */
