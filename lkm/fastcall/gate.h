/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decides when the fast entry is used. A call on the ordinary path opens the gate of its CPU and
 * borrows that CPU's syscall entry, so the thread's later calls skip the kernel until it is next
 * switched out. The stub passes a call on to the kernel while the gate is shut.
 */
#ifndef UB_FASTCALL_GATE_H
#define UB_FASTCALL_GATE_H

#include <linux/mm_types.h>

struct ub_iret_frame;

int ub_gates_init(void (*hide)(void));
void ub_gates_exit(void);
int ub_gates_set_on(bool on);
bool ub_gates_are_on(void);

unsigned int ub_gates_stack_pages(void);
int ub_gates_map(struct mm_struct *mm, struct page *const *stacks);
void ub_gate_open(struct page *const *stacks);
unsigned long ub_gate_way_back(unsigned long ip, struct ub_iret_frame **frame);

#endif /* UB_FASTCALL_GATE_H */
