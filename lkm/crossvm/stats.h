/* SPDX-License-Identifier: GPL-2.0 */
/* What this module adds to stats/. The columns are those of base/stats.h. */
#ifndef UB_CROSSVM_STATS_H
#define UB_CROSSVM_STATS_H

#include <linux/percpu.h>

#define UB_STATS(X) \
	X(CROSSVM_CALLS, crossvm_calls, counter, crossvm_calls, \
	  "Syscalls sent to another VM") \
	X(CROSSVM_REFUSED, crossvm_refused, counter, crossvm_refused, \
	  "Syscalls that could not be sent") \
	X(CROSSVM_FAILURES, crossvm_failures, counter, crossvm_failures, \
	  "Calls with no answer, or a malformed one") \
	X(CROSSVM_DOORBELLS, crossvm_doorbells, counter, crossvm_doorbells, \
	  "Doorbells that this VM rang") \
	X(CROSSVM_WAKE_UPS, crossvm_wake_ups, counter, crossvm_wake_ups, \
	  "Doorbells that reached this VM") \
	X(CROSSVM_SPIN_TICKS, crossvm_spin_ticks, counter, crossvm_spin_ticks, \
	  "TSC ticks that callers spun") \
	X(CROSSVM_PEER_SPIN_TICKS, crossvm_peer_spin_ticks, counter, crossvm_peer_spin_ticks, \
	  "TSC ticks that their stand-ins say they spun") \
	X(CROSSVM_SESSIONS, crossvm_sessions, gauge, crossvm_sessions, \
	  "Commands that run against another VM")

#define UB_STAT_ENUM(constant, name, kind, metric, meaning) UB_STAT_##constant,
enum { UB_STATS(UB_STAT_ENUM) UB_STAT_COUNT };

DECLARE_PER_CPU(long, ub_crossvm_counters[UB_STAT_COUNT]);

#define ub_stat_add(name, amount) this_cpu_add(ub_crossvm_counters[UB_STAT_##name], amount)

#endif /* UB_CROSSVM_STATS_H */
