// SPDX-License-Identifier: GPL-2.0
/*
 * Decides what runs next, by the rules of lkm/code/run.h. The program's vector state stays in the
 * registers throughout, so nothing here may call libc.
 */
#include <asm/prctl.h>
#include <linux/prctl.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "runner.h"

#define SYSCALL_SIZE 2
/* SSE, AVX and the three parts of AVX-512. The CPU ignores those that it lacks. */
#define VECTOR_COMPONENTS 0xe6

_Static_assert(offsetof(struct host, cpu.flags) == HOST_FLAGS, "slice.S");
_Static_assert(offsetof(struct host, cpu.ip) == HOST_IP, "slice.S");
_Static_assert(offsetof(struct host, started) == HOST_STARTED, "slice.S");
_Static_assert(offsetof(struct host, ended) == HOST_ENDED, "slice.S");
_Static_assert(offsetof(struct host, left_at) == HOST_LEFT_AT, "slice.S");
_Static_assert(offsetof(struct host, on_leaving) == HOST_ON_LEAVING, "slice.S");
_Static_assert(sizeof(struct host) == HOST_SIZE, "slice.S");

struct slot ub_table[1 << TABLE_BITS];		/* program address to entry */
struct slot ub_resumes[1 << TABLE_BITS];	/* address after a patched syscall to its stub */
struct ub_point ub_points[MAX_POINTS];
struct sample ub_samples[MAX_SAMPLES];
__u32 ub_trace[UB_TRACE_SLOTS];
__u8 ub_vectors[VECTOR_STATE_SIZE] __attribute__((aligned(64)));

static struct cpu *const program = &ub_control.program;
static struct cpu *const host = &ub_host.cpu;
static struct sample path;
static __u64 path_started;
static bool in_empty_path, in_tracing_image;

static __u64 look_up(const struct slot *table, __u64 ip)
{
	__u32 index = (__u32)ip * TABLE_MULTIPLIER >> (32 - TABLE_BITS);

	while (table[index].code && table[index].ip != ip)
		index = (index + 1) % (1 << TABLE_BITS);
	return table[index].code;
}

static void load_program(__u64 target)
{
	*host = *program;
	host->ip = target;
	if (ub_control.step_limit)
		host->flags |= FLAG_TRAP;
}

static void go_native(void)
{
	load_program(look_up(ub_resumes, program->ip) ?: program->ip);
}

static void end_single_run(void)
{
	ub_syscall_selector = SYSCALL_DISPATCH_FILTER_ALLOW;
	asm volatile("xsave64 %0" : "+m"(ub_vectors) : "a"(VECTOR_COMPONENTS), "d"(0));
	for (;;)
		ub_tell(EVENT_STOPPED);
}

static void end_traced_path(void)
{
	__u64 count = FRAME(TRACE_COUNT);

	path.traced += count - ub_control.trace_count;
	if (count && ub_trace[(count - 1) % UB_TRACE_SLOTS])
		ub_trace[count++ % UB_TRACE_SLOTS] = 0;
	FRAME(TRACE_COUNT) = ub_control.trace_count = count;
}

static void hand_back(enum ub_exit reason)
{
	end_traced_path();
	path.exit_reason = ub_control.exit_reason = reason;
	path.exit_ip = program->ip;
	if (ub_single_run)
		end_single_run();
	go_native();
}

static void go_translated(void)
{
	__u64 entry = look_up(ub_table, program->ip);

	if (!entry) {
		ub_tell(EVENT_MISSING);
		entry = look_up(ub_table, program->ip);
	}
	if (!entry) {
		hand_back(UB_EXIT_MISSING);
		return;
	}
	/* The optimised image logs nothing, so what is logged after it does not follow on. */
	in_tracing_image = entry < ub_control.optimised_start || entry >= ub_control.optimised_end;
	if (!in_tracing_image)
		end_traced_path();
	ub_control.slices++;
	FRAME(R9) = program->regs[R9];
	FRAME(R10) = program->regs[R10];
	FRAME(R11) = program->regs[R11];
	load_program(entry);
	host->regs[RSP] = (__u64)ub_frame;
	host->regs[R9] = program->regs[RSP];
	host->regs[R10] = 0;
	host->regs[R11] = entry;
}

static void continue_translated(enum ub_exit reason)
{
	long budget = FRAME(BUDGET);

	reason = ub_run_go_on(reason, &budget);
	FRAME(BUDGET) = budget;
	if (reason != UB_GO_ON) {
		hand_back(reason);
		return;
	}
	path.lookups++;
	go_translated();
}

