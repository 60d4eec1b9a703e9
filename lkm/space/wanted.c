// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/mm_types.h>
#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "wanted.h"

/* On each side of the stack pointer. */
#define STACK_BYTES_READ 2048
#define WORDS_AT_ONCE 32

static u64 *slot_of(struct ub_wanted *wanted, unsigned long ip)
{
	return &wanted->slots[hash_long(ip, UB_WANTED_BITS)];
}

/* May be called in an interrupt. */
void ub_wanted_note_hint(struct ub_wanted *wanted, unsigned long ip)
{
	u64 *slot = slot_of(wanted, ip), held = READ_ONCE(*slot);

	if (!held || held & UB_WANTED_HINT)
		WRITE_ONCE(*slot, ip | UB_WANTED_HINT);
}

static void note_code_pointers(struct ub_wanted *wanted, unsigned long at)
{
	const struct mm_struct *mm = current->mm;
	unsigned long words[WORDS_AT_ONCE];
	unsigned int i;

	if (copy_from_user_nofault(words, (void __user *)at, sizeof(words)))
		return;
	for (i = 0; i < WORDS_AT_ONCE; i++)
		if (words[i] - mm->start_code < mm->end_code - mm->start_code)
			ub_wanted_note_hint(wanted, words[i]);
}

/* The heap or the program's data. Anywhere else a register could name a device, or be no pointer. */
static bool is_plain_memory(unsigned long at, unsigned long size)
{
	const struct mm_struct *mm = current->mm;

	if (at >= TASK_SIZE_MAX || !IS_ALIGNED(at, sizeof(long)))
		return false;
	return (at >= mm->start_brk && at + size <= READ_ONCE(mm->brk)) ||
	       (at >= mm->start_data && at + size <= mm->end_data);
}

/*
 * Above the stack pointer lie the places that the thread will return to, and below it those of the
 * calls that it has just made. A caller that works through a table of handlers keeps its place in a
 * saved register. Each of these would otherwise be found by a request of its own.
 */
static void note_hints(struct ub_wanted *wanted, const struct pt_regs *regs)
{
	const unsigned long saved[] = { regs->bx, regs->bp, regs->r12, regs->r13, regs->r14, regs->r15 };
	const long step = WORDS_AT_ONCE * sizeof(long);
	long i;

	for (i = -STACK_BYTES_READ; i < STACK_BYTES_READ; i += step)
		note_code_pointers(wanted, ALIGN_DOWN(regs->sp, step) + i);
	for (i = 0; i < ARRAY_SIZE(saved); i++)
		if (is_plain_memory(saved[i], step))
			note_code_pointers(wanted, saved[i]);
}

/* A path of the current thread has ended at regs->ip. */
void ub_wanted_note_miss(struct ub_wanted *wanted, const struct pt_regs *regs)
{
	u64 *slot = slot_of(wanted, regs->ip), held = READ_ONCE(*slot);

	WRITE_ONCE(wanted->latest, regs->ip);
	WRITE_ONCE(wanted->misses, READ_ONCE(wanted->misses) + 1);
	if (held == regs->ip)
		return;
	WRITE_ONCE(*slot, regs->ip);
	if (!held || held & UB_WANTED_HINT)
		note_hints(wanted, regs);
}

/* Of the misses alone. */
unsigned int ub_wanted_count(const struct ub_wanted *wanted)
{
	unsigned int i, count = 0;

	for (i = 0; i < ARRAY_SIZE(wanted->slots); i++)
		count += (s64)READ_ONCE(wanted->slots[i]) > 0;
	return count;
}

size_t ub_wanted_take(struct ub_wanted *wanted, u64 *addresses, size_t room)
{
	size_t i, count = 0;

	for (i = 0; i < ARRAY_SIZE(wanted->slots) && count < room; i++) {
		addresses[count] = xchg(&wanted->slots[i], 0);
		count += !!addresses[count];
	}
	return count;
}
