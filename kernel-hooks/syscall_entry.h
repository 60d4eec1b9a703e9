/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lends a CPU's syscall entry to the current thread, until its next context switch or exec.
 *
 * Only those two take it back, never an interrupt: kvm_amd saves the register when a thread starts
 * to run a guest, and restores it after each exit until that thread is switched out. kvm_intel keeps
 * one copy for all threads, so nothing is lent while it could be loaded.
 */
#ifndef UB_HOOKS_SYSCALL_ENTRY_H
#define UB_HOOKS_SYSCALL_ENTRY_H

#include <linux/types.h>

struct mm_struct;
struct ub_iret_frame;

struct ub_entry_events {
	/* A thread may have gained a filter or a tracer. */
	void (*observers_changed)(void);
	/* Lending must end before this returns. It may sleep. */
	void (*must_stop)(void);
};

int ub_entry_init(const struct ub_entry_events *handlers);
void ub_entry_exit(void);
int ub_entry_start(void);
void ub_entry_stop(void);
bool ub_entry_suits_thread(void);
void ub_entry_borrow(unsigned long stub, struct ub_iret_frame *way_to_kernel);
void ub_entry_reclaim(const struct mm_struct *mm);

#endif /* UB_HOOKS_SYSCALL_ENTRY_H */
