// SPDX-License-Identifier: GPL-2.0
#include <asm/tsc.h>

#include "../base/realtime.h"
#include "../space/background.h"
#include "../space/check.h"
#include "../space/slices.h"
#include "../thread/profiler.h"
#include "asking.h"
#include "run_loop.h"
#include "slice.h"
#include "syscalls.h"

#define MAX_REFRESHES 4
#define NO_SLICE INT_MIN

/* UB_SLICE_NS in ticks of the TSC. Without one it is zero, and a slice ends after two quanta. */
u32 ub_slice_cycles __ro_after_init;

void ub_slices_init(void)
{
	ub_slice_cycles = (u64)tsc_khz * UB_SLICE_NS / NSEC_PER_MSEC;
}

static enum ub_exit check_cpu(const struct ub_chain *chain, unsigned long work,
			      enum ub_standing standing)
{
	if (!ub_setting(enabled) || standing == UB_DENIED || ub_space_is_paused(chain->space) ||
	    (standing == UB_ALLOWED && READ_ONCE(chain->space->denied)))
		return UB_EXIT_DISABLED;
	if (ub_work_ends_chain(work))
		return UB_EXIT_SIGNAL;
	if (ub_platform_is_observed())
		return UB_EXIT_OBSERVED;
	if (!ub_run_accepts_flags(chain->regs->flags) || ub_platform_needs_user_mode() ||
	    ub_realtime_forbids())
		return UB_EXIT_STATE;
	return UB_GO_ON;
}

/*
 * The code that a thread's sites cache, its paused slice and the table of its indirect branches
 * all come from one table, so a slice that started in an optimised image stays in that image.
 */
static void forget_old_code(struct ub_thread *thread, const struct ub_space *space)
{
	/* Pairs with the release in replace_table(). */
	u32 generation = smp_load_acquire(&space->bindings.generation);
	struct ub_table *table = READ_ONCE(space->bindings.table);
	struct ub_site *site;

	if (thread->generation == generation && thread->table == table)
		return;
	for_each_site(site, thread->sites)
		ub_site_leave_fast_loop(thread->sites, site);
	thread->run.paused_at = NULL;
	thread->generation = generation;
	thread->table = table;
	if (table) {
		thread->run.slots = table->slots;
		thread->run.slot_mask = ub_table_mask(table);
	}
}

static const u8 *find_code(const struct ub_chain *chain)
{
	struct ub_run *run = &chain->thread->run;
	const struct ub_site *site = chain->site;

	/* The kernel moves a thread that was preempted in a restartable sequence. */
	if (run->paused_at && run->target == chain->regs->ip)
		return run->paused_at;
	run->paused_at = NULL;
	if (site->fast_ip == chain->regs->ip && site->fast_code)
		return site->fast_code;
	return ub_table_find(chain->thread->table, chain->regs->ip);
}

/*
 * Does the work that stands between the thread and user mode, and finds the code for regs->ip.
 * Returns UB_GO_ON with interrupts off, after which nothing that was checked can change.
 */
static enum ub_exit prepare(struct ub_chain *chain, const u8 **code)
{
	struct ub_space *space = chain->space;
	bool asked = false;
	int refreshes = 0;

	/* Doing this first saves making the checks twice. */
	if (ub_state_only_resumes())
		ub_boundary_resume(chain->regs);
	for (;;) {
		enum ub_standing standing = ub_thread_standing(chain->thread);
		enum ub_exit reason;
		unsigned long work;
		bool stale, admitted;

		local_irq_disable();
		ub_slices_pay_attention();
		work = ub_work_read();
		reason = check_cpu(chain, work, standing);
		admitted = standing == UB_ALLOWED &&
			   chain->thread->verdicts == READ_ONCE(space->admission.changes);
		stale = ub_sources_are_stale(&space->sources);
		forget_old_code(chain->thread, space);
		*code = find_code(chain);
		if (reason == UB_GO_ON && admitted && !ub_work_is_due(work) && !stale &&
		    *code > UB_REFUSED) {
			ub_text_enter();
			ub_work_load_vector_registers(work);
			return UB_GO_ON;
		}
		local_irq_enable();

		if (reason != UB_GO_ON)
			return reason;
		if (ub_work_is_due(work)) {
			ub_work_do(work, chain->regs);
		} else if (!admitted) {
			if (standing == UB_UNJUDGED && !ub_ask_for_verdict(chain))
				return UB_EXIT_MISSING;
		} else if (stale) {
			if (!ub_chain_may_sleep(chain) || refreshes++ == MAX_REFRESHES) {
				ub_background_refresh_soon(space);
				return UB_EXIT_MISSING;
			}
			ub_space_refresh(space);
		} else if (*code == UB_REFUSED) {
			return UB_EXIT_REFUSED;
		} else if (ub_ask_for_code(chain, asked)) {
			asked = true;
		} else {
			return UB_EXIT_MISSING;
		}
	}
}

/* Lets the fast loop start this path by itself, until the space next changes. */
static void cache_path(struct ub_chain *chain, const u8 *code)
{
	struct ub_site *site = chain->site;
	enum ub_syscall_class class = ub_syscall_class(site->nr);

	if (site->ip == chain->regs->ip && class >= UB_SYSCALL_PLAIN)
		ub_site_join_fast_loop(site, code, class == UB_SYSCALL_SPARE);
}

