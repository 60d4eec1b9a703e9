/* Plays a stream of syscalls to the policy, standing in for the module, the daemon and the CPU. */
#include <stdlib.h>

#include "../../lkm/policy/memory.h"

#define SITES 32
#define RUN_LOOP_NS 100
#define HAND_BACK_NS 400
#define TRACING_SLOWDOWN 3
#define TRACED_PATHS 2048
#define DAEMON_NS 20000000

/* A syscall and the path after it. A path with no translated time always hands back. */
struct call {
	__u32 site, kernel_ns, native_ns, translated_ns;
};

struct process {
	__u64 program;
	struct ub_prices prices;
	__u32 aftermath_ns; /* what a transition adds to the next syscall, where no path's time shows it */
	__u32 fragments;    /* still to be translated */
	__u32 traced_paths; /* TRACED_PATHS or more means optimised */
	__u32 late_site, late_paths; /* so many of that site's paths still fall back to tracing code */
	__u32 late_gaps;             /* with so many others between two */
	__u32 switched_off;
};

struct totals {
	__s64 syscalls, bypassed, requests, surveys, trial_windows;
	__s64 real_ns, priced_ns;
	__s64 stock_real_ns, stock_ns, eager_ns; /* had it always run natively, or warm and translated */
	struct ub_gain gain;
};

struct thread {
	struct process process;
	struct totals totals;
	__u64 stage, follow;
	/* Python sees no further. */
	struct ub_memory *memory;
	struct ub_policy policy;
	struct ub_window window;
	struct ub_path_times native[SITES], translated[SITES];
	__s64 answer_at_ns;
	__u64 position;
};

struct ub_memory *new_memory(void)
{
	return calloc(1, sizeof(struct ub_memory));
}

struct thread *new_thread(struct ub_memory *memory, __u32 seed)
{
	struct thread *thread = calloc(1, sizeof(*thread));

	thread->memory = memory;
	ub_policy_init(&thread->policy, seed);
	return thread;
}

static bool is_optimised(const struct thread *thread)
{
	return thread->process.traced_paths >= TRACED_PATHS &&
	       thread->totals.real_ns >= thread->answer_at_ns;
}

static void close_window(struct thread *thread)
{
	struct ub_window *window = &thread->window;

	window->prices = thread->process.prices;
	window->optimised = is_optimised(thread);
	window->asking = window->waiting = thread->totals.real_ns < thread->answer_at_ns;
	for (int site = 0; thread->policy.plan.timed && site < SITES; site++)
		ub_survey_add_site(&window->survey, window->prices, 1ULL << site,
				   &thread->native[site], &thread->translated[site]);
}

static void next_window(struct thread *thread)
{
	struct ub_policy *policy = &thread->policy;

	close_window(thread);
	if (ub_policy_step(policy, &thread->window, &thread->totals.gain))
		ub_memory_consult(thread->memory, thread->process.program, policy);
	thread->window = (struct ub_window){};
	memset(thread->translated, 0, sizeof(thread->translated));
	if (policy->stage == UB_STAGE_SURVEYING) {
		memset(thread->native, 0, sizeof(thread->native));
		thread->totals.surveys++;
	}
	thread->totals.trial_windows += policy->stage == UB_STAGE_TRIAL;
	thread->stage = policy->stage;
	thread->follow = policy->finding.follow;
}

static void ask_daemon(struct thread *thread)
{
	thread->answer_at_ns = thread->totals.real_ns + DAEMON_NS;
	thread->window.requests++;
	thread->totals.requests++;
}

/* The time of a path that starts in translated code, or 0 if it ends in a hand-back. */
static __u32 run_translated(struct thread *thread, const struct call *call)
{
	struct process *process = &thread->process;

	if (process->fragments) {
		process->fragments--;
		thread->window.missed++;
		ask_daemon(thread);
		return 0;
	}
	if (!is_optimised(thread)) {
		if (++process->traced_paths == TRACED_PATHS)
			ask_daemon(thread);
	} else if (call->site == process->late_site && process->late_paths &&
		   thread->position % (process->late_gaps + 1) == 0) {
		process->late_paths--;
	} else {
		return call->translated_ns;
	}
	thread->window.unoptimised++;
	return call->translated_ns * TRACING_SLOWDOWN;
}

static void make_call(struct thread *thread, const struct call *call)
{
	const struct process *process = &thread->process;
	const struct ub_plan *plan = &thread->policy.plan;
	bool followed = plan->follow >> call->site & 1 && !process->switched_off;
	__u32 unready = ub_window_unready(&thread->window);
	__u32 translated_ns = followed ? run_translated(thread, call) : 0;
	__s64 native_ns = call->native_ns + process->prices.measured_ns;
	__s64 path_ns = translated_ns ? translated_ns + RUN_LOOP_NS : native_ns + followed * HAND_BACK_NS;
	__s64 ns = call->kernel_ns + path_ns + (translated_ns ? 0 : process->aftermath_ns);
	__s64 surcharge_ns = ub_surcharge_ns(process->prices);
	__s64 stock_ns = call->kernel_ns + native_ns + process->aftermath_ns;
	struct totals *totals = &thread->totals;

	if (plan->timed)
		ub_path_times_add(&(followed ? thread->translated : thread->native)[call->site], path_ns,
				  !translated_ns, ub_window_unready(&thread->window) != unready);
	thread->window.cpu_ns += ns;
	thread->window.syscalls += !process->switched_off;
	thread->window.bypassed += !!translated_ns;
	thread->window.spoilt |= process->switched_off;
	totals->syscalls++;
	totals->bypassed += !!translated_ns;
	totals->real_ns += ns;
	totals->priced_ns += ns + (translated_ns ? 0 : surcharge_ns);
	totals->stock_real_ns += stock_ns;
	totals->stock_ns += stock_ns + surcharge_ns;
	totals->eager_ns += call->translated_ns ? call->kernel_ns + call->translated_ns + RUN_LOOP_NS :
						  stock_ns + surcharge_ns + HAND_BACK_NS;
}

/* Makes @syscalls of @calls, going round them from where the last run stopped. */
void run(struct thread *thread, const struct call *calls, __u64 count, __u64 syscalls)
{
	const struct ub_plan *plan = &thread->policy.plan;

	while (syscalls--) {
		make_call(thread, &calls[thread->position++ % count]);
		if (thread->window.syscalls >= plan->syscalls ||
		    (plan->follow && thread->totals.real_ns < thread->answer_at_ns))
			next_window(thread);
	}
}

void end_thread(struct thread *thread)
{
	close_window(thread);
	if (ub_policy_finish(&thread->policy, &thread->window, &thread->totals.gain))
		ub_memory_consult(thread->memory, thread->process.program, &thread->policy);
}
