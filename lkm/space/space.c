// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/sched/mm.h>

#include "../base/footprint.h"
#include "../base/stats.h"
#include "space.h"

static DEFINE_SPINLOCK(spaces_lock);
static LIST_HEAD(spaces);	/* in order of id */
static struct kmem_cache *space_cache;
static struct workqueue_struct *release_queue;
static struct lock_class_key space_lock_class;

void ub_space_drop_images(struct ub_space *space)
{
	ub_bindings_drop_all(&space->bindings);
	ub_trace_stop(&space->trace);
}

static void forget_parent(struct ub_space *space)
{
	ub_space_put(space->parent);
	space->parent = NULL;
}

/* Leaves the space with nothing, and says whether it may have anything again. */
void ub_space_clear(struct ub_space *space, bool denied)
{
	lockdep_assert_held(&space->lock);
	WRITE_ONCE(space->denied, denied);
	forget_parent(space);
	ub_request_forgive(&space->request);
	ub_space_drop_images(space);
	ub_source_unwatch_all(&space->sources);
}

/* A forked child starts with its parent's images, which it checks before it runs any. */
bool ub_space_inherit(struct ub_space *space)
{
	struct ub_space *parent = space->parent;

	/* A parent is older than its child, so these locks are never taken the other way round. */
	if (!parent || mutex_lock_interruptible_nested(&parent->lock, SINGLE_DEPTH_NESTING))
		return false;
	ub_bindings_inherit(&space->bindings, &parent->bindings);
	mutex_unlock(&parent->lock);
	forget_parent(space);
	return true;
}

static void release_space(struct work_struct *work)
{
	struct ub_space *space = container_of(work, struct ub_space, release);

	mutex_lock(&space->lock);
	ub_space_clear(space, true);
	mutex_unlock(&space->lock);
	ub_admission_forget(&space->admission);
	ub_request_destroy(&space->request);
	ub_bindings_destroy(&space->bindings);
	mmdrop(space->mm);
	ub_footprint_give_back(space->account, space_cache);
	kmem_cache_free(space_cache, space);
	ub_stat_add(SPACES, -1);
}

static void unlist_space(struct kref *refs)
	__releases(&spaces_lock)
{
	struct ub_space *space = container_of(refs, struct ub_space, refs);

	list_del(&space->node);
	spin_unlock(&spaces_lock);
	ub_request_close(&space->request);
	queue_work(release_queue, &space->release);
}

/* May be called in atomic context. */
void ub_space_put(struct ub_space *space)
{
	if (space)
		kref_put_lock(&space->refs, unlist_space, &spaces_lock);
}

static struct ub_space *find_or_list(struct ub_space *fresh)
{
	static u64 last_id;
	struct ub_space *space;

	spin_lock(&spaces_lock);
	list_for_each_entry(space, &spaces, node)
		if (space->mm == current->mm) {
			ub_space_get(space);
			goto out;
		}
	space = fresh;
	if (fresh) {
		fresh->id = ++last_id;
		ub_request_init(&fresh->request, fresh->id);
		list_add_tail(&fresh->node, &spaces);
	}
out:
	spin_unlock(&spaces_lock);
	return space;
}

static void init_lock(struct mutex *lock)
{
	__mutex_init(lock, "ub_space.lock", &space_lock_class);
}

/* Never sleeps. A forked child is stale until it has taken over its parent's images. */
struct ub_space *ub_space_of_current(struct ub_space *parent)
{
	struct ub_space *space = find_or_list(NULL), *fresh;
	struct ub_account *account;

	if (space)
		return space;
	account = ub_account_of_current();
	fresh = ub_footprint_take(account, space_cache);
	if (!fresh)
		return NULL;
	fresh->account = account;
	kref_init(&fresh->refs);
	INIT_WORK(&fresh->release, release_space);
	init_lock(&fresh->lock);
	fresh->last_used = jiffies;
	fresh->mm = current->mm;
	mmgrab(fresh->mm);
	fresh->parent = ub_space_get(parent);
	ub_bindings_init(&fresh->bindings, fresh->mm, &fresh->lock, account);
	ub_sources_init(&fresh->sources, fresh->mm, &fresh->lock, account, parent);
	ub_trace_init(&fresh->trace, fresh->mm, &fresh->lock, account);
	ub_stat_add(SPACES, 1);

	space = find_or_list(fresh);
	if (space != fresh) {
		queue_work(release_queue, &fresh->release);
	} else if (parent) {
		/* Once it is listed, so that a change of the rules meanwhile reaches one or the other. */
		ub_admission_inherit(&fresh->admission, &parent->admission);
		WRITE_ONCE(fresh->paused_until, READ_ONCE(parent->paused_until));
	}
	return space;
}

/* The first space whose id is at least @id. */
struct ub_space *ub_space_find_from(u64 id)
{
	struct ub_space *space, *found = NULL;

	spin_lock(&spaces_lock);
	list_for_each_entry(space, &spaces, node)
		if (space->id >= id) {
			found = ub_space_get(space);
			break;
		}
	spin_unlock(&spaces_lock);
	return found;
}

struct ub_space *ub_space_find(u64 id)
{
	struct ub_space *space = ub_space_find_from(id);

	if (space && space->id == id)
		return space;
	ub_space_put(space);
	return NULL;
}

/* Puts @space, whose reference has kept it in the list. */
struct ub_space *ub_space_next(struct ub_space *space)
{
	struct ub_space *next = NULL;

	spin_lock(&spaces_lock);
	if (!list_is_last(&space->node, &spaces))
		next = ub_space_get(list_next_entry(space, node));
	spin_unlock(&spaces_lock);
	ub_space_put(space);
	cond_resched();
	return next;
}

/* So that lockdep objects to the first breach of the order, and needs no luck to see both sides. */
static void show_lock_order(void)
{
	struct mutex lock;

	if (!IS_ENABLED(CONFIG_LOCKDEP))
		return;
	init_lock(&lock);
	mutex_lock(&lock);
	if (current->mm)
		might_lock_read(&current->mm->mmap_lock);
	might_alloc(GFP_KERNEL);
	ub_table_might_lock();
	ub_images_might_lock();
	mutex_unlock(&lock);
	mutex_destroy(&lock);
}

int ub_spaces_init(void)
{
	show_lock_order();
	space_cache = KMEM_CACHE(ub_space, 0);
	if (!space_cache)
		return -ENOMEM;
	release_queue = alloc_workqueue("ubypass", WQ_UNBOUND | WQ_FREEZABLE, 0);
	if (release_queue)
		return 0;
	kmem_cache_destroy(space_cache);
	return -ENOMEM;
}

void ub_spaces_exit(void)
{
	destroy_workqueue(release_queue);
	WARN_ON(!list_empty(&spaces));
	kmem_cache_destroy(space_cache);
}
