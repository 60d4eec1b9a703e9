/* SPDX-License-Identifier: GPL-2.0 */
/* When a chain turns to the daemon, and whether it waits for the answer. */
#ifndef UB_ASKING_H
#define UB_ASKING_H

#include "context.h"

bool ub_ask_for_code(struct ub_chain *chain, bool asked_before);
bool ub_ask_for_verdict(struct ub_chain *chain);
void ub_ask_with_trace(struct ub_chain *chain);
void ub_fallback_count(struct ub_chain *chain);

static inline void ub_fallback_add_slice(struct ub_thread *thread, u64 ns)
{
	thread->fallbacks.ns += ns;
	thread->fallbacks.slices++;
}

#endif /* UB_ASKING_H */
