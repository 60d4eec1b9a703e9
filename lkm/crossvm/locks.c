// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/pid.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "locks.h"

static_assert(sizeof(struct flock) == UB_LOCK_SIZE);

/* A descriptor that a holder may have borrowed. */
struct loan {
	struct list_head node;
	int number;
	struct ub_file_identity identity;
	unsigned int users;
	u64 last_closing;	/* that has dealt with it, or that came before it */
};

void ub_locks_init(struct ub_locks *locks, struct ub_pool *shared)
{
	struct ub_exchange *exchange = shared->exchange;
	unsigned int i;

	locks->shared = shared;
	spin_lock_init(&locks->lock);
	for (i = 0; i < UB_HOLDERS; i++) {
		struct ub_holder_block *block = &exchange->block->holders[i];
		struct ub_holder *holder = &locks->holders[i];

		ub_pool_init(&holder->pool, exchange, &block->changes, block->slots, holder->lines,
			     UB_HOLDER_SLOTS);
		INIT_LIST_HEAD(&holder->loans);
	}
}

static struct ub_holder *find_holder(struct ub_locks *locks, fl_owner_t owner)
{
	struct ub_holder *holder;

	lockdep_assert_held(&locks->lock);
	for (holder = locks->holders; holder < locks->holders + locks->count; holder++)
		if (holder->owner == owner)
			return holder;
	return NULL;
}

static struct ub_holder *assign_holder(struct ub_locks *locks)
{
	unsigned int i;

	for (i = 0; i < UB_HOLDERS; i++) {
		struct ub_holder *holder = &locks->holders[i];

		if (holder->owner || atomic_read(&holder->pool.unfinished))
			continue;
		holder->owner = current->files;
		holder->pid = get_pid(task_tgid(current));
		locks->count = max(locks->count, i + 1);
		return holder;
	}
	return NULL;
}

static void put_holder(struct ub_holder *holder)
{
	if (--holder->users || !list_empty(&holder->loans))
		return;
	holder->owner = NULL;
	put_pid(holder->pid);
}

/* Takes @spare, and sets it to NULL, if the descriptor is new to the holder. */
static struct loan *lend(struct ub_holder *holder, const struct ub_remote *remote,
			 struct loan **spare)
{
	struct loan *loan;

	list_for_each_entry(loan, &holder->loans, node)
		if (loan->number == remote->number)
			return loan;
	loan = *spare;
	*spare = NULL;
	*loan = (struct loan){
		.number = remote->number, .identity = remote->identity, .last_closing = holder->closings,
	};
	list_add(&loan->node, &holder->loans);
	return loan;
}

/* 0 for a process outside the session, as for one in another PID namespace. */
static pid_t pid_behind(struct ub_locks *locks, u32 stand_in)
{
	struct ub_holder *holder;
	pid_t pid = 0;
	int i;

	spin_lock(&locks->lock);
	for (holder = locks->holders; holder < locks->holders + locks->count; holder++)
		for (i = 0; i < UB_HOLDER_SLOTS; i++)
			if (holder->owner && READ_ONCE(holder->lines[i].slot->pid) == stand_in)
				pid = pid_vnr(holder->pid);
	spin_unlock(&locks->lock);
	return pid;
}

static long exchange_lock(struct ub_pool *pool, const struct ub_call_request *request,
			  struct flock *lock)
{
	u32 command = request->arguments[1];
	enum ub_call_kind kind = command == F_SETLKW || command == F_OFD_SETLKW ? UB_MAY_BLOCK : UB_BRIEF;
	struct ub_line *line = ub_line_take(pool, lock->l_type == F_UNLCK ? UB_BRIEF : kind);
	void *shared;
	long result;

	if (IS_ERR(line))
		return PTR_ERR(line) == -EAGAIN ? -ENOLCK : PTR_ERR(line);
	shared = line->payload ? line->payload->data : line->slot->lock;
	memcpy(shared, lock, sizeof(*lock));
	result = ub_line_call(line, request, kind);
	memcpy(lock, shared, sizeof(*lock));
	ub_line_put(line);
	return min(result, 0L);
}

