// SPDX-License-Identifier: GPL-2.0
/* What the machine, and the current thread's use of it, must be like for translated code to run. */
#include <linux/cc_platform.h>
#include <linux/moduleparam.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <linux/tick.h>
#include <linux/version.h>
#include <asm/cpufeature.h>
#include <asm/debugreg.h>
#include <asm/nospec-branch.h>

#include "hooks.h"

/*
 * The last series whose entry, exit and mitigation code has been read against this folder. No probe
 * can find what a later one adds there: restartable sequences once changed without breaking a build.
 */
#define LAST_KNOWN_SERIES KERNEL_VERSION(7, 3, 255)

static bool accept_new_kernel;
module_param(accept_new_kernel, bool, 0444);
MODULE_PARM_DESC(accept_new_kernel, "Load on a kernel that is newer than any that this has met");

static const char *platform_objection(void)
{
	if (LINUX_VERSION_CODE > LAST_KNOWN_SERIES && !accept_new_kernel)
		return "this kernel is newer than 7.3, and may do more between syscalls than a chain knows of; accept_new_kernel=1 accepts that";
	if (!boot_cpu_has(X86_FEATURE_BMI1) || !boot_cpu_has(X86_FEATURE_BMI2) ||
	    !boot_cpu_has(X86_FEATURE_MOVBE) || !boot_cpu_has(X86_FEATURE_LAHF_LM))
		return "this CPU lacks one of BMI1, BMI2, MOVBE and LAHF";
	if (boot_cpu_has(X86_FEATURE_XENPV))
		return "a Xen PV kernel does not run in ring 0";
	if (cc_platform_has(CC_ATTR_GUEST_MEM_ENCRYPT))
		return "confidential guests take traps that no exception table catches";
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return "a PREEMPT_RT kernel cannot have interrupts off for a slice";
#ifdef X86_FEATURE_FRED		/* since 6.9 */
	if (cpu_feature_enabled(X86_FEATURE_FRED))
		return "FRED event delivery is not supported; boot with fred=off";
#endif
	return NULL;
}

int ub_platform_check(void)
{
	const char *objection = platform_objection();

	if (!objection)
		return ub_platform_check_lockdown() ?: ub_mitigations_init();
	pr_err("cannot run here: %s\n", objection);
	return -ENODEV;
}

/* State that no work flag shows. Interrupts must be off, since part of it is this CPU's. */
bool ub_platform_needs_user_mode(void)
{
	lockdep_assert_irqs_disabled();
#ifdef CONFIG_X86_USER_SHADOW_STACK	/* since 6.6 */
	if (current->thread.features)
		return true;
#endif
#ifdef X86_FEATURE_IBPB_EXIT_TO_USER	/* since VMSCAPE */
	if (cpu_feature_enabled(X86_FEATURE_IBPB_EXIT_TO_USER) &&
	    this_cpu_read(x86_ibpb_exit_to_user))
		return true;
#endif
	return tick_nohz_full_cpu(smp_processor_id()) ||
	       (read_thread_flags() & (_TIF_NOTSC | _TIF_NOCPUID | _TIF_USER_RETURN_NOTIFY));
}

bool ub_platform_is_observed(void)
{
	const unsigned long harmless = SYSCALL_WORK_SECCOMP | SYSCALL_WORK_SYSCALL_AUDIT |
				       SYSCALL_WORK_SYSCALL_TRACEPOINT;

	lockdep_assert_irqs_disabled();
	return current->ptrace || hw_breakpoint_active() ||
	       (READ_ONCE(current_thread_info()->syscall_work) & ~harmless);
}
