// SPDX-License-Identifier: GPL-2.0
#include "chores.h"

#define RESUME_DELAY (HZ / 10)

static struct workqueue_struct *queue;
static struct delayed_work tidying, resuming;

void ub_chores_queue(struct delayed_work *work, unsigned long delay)
{
	queue_delayed_work(queue, work, delay);
}

void ub_chores_tidy_later(void)
{
	ub_chores_queue(&tidying, UB_TIDY_INTERVAL);
}

/* May be called with interrupts off. */
void ub_chores_resume_traces(void)
{
	if (!delayed_work_pending(&resuming))
		ub_chores_queue(&resuming, RESUME_DELAY);
}

int ub_chores_init(work_func_t tidy, work_func_t resume_traces)
{
	INIT_DELAYED_WORK(&tidying, tidy);
	INIT_DELAYED_WORK(&resuming, resume_traces);
	queue = alloc_workqueue("ubypass_background", WQ_UNBOUND | WQ_FREEZABLE, 0);
	return queue ? 0 : -ENOMEM;
}

/* No thread and no upload is left that could ask for more. */
void ub_chores_exit(void)
{
	cancel_delayed_work_sync(&resuming);
	cancel_delayed_work_sync(&tidying);
	destroy_workqueue(queue);
}
