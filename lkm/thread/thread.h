/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tracked thread.
 *
 * It is tracked from when it is found busy, or from its fork, until it exits or the module unloads.
 * It alone changes its state. Others reach it through ub_threads_visit(), which holds the thread's
 * lock, and the thread takes that lock to replace anything that a visitor could follow. A context
 * switch looks it up under RCU.
 */
#ifndef UB_THREAD_H
#define UB_THREAD_H

#include <linux/cred.h>
#include <linux/spinlock.h>

#include "../../kernel-hooks/state.h"
#include "../base/stats.h"
#include "../policy/policy.h"
#include "../space/space.h"
#include "site.h"

#define UB_EXIT_PLACES		16
#define UB_THREAD_HASH_BITS	10
#define UB_THREAD_BUCKETS	BIT(UB_THREAD_HASH_BITS)

enum ub_mode {
	UB_MODE_WAITING,	/* in a group, but has not called exec yet */
	UB_MODE_NATIVE,		/* passes syscalls through like an untracked thread */
	UB_MODE_TIMED,		/* runs natively, and times its paths */
	UB_MODE_RUNNING,	/* chains after the sites that its plan follows */
	UB_MODE_EAGER,		/* chains after every site, and waits for translations */
};

struct ub_exit_place {
	unsigned long ip;
	u32 count;
	enum ub_exit reason;
};

struct ub_mark {
	u64 cpu_ns, syscalls, bypassed;
	int epoch;
};

#define UB_NO_BAR 0

struct ub_profile {
	u64 window_end;			/* in the thread's count of syscalls */
	u64 timing_since_ns;
	u32 unready_before;		/* the window's count when that path began */
	enum ub_exit bar;		/* what has kept translated code from running, or UB_NO_BAR */
	bool unoptimised;		/* the last path ran tracing code, and is not counted yet */
	struct ub_policy policy;
	struct ub_window window;	/* its counts so far */
	struct ub_mark start;
	u64 program;
};

struct ub_totals {
	u64 syscalls, bypassed;
	/* Slices that C has started, those of them in tracing code, and those of the fast loop. */
	u64 slices, tracing_slices, fast_slices;
	u64 exits[UB_EXIT_COUNT];
	struct ub_gain gain;
};

struct ub_thread {
	/* Context switches on other CPUs read these, so they share no cache line with the rest. */
	struct hlist_node node;
	struct task_struct *task;
	spinlock_t *lock;	/* shared with the others of its bucket */
	struct rcu_head rcu;

	/* Syscalls to pass through. It is in ub_countdown while the thread runs. */
	int skip ____cacheline_aligned;
	/* Where the current path's time goes, if anywhere. A context switch clears it. */
	struct ub_path_times *timing;
	/* If set, each of its syscalls comes to the hook, since an extension makes some of them. */
	void *redirect;
	struct ub_account *account;
	struct ub_site *sites;
	struct ub_space *space, *parent_space;
	struct ub_totals totals;
	u64 unnoted;	/* syscalls of its program that were passed through, at whatever site */
	struct ub_exit_place exit_places[UB_EXIT_PLACES];

	/* The rest belongs to the file beside it. */
	enum ub_mode mode;		/* profiler.c */
	struct ub_profile profile;	/* profiler.c */
	atomic_t lease;			/* lease.c */
	struct ub_group *group;		/* group.c */
	struct list_head in_group;	/* group.c */
	enum ub_standing standing;	/* of @judged, as of @verdicts of the space's admission */
	const struct cred *judged;	/* a reference, so that its address is never another's */
	u32 verdicts;
	struct ub_fallbacks fallbacks;	/* chain/asking.c */
	struct ub_run run;		/* chain/slice.c */
	struct ub_table *table;		/* chain/slice.c: where sites found the code they cache */
	u32 generation;			/* chain/slice.c: the space's, at that time */
	struct ub_quiet_exit quiet_exit;	/* kernel-hooks/boundary.c */
	bool woken;			/* chain/sleepers.c, under @lock */
};

DECLARE_PER_CPU(struct ub_thread *, ub_current);

/*
 * The fast loop's one counter: the syscalls that it may still make, of those that it was granted.
 * Both are zero outside a run. A context switch counts what was used, and so ends the loop.
 */
DECLARE_PER_CPU(int, ub_fast_left);
DECLARE_PER_CPU(int, ub_fast_granted);

static inline struct ub_thread *ub_thread_current(void)
{
	return this_cpu_read(ub_current);
}

int ub_threads_init(void);
void ub_threads_free_cache(void);
void ub_threads_visit_bucket(unsigned int bucket, void (*visit)(struct ub_thread *, void *),
			     void *data);
