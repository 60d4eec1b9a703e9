// SPDX-License-Identifier: GPL-2.0
#include <linux/smp.h>

#include "symbols.h"
#include "window.h"

#define BITS_PER_LEVEL	9
#define WHOLE_SPACE	(-1UL)	/* TLB_FLUSH_ALL, which modules do not see */

DEFINE_STATIC_CALL_NULL(ub_flush_range,
			void (struct mm_struct *mm, unsigned long start, unsigned long end,
			      unsigned int stride_shift, bool freed_tables));

int ub_window_init(void)
{
	if (UB_WINDOW_START + PGDIR_SIZE != GUARD_HOLE_END_ADDR)
		return -ENODEV;
	return ub_symbol_bind(ub_flush_range, true, "flush_tlb_mm_range") ? 0 : -ENOENT;
}

/* Every level has the same form, so one walk serves both depths of paging. */
static unsigned long *table_at(unsigned long entry)
{
	return __va(entry & PTE_PFN_MASK);
}

static unsigned long new_table(void)
{
	unsigned long table = get_zeroed_page(GFP_KERNEL_ACCOUNT);

	return table ? __pa(table) | _KERNPG_TABLE : 0;
}

static void free_tables(unsigned long entry, unsigned int shift)
{
	unsigned long *table = table_at(entry);
	unsigned int i;

	for (i = 0; shift > PMD_SHIFT && i < PTRS_PER_PTE; i++)
		if (table[i])
			free_tables(table[i], shift - BITS_PER_LEVEL);
	free_page((unsigned long)table);
}

static pte_t *walk(struct mm_struct *mm, unsigned long offset, bool allocate)
{
	unsigned long *entry = &ub_window_root(mm)->pgd;
	unsigned int shift = PGDIR_SHIFT;

	while (shift > PAGE_SHIFT) {
		if (!*entry && allocate)
			WRITE_ONCE(*entry, new_table());
		if (!*entry)
			return NULL;
		shift -= BITS_PER_LEVEL;
		entry = table_at(*entry) + (offset >> shift) % PTRS_PER_PTE;
	}
	return (pte_t *)entry;
}

/* Under PTI the user's copy of the top level is the next page. Otherwise there is only one. */
static pgd_t *user_root(const struct mm_struct *mm)
{
	return ub_window_root(mm) + (boot_cpu_has(X86_FEATURE_PTI) ? PTRS_PER_PGD : 0);
}

bool ub_window_is_exposed(const struct mm_struct *mm)
{
	return READ_ONCE(user_root(mm)->pgd);
}

/* Only the fast entry needs that. The window has an owner, and interrupts are off. */
void ub_window_expose(struct mm_struct *mm)
{
	if (!ub_window_is_exposed(mm))
		WRITE_ONCE(user_root(mm)->pgd, ub_window_root(mm)->pgd);
}

/* No CPU may still enter through it. */
void ub_window_hide(struct mm_struct *mm)
{
	if (!boot_cpu_has(X86_FEATURE_PTI))
		return;
	WRITE_ONCE(user_root(mm)->pgd, 0);
	static_call(ub_flush_range)(mm, 0, WHOLE_SPACE, PAGE_SHIFT, true);
}

int ub_window_open(struct mm_struct *mm)
{
	unsigned long entry;

	if (ub_window_root(mm)->pgd)
		return -EBUSY;
	entry = new_table();
	WRITE_ONCE(ub_window_root(mm)->pgd, entry);
	return entry ? 0 : -ENOMEM;
}

void ub_window_set_owner(struct mm_struct *mm, void *owner)
{
	struct page *page = virt_to_page(table_at(ub_window_root(mm)->pgd));

	/* Pairs with the dependent reads after ub_window_owner(). */
	smp_store_release(&page->private, (unsigned long)owner);
}

int ub_window_map(struct mm_struct *mm, unsigned long offset, unsigned long pfn,
		  enum ub_window_access access)
{
	const pgprot_t protections[] = {
		[UB_WINDOW_CODE] = PAGE_KERNEL_ROX,
		[UB_WINDOW_READ] = PAGE_KERNEL_RO,
		[UB_WINDOW_WRITE] = PAGE_KERNEL,
		[UB_WINDOW_DEVICE] = PAGE_KERNEL_IO_NOCACHE,
	};
	pte_t *entry = walk(mm, offset, true);

	if (!entry)
		return -ENOMEM;
	set_pte(entry, pfn_pte(pfn, __pgprot(pgprot_val(protections[access]) & ~_PAGE_GLOBAL)));
	return 0;
}

/* Of a range under one page table, which nothing may still be using. */
void ub_window_unmap(struct mm_struct *mm, unsigned long offset, unsigned long size)
{
	pte_t *entries = walk(mm, offset, false);

	if (!entries)
		return;
	memset64((u64 *)entries, 0, size / PAGE_SIZE);
	static_call(ub_flush_range)(mm, 0, WHOLE_SPACE, PAGE_SHIFT, false);
}

static void do_nothing(void *unused)
{
}

/* Waits for whatever uses the window with interrupts off. */
void ub_window_wait(struct mm_struct *mm)
{
	/* Pairs with the switch to @mm: a CPU that is missed here will see the caller's change. */
	smp_mb();
	on_each_cpu_mask(mm_cpumask(mm), do_nothing, NULL, true);
}

/* It must have no owner. */
void ub_window_close(struct mm_struct *mm)
{
	unsigned long entry = ub_window_root(mm)->pgd;

	WRITE_ONCE(user_root(mm)->pgd, 0);
	WRITE_ONCE(ub_window_root(mm)->pgd, 0);
	ub_window_wait(mm);
	static_call(ub_flush_range)(mm, 0, WHOLE_SPACE, PAGE_SHIFT, true);
	free_tables(entry, PGDIR_SHIFT);
}
