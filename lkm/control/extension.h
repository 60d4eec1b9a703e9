/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that another module sees of ubypass.ko. An extension can add files and counters to sysfs,
 * answer the spare syscall inside a chain, or take over the syscalls of chosen threads.
 *
 * It holds ubypass.ko by using these symbols. It must hold itself while any thread has a redirect.
 * Once ub_extension_unregister() has returned, none of its functions is running or will be called.
 */
#ifndef UB_EXTENSION_H
#define UB_EXTENSION_H

#include <linux/sysfs.h>

#include "../../kernel-hooks/hooks.h"

/* A redirect is the extension's own state for one thread. Only @make may sleep. */
struct ub_redirect_operations {
	/* Whether @make must see this syscall. It may be given any other too. */
	bool (*concerns)(unsigned int nr);
	/* Follows the thread's filters. static_call(ub_dispatch) makes the syscall here. */
	long (*make)(void *redirect, const struct pt_regs *regs, unsigned int nr);
	/* With NULL the child is killed, since it must not run without one. */
	void *(*inherit)(void *redirect, const struct task_struct *child);
	void (*end)(void *redirect);
};

/* All but the name and the counters is optional. Each of the last three has one owner at a time. */
struct ub_extension {
	const char *name;
	/* Files in stats/. Each shows the sum of one element over all CPUs. */
	const char *const *counter_names;
	long __percpu *counters;
	unsigned int counter_count;
	/* Files in /sys/kernel/ubypass. */
	const struct attribute_group *files;
	/* Returns whether it knew what was written to the control file. */
	bool (*obey)(const char *command);
	void (*on_lockdown)(void);

	/* What a chain calls in place of UB_SPARE_SYSCALL. It must not sleep. */
	long (*answer_spare)(const struct pt_regs *regs);
	/* See ub_other_way_back. */
	unsigned long (*way_back)(unsigned long ip, struct ub_iret_frame **frame);
	const struct ub_redirect_operations *redirect;

	/* private: */
	struct list_head node;
	struct ub_counter_files *counter_files;
};

int ub_extension_register(struct ub_extension *extension);
void ub_extension_unregister(struct ub_extension *extension);

/* Redirects work only between these two, which keep the hook on while acceleration is off. */
int ub_redirects_begin(void);
void ub_redirects_end(void);
/* Of the current thread. */
int ub_redirect_set(void *redirect);
void *ub_redirect_get(void);

/* The rest is for this folder, and is not exported. */
void ub_extensions_set_folder(struct kobject *folder);
bool ub_extensions_obey(const char *command);
void ub_extensions_note_lockdown(void);

#endif /* UB_EXTENSION_H */
