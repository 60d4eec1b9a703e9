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

static ssize_t show_stat(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	enum ub_stat stat = file - stat_files;
	long total = 0, value;
	int cpu;

	for_each_possible_cpu(cpu) {
		const long *stats = per_cpu(ub_counters, cpu).stats;

		value = READ_ONCE(stats[stat]);
		/* A chain counts each of its syscalls once, as bypassed. */
		if (stat == UB_STAT_SYSCALLS)
			value += READ_ONCE(stats[UB_STAT_BYPASSED]);
		if (stat == UB_STAT_NMI_DETOURS)
			value = READ_ONCE(per_cpu(ub_nmi_detours, cpu));
		total = stat == UB_STAT_LONGEST_SLICE_NS ? max(total, value) : total + value;
	}
	/* A level that is summed while it moves between CPUs can come out below zero. */
	return sysfs_emit(page, "%ld\n", stat == UB_STAT_SAVED_NS ? total : max(total, 0L));
}

static ssize_t show_exit(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	long total = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(per_cpu(ub_counters, cpu).exits[file - reason_files]);
	return sysfs_emit(page, "%ld\n", total);
}

static struct attribute *name_file(struct kobj_attribute *file, const char *name,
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
		stat_list[i] = name_file(&stat_files[i], stat_names[i], show_stat);
	for (i = 0; i < UB_EXIT_COUNT; i++)
		exit_list[i] = name_file(&reason_files[i], ub_exit_names[i], show_exit);
}
