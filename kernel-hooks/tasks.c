// SPDX-License-Identifier: GPL-2.0
/* Follows threads through the scheduler's tracepoints, since a module has no field in a task. */
#include <linux/binfmts.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>

#include "hooks.h"
#include "symbols.h"

DEFINE_STATIC_CALL_NULL(ub_task_runtime, unsigned long long (struct task_struct *task));
DEFINE_STATIC_CALL_NULL(ub_exe_file, struct file *(struct mm_struct *mm));
DEFINE_STATIC_CALL_NULL(ub_wake_up_state, int (struct task_struct *task, unsigned int state));
DEFINE_STATIC_CALL_NULL(ub_task_switching, void (struct task_struct *next));

static struct ub_task_events tell __ro_after_init;

bool ub_task_is_interruptible(const struct task_struct *task)
{
	return READ_ONCE(task->__state) & TASK_INTERRUPTIBLE;
}

/* set_notify_signal(), which is inline and calls nothing exported. */
void ub_task_interrupt(struct task_struct *task)
{
	if (!test_and_set_tsk_thread_flag(task, TIF_NOTIFY_SIGNAL))
		static_call(ub_wake_up_state)(task, TASK_INTERRUPTIBLE);
}

/* The current thread's CPU time, as CLOCK_THREAD_CPUTIME_ID has it. Takes the run queue's lock. */
u64 ub_task_cpu_ns(void)
{
	return static_call(ub_task_runtime)(current);
}

/* A number that tells the current executable from others, most likely. It does not sleep. */
u64 ub_task_program(void)
{
	struct file *file = current->mm ? static_call(ub_exe_file)(current->mm) : NULL;
	const struct inode *inode;
	u64 program;

	if (!file)
		return 0;
	inode = file_inode(file);
	program = ((u64)inode->i_sb->s_dev << 32 | inode->i_generation) * GOLDEN_RATIO_64;
	program = (program + inode->i_ino) * GOLDEN_RATIO_64 + i_size_read(inode);
	fput(file);
	return program;
}

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	static_call(ub_task_switching)(next);
}

static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	tell.forked(child);
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	tell.executed();
}

static void on_exit(void *unused, struct task_struct *task)
{
	tell.exiting();
}

/* No thread is tracked until all are registered, or after the first is unregistered. */
static struct event {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
} events[] = {
	{ "sched_switch", on_switch },
	{ "sched_process_exit", on_exit },
	{ "sched_process_exec", on_exec },
	{ "sched_process_fork", on_fork },
};

/* Each goes before the ones that it relies on, and sched_switch keeps running to the last. */
static void unregister_before(struct event *event)
{
	while (event-- > events) {
		tracepoint_probe_unregister(event->tracepoint, event->probe, NULL);
		tracepoint_synchronize_unregister();
	}
}

int ub_tasks_init(const struct ub_task_events *handlers)
{
	void *wake = ub_symbol_find("wake_up_state");
	void *runtime = ub_symbol_find("task_sched_runtime");
	void *exe_file = ub_symbol_find("get_mm_exe_file");
	struct event *event;
	int error;

	if (!wake || !runtime || !exe_file)
		return -ENOENT;
	static_call_update(ub_wake_up_state, wake);
	static_call_update(ub_task_runtime, runtime);
	static_call_update(ub_exe_file, exe_file);
	static_call_update(ub_task_switching, handlers->switching);
	tell = *handlers;
	for (event = events; event < events + ARRAY_SIZE(events); event++) {
		event->tracepoint = ub_tracepoint_find(event->name);
		error = event->tracepoint ?
			tracepoint_probe_register(event->tracepoint, event->probe, NULL) : -ENOENT;
		if (error) {
			pr_err("cannot use the tracepoint %s (error %d)\n", event->name, error);
			unregister_before(event);
			return error;
		}
	}
	return 0;
}

void ub_tasks_exit(void)
{
	unregister_before(events + ARRAY_SIZE(events));
}
