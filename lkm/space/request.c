// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/kernfs.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/sysfs.h>
#include <linux/wait.h>

#include "../base/footprint.h"
#include "../base/settings.h"
#include "../base/stats.h"
#include "request.h"

/* The whole queue fits in the one page of its file. */
#define MAX_REQUESTS		48
#define MAX_REQUESTS_PER_USER	8
/* A daemon that is stopped, and not dead, holds up an eager thread for this long. */
#define PATIENCE		(60 * HZ)
#define FIRST_BACK_OFF		(HZ / 4)
#define BACK_OFF_DOUBLINGS	7

static DEFINE_SPINLOCK(queue_lock);
static LIST_HEAD(queue);
static DECLARE_WAIT_QUEUE_HEAD(answers);
static struct kernfs_node *queue_file;
/* The daemon's main thread. Only compared, and cleared when that thread exits. */
static const struct task_struct *daemon;

void ub_request_set_file(struct kernfs_node *file)
{
	spin_lock(&queue_lock);
	swap(queue_file, file);
	spin_unlock(&queue_lock);
	sysfs_put(file);
}

void ub_request_wake_all(void)
{
	wake_up_all(&answers);
}

static void set_daemon(const struct task_struct *task)
{
	struct ub_request *request, *next;

	spin_lock(&queue_lock);
	WRITE_ONCE(daemon, task);
	list_for_each_entry_safe(request, next, &queue, node)
		list_del_init(&request->node);
	spin_unlock(&queue_lock);
	ub_request_wake_all();
}

void ub_request_serve(void)
{
	set_daemon(current->group_leader);
}

bool ub_request_has_daemon(void)
{
	return READ_ONCE(daemon);
}

bool ub_request_from_daemon(void)
{
	return READ_ONCE(daemon) == current->group_leader;
}

void ub_request_on_exit(void)
{
	if (READ_ONCE(daemon) == current)
		set_daemon(NULL);
}

static bool has_room(void)
{
	const struct ub_account *account = ub_account_of_current();
	unsigned int all = 0, own = 0;
	struct ub_request *request;

	lockdep_assert_held(&queue_lock);
	list_for_each_entry(request, &queue, node) {
		all++;
		own += request->account == account;
	}
	return all < MAX_REQUESTS && own < MAX_REQUESTS_PER_USER;
}

static void note_setback(struct ub_request *request, enum ub_refusal reason)
{
	unsigned int earlier = min_t(unsigned int, request->setbacks++, BACK_OFF_DOUBLINGS);

	lockdep_assert_held(&queue_lock);
	/* Code that changed once, as when a library is loaded, is worth asking for again at once. */
	if (!earlier && reason == UB_REFUSAL_CHANGED)
		return;
	WRITE_ONCE(request->resume, jiffies + (FIRST_BACK_OFF << earlier));
	WRITE_ONCE(request->setback, reason);
	WRITE_ONCE(request->deferred, true);
}

void ub_request_init(struct ub_request *request, u64 space_id)
{
	INIT_LIST_HEAD(&request->node);
	request->space_id = space_id;
}

void ub_request_destroy(struct ub_request *request)
{
	put_pid(request->asker);
	ub_identity_put(&request->identity);
}

static bool is_still(struct task_struct *task, const struct cred *cred, const struct mm_struct *mm)
{
	return task && READ_ONCE(task->mm) == mm &&
	       ub_credentials_equal(rcu_dereference(task->cred), cred);
}

/*
 * A new reference to the identity behind the open request. There is none if the thread has ended,
 * has left @mm or has other credentials: the daemon, which goes by a thread id, may then have
 * looked at someone else.
 */
struct ub_identity ub_request_identity(struct ub_request *request, const struct mm_struct *mm)
{
	struct ub_identity identity = {};

	spin_lock(&queue_lock);
	rcu_read_lock();
	if (ub_request_is_open(request) &&
	    is_still(pid_task(request->asker, PIDTYPE_PID), request->identity.cred, mm)) {
		identity = request->identity;
		get_cred(identity.cred);
	}
	rcu_read_unlock();
	spin_unlock(&queue_lock);
	return identity;
}

