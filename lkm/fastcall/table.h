/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each process's fastcalls.
 *
 * A table lasts from a process's first registration until its address space ends, or the last
 * provider goes. A call holds nothing and runs with interrupts off, so whatever it could have found
 * is freed only after ub_window_wait(). One mutex guards every table; it comes after the providers'
 * lock, and nothing that touches user memory runs under it.
 */
#ifndef UB_FASTCALL_TABLE_H
#define UB_FASTCALL_TABLE_H

#include <linux/seq_file.h>

#include "slot.h"

void ub_tables_set_served(bool served);
int ub_table_add(struct ub_fastcall_slot *slot);
int ub_table_remove(const struct ub_fastcall_provider *provider, unsigned long index);
void ub_tables_revoke(const struct ub_fastcall_provider *provider);
void ub_tables_hide(void);
void ub_tables_admit(struct ub_fastcall_provider *provider, bool admitted);
int ub_tables_show(struct seq_file *file, void *unused);

long ub_fastcall_from_syscall(const struct pt_regs *regs);
long ub_fastcall_from_chain(const struct pt_regs *regs);
long ub_fastcall_from_device(const struct ub_fastcall_provider *provider, const struct pt_regs *regs);

#endif /* UB_FASTCALL_TABLE_H */
