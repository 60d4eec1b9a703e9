// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "../base/settings.h"
#include "../space/slices.h"
#include "../thread/lease.h"
#include "../thread/profiler.h"
#include "extension.h"
#include "switch.h"

static void check_lockdown(struct work_struct *work);

static DEFINE_MUTEX(switch_lock);
static DECLARE_DEFERRABLE_WORK(lockdown_watch, check_lockdown);

/* The kernel tells no one when its lockdown is raised. */
static void check_lockdown(struct work_struct *work)
{
	if (!ub_platform_check_lockdown()) {
		queue_delayed_work(system_freezable_power_efficient_wq, &lockdown_watch, HZ);
		return;
	}
	pr_notice("switching off, since the kernel has been locked down\n");
	ub_switch_set(false);
	ub_extensions_note_lockdown();
}

void ub_switch_init(void)
{
	queue_delayed_work(system_freezable_power_efficient_wq, &lockdown_watch, HZ);
}

void ub_switch_exit(void)
{
	cancel_delayed_work_sync(&lockdown_watch);
	ub_switch_set(false);
}

int ub_switch_set(bool on)
{
	int error = 0;

	mutex_lock(&switch_lock);
	if (on && !ub_setting(enabled)) {
		ub_profiler_spoil_windows();
		error = ub_platform_check_lockdown() ?: ub_hook_attach();
		ub_settings_set_enabled(!error);
	} else if (!on && ub_setting(enabled)) {
		ub_settings_set_enabled(false);
		ub_slices_interrupt(NULL);
		ub_request_wake_all();
		ub_hook_detach();
		ub_profiler_spoil_windows();
		ub_leases_recall();
	}
	mutex_unlock(&switch_lock);
	return error;
}

int ub_switch_while_off(void (*action)(void))
{
	int error = -EBUSY;

	mutex_lock(&switch_lock);
	if (!ub_setting(enabled)) {
		action();
		error = 0;
	}
	mutex_unlock(&switch_lock);
	return error;
}
