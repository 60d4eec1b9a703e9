// SPDX-License-Identifier: GPL-2.0
/* Finds the rows of mitigations.h that apply to this machine. */
#include <linux/cpu.h>
#include <linux/moduleparam.h>
#include <linux/sysfs.h>
#include <asm/cpufeature.h>
#if __has_include(<asm/cpuid/api.h>)	/* since 6.15 */
#include <asm/cpuid/api.h>
#endif

#include "hooks.h"
#include "mitigations.h"
#include "symbols.h"

/* A kernel that lacks one of these names does not use the feature. */
#define UNKNOWN_FEATURE 0
#ifndef X86_FEATURE_CALL_DEPTH
#define X86_FEATURE_CALL_DEPTH UNKNOWN_FEATURE
#endif
#ifndef X86_FEATURE_IBPB_EXIT_TO_USER
#define X86_FEATURE_IBPB_EXIT_TO_USER UNKNOWN_FEATURE
#endif
#ifndef X86_FEATURE_INDIRECT_THUNK_ITS
#define X86_FEATURE_INDIRECT_THUNK_ITS UNKNOWN_FEATURE
#endif

#define HAS(name)		(X86_FEATURE_##name != UNKNOWN_FEATURE && \
				 boot_cpu_has(X86_FEATURE_##name))
#define AFFECTED(name)		boot_cpu_has_bug(X86_BUG_##name)
#define MITIGATING		(!cpu_mitigations_off())
#define FULL_RETPOLINES		(HAS(RETPOLINE) && !HAS(RETPOLINE_LFENCE))
#define SRSO_STOPS_AT_RINGS	srso_stops_at_rings()

enum answer { KEPT, GUARDED, OPT_IN, REFUSED };

#define ROW(name, applies, files, state, answer, reason) { #name, answer, reason },
#define APPLIES(name, applies, files, state, answer, reason) applies,

static const struct {
	const char *name;
	enum answer answer;
	const char *reason;
} rows[] = { UB_MITIGATIONS(ROW) };

static bool in_force[ARRAY_SIZE(rows)] __ro_after_init;
/* Whether the fast loop must do more than clear the CPU's buffers between a slice and a syscall. */
bool ub_syscalls_need_guards __ro_after_init;

/* For private_mitigations.S. */
DEFINE_STATIC_CALL_NULL(ub_clear_history, void (void));

static bool accept_srso;
module_param(accept_srso, bool, 0444);
MODULE_PARM_DESC(accept_srso, "Load although translated code could steer the kernel's returns");

/* From CPUID, since an older kernel takes such a CPU to be unaffected. */
static bool srso_stops_at_rings(void)
{
	const u32 leaf = 0x80000021, srso_no = BIT(29), srso_user_kernel_no = BIT(30);

	return boot_cpu_data.x86_vendor == X86_VENDOR_AMD &&
	       boot_cpu_data.extended_cpuid_level >= leaf &&
	       (cpuid_eax(leaf) & (srso_no | srso_user_kernel_no)) == srso_user_kernel_no;
}

int ub_mitigations_init(void)
{
	const bool applies[] = { UB_MITIGATIONS(APPLIES) };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		if (!applies[i])
			continue;
		if (rows[i].answer == REFUSED || (rows[i].answer == OPT_IN && !accept_srso)) {
			pr_err("cannot run here: %s%s\n", rows[i].reason,
			       rows[i].answer == OPT_IN ? "; accept_srso=1 accepts that" : "");
			return -ENODEV;
		}
		in_force[i] = true;
		ub_syscalls_need_guards |= rows[i].answer != KEPT;
	}
	return ub_symbol_bind(ub_clear_history, UB_HAS_EXPORTS_FOR_KVM && HAS(CLEAR_BHB_LOOP),
			      "clear_bhb_loop") ? 0 : -ENOENT;
}

ssize_t ub_mitigations_list(char *page)
{
	unsigned int i;
	int size = 0;

	for (i = 0; i < ARRAY_SIZE(rows); i++)
		if (in_force[i])
			size += sysfs_emit_at(page, size, "%s\n", rows[i].name);
	return size;
}

/* As for classic BPF: predictions trained on the memory's last code must not outlive it. */
bool ub_mitigations_flush_for_reuse(void)
{
	return HAS(IBPB) && MITIGATING && !FULL_RETPOLINES;
}
