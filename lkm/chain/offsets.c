// SPDX-License-Identifier: GPL-2.0
/* Compiled only to give the assembly the offsets of C fields. */
#include <linux/kbuild.h>

#include "../../kernel-hooks/state.h"
#include "../space/table.h"
#include "../thread/site.h"

static void __used offsets(void)
{
	OFFSET(RUN_REGS, ub_run, regs);
	OFFSET(RUN_TASK, ub_run, task);
	OFFSET(RUN_SITES, ub_run, sites);
	OFFSET(RUN_FLAGS, ub_run, flags);
	OFFSET(RUN_FS_BASE, ub_run, fs_base);
	OFFSET(RUN_GS_BASE, ub_run, gs_base);
	OFFSET(RUN_TRACE_RING, ub_run, trace_ring);
	OFFSET(RUN_SLOTS, ub_run, slots);
	OFFSET(RUN_SLOT_MASK, ub_run, slot_mask);
	OFFSET(RUN_KIND, ub_run, kind);
	OFFSET(RUN_MOST_RENEWALS, ub_run, most_renewals);
	OFFSET(RUN_RENEWALS, ub_run, renewals);
	OFFSET(RUN_FIRST_RENEWAL, ub_run, first_renewal);
	OFFSET(RUN_RENEWED_IN, ub_run, renewed_in);
	OFFSET(RUN_TRACE_COUNT, ub_run, trace_count);
	OFFSET(RUN_CODE, ub_run, code);
	OFFSET(RUN_PAUSED_AT, ub_run, paused_at);
	OFFSET(RUN_PAUSED, ub_run, paused);
	OFFSET(RUN_BUDGET, ub_run, budget);
	OFFSET(RUN_SITE, ub_run, site);
	OFFSET(RUN_TARGET, ub_run, target);

	OFFSET(SLOT_IP, ub_slot, ip);
	OFFSET(SLOT_CODE, ub_slot, entry.code);
	OFFSET(SLOT_KIND, ub_slot, entry.kind);

	OFFSET(SITE_FAST_IP, ub_site, fast_ip);
	OFFSET(SITE_FAST_CODE, ub_site, fast_code);
	OFFSET(SITE_IP, ub_site, ip);
	OFFSET(SITE_NR, ub_site, nr);
	OFFSET(SITE_COUNT, ub_site, count);

	UB_STATE_OFFSETS();
}