void ub_threads_visit(void (*visit)(struct ub_thread *, void *), void *data);
void ub_threads_drain(void (*untrack)(struct ub_thread *));

struct ub_thread *ub_thread_create(struct task_struct *task, const struct ub_thread *parent);
void ub_thread_list(struct ub_thread *thread);
void ub_thread_destroy(struct ub_thread *thread);
void ub_thread_give_cpu_to(struct ub_thread *next);
void ub_thread_on_switch(struct task_struct *next);
void ub_thread_skip(struct ub_thread *thread, int syscalls);
void ub_thread_redirect(struct ub_thread *thread, void *redirect);
bool ub_thread_find_space(struct ub_thread *thread);
bool ub_thread_create_sites(struct ub_thread *thread);
void ub_thread_find_standing(struct ub_thread *thread);
void ub_thread_forget_program(struct ub_thread *thread);
void ub_thread_count_exit(struct ub_thread *thread, enum ub_exit reason, unsigned long ip);

/* For a syscall that has come through the hook, with the countdown spent. */
static inline void ub_thread_count_syscall(struct ub_thread *thread)
{
	if (thread->skip)
		ub_thread_skip(thread, 0);
	else
		this_cpu_write(ub_countdown, 0);
	thread->totals.syscalls++;
	ub_stat_add(SYSCALLS, 1);
}

/* A context switch adds to these too, but only while the fast loop runs. */
static inline void ub_thread_count_bypassed(struct ub_thread *thread, long syscalls)
{
	thread->totals.syscalls += syscalls;
	thread->totals.bypassed += syscalls;
	ub_stat_add(BYPASSED, syscalls);
}

/* Preemption must be off for this and the next. */
static inline void ub_thread_grant_fast_loop(int syscalls)
{
	__this_cpu_write(ub_fast_granted, syscalls);
	__this_cpu_write(ub_fast_left, syscalls);
}

static inline void ub_thread_count_fast_loop(struct ub_thread *thread)
{
	int used = __this_cpu_read(ub_fast_granted) - max(__this_cpu_read(ub_fast_left), 0);

	if (used) {
		ub_thread_count_bypassed(thread, used);
		thread->totals.fast_slices += used;
	}
	ub_thread_grant_fast_loop(0);
}

/* Of a run that is over. No slice has followed the fast loop's syscall that ended it, if one did. */
static inline void ub_thread_count_slice(struct ub_thread *thread, bool optimised, int outcome)
{
	thread->totals.slices++;
	thread->totals.tracing_slices += !optimised;
	thread->totals.fast_slices -= outcome < UB_RUN_AT_SYSCALL;
	ub_stat_add(SLICES, 1);
}

static inline void ub_thread_count_gain(struct ub_thread *thread, const struct ub_gain *gain)
{
	ub_gain_add(&thread->totals.gain, gain);
	ub_stat_add(MEASURED_NS, gain->cpu_ns);
	ub_stat_add(SAVED_NS, gain->saved_ns);
	ub_stat_add(SAVED_MARGIN_NS, gain->margin_ns);
	ub_stat_add(COMPARISONS, gain->comparisons);
}

static inline void ub_thread_time_path(struct ub_thread *thread, struct ub_path_times *times)
{
	WRITE_ONCE(thread->timing, times);
}

static inline void ub_thread_clear_totals(struct ub_thread *thread)
{
	thread->totals = (struct ub_totals){};
}

/* Of the current thread, which has a space. */
static inline enum ub_standing ub_thread_standing(struct ub_thread *thread)
{
	if (unlikely(thread->judged != current_cred() ||
		     thread->verdicts != READ_ONCE(thread->space->admission.changes)))
		ub_thread_find_standing(thread);
	return thread->standing;
}

/* Only a thread that has asked to wait for its translations. */
static inline bool ub_thread_may_sleep(const struct ub_thread *thread)
{
	return thread->mode == UB_MODE_EAGER && !ub_state_is_realtime();
}

/* Finds the site of the syscall that has just returned, and counts the call. */
static inline struct ub_site *ub_thread_note_site(struct ub_thread *thread, const struct pt_regs *regs)
{
	struct ub_site *site;

	if ((!thread->sites && !ub_thread_create_sites(thread)) || !regs->ip)
		return NULL;
	site = ub_site_find(thread->sites, regs->ip, regs->orig_ax) ?:
	       ub_site_add(thread->sites, thread->lock, regs->ip, regs->orig_ax,
			   ub_thread_may_sleep(thread));
	return site ? ub_site_note(thread->sites, thread->lock, site) : NULL;
}

#endif /* UB_THREAD_H */