static long lock_by_holder(struct ub_locks *locks, const struct ub_remote *remote,
			   const struct ub_call_request *request, struct flock *lock)
{
	struct loan *loan, *spare = kmalloc(sizeof(*spare), GFP_KERNEL_ACCOUNT);
	struct ub_holder *holder;
	long result;

	if (!spare)
		return -ENOLCK;
	spin_lock(&locks->lock);
	holder = find_holder(locks, current->files) ?: assign_holder(locks);
	if (holder) {
		holder->users++;
		loan = lend(holder, remote, &spare);
		loan->users++;
	}
	spin_unlock(&locks->lock);
	kfree(spare);
	if (!holder)
		return ub_refuse(-ENOLCK);

	result = exchange_lock(&holder->pool, request, lock);
	spin_lock(&locks->lock);
	loan->users--;
	put_holder(holder);
	spin_unlock(&locks->lock);
	return result;
}

static bool is_still_open(unsigned int descriptor, const struct file *file)
{
	struct file *now = fget(descriptor);

	if (now)
		fput(now);
	return now == file;
}

/* An fcntl() on @descriptor, which was @file. @request has the caller's own pointer. */
long ub_locks_call(struct ub_locks *locks, struct file *file, unsigned int descriptor,
		   const struct ub_call_request *request)
{
	struct flock __user *theirs = u64_to_user_ptr(request->arguments[2]);
	const struct ub_remote *remote = file->private_data;
	u32 command = request->arguments[1];
	struct ub_call_request sent = { request->nr, { remote->number, command, UB_PRESENT } };
	bool is_query = command == F_GETLK || command == F_OFD_GETLK;
	struct flock lock;
	long result;

	if (remote->flags & O_PATH)
		return -EBADF;
	if (copy_from_user(&lock, theirs, sizeof(lock)))
		return -EFAULT;
	if (ub_call_locks_for_process(request)) {
		result = lock_by_holder(locks, remote, &sent, &lock);
		/* As in fcntl_setlk(): another thread's close may have come too early for this lock. */
		if (!is_still_open(descriptor, file)) {
			ub_locks_drop(locks, remote, current->files);
			result = result ?: -EBADF;
		}
	} else {
		result = exchange_lock(locks->shared, &sent, &lock);
	}
	if (result || !is_query)
		return result;
	if (lock.l_type != F_UNLCK && lock.l_pid)
		lock.l_pid = lock.l_pid < 0 ? -1 : pid_behind(locks, lock.l_pid);
	return copy_to_user(theirs, &lock, sizeof(lock)) ? -EFAULT : 0;
}

static struct loan *next_to_close(struct ub_holder *holder, const struct ub_file_identity *file,
				  u64 closing)
{
	struct loan *loan;

	list_for_each_entry(loan, &holder->loans, node)
		if (loan->last_closing < closing && loan->identity.inode == file->inode &&
		    loan->identity.device == file->device)
			return loan;
	return NULL;
}

/* To close any descriptor of a file ends all of the process's locks on it. */
void ub_locks_drop(struct ub_locks *locks, const struct ub_remote *remote, fl_owner_t owner)
{
	struct ub_holder *holder;
	struct loan *loan;
	u64 closing;

	spin_lock(&locks->lock);
	holder = owner && !(remote->flags & O_PATH) ? find_holder(locks, owner) : NULL;
	if (!holder)
		goto unlock;
	holder->users++;
	closing = ++holder->closings;
	while ((loan = next_to_close(holder, &remote->identity, closing))) {
		bool is_in_use = loan->users;
		int number = loan->number;

		loan->last_closing = closing;
		if (!is_in_use) {
			list_del(&loan->node);
			kfree(loan);
		}
		spin_unlock(&locks->lock);
		ub_pool_let_go(&holder->pool, UB_CALL_UNLOCK, number, is_in_use);
		spin_lock(&locks->lock);
	}
	put_holder(holder);
unlock:
	spin_unlock(&locks->lock);
}
