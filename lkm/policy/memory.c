// SPDX-License-Identifier: GPL-2.0
#include "memory.h"

/* One executable can have many workloads, as an interpreter has. Their costs tell them apart. */
static bool applies(const struct ub_memory_slot *slot, __u64 program, const struct ub_finding *own)
{
	return slot->program == program && slot->last_use &&
	       ub_prices_equal(slot->finding.prices, own->prices) &&
	       ub_costs_alike(slot->finding.workload, own->workload);
}

/*
 * Stores the policy's finding if it has one, and otherwise gives it one that applies. A thread that
 * ends with a finding stores it again, so that the time that it has waited counts for the next.
 */
void ub_memory_consult(struct ub_memory *memory, __u64 program, struct ub_policy *policy)
{
	struct ub_memory_slot *slot, *oldest = memory->slots;

	for (slot = memory->slots; slot < memory->slots + UB_FINDINGS_REMEMBERED; slot++) {
		if (applies(slot, program, &policy->finding))
			break;
		if (slot->last_use < oldest->last_use)
			oldest = slot;
	}
	if (slot == memory->slots + UB_FINDINGS_REMEMBERED) {
		if (!policy->has_finding)
			return;
		slot = oldest;
	}
	if (policy->finding.unfinished && slot->program == program && slot->finding.follow)
		return;
	slot->program = program;
	slot->last_use = ++memory->uses;
	if (policy->has_finding)
		slot->finding = policy->finding;
	else if (slot->finding.follow || slot->finding.wait_ns)
		ub_policy_adopt(policy, &slot->finding);
	else
		policy->finding.failures = slot->finding.failures;
}
