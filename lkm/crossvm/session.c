// SPDX-License-Identifier: GPL-2.0
#include <linux/fs_struct.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/nospec.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../../kernel-hooks/side_doors.h"
#include "../control/extension.h"
#include "session.h"

static bool refuses_other_syscall_tables(void)
{
	if (!ub_redirect_get())
		return false;
	ub_stat_add(CROSSVM_REFUSED, 1);
	return true;
}

static int take_hooks(void)
{
	int error = ub_side_doors_shut(refuses_other_syscall_tables);

	if (error)
		return error;
	error = ub_redirects_begin();
	if (error)
		ub_side_doors_open();
	return error;
}

static void end_session(struct work_struct *work)
{
	struct ub_session *session = container_of(work, struct ub_session, ending);
	struct ub_exchange *exchange = &session->exchange;

	ub_exchange_end(exchange);
	if (exchange->block) {
		WRITE_ONCE(exchange->block->epoch, 0);
		ub_channel_announce(exchange->channel);
		clear_bit_unlock(session->block_number, &exchange->channel->calling);
	}
	ub_redirects_end();
	ub_side_doors_open();
	path_put(&session->nowhere);
	path_put(&session->root);
	put_cred(session->cred);
	kvfree(session->pids);
	kvfree(session);
	ub_stat_add(CROSSVM_SESSIONS, -1);
	module_put(THIS_MODULE);
}

static void release(struct kref *refs)
{
	queue_work(system_dfl_wq, &container_of(refs, struct ub_session, refs)->ending);
}

/* It does not sleep. */
void ub_session_put(struct ub_session *session)
{
	kref_put(&session->refs, release);
}

/* It does not sleep. */
void ub_session_note_thread(struct ub_session *session, const struct task_struct *task)
{
	if (session->pids)
		set_bit(pid_nr_ns(task->thread_pid, session->pid_namespace), session->pids);
}

/*
 * Whether @pid means a process of this VM, to a thread that sees the other's /proc. One that has
 * ended still counts, or to wait for its end would be to wait for a stranger's.
 */
bool ub_session_knows_process(const struct ub_session *session, pid_t pid)
{
	if (pid <= 0 || pid >= PID_MAX_LIMIT || task_active_pid_ns(current) != session->pid_namespace)
		return true;
	return test_bit(array_index_nospec(pid, PID_MAX_LIMIT), session->pids) ||
	       pid == task_ppid_nr_ns(current, session->pid_namespace);
}

/* A server's child that has given up rights, or is jailed, must not do what the server can. */
bool ub_session_entitles_current(const struct ub_session *session)
{
	const struct cred *then = session->cred, *now = current_cred();
	struct path root;
	bool is_same;

	get_fs_root(current->fs, &root);
	is_same = path_equal(&root, &session->root);
	path_put(&root);
	return is_same && uid_eq(now->fsuid, then->fsuid) && now->user_ns == then->user_ns &&
	       cap_issubset(cap_intersect(then->cap_effective, CAP_FS_SET), now->cap_effective);
}

static int make_nowhere(struct ub_session *session)
{
	struct file_system_type *type = get_fs_type("ramfs");
	struct vfsmount *mount;

	if (!type)
		return -ENOENT;
	mount = vfs_kern_mount(type, SB_RDONLY, KBUILD_MODNAME, NULL);
	module_put(type->owner);
	if (IS_ERR(mount))
		return PTR_ERR(mount);
	session->nowhere = (struct path){ .mnt = mount, .dentry = dget(mount->mnt_root) };
	return 0;
}

static int follow_processes(struct ub_session *session)
{
	if (!session->terms.sends_all)
		return 0;
	session->pids = kvzalloc(PID_MAX_LIMIT / BITS_PER_BYTE, GFP_KERNEL_ACCOUNT);
	if (!session->pids)
		return -ENOMEM;
	session->pid_namespace = task_active_pid_ns(current);
	set_bit(task_pid_vnr(current), session->pids);
	set_bit(task_tgid_vnr(current), session->pids);
	set_bit(task_ppid_nr_ns(current, session->pid_namespace), session->pids);
	return 0;
}

