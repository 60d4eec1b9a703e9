// SPDX-License-Identifier: GPL-2.0
/* In Linux 7, zap_vma_ptes() was renamed. */
#include <linux/mm.h>

void *probe = zap_special_vma_range;
