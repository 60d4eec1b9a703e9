// SPDX-License-Identifier: GPL-2.0
/* The address-space facts that confinement rests on, and access to another process's pages. */
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>
#include <asm/fixmap.h>

#include "hooks.h"
#include "symbols.h"

DEFINE_STATIC_CALL_NULL(ub_reserve_area,
			struct vm_struct *(unsigned long size, unsigned long flags,
					   unsigned long start, unsigned long end,
					   const void *caller));
DEFINE_STATIC_CALL_NULL(ub_map_pages,
			int (unsigned long start, unsigned long end, pgprot_t protection,
			     struct page **pages, unsigned int page_shift));

void *ub_probe_byte;
static struct vm_struct *probe_area;

static bool is_mapped(unsigned long start, unsigned long size, unsigned long step)
{
	unsigned long offset;
	unsigned int level;
	pte_t *entry;

	for (offset = 0; offset < size; offset += step) {
		entry = lookup_address(start + offset, &level);
		if (entry && pte_present(*entry))
			return true;
	}
	return false;
}

/* A confined access can reach either guard, so both must be as the memory map documents. */
static bool guards_are_empty(unsigned long below, unsigned long above)
{
	const unsigned long hole = GUARD_HOLE_BASE_ADDR;
	pgd_t *top_level = __va(read_cr3_pa());

	return -below >= FIXADDR_TOP + PAGE_SIZE && !is_mapped(-below, below, PAGE_SIZE) &&
	       above <= 1UL << P4D_SHIFT && !pgd_val(top_level[pgd_index(hole)]);
}

/* One read-only page and the unmapped span after it, where a 32-bit displacement can reach. */
static int map_probe(unsigned long span)
{
	void *reserve = ub_symbol_find("__get_vm_area_caller");
	void *map = ub_symbol_find("vmap_pages_range_noflush");
	struct page *zeros = ZERO_PAGE(0);
	unsigned long start;
	int error;

	if (!reserve || !map)
		return -ENOENT;
	static_call_update(ub_reserve_area, reserve);
	static_call_update(ub_map_pages, map);

	probe_area = static_call(ub_reserve_area)(PAGE_SIZE + span, VM_MAP, MODULES_VADDR,
						  MODULES_END, map_probe);
	if (!probe_area)
		return -ENOMEM;
	start = (unsigned long)probe_area->addr;
	error = static_call(ub_map_pages)(start, start + PAGE_SIZE, PAGE_KERNEL_RO, &zeros,
					  PAGE_SHIFT);
	if (error) {
		free_vm_area(probe_area);
		return error;
	}
	ub_probe_byte = probe_area->addr + PAGE_SIZE - 1;
	return 0;
}

int ub_memory_init(unsigned long guard_below, unsigned long guard_above, unsigned long probe_span)
{
	if (!guards_are_empty(guard_below, guard_above)) {
		pr_err("cannot run here: something is mapped next to user space\n");
		return -ENODEV;
	}
	return map_probe(probe_span);
}

void ub_memory_exit(void)
{
	free_vm_area(probe_area);
}

bool ub_memory_is_vdso(const struct vm_area_struct *vma)
{
	return vma->vm_start == (unsigned long)vma->vm_mm->context.vdso;
}

/* These put ordinary memory into a process by the means that a driver uses for a device's. */
static bool maps_only_ram(const struct file *file)
{
	static const char *const names[] = { "[io_uring]", "[perf_event]", "bpf-map" };
	const struct inode *inode = file_inode(file);

	return S_ISSOCK(inode->i_mode) ||
	       (inode->i_sb->s_magic == ANON_INODE_FS_MAGIC &&
		match_string(names, ARRAY_SIZE(names), file->f_path.dentry->d_name.name) >= 0);
}

/*
 * Whether an access could go to a device. The mapping's own cache mode does not settle that: a
 * driver can choose another for each page that it inserts, and so can the MTRRs.
 */
bool ub_memory_is_device(const struct vm_area_struct *vma)
{
	if (pgprot_val(vma->vm_page_prot) & _PAGE_CACHE_MASK)
		return true;
	/* One with no file is the kernel's own, such as the vDSO's data. */
	return vma->vm_flags & (VM_IO | VM_PFNMAP | VM_MIXEDMAP) && vma->vm_file &&
	       !maps_only_ram(vma->vm_file);
}

/* The path that the process opened, which on overlayfs is not the file that it has mapped. */
const struct path *ub_file_user_path(struct file *file)
{
#if UB_HAS_FILE_USER_PATH
	return file_user_path(file);
#else
	return &file->f_path;
#endif
}

/* Faults the page in, even if it is execute-only. The caller holds the mmap lock, and puts it. */
struct page *ub_memory_get_page(struct mm_struct *mm, unsigned long address)
{
	struct page *page;
	long pinned;

#if UB_HAS_GUP_VMAS
	pinned = get_user_pages_remote(mm, address, 1, FOLL_FORCE, &page, NULL, NULL);
#else
	pinned = get_user_pages_remote(mm, address, 1, FOLL_FORCE, &page, NULL);
#endif
	return pinned == 1 ? page : NULL;
}
