/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds functions and tracepoints that the kernel does not export.
 *
 * A chain must do between two syscalls exactly what the kernel's entry and exit code does. The way
 * to stay exact is to call the same functions, and no module was meant to. Nor is
 * kallsyms_lookup_name() exported. A kprobe resolves a name, so one is registered, disabled, and
 * taken away again: it never changes the kernel's text. It also refuses an ambiguous name and
 * entry code, and lockdown forbids it together with the rest of this module.
 *
 * An address goes into a static call at load time, so no writable pointer to it is left. These
 * functions are inline so that no module of ours exports a way to find symbols.
 */
#ifndef UB_HOOKS_SYMBOLS_H
#define UB_HOOKS_SYMBOLS_H

#include <linux/kprobes.h>
#include <linux/static_call.h>
#include <linux/tracepoint.h>

static inline void *ub_symbol_look_up(const char *name)
{
	struct kprobe probe = { .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };
	int error = register_kprobe(&probe);

	if (error)
		return ERR_PTR(error);
	unregister_kprobe(&probe);
	return probe.addr;
}

/* For a traceable function, this is the address of its call to __fentry__. */
static inline void *ub_symbol_find(const char *name)
{
	void *address = ub_symbol_look_up(name);

	if (!IS_ERR(address))
		return address;
	pr_err("cannot find the kernel's %s (error %ld)\n", name, PTR_ERR(address));
	return NULL;
}

/* True in any doubt. */
static inline bool ub_symbol_exists(const char *name)
{
	return ub_symbol_look_up(name) != ERR_PTR(-ENOENT);
}

/* True if the static call now leads to that function, or is not @wanted on this kernel. */
#define ub_symbol_bind(call, wanted, name) ({				\
	void *function = (wanted) ? ub_symbol_find(name) : NULL;	\
									\
	if (function)							\
		static_call_update(call, function);			\
	function || !(wanted);						\
})

struct ub_tracepoint_search {
	const char *name;
	struct tracepoint *found;
};

static inline void ub_tracepoint_match(struct tracepoint *tracepoint, void *data)
{
	struct ub_tracepoint_search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static inline struct tracepoint *ub_tracepoint_find(const char *name)
{
	struct ub_tracepoint_search search = { name };

	for_each_kernel_tracepoint(ub_tracepoint_match, &search);
	return search.found;
}

#endif /* UB_HOOKS_SYMBOLS_H */
