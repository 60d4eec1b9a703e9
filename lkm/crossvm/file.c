// SPDX-License-Identifier: GPL-2.0
#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "file.h"
#include "transfer.h"

#define REMINDER_INTERVAL (HZ / 50)

static int close_remotely(struct ub_remote *remote)
{
	int number = xchg(&remote->number, UB_NOT_OPEN);

	if (number == UB_NOT_OPEN)
		return 0;
	return ub_pool_let_go(&remote->session->pool, __NR_close, number, 0);
}

/* At each close of a descriptor, however that comes about. Only this can make close() fail. */
static int flush(struct file *file, fl_owner_t owner)
{
	struct ub_remote *remote = file->private_data;
	struct ub_call_request request = { UB_CALL_FLUSH, { remote->number } };

	ub_locks_drop(&remote->session->locks, remote, owner);
	if (file_count(file) == 1)
		return close_remotely(remote);
	if (!S_ISREG(remote->identity.mode) || !(remote->flags & O_ACCMODE) ||
	    current->flags & PF_EXITING)
		return 0;
	return min(ub_pool_call(&remote->session->pool, &request, UB_BRIEF), 0L);
}

static int release(struct inode *inode, struct file *file)
{
	struct ub_remote *remote = file->private_data;

	cancel_delayed_work_sync(&remote->reminder);
	close_remotely(remote);
	ub_session_put(remote->session);
	kfree(remote);
	return 0;
}

/* For io_submit(). A member's other reads and writes never come this far. */
static ssize_t transfer(struct kiocb *io, struct iov_iter *bytes)
{
	struct ub_remote *remote = io->ki_filp->private_data;
	struct ub_caller *caller = ub_caller_current();

	if (!caller || caller->session != remote->session)
		return ub_refuse(-EXDEV);
	if (is_sync_kiocb(io))
		return ub_refuse(-EOPNOTSUPP);
	return ub_transfer(&remote->session->pool, remote, bytes,
			   S_ISFIFO(remote->identity.mode) ? UB_AT_POSITION : io->ki_pos,
			   io->ki_flags & (__force int)RWF_SUPPORTED);
}

static void remind(struct work_struct *work)
{
	wake_up_all(&container_of(work, struct ub_remote, reminder.work)->waiters);
}

static __poll_t readiness(struct file *file, struct poll_table_struct *table)
{
	struct ub_remote *remote = file->private_data;
	int number = READ_ONCE(remote->number);
	struct ub_call_request request = { UB_CALL_READINESS, { number } };
	long events;

	/* epoll can look at a file while its last descriptor is being closed. */
	if (number == UB_NOT_OPEN)
		return 0;
	poll_wait(file, &remote->waiters, table);
	events = ub_pool_call(&remote->session->pool, &request, UB_BRIEF);
	if (waitqueue_active(&remote->waiters)) /* which poll_wait() has just made it, if at all */
		schedule_delayed_work(&remote->reminder, REMINDER_INTERVAL);
	if (events < 0)
		return events == -EINTR ? 0 : EPOLLERR;
	return (__force __poll_t)events & (DEFAULT_POLLMASK | EPOLLPRI | EPOLLERR | EPOLLHUP);
}

static int refuse_mapping(struct file *file, struct vm_area_struct *vma)
{
	return ub_refuse(-ENODEV);
}

#define COMMON_OPERATIONS		\
	.owner = THIS_MODULE,		\
	.read_iter = transfer,		\
	.write_iter = transfer,		\
	.mmap = refuse_mapping,		\
	.flush = flush,			\
	.release = release

const struct file_operations ub_remote_operations[2] = {
	{ COMMON_OPERATIONS },
	{ COMMON_OPERATIONS, .poll = readiness },
};

/* All that can fail is done here, before the other VM opens or creates anything. */
struct file *ub_remote_prepare(struct ub_session *session, int flags)
{
	struct ub_remote *remote = kzalloc(sizeof(*remote), GFP_KERNEL_ACCOUNT);
	struct file *file;

	if (!remote)
		return ERR_PTR(-ENOMEM);
	remote->number = UB_NOT_OPEN;
	remote->flags = flags & O_PATH ?: flags;
	init_waitqueue_head(&remote->waiters);
	INIT_DELAYED_WORK(&remote->reminder, remind);
	file = anon_inode_getfile("[crossvm]", &ub_remote_operations[0], remote, O_RDWR);
	if (IS_ERR(file))
		kfree(remote);
	else
		remote->session = ub_session_get(session);
	return file;
}

/* Before any other thread can see @file. */
void ub_remote_adopt(struct file *file, int number, const struct ub_file_identity *identity)
{
	struct ub_remote *remote = file->private_data;

	remote->number = number;
	remote->identity = *identity;
	/* From here on, the compiler must use the copy. */
	barrier();
	if (!S_ISREG(remote->identity.mode) && !S_ISDIR(remote->identity.mode))
		file->f_op = &ub_remote_operations[1];
}
