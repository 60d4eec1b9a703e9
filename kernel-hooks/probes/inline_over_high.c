// SPDX-License-Identifier: GPL-2.0
/* Since 6.18, mem_cgroup_handle_over_high() is inline and its slow part is global. */
#include <linux/memcontrol.h>

void *probe = __mem_cgroup_handle_over_high;

void __mem_cgroup_handle_over_high(gfp_t gfp)
{
}
