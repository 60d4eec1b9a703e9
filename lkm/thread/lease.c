// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "lease.h"

static void recall_idle(struct work_struct *work);

static DECLARE_DELAYED_WORK(recalling, recall_idle);

bool ub_lease_take(struct ub_thread *thread)
{
	if (!try_module_get(THIS_MODULE)) {
		atomic_set(&thread->lease, UB_LEASE_NONE);
		return false;
	}
	queue_delayed_work(system_dfl_wq, &recalling, HZ);
	return true;
}

/* Called by the thread itself. It may be in a chain, since seccomp can kill it there. */
void ub_lease_end(struct ub_thread *thread)
{
	if (atomic_xchg(&thread->lease, UB_LEASE_NONE) != UB_LEASE_NONE)
		module_put(THIS_MODULE);
}

static void recall(struct ub_thread *thread, void *any_in_use)
{
	enum ub_lease was = atomic_cmpxchg(&thread->lease, UB_LEASE_IDLE, UB_LEASE_NONE);

	if (was == UB_LEASE_IDLE)
		module_put(THIS_MODULE);
	*(bool *)any_in_use |= was == UB_LEASE_IN_USE;
}

void ub_leases_recall(void)
{
	bool any_in_use = false;

	ub_threads_visit(recall, &any_in_use);
	if (any_in_use)
		queue_delayed_work(system_dfl_wq, &recalling, HZ);
}

static void recall_idle(struct work_struct *work)
{
	ub_leases_recall();
}

void ub_leases_exit(void)
{
	cancel_delayed_work_sync(&recalling);
}
