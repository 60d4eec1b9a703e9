// SPDX-License-Identifier: GPL-2.0
#include <linux/hashtable.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "../base/footprint.h"
#include "../space/slices.h"
#include "record.h"
#include "thread.h"

#define MAX_THREADS 16384

DEFINE_PER_CPU(struct ub_thread *, ub_current);
DEFINE_PER_CPU(int, ub_fast_left);
DEFINE_PER_CPU(int, ub_fast_granted);

/* The locks stand apart, so that taking one dirties nothing that a context switch reads. */
static DEFINE_READ_MOSTLY_HASHTABLE(threads, UB_THREAD_HASH_BITS);
static spinlock_t bucket_locks[UB_THREAD_BUCKETS];
static struct kmem_cache *thread_cache;
static atomic_t thread_count;

/* The countdown to the next sample, put aside while a tracked thread has the CPU. */
static DEFINE_PER_CPU(int, sampling_countdown);

int ub_threads_init(void)
{
	unsigned int bucket;

	for (bucket = 0; bucket < UB_THREAD_BUCKETS; bucket++)
		spin_lock_init(&bucket_locks[bucket]);
	thread_cache = KMEM_CACHE(ub_thread, 0);
	return thread_cache ? 0 : -ENOMEM;
}

/* Every thread has been destroyed, though some may still wait for their grace period. */
void ub_threads_free_cache(void)
{
	rcu_barrier();
	kmem_cache_destroy(thread_cache);
}

/* @visit must not sleep. A thread never moves from one bucket to another. */
void ub_threads_visit_bucket(unsigned int bucket, void (*visit)(struct ub_thread *, void *),
			     void *data)
{
	struct ub_thread *thread;

	if (hlist_empty(&threads[bucket]))
		return;
	spin_lock(&bucket_locks[bucket]);
	hlist_for_each_entry(thread, &threads[bucket], node)
		visit(thread, data);
	spin_unlock(&bucket_locks[bucket]);
	cond_resched();
}

void ub_threads_visit(void (*visit)(struct ub_thread *, void *), void *data)
{
	unsigned int bucket;

	for (bucket = 0; bucket < UB_THREAD_BUCKETS; bucket++)
		ub_threads_visit_bucket(bucket, visit, data);
}

/* No hook and no visitor is left that could reach a thread. */
void ub_threads_drain(void (*untrack)(struct ub_thread *))
{
	struct ub_thread *thread;
	struct hlist_node *next;
	int bucket;

	hash_for_each_safe(threads, bucket, next, thread, node)
		untrack(thread);
}

/* Adds the syscalls that the trampoline has passed through. Preemption must be off. */
static void count_skipped(struct ub_thread *thread)
{
	int left = max(__this_cpu_read(ub_countdown), 0);

	thread->totals.syscalls += thread->skip - left;
	thread->unnoted += thread->skip - left;
	ub_stat_add(SYSCALLS, thread->skip - left);
	thread->skip = left;
}

void ub_thread_skip(struct ub_thread *thread, int syscalls)
{
	if (thread->redirect)
		syscalls = 0;
	preempt_disable();
	count_skipped(thread);
	thread->skip = syscalls;
	__this_cpu_write(ub_countdown, syscalls);
	preempt_enable();
}

/* Of the current thread, or of a new child. */
void ub_thread_redirect(struct ub_thread *thread, void *redirect)
{
	thread->redirect = redirect;
	if (thread->task == current)
		ub_thread_skip(thread, 0);
	else
		thread->skip = 0;
}

void ub_thread_give_cpu_to(struct ub_thread *next)
{
	struct ub_thread *previous = __this_cpu_read(ub_current);

	if (!previous && !next)
		return;
	if (previous) {
		count_skipped(previous);
		ub_thread_count_fast_loop(previous);
		ub_thread_time_path(previous, NULL);
	} else {
		__this_cpu_write(sampling_countdown, __this_cpu_read(ub_countdown));
	}
	__this_cpu_write(ub_countdown, next ? next->skip : __this_cpu_read(sampling_countdown));
	__this_cpu_write(ub_current, next);
	ub_slices_expect(next && next->space ? next->task->mm : NULL);
}

void ub_thread_on_switch(struct task_struct *next)
{
	struct ub_thread *thread;

	hash_for_each_possible_rcu_notrace(threads, thread, node, (unsigned long)next)
		if (thread->task == next)
			break;
	ub_thread_give_cpu_to(thread);
}