static void lay_lines(struct ub_session *session, struct ub_session_block *block)
{
	unsigned int i;

	session->exchange.block = memset(block, 0, sizeof(*block));
	ub_pool_init(&session->pool, &session->exchange, &block->changes, block->slots,
		     session->lines, UB_SESSION_SLOTS);
	for (i = 0; i < UB_SESSION_SLOTS; i++)
		session->lines[i].payload = &block->payloads[i];
	ub_locks_init(&session->locks, &session->pool);
}

/* One that the stand-ins of an earlier session can no longer reach. */
static int take_block(struct ub_session *session)
{
	struct ub_channel *channel = session->exchange.channel;
	unsigned int i;

	for (i = 0; i < UB_SESSIONS; i++) {
		struct ub_session_block *block =
			channel->region.memory + ub_channel_half(channel, true) + ub_block_offset(i);

		if (!READ_ONCE(block->claimed) && !test_and_set_bit(i, &channel->calling)) {
			session->block_number = i;
			lay_lines(session, block);
			return 0;
		}
	}
	return -EUSERS;
}

static bool is_judged(const struct ub_session_block *block, u64 epoch)
{
	/* Pairs with the world, which stores its refusal first. */
	return virt_load_acquire(&block->judged) == epoch;
}

static long jiffies_or_forever(u32 milliseconds)
{
	return milliseconds ? msecs_to_jiffies(milliseconds) : MAX_SCHEDULE_TIMEOUT;
}

static int ask_world(struct ub_session *session)
{
	struct ub_session_block *block = session->exchange.block;
	struct ub_channel *channel = session->exchange.channel;
	u64 epoch = get_random_u64() | 1;
	long left;

	WRITE_ONCE(block->world, session->terms.world);
	WRITE_ONCE(block->epoch, epoch);
	ub_channel_announce(channel);
	left = wait_event_interruptible_timeout(channel->doorbell, is_judged(block, epoch),
						jiffies_or_forever(session->terms.patience_ms));
	if (left <= 0)
		return left ? -EINTR : -ETIMEDOUT;
	return READ_ONCE(block->refusal) ? -EACCES : 0;
}

static int take_terms(struct ub_session *session, const struct ub_crossvm_attach __user *theirs)
{
	struct ub_crossvm_attach *terms = &session->terms;
	struct ub_channel *channel;
	size_t count, used = 0;

	if (copy_from_user(terms, theirs, sizeof(*terms)))
		return -EFAULT;
	for (count = 0; count < terms->rule_count; count++) {
		used += strnlen(terms->rules + used, sizeof(terms->rules) - used) + 1;
		if (used > sizeof(terms->rules))
			return -EINVAL;
	}
	channel = ub_channel_find(terms->channel);
	session->exchange.channel = channel;
	session->exchange.timeout = jiffies_or_forever(terms->timeout_ms);
	return channel && !ub_channel_leads_to_broker(channel) ? 0 : -ENODEV;
}

/* The caller holds the module. */
struct ub_session *ub_session_begin(const struct ub_crossvm_attach __user *terms)
{
	struct ub_session *session = kvzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	int error = session ? take_terms(session, terms) ?: take_hooks() : -ENOMEM;

	if (error) {
		kvfree(session);
		return ERR_PTR(error);
	}
	__module_get(THIS_MODULE);
	ub_stat_add(CROSSVM_SESSIONS, 1);
	kref_init(&session->refs);
	INIT_WORK(&session->ending, end_session);
	ub_exchange_init(&session->exchange);
	session->cred = get_current_cred();
	get_fs_root(current->fs, &session->root);

	error = make_nowhere(session) ?: follow_processes(session) ?: take_block(session) ?:
		ask_world(session);
	if (!error)
		return session;
	ub_session_put(session);
	return ERR_PTR(error);
}