bool ub_request_make(struct ub_request *request, enum ub_request_kind kind, unsigned long ip)
{
	static u64 last_serial;
	bool made = false;

	if (ub_request_is_open(request) || ub_request_is_backing_off(request) ||
	    !ub_request_has_daemon())
		return false;
	if (ub_memory_is_short()) {
		ub_stat_add(MEMORY_REFUSED, 1);
		spin_lock(&queue_lock);
		if (!ub_request_is_open(request)) {
			request->ip = ip;
			request->pid = task_tgid_nr(current);
			note_setback(request, UB_REFUSAL_NO_MEMORY);
		}
		spin_unlock(&queue_lock);
		return false;
	}
	spin_lock(&queue_lock);
	if (!has_room()) {
		ub_stat_add(REQUESTS_DROPPED, 1);
	} else if (daemon && queue_file && !ub_request_is_open(request)) {
		ub_request_destroy(request);
		request->asker = get_pid(task_pid(current));
		request->identity = ub_identity_of_current();
		request->count++;
		request->serial = ++last_serial;
		request->kind = kind;
		request->ip = ip;
		request->tid = task_pid_nr(current);
		request->pid = task_tgid_nr(current);
		request->uid = current_euid();
		request->account = ub_account_of_current();
		request->overdue = false;
		request->outcome = UB_REFUSAL_NONE;
		WRITE_ONCE(request->deferred, false);
		list_add_tail(&request->node, &queue);
		sysfs_notify_dirent(queue_file);
		ub_stat_add(REQUESTS, 1);
		made = true;
	}
	spin_unlock(&queue_lock);
	return made;
}

static bool is_served(void)
{
	return ub_setting(enabled) && ub_request_has_daemon();
}

static bool may_ask(const struct ub_request *request)
{
	bool result;

	spin_lock(&queue_lock);
	result = !ub_request_is_open(request) && has_room();
	spin_unlock(&queue_lock);
	return result;
}

/* Waits until the space could make a new request. Returns false if that is not worth trying. */
bool ub_request_wait(struct ub_request *request)
{
	long left;

	if (ub_request_is_backing_off(request) || (READ_ONCE(request->overdue) && !may_ask(request)))
		return false;
	left = wait_event_interruptible_timeout(answers, !is_served() || may_ask(request), PATIENCE);
	if (!left)
		WRITE_ONCE(request->overdue, true);
	return left && is_served() && !READ_ONCE(request->deferred);
}

void ub_request_close(struct ub_request *request)
{
	spin_lock(&queue_lock);
	list_del_init(&request->node);
	spin_unlock(&queue_lock);
	ub_request_wake_all();
}

void ub_request_defer(struct ub_request *request)
{
	WRITE_ONCE(request->deferred, true);
	ub_request_close(request);
}

void ub_request_back_off(struct ub_request *request, enum ub_refusal reason)
{
	spin_lock(&queue_lock);
	note_setback(request, reason);
	spin_unlock(&queue_lock);
	ub_request_close(request);
}

void ub_request_forgive(struct ub_request *request)
{
	spin_lock(&queue_lock);
	WRITE_ONCE(request->setback, UB_REFUSAL_NONE);
	request->setbacks = 0;
	spin_unlock(&queue_lock);
}

void ub_request_note_outcome(struct ub_request *request, enum ub_refusal outcome)
{
	WRITE_ONCE(request->outcome, outcome);
}

void ub_request_show_setback(const struct ub_request *request, struct seq_file *file)
{
	enum ub_refusal setback = READ_ONCE(request->setback);

	if (setback)
		seq_printf(file, "%d\t%lx\t%s\tretrying\n", request->pid, request->ip,
			   ub_refusal_name(setback));
}

const char *ub_request_kind_name(enum ub_request_kind kind)
{
	static const char *const names[] = { "translate", "optimise", "retrace", "extend", "judge" };

	return names[kind];
}

ssize_t ub_request_list(char *page)
{
	const struct ub_request *request;
	ssize_t size = 0;

	spin_lock(&queue_lock);
	list_for_each_entry(request, &queue, node)
		size += sysfs_emit_at(page, size, "%llu %llu %d %u %s %lx\n", request->serial,
				      request->space_id, request->tid, __kuid_val(request->uid),
				      ub_request_kind_name(request->kind), request->ip);
	spin_unlock(&queue_lock);
	return size;
}
