/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Maps a PCI BAR that is really the host's memory as write-back.
 *
 * memremap() and remap_pfn_range() would make it uncached, as the firmware's MTRRs call the whole
 * PCI window so. But with nested paging the CPU never consults a guest's MTRRs, and only the page
 * tables' own bits count. So these mappings go around the kernel's record of memory types.
 */
#ifndef UB_CACHED_BAR_H
#define UB_CACHED_BAR_H

#include <linux/types.h>

struct resource;
struct vm_area_struct;

struct ub_bar {
	void *memory;
	phys_addr_t start;
	bool is_untracked;	/* false if the device or the kernel left only memremap() */
};

int ub_bar_map(struct ub_bar *bar, const struct resource *resource);
void ub_bar_unmap(const struct ub_bar *bar);
bool ub_bar_is_cached(const struct ub_bar *bar);
int ub_bar_map_to_user(const struct ub_bar *bar, size_t offset, size_t size,
		       struct vm_area_struct *vma);

#endif /* UB_CACHED_BAR_H */
