/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A window: supervisor pages that belong to one address space, and are in its user page tables
 * too while the fast entry needs them there. Like the LDT's, its top-level entry lies in the
 * kernel's half, so no syscall can name the pages and no new address space inherits them. It takes
 * the last slot of the hole that is kept for Xen PV, which the module refuses.
 */
#ifndef UB_HOOKS_WINDOW_H
#define UB_HOOKS_WINDOW_H

#include <linux/mm.h>
#include <linux/pgtable.h>
#include <linux/sched.h>

#define UB_WINDOW_SLOT	271
#define UB_WINDOW_START	((unsigned long)(UB_WINDOW_SLOT - PTRS_PER_PGD) << PGDIR_SHIFT)

enum ub_window_access { UB_WINDOW_CODE, UB_WINDOW_READ, UB_WINDOW_WRITE, UB_WINDOW_DEVICE };

/* The caller keeps changes to one window apart. */
int ub_window_init(void);
int ub_window_open(struct mm_struct *mm);
void ub_window_set_owner(struct mm_struct *mm, void *owner);
int ub_window_map(struct mm_struct *mm, unsigned long offset, unsigned long pfn,
		  enum ub_window_access access);
void ub_window_unmap(struct mm_struct *mm, unsigned long offset, unsigned long size);
bool ub_window_is_exposed(const struct mm_struct *mm);
void ub_window_expose(struct mm_struct *mm);
void ub_window_hide(struct mm_struct *mm);
void ub_window_wait(struct mm_struct *mm);
void ub_window_close(struct mm_struct *mm);

static inline pgd_t *ub_window_root(const struct mm_struct *mm)
{
	return mm->pgd + UB_WINDOW_SLOT;
}

/* Of the current thread's window, or NULL. It stays valid while interrupts are off. */
static inline void *ub_window_owner(void)
{
	pgdval_t root = READ_ONCE(ub_window_root(current->mm)->pgd);

	lockdep_assert_irqs_disabled();
	return root ? (void *)READ_ONCE(pfn_to_page(PHYS_PFN(root & PTE_PFN_MASK))->private) : NULL;
}

#endif /* UB_HOOKS_WINDOW_H */
