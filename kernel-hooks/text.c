// SPDX-License-Identifier: GPL-2.0
/*
 * Writes code into the module's text without interrupting another CPU. Each CPU serialises itself
 * before it next runs such code, and one that never does is never disturbed.
 */
#include <linux/cpumask.h>
#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <asm/msr.h>
#include <asm/nospec-branch.h>
#include <asm/sync_core.h>
#include <asm/text-patching.h>

#include "hooks.h"
#include "symbols.h"

#define LEAST_JIFFIES_BETWEEN_FLUSHES (HZ / 20)

DEFINE_STATIC_CALL_NULL(ub_poke_copy, text_poke_copy);
DEFINE_STATIC_CALL_NULL(ub_poke_set, text_poke_set);

DEFINE_PER_CPU(unsigned long, ub_text_seen);
unsigned long ub_text_epoch __read_mostly;
static struct cpumask have_run_code;

int ub_text_init(void)
{
	if (ub_symbol_bind(ub_poke_copy, true, "text_poke_copy") &&
	    ub_symbol_bind(ub_poke_set, true, "text_poke_set"))
		return 0;
	return -ENOENT;
}

/* Callers of this and the next two exclude each other. Nothing may be running in the range. */
void ub_text_write(const void *address, const void *bytes, size_t size)
{
	static_call(ub_poke_copy)((void *)address, bytes, size);
	WRITE_ONCE(ub_text_epoch, ub_text_epoch + 1);
	/* Pairs with ub_text_enter(). */
	smp_wmb();
}

void ub_text_erase(const void *address, size_t size)
{
	static_call(ub_poke_set)((void *)address, INT3_INSN_OPCODE, size);
}

static void flush_predictors(void *unused)
{
	asm volatile("wrmsr" : : "c"(MSR_IA32_PRED_CMD), "a"(PRED_CMD_IBPB), "d"(0) : "memory");
}

/* Comes before memory that has held code is written again. It sleeps to keep to a rate. */
void ub_text_forget_predictions(void)
{
	static u64 not_before;
	u64 now = get_jiffies_64();

	if (!ub_mitigations_flush_for_reuse())
		return;
	if (now < not_before)
		schedule_timeout_uninterruptible(not_before - now);
	on_each_cpu_mask(&have_run_code, flush_predictors, NULL, true);
	not_before = get_jiffies_64() + LEAST_JIFFIES_BETWEEN_FLUSHES;
}

void ub_text_catch_up(void)
{
	lockdep_assert_irqs_disabled();
	if (!__this_cpu_read(ub_text_seen))
		cpumask_set_cpu(smp_processor_id(), &have_run_code);
	__this_cpu_write(ub_text_seen, READ_ONCE(ub_text_epoch));
	sync_core();
}
