// SPDX-License-Identifier: GPL-2.0
#include <linux/kprobes.h>

#include "side_doors.h"

static const char *const dispatchers[] = {
#ifdef CONFIG_IA32_EMULATION
	"ia32_sys_call",
#endif
#ifdef CONFIG_X86_X32_ABI
	"x32_sys_call",
#endif
};

static DEFINE_MUTEX(users_lock);
static unsigned int users;
static struct kprobe probes[ARRAY_SIZE(dispatchers)];
static bool (*is_barred)(void);

static long no_such_syscall(void)
{
	return -ENOSYS;
}

static int divert(struct kprobe *probe, struct pt_regs *regs)
{
	if (!is_barred())
		return 0;
	instruction_pointer_set(regs, (unsigned long)no_such_syscall);
	return 1;
}

/* A probe that has one is never optimised into a jump, which would ignore the new address. */
static void do_nothing(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static void open_before(struct kprobe *probe)
{
	while (probe-- > probes)
		unregister_kprobe(probe);
}

static int shut(void)
{
	struct kprobe *probe;
	int error;

	for (probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		*probe = (struct kprobe){
			.symbol_name = dispatchers[probe - probes],
			.pre_handler = divert,
			.post_handler = do_nothing,
		};
		error = register_kprobe(probe);
		if (error) {
			open_before(probe);
			return error;
		}
	}
	return 0;
}

/* All users give the same @bars_current, which must not sleep. */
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
	if (!--users)
		open_before(probes + ARRAY_SIZE(probes));
	mutex_unlock(&users_lock);
}
