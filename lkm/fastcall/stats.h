/* SPDX-License-Identifier: GPL-2.0 */
/* What this module adds to stats/. The columns are those of base/stats.h. */
#ifndef UB_FASTCALL_STATS_H
#define UB_FASTCALL_STATS_H

#include <linux/percpu.h>

#define UB_STATS(X) \
	X(ORDINARY_FASTCALLS, ordinary_fastcalls, counter, ordinary_fastcalls, \
	  "Fastcalls that took the ordinary syscall path") \
	X(FASTCALL_ENTRIES, fastcall_entries, gauge, fastcall_entries, "Registered fastcalls")

#define UB_STAT_ENUM(constant, name, kind, metric, meaning) UB_STAT_##constant,
enum { UB_STATS(UB_STAT_ENUM) UB_STAT_COUNT };

DECLARE_PER_CPU(long, ub_fastcall_counters[UB_STAT_COUNT]);

#define ub_stat_add(name, amount) this_cpu_add(ub_fastcall_counters[UB_STAT_##name], amount)

#endif /* UB_FASTCALL_STATS_H */
