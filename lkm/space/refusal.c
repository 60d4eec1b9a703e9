// SPDX-License-Identifier: GPL-2.0
#include <linux/seq_file.h>

#include "../base/footprint.h"
#include "refusal.h"

#define DESCRIBE(constant, name, error, text) { #name, text, error },
static const struct {
	const char *name, *text;
	int error;
} reasons[] = { {}, UB_REFUSALS(DESCRIBE) };

struct refused_address {
	struct list_head node;
	unsigned long ip;
	enum ub_refusal reason;
};

/* Not the space's own lock, with which a process could keep a reader waiting. */
static DEFINE_SPINLOCK(refusals_lock);

int ub_refusal_error(enum ub_refusal reason)
{
	return -reasons[reason].error;
}

const char *ub_refusal_text(enum ub_refusal reason)
{
	return reasons[reason].text;
}

const char *ub_refusal_name(enum ub_refusal reason)
{
	return reasons[reason].name;
}

void ub_refusals_init(struct ub_refusals *refusals, struct ub_account *account)
{
	refusals->account = account;
	INIT_LIST_HEAD(&refusals->addresses);
}

bool ub_refusals_add(struct ub_refusals *refusals, unsigned long ip, enum ub_refusal reason)
{
	struct refused_address *refused;

	refused = ub_footprint_alloc(refusals->account, sizeof(*refused), UB_GFP_PATIENT);
	if (!refused)
		return false;
	refused->ip = ip;
	refused->reason = reason;
	spin_lock(&refusals_lock);
	list_add_tail(&refused->node, &refusals->addresses);
	spin_unlock(&refusals_lock);
	refusals->count++;
	return true;
}

void ub_refusals_clear(struct ub_refusals *refusals)
{
	struct refused_address *refused, *next;
	LIST_HEAD(all);

	spin_lock(&refusals_lock);
	list_splice_init(&refusals->addresses, &all);
	spin_unlock(&refusals_lock);
	list_for_each_entry_safe(refused, next, &all, node)
		ub_footprint_free(refusals->account, refused, sizeof(*refused));
	refusals->count = 0;
}

void ub_refusals_show(struct ub_refusals *refusals, pid_t pid, struct seq_file *file)
{
	struct refused_address *refused;

	spin_lock(&refusals_lock);
	list_for_each_entry(refused, &refusals->addresses, node)
		seq_printf(file, "%d\t%lx\t%s\trefused\n", pid, refused->ip,
			   ub_refusal_name(refused->reason));
	spin_unlock(&refusals_lock);
}
