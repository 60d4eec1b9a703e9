// SPDX-License-Identifier: GPL-2.0
/* What the machine, and the current thread's use of it, must be like for translated code to run. */
#include <linux/cc_platform.h>
#include <linux/sched.h>
#include <linux/security.h>
#include <linux/smp.h>
#include <linux/tick.h>
#include <asm/cpufeature.h>
#include <asm/debugreg.h>
#include <asm/nospec-branch.h>

#include "hooks.h"

static const char *platform_objection(void)
{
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

/* Only tracefs asks this before it makes a kprobe. Code in ring 0 deserves the question too. */
int ub_platform_check_lockdown(void)
{
	return security_locked_down(LOCKDOWN_KPROBES);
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
