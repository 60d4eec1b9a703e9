/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each mitigation that leans on the boundary between user mode and the kernel, and what becomes of
 * it when the program's code runs in ring 0. The module decides by this table, and `ubypass doctor`
 * prints from it.
 *
 * Name, when it applies, its files under /sys/devices/system/cpu/vulnerabilities, what one of them
 * then says, the answer, and the reason. The answers:
 *
 *   KEPT     it holds as it is, or the run loop repeats it
 *   GUARDED  the fast loop takes its guarded path, which clears registers and predictors
 *   OPT_IN   the module loads only if root accepts the risk
 *   REFUSED  the module does not load
 */
#ifndef UB_MITIGATIONS_H
#define UB_MITIGATIONS_H

#define UB_MITIGATIONS(X) \
	X(page_tables, HAS(PTI), "meltdown", "PTI", KEPT, \
	  "the kernel is mapped during a slice, so masks confine each access without a branch") \
	X(buffers, HAS(CLEAR_CPU_BUF), "mds|tsx_async_abort|mmio_stale_data|reg_file.*|tsa", \
	  "Clear (CPU buffers|Register File)", KEPT, "CPU buffers are cleared before each slice") \
	X(thunks, HAS(INDIRECT_THUNK_ITS), "indirect_target_selection", "Aligned", KEPT, \
	  "the module's branches use the kernel's aligned thunks, and an image has none") \
	X(guests, HAS(IBPB_EXIT_TO_USER), "vmscape", "before exit", KEPT, \
	  "a thread that owes a flush after running a guest is handed back") \
	X(shared_predictors, \
	  MITIGATING && (!FULL_RETPOLINES || AFFECTED(RETBLEED) || AFFECTED(SRSO) || AFFECTED(BHI)), \
	  "spectre_v2|retbleed|spec_rstack_overflow", \
	  "BHI: (?!Not)|^Vulnerable|^Mitigation: (?!Retpolines|.*[+] Retpolines)", GUARDED, \
	  "IBRS does not part a slice from the kernel, so registers are cleared after each") \
	X(returns, HAS(UNRET) || HAS(SRSO_ALIAS) || HAS(ENTRY_IBPB), \
	  "retbleed|spec_rstack_overflow", "untrained|Safe RET|IBPB(;|$)", GUARDED, \
	  "returns are untrained after each slice") \
	X(history_loop, HAS(CLEAR_BHB_LOOP), "spectre_v2", "BHI: SW loop", GUARDED, \
	  "branch history is cleared and fenced after each slice") \
	X(history_by_ring, HAS(CLEAR_BHB_HW), "spectre_v2", "BHI_DIS_S", GUARDED, \
	  "BHI_DIS_S parts rings only, so an ibhf follows each slice") \
	X(quotient, AFFECTED(DIV0), "bugs", "div0", GUARDED, \
	  "a dummy division comes before each slice") \
	X(returns_by_ring, \
	  MITIGATING && SRSO_STOPS_AT_RINGS && !HAS(UNRET) && !HAS(ENTRY_IBPB), \
	  "spec_rstack_overflow", "VMEXIT only|Reduced Speculation|on context switch", OPT_IN, \
	  "this CPU stops SRSO between rings only, and the kernel has turned Safe RET off") \
	X(call_depth, HAS(CALL_DEPTH), "retbleed|indirect_target_selection", "Stuffing", REFUSED, \
	  "chained syscalls would escape the call counting of retbleed=stuff")

#ifdef __ASSEMBLY__

#include <asm/alternative.h>
#include <asm/nospec-branch.h>

/* A no-op wherever it is not needed. A hypervisor can hide BHI_DIS_S, and migrate to it. */
#define UB_IBHF ".byte 0xf3, 0x48, 0x0f, 0x1e, 0xf8"

/* What syscall entry does about predictors that the program has trained. Keeps rdi and rsi. */
.macro DISTRUST_PREDICTORS
	UNTRAIN_RET
	CLEAR_BRANCH_HISTORY
	ALTERNATIVE_2 "", UB_IBHF, X86_FEATURE_CLEAR_BHB_LOOP, UB_IBHF, X86_FEATURE_CLEAR_BHB_HW
.endm

#endif /* __ASSEMBLY__ */
#endif /* UB_MITIGATIONS_H */