static int fast_syscalls_allowed(const struct ub_chain *chain)
{
	const struct ub_thread *thread = chain->thread;
	long left = ub_chain_syscalls_left(chain) - 1;

	if (thread->profile.unoptimised || ub_profiler_times_paths(thread) || thread->redirect)
		return 0;
	return ub_chain_is_eager(chain) ? left : clamp(ub_profiler_window_left(thread), 0L, left);
}

/*
 * A pointer that the verifier holds to be confined may have walked out of user space, and only the
 * bound on one slice keeps it inside the guards. So each starts the next as a checked one would.
 */
static bool may_resume(const struct ub_run *run)
{
	unsigned long confined = ub_arena_confined_at(run->paused_at);
	unsigned int number;

	for_each_set_bit(number, &confined, ARRAY_SIZE(run->paused))
		if (run->paused[number] - UB_POISON >= BIT(UB_ADDRESS_BITS) - UB_POISON)
			return false;
	return true;
}

static enum ub_exit leave_at_point(struct ub_chain *chain)
{
	struct ub_run *run = &chain->thread->run;
	const struct ub_image *image = ub_arena_owner(run->site ? run->site->fast_code : run->code);
	const struct ub_point *point = &image->view.points[run->target];

	chain->regs->ip = point->ip;
	chain->regs->sp += point->stack_delta;
	if (point->reason != UB_EXIT_BUDGET || !run->paused_at || !may_resume(run)) {
		run->paused_at = NULL;
		return point->reason;
	}
	run->target = point->ip;
	return UB_GO_ON;
}

/* Takes what the run's last slice has used from the budget of its path, which goes on. */
static void charge_path(struct ub_chain *chain, const struct ub_run *run)
{
	u32 renewals = run->renewed_in == __this_cpu_read(ub_fast_left) ? run->renewals : 0;

	if (run->site)
		chain->budget = ub_setting(budget);
	chain->budget -= (renewals + 1) * UB_QUANTUM - run->budget;
}

/* Called with interrupts off, and turns them on. Sets @reason if the run ends at a point. */
static int run_code(struct ub_chain *chain, const u8 *code, enum ub_exit *reason)
{
	bool cached = code == chain->site->fast_code;
	bool optimised = cached || ub_image_is_optimised(ub_arena_owner(code));
	struct ub_thread *thread = chain->thread;
	struct ub_run *run = &thread->run;
	bool timing = ub_setting(timing);
	u64 ns = 0;
	int outcome;

	chain->recording = !optimised && ub_trace_claim(&chain->space->trace, run, !chain->recording,
							!thread->profile.unoptimised);
	if (!optimised)
		ub_profiler_note_tracing_code(thread);
	else if (!chain->started && !cached)
		cache_path(chain, code);
	chain->started = true;
	ub_thread_grant_fast_loop(timing ? 0 : fast_syscalls_allowed(chain));
	run->flags = chain->regs->flags & ~UB_STATUS_FLAGS;
	run->kind = optimised ? UB_SLOT_OPTIMISED : UB_SLOT_TRACING;
	run->renewed_in = NO_SLICE;
	run->code = code;

	if (timing || !optimised)
		ns = local_clock();
	outcome = ub_run_code(run, run->paused_at ? NULL : code);
	if (timing || !optimised)
		ns = local_clock() - ns;
	if (timing)
		ub_stats_add_slice(ns, optimised);
	if (!optimised)
		ub_fallback_add_slice(thread, ns);
	if (outcome == UB_RUN_AT_SYSCALL && thread->timing)
		ub_profiler_stop_timing(thread, false);

	if (chain->recording)
		ub_trace_release(&chain->space->trace, run);
	if (run->site)
		chain->site = run->site;
	if (outcome >= UB_RUN_AT_SYSCALL)
		ub_state_note_interruption();
	if (outcome >= UB_RUN_AT_TARGET)
		charge_path(chain, run);
	if (outcome == UB_RUN_AT_POINT)
		*reason = leave_at_point(chain);
	else
		run->paused_at = NULL;
	ub_thread_count_fast_loop(thread);
	ub_ticks_end_slice();
	ub_thread_count_slice(thread, optimised, outcome);
	return outcome;
}

/*
 * Runs slices from regs->ip until the path ends. Returns why the thread must be handed back, or else
 * UB_GO_ON, and then @outcome is one up to UB_RUN_AT_SYSCALL.
 */
enum ub_exit ub_slice_run(struct ub_chain *chain, int *outcome)
{
	struct ub_run *run = &chain->thread->run;
	enum ub_exit reason;
	bool has_recorded = false;
	const u8 *code;

	chain->budget = ub_setting(budget);
	run->sites = chain->thread->sites;
	run->paused_at = NULL;
	while ((reason = prepare(chain, &code)) == UB_GO_ON) {
		*outcome = run_code(chain, code, &reason);
		has_recorded |= chain->recording;
		if (*outcome < UB_RUN_AT_SYSCALL)
			break;
		/* The thread is no longer in a syscall, so a signal must not restart one. */
		chain->regs->orig_ax = -1;
		if (*outcome == UB_RUN_AT_TARGET)
			chain->regs->ip = run->target;
		else if (*outcome == UB_RUN_AT_SYSCALL)
			break;
		reason = ub_run_go_on(reason, &chain->budget);
		if (reason != UB_GO_ON)
			break;
		if (chain->recording && ub_trace_cannot_wait_to_fold(&chain->space->trace))
			ub_trace_fold(&chain->space->trace);
	}
	if (has_recorded)
		ub_trace_fold(&chain->space->trace);
	return reason;
}
