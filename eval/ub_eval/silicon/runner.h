/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The user-mode runner: a preloaded library that runs images as the module does. A controller
 * reads and writes the variables below while the runner waits for it. layout.py mirrors them.
 */
#ifndef UB_RUNNER_H
#define UB_RUNNER_H

#include "code/run.h"

#define ARENA_SIZE		UB_ARENA_SIZE
#define STUBS_SIZE		0x10000
#define STACK_SIZE		0x10000
#define TABLE_BITS		16
#define TABLE_MULTIPLIER	0x61c88647
#define MAX_POINTS		0x100000
#define MAX_SAMPLES		0x10000
#define VECTOR_STATE_SIZE	4096
#define EMPTY_PATH_SIZE		5	/* a stub's jump to its site, just before it resumes */

/* How the program's code was left. */
#define LEFT_AT_SYSCALL		0	/* translated code; r11 is the address after it */
#define LEFT_AT_TARGET		1	/* translated code; r11 is the address to continue at */
#define LEFT_AT_POINT		2	/* translated code; the frame names the point */
#define LEFT_AT_SITE		3	/* a patched syscall; r11 is the address after it */
#define LEFT_AT_SIGNAL		4	/* original code, in a single run */

#define HOST_FLAGS		128
#define HOST_IP			136
#define HOST_STARTED		144
#define HOST_ENDED		152
#define HOST_LEFT_AT		160
#define HOST_ON_LEAVING		168
#define HOST_SIZE		176

#ifndef __ASSEMBLY__

#include <stdbool.h>

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, REGISTER_COUNT = 16 };

#define FLAG_TRAP	0x100

struct cpu {
	__u64 regs[REGISTER_COUNT];
	__u64 flags;
	__u64 ip;
};

/* The real registers, as slice.S loads and saves them. */
struct host {
	struct cpu cpu;
	__u64 started, ended;	/* time stamps */
	__u64 left_at;
	void (*on_leaving)(void);	/* sets the rest to what runs next */
};

/* An empty path makes only the jumps that lead into and out of a path of its side. */
enum mode { MODE_NATIVE, MODE_TRANSLATED, MODE_EMPTY_NATIVE, MODE_EMPTY_TRANSLATED };
enum event { EVENT_READY, EVENT_MISSING, EVENT_TRACED, EVENT_BATCH, EVENT_STOPPED, EVENT_CRASHED };
enum command { COMMAND_CONTINUE, COMMAND_SYSCALL, COMMAND_RUN };

struct control {
	struct cpu program;
	struct cpu until;	/* a stepped single run stops in this state */
	__u64 until_flags;	/* those that must match there */
	__u64 fs_base, gs_base;
	__u64 mode;
	__u64 step_limit;	/* not zero: single-step, and count the instructions */
	__u64 budget;
	__u64 trace_length;	/* zero: never report the trace */
	__u64 optimised_start, optimised_end;	/* of that image's code */
	__u64 batch_length;
	__u64 sample_count;
	__u64 fault_count;
	__u64 trace_count;
	__u64 steps;
	__u64 slices;
	__u64 exit_reason;
	__u64 signal;
	__u64 busy_ticks;	/* in the program's code and its syscalls */
	__u64 tracing_ticks;	/* the part of them in tracing images */
	__u64 syscall[7];	/* number and arguments; the result replaces the number */
};

/* One path, from the return of a syscall to the next. */
struct sample {
	__u64 from, to;
	__u64 ticks;
	__u64 lookups;
	__u64 traced;		/* blocks run in tracing images */
	__u64 exit_reason, exit_ip;
};

struct slot {
	__u64 ip;
	__u64 code;		/* zero in a free slot */
};

struct fault {
	__u32 offset;		/* in the arena */
	__u32 point;
};

#pragma GCC visibility push(hidden)

/* Each file uses only those before it. slice.S: */
extern struct host ub_host;
extern __u64 ub_frame[UB_FRAME_SIZE / 8];
extern char ub_stubs[], ub_slice_start[], ub_slice_end[];
extern char ub_exit_point[], ub_exit_signal[], ub_exit_empty[], ub_leave[];
#define FRAME(slot) ub_frame[UB_FRAME_##slot / 8]
void ub_set_frame_constants(void);
_Noreturn void ub_resume(void);

/* channel.c */
extern struct control ub_control;
void ub_open_channel(int descriptor, void (*begin_single_run)(void));
void ub_tell(enum event event);
long ub_syscall(long number, long a, long b, long c, long d, long e, long f);

/* traps.c */
extern bool ub_single_run;
extern char ub_syscall_selector;
void ub_catch_traps(void);

/* dispatch.c, which start.c starts */
void ub_dispatch(void);
void ub_begin_single_run(void);

#pragma GCC visibility pop

#endif /* __ASSEMBLY__ */
#endif /* UB_RUNNER_H */
