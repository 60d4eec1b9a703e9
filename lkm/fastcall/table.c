// SPDX-License-Identifier: GPL-2.0
#include <linux/mmu_notifier.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "../../kernel-hooks/syscall_entry.h"
#include "../../kernel-hooks/window.h"
#include "gate.h"
#include "stats.h"
#include "table.h"

struct table {
	struct ub_fastcall_slot *slots[UB_FASTCALL_ENTRIES];
	/* Only to learn of the end of the address space. An open table holds one reference. */
	struct mmu_notifier notifier;
	struct list_head node;
	pid_t pid;
	struct page *in_use;	/* NULL unless it is open */
	struct page *stacks[UB_FASTCALL_CPUS * UB_STACK_SIZE / PAGE_SIZE];
};

static DEFINE_MUTEX(tables_lock);
static LIST_HEAD(tables);
static bool is_served __read_mostly;
/* A process that registers again at once would otherwise keep its provider loaded for ever. */
static u64 closed_until;

static __always_inline long call(const struct pt_regs *regs, bool may_open_gate,
				 const struct ub_fastcall_provider *only)
{
	long result = READ_ONCE(is_served) ? -EINVAL : -ENOSYS;
	unsigned long index = regs->di;
	const struct ub_fastcall_slot *slot;
	const struct table *table;

	local_irq_disable();
	table = ub_window_owner();
	if (likely(table && index < UB_FASTCALL_ENTRIES)) {
		index = array_index_nospec(index, UB_FASTCALL_ENTRIES);
		slot = READ_ONCE(table->slots[index]);
		if (likely(slot && (!only || slot->provider == only)))
			result = slot->request.function.in_kernel(UB_WINDOW_START + UB_SLOT(index),
								  regs->si, regs->dx, regs->r10,
								  regs->r8, regs->r9);
		if (may_open_gate)
			ub_gate_open(table->stacks);
	}
	local_irq_enable();
	return result;
}

long ub_fastcall_from_syscall(const struct pt_regs *regs)
{
	ub_stat_add(ORDINARY_FASTCALLS, 1);
	return call(regs, true, NULL);
}

long ub_fastcall_from_chain(const struct pt_regs *regs)
{
	return call(regs, false, NULL);
}

long ub_fastcall_from_device(const struct ub_fastcall_provider *provider, const struct pt_regs *regs)
{
	return call(regs, false, provider);
}

/* Of one provider or of all if NULL, from @first to before @end. Returns how many there were. */
static unsigned int remove_entries(struct table *table, const struct ub_fastcall_provider *provider,
				   unsigned int first, unsigned int end)
{
	struct mm_struct *mm = table->notifier.mm;
	unsigned int index, count = 0;

	lockdep_assert_held(&tables_lock);
	for (index = first; index < end; index++) {
		struct ub_fastcall_slot *slot = table->slots[index];

		if (!slot || (provider && slot->provider != provider))
			continue;
		clear_bit(index, page_address(table->in_use));
		WRITE_ONCE(table->slots[index], NULL);
		ub_window_wait(mm);
		ub_window_unmap(mm, UB_SLOT(index), UB_SLOT_SIZE);
		ub_slot_destroy(slot);
		ub_stat_add(FASTCALL_ENTRIES, -1);
		count++;
	}
	return count;
}

static void free_own_pages(struct table *table)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(table->stacks); i++)
		if (table->stacks[i])
			__free_page(xchg(&table->stacks[i], NULL));
	if (table->in_use)
		__free_page(xchg(&table->in_use, NULL));
}

static int fill_window(struct table *table)
{
	const gfp_t flags = GFP_KERNEL_ACCOUNT | __GFP_ZERO;
	struct mm_struct *mm = table->notifier.mm;
	unsigned int i;

	for (i = 0; i < ub_gates_stack_pages(); i++) {
		table->stacks[i] = alloc_page(flags);
		if (!table->stacks[i])
			return -ENOMEM;
	}
	table->in_use = alloc_page(flags);
	if (!table->in_use)
		return -ENOMEM;
	return ub_window_map(mm, UB_IN_USE, page_to_pfn(table->in_use), UB_WINDOW_READ) ?:
	       ub_gates_map(mm, table->stacks);
}

static int open_table(struct table *table)
{
	struct mm_struct *mm = table->notifier.mm;
	int error = ub_window_open(mm);

	if (error)
		return error;
	error = fill_window(table);
	if (error) {
		ub_window_close(mm);
		free_own_pages(table);
		return error;
	}
	table->pid = task_tgid_nr(current);
	list_add_tail(&table->node, &tables);
	ub_window_set_owner(mm, table);
	return 0;
}

static void close_table(struct table *table)
{
	struct mm_struct *mm = table->notifier.mm;

	remove_entries(table, NULL, 0, UB_FASTCALL_ENTRIES);
	ub_window_set_owner(mm, NULL);
	ub_window_wait(mm);
	ub_entry_reclaim(mm);
	ub_window_close(mm);
	free_own_pages(table);
	list_del(&table->node);
	mmu_notifier_put(&table->notifier);
}

