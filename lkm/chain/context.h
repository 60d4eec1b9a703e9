/* SPDX-License-Identifier: GPL-2.0 */
/* One chain, on the stack of the thread that runs it. Only this folder sees it. */
#ifndef UB_CONTEXT_H
#define UB_CONTEXT_H

#include "../../kernel-hooks/state.h"
#include "../thread/thread.h"

struct ub_chain {
	struct ub_thread *thread;
	struct ub_space *space;
	struct pt_regs *regs;
	u64 last_syscall;	/* that it may make, in the thread's count */
	bool exit_reported;	/* tracepoints have seen the last syscall return */
	/* The current path, from one syscall to the next. */
	struct ub_site *site;
	long budget;
	bool started;
	bool recording;		/* its last slice was, so the next goes on where that stopped */
};

static inline bool ub_chain_is_eager(const struct ub_chain *chain)
{
	return chain->thread->mode == UB_MODE_EAGER;
}

static inline bool ub_chain_may_sleep(const struct ub_chain *chain)
{
	return ub_thread_may_sleep(chain->thread);
}

static inline long ub_chain_syscalls_left(const struct ub_chain *chain)
{
	return chain->last_syscall - chain->thread->totals.syscalls;
}

#endif /* UB_CONTEXT_H */
