// SPDX-License-Identifier: GPL-2.0
#include <linux/math64.h>
#include <linux/pid.h>
#include <linux/sched.h>

#include "record.h"

#define RETIRED_RECORDS 16

/* The latest busy sites of programs that have ended. */
static DEFINE_SPINLOCK(retired_lock);
static struct ub_site_record retired[RETIRED_RECORDS];
static unsigned int next_retired;

struct ub_census ub_census_take(struct task_struct *task, struct ub_site *sites, u64 unnoted)
{
	struct ub_census census = { task, sites, 0, unnoted };
	struct ub_site *site;

	for_each_site(site, sites)
		census.noted += READ_ONCE(site->count);
	return census;
}

/* No site is looked up in a native window, so each is given its share of those calls. */
u64 ub_census_calls(const struct ub_census *census, const struct ub_site *site)
{
	u64 count = READ_ONCE(site->count);

	/* The thread may have gone on since, and a quotient past 64 bits would trap. */
	return count + mul_u64_u64_div_u64(census->unnoted, count, max3(census->noted, count, 1ULL));
}

void ub_record_site(struct ub_site_record *record, const struct ub_census *census,
		    const struct ub_site *site)
{
	struct task_struct *task = census->task;

	record->pid = task_tgid_nr(task);
	record->ip = site->ip;
	record->nr = site->nr;
	record->offset = site->offset;
	record->count = ub_census_calls(census, site);
	record->bypassed = ub_site_bypassed(site);
	record->state = READ_ONCE(site->state);
	strscpy(record->name, task->comm, sizeof(record->name));
	strscpy(record->file, site->file ?: "", sizeof(record->file));
}

/* The current thread is leaving the program that had these sites. */
void ub_records_retire(struct ub_site *sites, u64 unnoted)
{
	struct ub_census census = ub_census_take(current, sites, unnoted);
	struct ub_site *site;

	for_each_site(site, sites) {
		if (site->count < UB_BUSY_SITE_COUNT)
			continue;
		spin_lock(&retired_lock);
		ub_record_site(&retired[next_retired], &census, site);
		retired[next_retired].state = UB_SITE_EXITED;
		next_retired = (next_retired + 1) % RETIRED_RECORDS;
		spin_unlock(&retired_lock);
	}
}

/* False past the last. */
bool ub_records_get_retired(unsigned int index, struct ub_site_record *record)
{
	if (index >= RETIRED_RECORDS)
		return false;
	spin_lock(&retired_lock);
	*record = retired[index];
	spin_unlock(&retired_lock);
	return record->count;
}
