// SPDX-License-Identifier: GPL-2.0
/* Counters are kept for each CPU, and summed when one is read. */
#include <linux/kobject.h>
#include <linux/sysfs.h>

#include "../../kernel-hooks/hooks.h"
#include "stats.h"

DEFINE_PER_CPU(struct ub_counters, ub_counters);

#define STAT_NAME(constant, name, kind, metric, meaning) #name,
#define EXIT_NAME(constant, name, meaning) #name,
static const char *const stat_names[] = { UB_STATS(STAT_NAME) };
const char *const ub_exit_names[] = { UB_EXIT_REASONS(EXIT_NAME) };

static struct kobj_attribute stat_files[UB_STAT_COUNT], reason_files[UB_EXIT_COUNT];
static struct attribute *stat_list[UB_STAT_COUNT + 1], *exit_list[UB_EXIT_COUNT + 1];

const struct attribute_group ub_stats_group = { .name = "stats", .attrs = stat_list };
const struct attribute_group ub_exits_group = { .name = "exits", .attrs = exit_list };

void ub_stats_add_slice(long ns, bool optimised)
{
	lockdep_assert_irqs_disabled();
	ub_stat_add(SLICE_NS, ns);
	if (!optimised)
		ub_stat_add(TRACING_NS, ns);
	if (ns > this_cpu_read(ub_counters.stats[UB_STAT_LONGEST_SLICE_NS]))
		this_cpu_write(ub_counters.stats[UB_STAT_LONGEST_SLICE_NS], ns);
}

long ub_counter_sum(const long __percpu *counter)
{
	long total = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(*per_cpu_ptr(counter, cpu));
	return total;
}

static long value_of(enum ub_stat stat)
{
	long total = ub_counter_sum(&ub_counters.stats[stat]), longest = 0;
	int cpu;

	switch (stat) {
	case UB_STAT_SYSCALLS:
		/* A chain counts each of its syscalls once, as bypassed. */
		return total + ub_counter_sum(&ub_counters.stats[UB_STAT_BYPASSED]);
	case UB_STAT_NMI_DETOURS:
		return ub_counter_sum(&ub_nmi_detours);
	case UB_STAT_LONGEST_SLICE_NS:
		for_each_possible_cpu(cpu)
			longest = max(longest, READ_ONCE(per_cpu(ub_counters, cpu).stats[stat]));
		return longest;
	case UB_STAT_SAVED_NS:
		return total;
	default:
		/* A level that is summed while it moves between CPUs can come out below zero. */
		return max(total, 0L);
	}
}

static ssize_t show_stat(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	return sysfs_emit(page, "%ld\n", value_of(file - stat_files));
}

static ssize_t show_exit(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	return sysfs_emit(page, "%ld\n", ub_counter_sum(&ub_counters.exits[file - reason_files]));
}

struct attribute *ub_counter_file(struct kobj_attribute *file, const char *name,
				  typeof(file->show) show)
{
	sysfs_attr_init(&file->attr);
	file->attr.name = name;
	file->attr.mode = 0444;
	file->show = show;
	return &file->attr;
}

void ub_stats_init(void)
{
	int i;

	for (i = 0; i < UB_STAT_COUNT; i++)
		stat_list[i] = ub_counter_file(&stat_files[i], stat_names[i], show_stat);
	for (i = 0; i < UB_EXIT_COUNT; i++)
		exit_list[i] = ub_counter_file(&reason_files[i], ub_exit_names[i], show_exit);
}
