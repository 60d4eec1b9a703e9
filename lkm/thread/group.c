// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "../space/slices.h"
#include "group.h"
#include "profiler.h"

struct ub_group {
	bool eager;
	spinlock_t lock;	/* for the rest */
	struct list_head members;
	struct ub_totals of_former_members;
};

static void add_totals(struct ub_totals *sum, const struct ub_thread *thread)
{
	const struct ub_totals *totals = &thread->totals;
	int reason;

	if (thread->mode == UB_MODE_WAITING)
		return;
	sum->syscalls += READ_ONCE(totals->syscalls);
	sum->bypassed += READ_ONCE(totals->bypassed);
	sum->slices += READ_ONCE(totals->slices);
	sum->tracing_slices += READ_ONCE(totals->tracing_slices);
	sum->fast_slices += READ_ONCE(totals->fast_slices);
	ub_gain_add(&sum->gain, &totals->gain);
	for (reason = 0; reason < UB_EXIT_COUNT; reason++)
		sum->exits[reason] += READ_ONCE(totals->exits[reason]);
}

/* The caller is a member, or has just made the group. */
void ub_group_join(struct ub_thread *thread, struct ub_group *group)
{
	thread->group = group;
	spin_lock(&group->lock);
	list_add(&thread->in_group, &group->members);
	spin_unlock(&group->lock);
}

void ub_group_leave(struct ub_thread *thread)
{
	struct ub_group *group = thread->group;
	bool was_last;

	if (!group)
		return;
	spin_lock(&group->lock);
	add_totals(&group->of_former_members, thread);
	list_del(&thread->in_group);
	was_last = list_empty(&group->members);
	spin_unlock(&group->lock);
	thread->group = NULL;
	if (was_last)
		kfree(group);
}

bool ub_group_is_eager(const struct ub_group *group)
{
	return group && group->eager;
}

/* The current thread becomes a member that waits, as its children do until they exec. */
int ub_group_start(struct ub_thread *thread, bool eager)
{
	struct ub_group *group = kzalloc(sizeof(*group), GFP_KERNEL);

	if (!group)
		return -ENOMEM;
	group->eager = eager;
	spin_lock_init(&group->lock);
	INIT_LIST_HEAD(&group->members);
	ub_group_leave(thread);
	ub_profiler_wait_for_exec(thread);
	ub_group_join(thread, group);
	ub_slices_demand_attention();
	return 0;
}

/* Leaves out the reader, whose own start-up is no part of what is being watched. */
ssize_t ub_group_report(char *page)
{
	const struct ub_thread *reader = ub_thread_current(), *thread;
	struct ub_totals sum;
	int reason, undecided = 0;
	ssize_t size;

	if (!reader || !reader->group)
		return -ESRCH;
	spin_lock(&reader->group->lock);
	sum = reader->group->of_former_members;
	list_for_each_entry(thread, &reader->group->members, in_group)
		if (thread != reader) {
			add_totals(&sum, thread);
			undecided += ub_profiler_is_undecided(thread);
		}
	spin_unlock(&reader->group->lock);

	size = sysfs_emit(page, "syscalls %llu\nbypassed %llu\nslices %llu\nall_slices %llu\n"
			  "tracing_slices %llu\n", sum.syscalls, sum.bypassed, sum.slices,
			  sum.slices + sum.fast_slices, sum.tracing_slices);
	for (reason = 0; reason < UB_EXIT_COUNT; reason++)
		size += sysfs_emit_at(page, size, "exit.%s %llu\n", ub_exit_names[reason],
				      sum.exits[reason]);
	return size + sysfs_emit_at(page, size,
				    "measured_ns %llu\nsaved_ns %lld\nsaved_margin_ns %llu\n"
				    "comparisons %llu\nundecided %d\n", sum.gain.cpu_ns,
				    sum.gain.saved_ns, sum.gain.margin_ns, sum.gain.comparisons, undecided);
}