/* Never sleeps. No one finds the thread until it is listed. */
struct ub_thread *ub_thread_create(struct task_struct *task, const struct ub_thread *parent)
{
	struct ub_account *account = ub_account_of_current();
	struct ub_thread *thread;

	if (atomic_read(&thread_count) >= MAX_THREADS ||
	    !ub_account_allows(account, atomic_read(&account->threads) + 1, MAX_THREADS))
		return NULL;
	thread = ub_footprint_take(account, thread_cache);
	if (!thread)
		return NULL;
	thread->account = account;
	atomic_inc(&account->threads);
	thread->task = task;
	thread->lock = &bucket_locks[hash_min((unsigned long)task, UB_THREAD_HASH_BITS)];
	if (parent)
		thread->parent_space = ub_space_get(parent->space ?: parent->parent_space);
	atomic_inc(&thread_count);
	ub_stat_add(THREADS, 1);
	return thread;
}

void ub_thread_list(struct ub_thread *thread)
{
	spin_lock(thread->lock);
	hash_add_rcu(threads, &thread->node, (unsigned long)thread->task);
	spin_unlock(thread->lock);
}

bool ub_thread_find_space(struct ub_thread *thread)
{
	struct ub_space *space = ub_space_of_current(thread->parent_space);

	if (!space)
		return false;
	spin_lock(thread->lock);
	WRITE_ONCE(thread->space, space);
	ub_slices_expect(space->mm);
	spin_unlock(thread->lock);
	ub_space_put(thread->parent_space);
	thread->parent_space = NULL;
	return true;
}

bool ub_thread_create_sites(struct ub_thread *thread)
{
	/* Pairs with visitors, who must see it zeroed. */
	smp_store_release(&thread->sites, ub_sites_create(thread->account));
	return thread->sites;
}

void ub_thread_find_standing(struct ub_thread *thread)
{
	struct ub_admission *admission = &thread->space->admission;

	put_cred(thread->judged);
	thread->judged = get_current_cred();
	/* Read first, so that a verdict which comes in between is looked for again. */
	thread->verdicts = READ_ONCE(admission->changes);
	thread->standing = ub_admission_of_current(admission);
}

/* Lets go of all that belongs to the thread's program. */
void ub_thread_forget_program(struct ub_thread *thread)
{
	struct ub_space *space = thread->space;
	struct ub_site *sites = thread->sites;
	u64 unnoted = thread->unnoted;

	spin_lock(thread->lock);
	thread->sites = NULL;
	thread->space = NULL;
	thread->unnoted = 0;
	memset(thread->exit_places, 0, sizeof(thread->exit_places));
	spin_unlock(thread->lock);

	put_cred(thread->judged);
	thread->judged = NULL;
	thread->fallbacks = (struct ub_fallbacks){};
	ub_thread_time_path(thread, NULL);
	if (thread->task == current)
		ub_records_retire(sites, unnoted);
	ub_sites_destroy(thread->account, sites);
	ub_space_put(space);
	ub_space_put(thread->parent_space);
	thread->parent_space = NULL;
}

static void free_thread(struct rcu_head *head)
{
	kmem_cache_free(thread_cache, container_of(head, struct ub_thread, rcu));
}

void ub_thread_destroy(struct ub_thread *thread)
{
	ub_thread_forget_program(thread);
	spin_lock(thread->lock);
	hash_del_rcu(&thread->node);
	spin_unlock(thread->lock);
	atomic_dec(&thread_count);
	ub_stat_add(THREADS, -1);
	atomic_dec(&thread->account->threads);
	ub_footprint_give_back(thread->account, thread_cache);
	call_rcu(&thread->rcu, free_thread);
}

static bool is_place(const struct ub_exit_place *place, enum ub_exit reason, unsigned long ip)
{
	return place->ip == ip && place->reason == reason;
}

/*
 * Keeps the commonest places. Each may take either slot of a pair, and a newcomer must wear the
 * lesser count down first.
 */
void ub_thread_count_exit(struct ub_thread *thread, enum ub_exit reason, unsigned long ip)
{
	unsigned int slot = hash_long(ip + reason, 32) % UB_EXIT_PLACES;
	struct ub_exit_place *place = &thread->exit_places[slot], *other = &thread->exit_places[slot ^ 1];

	thread->totals.exits[reason]++;
	ub_stat_count_exit(reason);
	if (!is_place(place, reason, ip) && (is_place(other, reason, ip) || other->count < place->count))
		place = other;
	if (is_place(place, reason, ip))
		place->count++;
	else if (place->count > 1)
		place->count--;
	else
		*place = (struct ub_exit_place){ .ip = ip, .count = 1, .reason = reason };
}