static void start_path(void)
{
	path = (struct sample){ .from = program->ip, .exit_reason = UB_GO_ON };
	path_started = 0;
	if (ub_control.mode == MODE_NATIVE) {
		go_native();
	} else if (ub_control.mode == MODE_EMPTY_NATIVE) {
		in_empty_path = true;
		load_program(look_up(ub_resumes, program->ip) - EMPTY_PATH_SIZE);
	} else if (ub_control.mode == MODE_EMPTY_TRANSLATED) {
		in_empty_path = true;
		load_program((__u64)ub_exit_empty);
	} else {
		FRAME(FS_BASE) = ub_control.fs_base;
		FRAME(GS_BASE) = ub_control.gs_base;
		FRAME(FLAGS) = program->flags & ~(UB_STATUS_FLAGS | FLAG_TRAP);
		FRAME(BUDGET) = ub_control.budget;
		FRAME(TRACE_COUNT) = ub_control.trace_count;
		FRAME(TRACE_RING) = (__u64)ub_trace;
		if (!ub_run_accepts_flags(program->flags & ~FLAG_TRAP))
			hand_back(UB_EXIT_STATE);
		else
			go_translated();
	}
}

static void end_path(void)
{
	path.to = program->ip;
	path.ticks = ub_host.ended - path_started;
	if (path.from)
		ub_samples[ub_control.sample_count++ % MAX_SAMPLES] = path;
	path.from = 0;
}

static void make_syscall(void)
{
	__u64 *regs = program->regs;

	regs[RCX] = program->ip;
	regs[R11] = program->flags;
	if (ub_single_run) {
		ub_control.exit_reason = UB_EXIT_SYSCALL;
		end_single_run();
	}
	end_path();
	if (ub_control.trace_length && ub_control.trace_count >= ub_control.trace_length)
		ub_tell(EVENT_TRACED);
	else if (ub_control.sample_count >= ub_control.batch_length)
		ub_tell(EVENT_BATCH);
	ub_control.busy_ticks -= __builtin_ia32_rdtsc();
	regs[RAX] = ub_syscall(regs[RAX], regs[RDI], regs[RSI], regs[RDX], regs[R10], regs[R8],
			       regs[R9]);
	ub_control.busy_ticks += __builtin_ia32_rdtsc();
	start_path();
}

static void recover_program(__u64 ip, int stack_delta)
{
	*program = *host;
	program->ip = ip;
	program->regs[RSP] = host->regs[R9] + stack_delta;
	program->regs[R9] = FRAME(R9);
	program->regs[R10] = FRAME(R10);
	program->regs[R11] = FRAME(R11);
}

static void left_at_syscall(void)
{
	recover_program(host->regs[R11], 0);
	if (ub_single_run || look_up(ub_resumes, program->ip)) {
		end_traced_path();
		make_syscall();
	} else {
		/* Original code is timed across a syscall that is not patched, so this is too. */
		program->ip -= SYSCALL_SIZE;
		hand_back(UB_EXIT_SYSCALL);
	}
}

static void left_at_point(void)
{
	const struct ub_point *point = &ub_points[(__u32)FRAME(POINT)];

	recover_program(point->ip, point->stack_delta);
	continue_translated(point->reason);
}

static void left_at_site(void)
{
	if (in_empty_path) {
		in_empty_path = false;
		end_path();
		go_native();
		return;
	}
	*program = *host;
	program->ip = host->regs[R11];
	make_syscall();
}

/* Called with ub_host as the program's code left it; sets it to what runs next. */
void ub_dispatch(void)
{
	path_started = path_started ?: ub_host.started;
	if (ub_host.started)
		ub_control.busy_ticks += ub_host.ended - ub_host.started;
	if (in_tracing_image)
		ub_control.tracing_ticks += ub_host.ended - ub_host.started;
	in_tracing_image = false;
	switch (ub_host.left_at) {
	case LEFT_AT_SYSCALL:
		left_at_syscall();
		break;
	case LEFT_AT_TARGET:
		recover_program(host->regs[R11], 0);
		continue_translated(UB_GO_ON);
		break;
	case LEFT_AT_POINT:
		left_at_point();
		break;
	case LEFT_AT_SITE:
		left_at_site();
		break;
	case LEFT_AT_SIGNAL:
		host->ip = program->ip;
		*program = *host;
		end_single_run();
	}
}

/* Runs from the controller's state to the first syscall, hand-back or signal. */
void ub_begin_single_run(void)
{
	ub_single_run = true;
	ub_control.exit_reason = UB_GO_ON;
	ub_control.signal = ub_control.slices = ub_control.steps = 0;
	ub_syscall(SYS_arch_prctl, ARCH_SET_FS, ub_control.fs_base, 0, 0, 0, 0);
	ub_syscall(SYS_arch_prctl, ARCH_SET_GS, ub_control.gs_base, 0, 0, 0, 0);
	asm volatile("xrstor64 %0" : : "m"(ub_vectors), "a"(VECTOR_COMPONENTS), "d"(0));
	start_path();
	if (ub_control.mode == MODE_NATIVE) {
		/* The registers are arbitrary, so a syscall must become SIGSYS and never be made. */
		ub_syscall_selector = SYSCALL_DISPATCH_FILTER_BLOCK;
	}
	ub_resume();
}
