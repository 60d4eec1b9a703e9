// SPDX-License-Identifier: GPL-2.0
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "cached_bar.h"
#include "compat.h"

#if !UB_HAS_VM_FLAGS_SET
static void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

static void *map_cached(const struct resource *bar)
{
	unsigned int i, count = PHYS_PFN(resource_size(bar));
	unsigned long *frames = kvmalloc_array(count, sizeof(*frames), GFP_KERNEL);
	void *memory;

	if (!frames)
		return NULL;
	for (i = 0; i < count; i++)
		frames[i] = PHYS_PFN(bar->start) + i;
	memory = vmap_pfn(frames, count, PAGE_KERNEL);
	kvfree(frames);
	return memory;
}

/* vmap_pfn() warns of a frame that has a struct page, as a hole beside RAM can. */
static bool can_be_cached(const struct resource *bar)
{
	return bar->flags & IORESOURCE_PREFETCH && boot_cpu_has(X86_FEATURE_HYPERVISOR) &&
	       !pfn_valid(PHYS_PFN(bar->start)) && !pfn_valid(PHYS_PFN(bar->end));
}

int ub_bar_map(struct ub_bar *bar, const struct resource *resource)
{
	bar->start = resource->start;
	bar->is_untracked = IS_ENABLED(CONFIG_VMAP_PFN) && can_be_cached(resource);
	if (IS_ENABLED(CONFIG_VMAP_PFN) && bar->is_untracked)
		bar->memory = map_cached(resource);
	else
		bar->memory = memremap(bar->start, resource_size(resource), MEMREMAP_WB);
	return bar->memory ? 0 : -ENOMEM;
}

/* As the page tables have it. */
bool ub_bar_is_cached(const struct ub_bar *bar)
{
	unsigned int level;
	pte_t *entry = lookup_address((unsigned long)bar->memory, &level);

	return !(pte_flags(*entry) & (_PAGE_PCD | _PAGE_PWT));
}

void ub_bar_unmap(const struct ub_bar *bar)
{
	if (bar->is_untracked)
		vunmap(bar->memory);
	else if (bar->memory)
		memunmap(bar->memory);
}

struct filling {
	struct vm_area_struct *vma;
	unsigned long frame;
};

static int fill(pte_t *entry, unsigned long address, void *data)
{
	struct filling *next = data;

	set_pte_at(next->vma->vm_mm, address, entry,
		   pte_mkspecial(pfn_pte(next->frame++, next->vma->vm_page_prot)));
	return 0;
}

/* @vma must be a shared one. */
int ub_bar_map_to_user(const struct ub_bar *bar, size_t offset, size_t size,
		       struct vm_area_struct *vma)
{
	struct filling first = { vma, PHYS_PFN(bar->start + offset) };
	size_t length = vma->vm_end - vma->vm_start;
	int error;

	if (vma->vm_pgoff || length > size)
		return -EINVAL;
	if (!bar->is_untracked)
		return vm_iomap_memory(vma, bar->start + offset, size);
	vm_flags_set(vma, VM_IO | VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP);
	error = apply_to_page_range(vma->vm_mm, vma->vm_start, length, fill, &first);
	if (error)
		zap_special_vma_range(vma, vma->vm_start, length);
	return error;
}
