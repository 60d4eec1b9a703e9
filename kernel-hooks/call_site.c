// SPDX-License-Identifier: GPL-2.0
/*
 * Since 6.15, x64_sys_call() is built without a call for ftrace. A kprobe there would add about a
 * hundred instructions to every syscall on the machine, and direct calls at the syscalls' own
 * functions would shut out the BPF programs that security agents attach to them. So the kernel's one
 * direct call of x64_sys_call() is treated as a static call, and changed by the kernel's own
 * function for those. It lies in entry code, where no probe or livepatch may change anything.
 */
#include <linux/cpu.h>
#include <linux/stacktrace.h>
#include <linux/static_call.h>
#include <linux/uaccess.h>
#include <asm/ibt.h>
#include <asm/text-patching.h>

#include "call_site.h"

#define MOST_FRAMES	32
/* do_syscall_64() is shorter. */
#define CALLER_SIZE	2048

/* NULL unless @site holds a direct call. */
void *ub_call_site_target(const u8 *site)
{
	union text_poke_insn call;

	if (copy_from_kernel_nofault(&call, site, CALL_INSN_SIZE) || call.opcode != CALL_INSN_OPCODE)
		return NULL;
	return (void *)site + CALL_INSN_SIZE + call.disp;
}

/* A symbol is found past its endbr64, if it has one. */
static bool calls(const u8 *site, const void *function)
{
	const void *target = ub_call_site_target(site);

	return target == function || target == function - ENDBR_INSN_SIZE;
}

/* A compiler may copy a call, and the syscalls that took the other copy would pass unseen. */
static bool is_only_call(const u8 *site, const void *function)
{
	int offset;

	for (offset = -CALLER_SIZE; offset < CALLER_SIZE; offset++)
		if (offset && calls(site + offset, function))
			return false;
	return true;
}

/* The module is being loaded by a syscall, so the call that made that one is on this stack. */
const u8 *ub_call_site_find(const void *function)
{
	unsigned long returns[MOST_FRAMES];
	unsigned int count = stack_trace_save(returns, ARRAY_SIZE(returns), 0);

	while (count--) {
		const u8 *site = (const u8 *)returns[count] - CALL_INSN_SIZE;

		if (calls(site, function) && is_only_call(site, function))
			return site;
	}
	return NULL;
}

void ub_call_site_set(const u8 *site, const void *function)
{
	cpus_read_lock();
	arch_static_call_transform((void *)site, NULL, (void *)function, false);
	cpus_read_unlock();
}
