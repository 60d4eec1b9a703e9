// SPDX-License-Identifier: GPL-2.0
#include <linux/ftrace.h>

#include "side_doors.h"

static const char *const dispatchers[] = {
	/* To divert this one changes nothing. It is here since an empty filter matches everything. */
	"sys_ni_syscall",
#ifdef CONFIG_IA32_EMULATION
	"ia32_sys_call",
#endif
#ifdef CONFIG_X86_X32_ABI
	"x32_sys_call",
#endif
};

static DEFINE_MUTEX(users_lock);
static unsigned int users;
static struct ftrace_ops ops;
static bool (*is_barred)(void);

static long no_such_syscall(void)
{
	return -ENOSYS;
}

static void notrace divert(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
			   struct ftrace_regs *regs)
{
	if (is_barred())
		instruction_pointer_set(ftrace_get_regs(regs), (unsigned long)no_such_syscall);
}

/* The hook cannot be permanent itself, since registering a direct call overwrites its flags. */
static int shut(void)
{
	char name[KSYM_NAME_LEN];
	int i, error = 0;

	ops = (struct ftrace_ops){
		.func = divert,
		.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_IPMODIFY | FTRACE_OPS_FL_PERMANENT,
	};
	for (i = 0; i < ARRAY_SIZE(dispatchers) && !error; i++)
		error = ftrace_set_filter(&ops, name, strscpy(name, dispatchers[i], sizeof(name)), 0);
	error = error ?: register_ftrace_function(&ops);
	if (error)
		ftrace_free_filter(&ops);
	return error;
}

/* -EBUSY if ftrace is off. All users give the same @bars_current, which must not sleep. */
int ub_side_doors_shut(bool (*bars_current)(void))
{
	int error;

	mutex_lock(&users_lock);
	is_barred = bars_current;
	error = users ? 0 : shut();
	users += !error;
	mutex_unlock(&users_lock);
	return error;
}

void ub_side_doors_open(void)
{
	mutex_lock(&users_lock);
	if (!--users) {
		WARN_ON(unregister_ftrace_function(&ops));
		ftrace_free_filter(&ops);
	}
	mutex_unlock(&users_lock);
}
