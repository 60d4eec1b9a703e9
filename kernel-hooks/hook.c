// SPDX-License-Identifier: GPL-2.0
/*
 * Points the ftrace call at the top of x64_sys_call() straight at the module's trampoline. On a
 * kernel that has none there, call_site.c takes its place.
 */
#include <linux/ftrace.h>

#include "call_site.h"
#include "callbacks.h"
#include "symbols.h"

#if UB_HAS_FTRACE_DIRECT_MULTI
#define register_direct(ops, address)	register_ftrace_direct_multi(ops, address)
#define unregister_direct(ops, address)	unregister_ftrace_direct_multi(ops, address)
#else
#define register_direct(ops, address)	register_ftrace_direct(ops, address)
#define unregister_direct(ops, address)	unregister_ftrace_direct(ops, address, false)
#endif

static DEFINE_MUTEX(users_lock);
static unsigned int users;
static struct ftrace_ops ops;
static char *hook_site;
static const u8 *call_site __ro_after_init;
static void *dispatcher __ro_after_init;

static bool is_traceable(void)
{
	int error = ftrace_set_filter_ip(&ops, (unsigned long)hook_site, 0, 0);

	ftrace_free_filter(&ops);
	return !error;
}

int ub_hook_init(bool (*wants)(struct pt_regs *regs, unsigned int nr),
		 long (*run)(struct pt_regs *regs, unsigned int nr))
{
	hook_site = ub_symbol_find("x64_sys_call");
	if (!hook_site)
		return -ENOENT;
	/* Chained syscalls start just past the hook. */
	if (is_traceable()) {
		dispatcher = hook_site + MCOUNT_INSN_SIZE;
	} else {
		call_site = ub_call_site_find(hook_site);
		if (!call_site) {
			pr_err("cannot run here: x64_sys_call() is neither traceable nor called from one place\n");
			return -ENODEV;
		}
		dispatcher = ub_call_site_target(call_site);
	}
	static_call_update(ub_dispatch, dispatcher);
	static_call_update(ub_hook_wants, wants);
	static_call_update(ub_hook_run, run);
	return 0;
}

static int attach(void)
{
	int error;

	if (call_site) {
		ub_call_site_set(call_site, ub_trampoline_in_place);
		return 0;
	}
	memset(&ops, 0, sizeof(ops));
	error = ftrace_set_filter_ip(&ops, (unsigned long)hook_site, 0, 0);
	if (!error)
		error = register_direct(&ops, (unsigned long)ub_trampoline);
	if (error)
		ftrace_free_filter(&ops);
	return error;
}

static void detach(void)
{
	if (call_site) {
		ub_call_site_set(call_site, dispatcher);
		return;
	}
	WARN_ON(unregister_direct(&ops, (unsigned long)ub_trampoline));
	ftrace_free_filter(&ops);
}

/* The hook stays until each of these is matched by ub_hook_detach(). */
int ub_hook_attach(void)
{
	int error;

	mutex_lock(&users_lock);
	error = users ? 0 : attach();
	users += !error;
	mutex_unlock(&users_lock);
	return error;
}

void ub_hook_detach(void)
{
	mutex_lock(&users_lock);
	if (!--users)
		detach();
	mutex_unlock(&users_lock);
}
