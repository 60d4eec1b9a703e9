// SPDX-License-Identifier: GPL-2.0
/* From 6.3, a mapping's flags are changed only through functions. */
#include <linux/mm.h>

void (*probe)(struct vm_area_struct *vma, vm_flags_t flags) = vm_flags_set;
