/* SPDX-License-Identifier: GPL-2.0 */
/* The counters behind stats/ and exits/. */
#ifndef UB_STATS_H
#define UB_STATS_H

#include <linux/kobject.h>
#include <linux/percpu.h>

#include "format.h"

/* Constant, name in sysfs, kind of metric, name of metric, meaning. */
#define UB_STATS(X) \
	X(BYPASSED, bypassed, counter, bypassed_syscalls, "Syscalls with no ring transition") \
	X(SYSCALLS, syscalls, counter, syscalls, "Syscalls of tracked threads") \
	X(SLICES, slices, counter, slices, "Slices started outside the fast loop") \
	X(SLICE_NS, slice_ns, counter, slice_seconds, "Time in slices while timing is on") \
	X(TRACING_NS, tracing_ns, counter, tracing_seconds, "The part of it in tracing code") \
	X(LONGEST_SLICE_NS, longest_slice_ns, gauge, longest_slice_seconds, \
	  "The longest timed slice") \
	X(REQUESTS, requests, counter, requests, "Requests made of the daemon") \
	X(REQUESTS_DROPPED, requests_dropped, counter, requests_dropped, \
	  "Requests lost to a full queue") \
	X(IMAGES_LOADED, images_loaded, counter, images_loaded, "Images accepted") \
	X(IMAGES_REFUSED, images_refused, counter, images_refused, "Images that were bad") \
	X(IMAGES_UNUSED, images_unused, counter, images_unused, \
	  "Good images that their process could not take") \
	X(IMAGES_INVALIDATED, images_invalidated, counter, images_invalidated, \
	  "Images whose code changed") \
	X(ARENA_FULL, arena_full, counter, arena_full, "Images that found the arena full") \
	X(ARENA_REUSES, arena_reuses, counter, arena_reuses, \
	  "Times that freed code memory was taken up again") \
	X(EVICTIONS, evictions, counter, evictions, "Processes evicted from a full arena") \
	X(MEMORY_REFUSED, memory_refused, counter, memory_refused, \
	  "Times that memory was too short") \
	X(OVER_QUOTA, over_quota, counter, over_quota, "Times that a user had their share already") \
	X(REPORTS_CUT, reports_cut, counter, reports_cut, \
	  "Reads of sysfs that were cut at a page") \
	X(NMI_DETOURS, nmi_detours, counter, nmi_detours, "NMIs that were followed by a verw") \
	X(PROMOTIONS, promotions, counter, promotions, "Sites that became hot") \
	X(DEMOTIONS, demotions, counter, demotions, "Sites that stopped paying") \
	X(MEASURED_NS, measured_ns, counter, measured_cpu_seconds, "CPU time of tracked threads") \
	X(SAVED_NS, saved_ns, gauge, saved_cpu_seconds, "CPU time saved; a loss is negative") \
	X(SAVED_MARGIN_NS, saved_margin_ns, counter, saved_cpu_margin_seconds, \
	  "Uncertainty of that") \
	X(DAEMON_NS, daemon_ns, counter, daemon_cpu_seconds, "CPU time that translating took") \
	X(COMPARISONS, comparisons, counter, comparisons, \
	  "Pairs of translated and native windows") \
	X(THREADS, threads, gauge, threads, "Tracked threads") \
	X(SPACES, spaces, gauge, spaces, "Tracked address spaces") \
	X(IMAGES, images, gauge, images, "Loaded images") \
	X(UPLOADS, uploads, gauge, uploads, "Unfinished uploads") \
	X(PROCESS_MEMORY, process_memory, gauge, process_memory_bytes, \
	  "Memory held for processes") \
	X(ARENA_USED, arena_used, gauge, arena_used_bytes, "Memory that holds translated code") \
	X(ARENA_SIZE, arena_size, gauge, arena_size_bytes, "Memory kept for translated code")

#define UB_STAT_ENUM(constant, name, kind, metric, meaning) UB_STAT_##constant,
enum ub_stat {
	UB_STATS(UB_STAT_ENUM)
	UB_STAT_COUNT
};

struct ub_counters {
	long stats[UB_STAT_COUNT];
	long exits[UB_EXIT_COUNT];
};

DECLARE_PER_CPU(struct ub_counters, ub_counters);

#define ub_stat_add(name, amount) this_cpu_add(ub_counters.stats[UB_STAT_##name], amount)
#define ub_stat_count_exit(reason) this_cpu_inc(ub_counters.exits[reason])

extern const char *const ub_exit_names[UB_EXIT_COUNT];
extern const struct attribute_group ub_stats_group, ub_exits_group;

long ub_counter_sum(const long __percpu *counter);
struct attribute *ub_counter_file(struct kobj_attribute *file, const char *name,
				  typeof(file->show) show);
void ub_stats_init(void);
void ub_stats_add_slice(long ns, bool optimised);

#endif /* UB_STATS_H */
