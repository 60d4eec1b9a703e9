/* SPDX-License-Identifier: GPL-2.0 */
/* The run loop, as C sees it. */
#ifndef UB_RUN_LOOP_H
#define UB_RUN_LOOP_H

#include "../code/run.h"

/*
 * Runs @code from the registers in run->regs, or with NULL the slice that is paused, and stores
 * the registers back. Called and returns with interrupts off, but turns them on for each syscall
 * of the fast loop, and may sleep there.
 */
int ub_run_code(struct ub_run *run, const void *code);

extern const u8 ub_run_code_end[];
extern const u8 ub_exit_syscall[], ub_exit_syscall_guarded[], ub_exit_point[];
extern const u8 ub_renew[], ub_follow_indirect[];

#endif /* UB_RUN_LOOP_H */
