// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>
#include <linux/vmalloc.h>

#include "../../kernel-hooks/hooks.h"
#include "../../kernel-hooks/syscall_entry.h"
#include "../../kernel-hooks/window.h"
#include "gate.h"
#include "layout.h"

extern const char ub_stub_pages[], ub_stub_pages_end[];

struct gate {
	unsigned long bound;
} __aligned(UB_GATE_SIZE);

static_assert(UB_STACK_FRAME + sizeof(struct ub_iret_frame) == UB_STACK_SIZE);
static_assert(offsetof(struct ub_iret_frame, sp) == UB_STACK_FRAME_SP);

static struct gate gates[UB_FASTCALL_CPUS] __aligned(PAGE_SIZE);
static DEFINE_MUTEX(switch_lock);
static bool is_on __read_mostly;
static void (*hide_windows)(void) __ro_after_init;

static unsigned int cpu_count(void)
{
	return min_t(unsigned int, nr_cpu_ids, UB_FASTCALL_CPUS);
}

unsigned int ub_gates_stack_pages(void)
{
	return DIV_ROUND_UP(cpu_count() * UB_STACK_SIZE, PAGE_SIZE);
}

static int map_own(struct mm_struct *mm, unsigned long offset, const void *start, size_t size,
		   enum ub_window_access access)
{
	int error = 0;
	size_t at;

	for (at = 0; at < size && !error; at += PAGE_SIZE)
		error = ub_window_map(mm, offset + at, vmalloc_to_pfn(start + at), access);
	return error;
}

/* Puts all that the stub needs into a new window. */
int ub_gates_map(struct mm_struct *mm, struct page *const *stacks)
{
	int i, error;

	error = map_own(mm, UB_STUBS, ub_stub_pages, ub_stub_pages_end - ub_stub_pages,
			UB_WINDOW_CODE) ?:
		map_own(mm, UB_GATES, gates, cpu_count() * UB_GATE_SIZE, UB_WINDOW_READ);
	for (i = 0; i < ub_gates_stack_pages() && !error; i++)
		error = ub_window_map(mm, UB_STACKS + i * PAGE_SIZE, page_to_pfn(stacks[i]),
				      UB_WINDOW_WRITE);
	return error;
}

static bool may_open(void)
{
	return READ_ONCE(is_on) && ub_entry_suits_thread();
}

/* @stacks are those of the current thread's window. */
void ub_gate_open(struct page *const *stacks)
{
	unsigned int cpu = smp_processor_id(), frame = cpu * UB_STACK_SIZE + UB_STACK_FRAME;

	lockdep_assert_irqs_disabled();
	if (cpu >= UB_FASTCALL_CPUS || !may_open())
		return;
	/* Pairs with shut_all(): it undoes this store, or its caller's change is seen below. */
	smp_store_mb(gates[cpu].bound, UB_FASTCALL_ENTRIES);
	if (!may_open()) {
		WRITE_ONCE(gates[cpu].bound, 0);
		return;
	}
	ub_window_expose(current->mm);
	ub_entry_borrow(UB_WINDOW_START + UB_STUBS + cpu * UB_STUB_SIZE,
			page_address(stacks[frame / PAGE_SIZE]) + offset_in_page(frame));
}

/* In an NMI that fell at @ip. If that is in a window, it is the current process's. */
unsigned long ub_gate_way_back(unsigned long ip, struct ub_iret_frame **frame)
{
	if (ip - UB_WINDOW_START >= PGDIR_SIZE)
		return 0;
	*frame = (void *)(UB_WINDOW_START + UB_STACKS + smp_processor_id() * UB_STACK_SIZE);
	return UB_WINDOW_START + UB_WAY_BACK;
}

static void shut_all(void)
{
	unsigned int cpu;

	/* Pairs with ub_gate_open(). */
	smp_mb();
	for (cpu = 0; cpu < cpu_count(); cpu++)
		if (READ_ONCE(gates[cpu].bound))
			WRITE_ONCE(gates[cpu].bound, 0);
}

int ub_gates_set_on(bool on)
{
	int error = 0;

	mutex_lock(&switch_lock);
	if (on && !is_on) {
		error = ub_platform_check_lockdown() ?: ub_entry_start();
		WRITE_ONCE(is_on, !error);
	} else if (!on && is_on) {
		WRITE_ONCE(is_on, false);
		shut_all();
		ub_entry_stop();
		hide_windows();
	}
	mutex_unlock(&switch_lock);
	return error;
}

bool ub_gates_are_on(void)
{
	return READ_ONCE(is_on);
}

static void switch_off(void)
{
	ub_gates_set_on(false);
}

/* @hide takes every window out of the user page tables. */
int ub_gates_init(void (*hide)(void))
{
	hide_windows = hide;
	return ub_window_init() ?: ub_entry_init(&(struct ub_entry_events){ shut_all, switch_off });
}

void ub_gates_exit(void)
{
	switch_off();
	ub_entry_exit();
}