static struct mmu_notifier *alloc_notifier(struct mm_struct *mm)
{
	struct table *table = kzalloc(sizeof(*table), GFP_KERNEL_ACCOUNT);

	return table ? &table->notifier : ERR_PTR(-ENOMEM);
}

static void free_notifier(struct mmu_notifier *notifier)
{
	kfree(container_of(notifier, struct table, notifier));
}

static void on_end_of_space(struct mmu_notifier *notifier, struct mm_struct *mm)
{
	struct table *table = container_of(notifier, struct table, notifier);

	mutex_lock(&tables_lock);
	if (table->in_use)
		close_table(table);
	mutex_unlock(&tables_lock);
}

static const struct mmu_notifier_ops notifier_ops = {
	.alloc_notifier = alloc_notifier,
	.free_notifier = free_notifier,
	.release = on_end_of_space,
};

static int place(struct table *table, struct ub_fastcall_slot *slot)
{
	unsigned long *in_use = page_address(table->in_use);
	unsigned int index = find_first_zero_bit(in_use, UB_FASTCALL_ENTRIES);
	int error = index < UB_FASTCALL_ENTRIES ? ub_slot_map(slot, index) : -ENOSPC;

	if (error == -ENOMEM)
		ub_window_unmap(slot->mm, UB_SLOT(index), UB_SLOT_SIZE);
	if (error)
		return error;
	/* Pairs with the dependent reads in call(). */
	smp_store_release(&table->slots[index], slot);
	set_bit(index, in_use);
	ub_stat_add(FASTCALL_ENTRIES, 1);
	return index;
}

/* To the current process's table. Returns the index, and then owns @slot. */
int ub_table_add(struct ub_fastcall_slot *slot)
{
	struct mmu_notifier *notifier = mmu_notifier_get(&notifier_ops, current->mm);
	struct table *table = container_of(notifier, struct table, notifier);
	bool has_opened = false;
	int result;

	if (IS_ERR(notifier))
		return PTR_ERR(notifier);
	mutex_lock(&tables_lock);
	result = slot->provider->is_registered &&
		 time_after_eq64(get_jiffies_64(), closed_until) ? 0 : -ENODEV;
	if (!result && !table->in_use) {
		result = open_table(table);
		has_opened = !result;
	}
	result = result ?: place(table, slot);
	mutex_unlock(&tables_lock);
	if (!has_opened)
		mmu_notifier_put(notifier);
	return result;
}

int ub_table_remove(const struct ub_fastcall_provider *provider, unsigned long index)
{
	struct table *table;
	bool found;

	mutex_lock(&tables_lock);
	local_irq_disable();
	table = ub_window_owner();
	local_irq_enable();
	found = table && index < UB_FASTCALL_ENTRIES;
	if (found) {
		index = array_index_nospec(index, UB_FASTCALL_ENTRIES);
		found = remove_entries(table, provider, index, index + 1);
	}
	mutex_unlock(&tables_lock);
	return found ? 0 : -EINVAL;
}

/* Of every process. With NULL, of every provider, and none is added for a second. */
void ub_tables_revoke(const struct ub_fastcall_provider *provider)
{
	struct table *table;

	mutex_lock(&tables_lock);
	list_for_each_entry(table, &tables, node)
		remove_entries(table, provider, 0, UB_FASTCALL_ENTRIES);
	if (!provider)
		closed_until = get_jiffies_64() + HZ;
	mutex_unlock(&tables_lock);
}

void ub_tables_hide(void)
{
	struct table *table;

	mutex_lock(&tables_lock);
	list_for_each_entry(table, &tables, node)
		ub_window_hide(table->notifier.mm);
	mutex_unlock(&tables_lock);
}

void ub_tables_admit(struct ub_fastcall_provider *provider, bool admitted)
{
	mutex_lock(&tables_lock);
	provider->is_registered = admitted;
	mutex_unlock(&tables_lock);
}

/* Whether there is any provider. With none, no process keeps a table. */
void ub_tables_set_served(bool served)
{
	struct table *table, *next;

	mutex_lock(&tables_lock);
	WRITE_ONCE(is_served, served);
	if (!served)
		list_for_each_entry_safe(table, next, &tables, node)
			close_table(table);
	mutex_unlock(&tables_lock);
}

static void show_entry(struct seq_file *file, pid_t pid, int index, const struct ub_fastcall_slot *slot)
{
	const struct ub_fastcall_request *request = &slot->request;

	seq_printf(file, "%d\t%d\t%s\t%zu\t%zu\t%zu\t%d\n", pid, index, slot->provider->name,
		   request->shared_size, request->private_size,
		   request->device[0].size + request->device[1].size, ub_window_is_exposed(slot->mm));
}

int ub_tables_show(struct seq_file *file, void *unused)
{
	struct table *table;
	int index;

	mutex_lock(&tables_lock);
	list_for_each_entry(table, &tables, node)
		for (index = 0; index < UB_FASTCALL_ENTRIES; index++)
			if (table->slots[index])
				show_entry(file, table->pid, index, table->slots[index]);
	mutex_unlock(&tables_lock);
	return 0;
}
