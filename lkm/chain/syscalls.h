/* SPDX-License-Identifier: GPL-2.0 */
/* Which syscalls a chain may make. */
#ifndef UB_SYSCALLS_H
#define UB_SYSCALLS_H

#include <linux/nospec.h>
#include <asm/unistd.h>

#include "../../kernel-hooks/hooks.h"
#include "../code/run.h"

enum ub_syscall_class {
	UB_SYSCALL_NEVER,	/* it may not return, rewrites the frame, or changes what was checked */
	UB_SYSCALL_CHECKED,	/* the thread's state is checked afresh after it */
	UB_SYSCALL_PLAIN,	/* the fast loop may make it */
	UB_SYSCALL_SPARE,	/* the fast loop calls an extension's answer directly */
};

extern const u8 ub_syscall_classes[NR_syscalls];

static inline enum ub_syscall_class ub_syscall_class(unsigned long nr)
{
	if (nr >= NR_syscalls)
		return UB_SYSCALL_NEVER;
	return ub_syscall_classes[array_index_nospec(nr, NR_syscalls)];
}

DECLARE_STATIC_CALL(ub_redirect_concerns, bool (unsigned int nr));
DECLARE_STATIC_CALL(ub_redirect_call,
		    long (void *redirect, const struct pt_regs *regs, unsigned int nr));

/* Makes a syscall of a thread that has that redirect, or NULL. */
static inline long ub_syscall_make(void *redirect, const struct pt_regs *regs, unsigned int nr)
{
	if (unlikely(redirect))
		return static_call(ub_redirect_call)(redirect, regs, nr);
	return static_call(ub_dispatch)(regs, nr);
}

long ub_syscall_make_watched(struct pt_regs *regs, unsigned int nr);
void ub_syscalls_set_spare(long (*answer)(const struct pt_regs *regs), const char *name);
const char *ub_syscall_name(unsigned long nr);

#endif /* UB_SYSCALLS_H */
