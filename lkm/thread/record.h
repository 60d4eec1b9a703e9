/* SPDX-License-Identifier: GPL-2.0 */
/* What reports say of a site, which can outlive the site and its thread. */
#ifndef UB_RECORD_H
#define UB_RECORD_H

#include <linux/sched.h>

#include "site.h"

/* A site with fewer calls is not worth remembering. */
#define UB_BUSY_SITE_COUNT 256

struct ub_site_record {
	pid_t pid;
	char name[TASK_COMM_LEN];
	unsigned long ip, nr, offset;
	u64 count, bypassed;
	enum ub_site_state state;
	char file[UB_MAX_FILE_NAME + 1];	/* empty for anonymous memory */
};

/* A thread's sites, and how many of its syscalls they have counted and have missed. */
struct ub_census {
	struct task_struct *task;
	struct ub_site *sites;
	u64 noted, unnoted;
};

struct ub_census ub_census_take(struct task_struct *task, struct ub_site *sites, u64 unnoted);
u64 ub_census_calls(const struct ub_census *census, const struct ub_site *site);
void ub_record_site(struct ub_site_record *record, const struct ub_census *census,
		    const struct ub_site *site);
void ub_records_retire(struct ub_site *sites, u64 unnoted);
bool ub_records_get_retired(unsigned int index, struct ub_site_record *record);

#endif /* UB_RECORD_H */
