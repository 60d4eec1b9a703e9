/* SPDX-License-Identifier: GPL-2.0 */
/* One run of translated code, and all that must hold before it. */
#ifndef UB_SLICE_H
#define UB_SLICE_H

#include "../base/settings.h"
#include "context.h"

extern u32 ub_slice_cycles;

void ub_slices_init(void);
enum ub_exit ub_slice_run(struct ub_chain *chain, int *outcome);

/* At the start of a chain. False if translated code cannot use the thread's segments. */
static inline bool ub_slices_begin(struct ub_chain *chain)
{
	struct ub_run *run = &chain->thread->run;

	run->regs = chain->regs;
	run->task = current;
	run->trace_ring = ub_trace_sink;
	run->fs_base = ub_state_fs_base();
	run->gs_base = ub_state_gs_base();
	run->most_renewals = min_t(u32, (ub_setting(budget) - 1) / UB_QUANTUM, UB_MOST_RENEWALS);
	return !(run->fs_base >> UB_ADDRESS_BITS) && !ub_state_has_ldt();
}

#endif /* UB_SLICE_H */
