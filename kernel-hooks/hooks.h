/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the module takes from kernel internals. Only this folder tells kernels apart. It
 * knows nothing of lkm/, which hands over its callbacks at start-up.
 */
#ifndef UB_HOOKS_H
#define UB_HOOKS_H

#include <linux/percpu.h>
#include <linux/security.h>
#include <linux/static_call.h>
#include <linux/types.h>
#include <asm/unistd.h>

#include "compat.h"

struct file;
struct inode;
struct mm_struct;
struct page;
struct pt_regs;
struct task_struct;
struct tracepoint;
struct vm_area_struct;

/* mitigations.c */
extern bool ub_syscalls_need_guards;
int ub_mitigations_init(void);
ssize_t ub_mitigations_list(char *page);
bool ub_mitigations_flush_for_reuse(void);

/* text.c */
DECLARE_PER_CPU(unsigned long, ub_text_seen);
extern unsigned long ub_text_epoch;
int ub_text_init(void);
void ub_text_write(const void *address, const void *bytes, size_t size);
void ub_text_erase(const void *address, size_t size);
void ub_text_catch_up(void);
void ub_text_forget_predictions(void);

/* Comes between finding code and running it, with interrupts off. */
static inline void ub_text_enter(void)
{
	/* Pairs with ub_text_write(), which comes before the code can be found. */
	smp_rmb();
	if (unlikely(__this_cpu_read(ub_text_seen) != READ_ONCE(ub_text_epoch)))
		ub_text_catch_up();
}

/* platform.c */
int ub_platform_check(void);
bool ub_platform_needs_user_mode(void);
bool ub_platform_is_observed(void);

/* Only tracefs asks this before it makes a kprobe. Code in ring 0 deserves the question too. */
static inline int ub_platform_check_lockdown(void)
{
	return security_locked_down(LOCKDOWN_KPROBES);
}

/* hook.c. Each syscall takes one from the countdown, and asks @wants once that is spent. */
DECLARE_PER_CPU(int, ub_countdown);
DECLARE_STATIC_CALL(ub_dispatch, long (const struct pt_regs *regs, unsigned int nr));
extern const char ub_trampoline[], ub_trampoline_in_place[];
int ub_hook_init(bool (*wants)(struct pt_regs *regs, unsigned int nr),
		 long (*run)(struct pt_regs *regs, unsigned int nr));
int ub_hook_attach(void);
void ub_hook_detach(void);

/* Linux reserves this number and does not implement it. */
#define UB_SPARE_SYSCALL __NR_tuxcall

/* tasks.c. The events run in atomic context. */
struct ub_task_events {
	void (*switching)(struct task_struct *next);
	void (*forked)(struct task_struct *child);
	void (*executed)(void);
	void (*exiting)(void);
};

int ub_tasks_init(const struct ub_task_events *handlers);
void ub_tasks_exit(void);
bool ub_task_is_interruptible(const struct task_struct *task);
void ub_task_interrupt(struct task_struct *task);
u64 ub_task_cpu_ns(void);
u64 ub_task_program(void);

/* ticks.c */
extern const char ub_after_slice[];
int ub_ticks_init(const void *loop, const void *loop_end, void (*on_user_tick)(unsigned long ip));
void ub_ticks_exit(void);
void ub_ticks_end_slice(void);

/* boundary.c: the work that the kernel does between a syscall and user mode. */
struct ub_quiet_exit {
	struct callback_head work;
	bool pending;
};

int ub_boundary_init(void);
long ub_boundary_enter(struct pt_regs *regs, unsigned long work);
void ub_boundary_leave(struct pt_regs *regs, unsigned long work);
void ub_boundary_leave_quietly(struct ub_quiet_exit *quiet);
void ub_boundary_resume(struct pt_regs *regs);

/* nmi.c. What `iretq` takes. */
struct ub_iret_frame {
	unsigned long ip, cs, flags, sp, ss;
};

/* For an NMI at @ip in an extension's own code: its way back and room for the frame, or else 0. */
#define UB_WAY_BACK_SIZE 16
DECLARE_STATIC_CALL(ub_other_way_back, unsigned long (unsigned long ip, struct ub_iret_frame **frame));
extern const char ub_nmi_return[];
DECLARE_PER_CPU(long, ub_nmi_detours);
int ub_nmi_init(void);
void ub_nmi_exit(void);

/* memory.c */
extern void *ub_probe_byte;
int ub_memory_init(unsigned long guard_below, unsigned long guard_above, unsigned long probe_span);
void ub_memory_exit(void);
bool ub_memory_is_vdso(const struct vm_area_struct *vma);
bool ub_memory_is_device(const struct vm_area_struct *vma);
const struct path *ub_file_user_path(struct file *file);
struct page *ub_memory_get_page(struct mm_struct *mm, unsigned long address);

/* changes.c. The events run with interrupts on, and must not sleep. */
struct ub_change_events {
	void (*writing)(const struct inode *inode);
	void (*mapped_device)(const struct mm_struct *mm);
};

int ub_changes_init(const struct ub_change_events *handlers);
void ub_changes_exit(void);

#endif /* UB_HOOKS_H */
