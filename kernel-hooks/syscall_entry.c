// SPDX-License-Identifier: GPL-2.0
#include <linux/binfmts.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/stop_machine.h>
#include <linux/task_work.h>
#include <linux/tracepoint.h>
#include <asm/msr.h>

#include "hooks.h"
#include "symbols.h"
#include "syscall_entry.h"

DEFINE_STATIC_CALL_NULL(ub_stop_cpu, stop_one_cpu);
DEFINE_STATIC_CALL_NULL(ub_add_observer_work, task_work_add);

static DEFINE_PER_CPU(const struct mm_struct *, borrower);
static struct ub_entry_events tell __ro_after_init;
static struct tracepoint *switching __ro_after_init, *executing __ro_after_init;
static unsigned long kernel_entry;
/* Set when a change of observers could not be followed to its end. */
static bool has_lost_track;

/* Each way to give a running thread syscall work. ptrace stops the thread first. */
static const char *const observer_functions[] = {
	"__x64_sys_seccomp", "prctl_set_seccomp", "set_syscall_user_dispatch",
#ifdef CONFIG_IA32_EMULATION
	"__ia32_sys_seccomp",
#endif
#ifdef CONFIG_HAVE_SYSCALL_TRACEPOINTS
	"syscall_regfunc",
#endif
};

static struct kprobe observer_probes[ARRAY_SIZE(observer_functions)];

bool ub_entry_suits_thread(void)
{
	return !READ_ONCE(current_thread_info()->syscall_work) && !READ_ONCE(has_lost_track);
}

/* The stub passes other syscalls on through @way_to_kernel, whose sp it fills in. */
void ub_entry_borrow(unsigned long stub, struct ub_iret_frame *way_to_kernel)
{
	lockdep_assert_irqs_disabled();
	*way_to_kernel = (struct ub_iret_frame){
		.ip = kernel_entry, .cs = __KERNEL_CS, .flags = X86_EFLAGS_FIXED, .ss = __KERNEL_DS,
	};
	__this_cpu_write(borrower, current->mm);
	wrmsrq(MSR_LSTAR, stub);
}

static void take_back(void)
{
	if (likely(!__this_cpu_read(borrower)))
		return;
	wrmsrq(MSR_LSTAR, kernel_entry);
	__this_cpu_write(borrower, NULL);
}

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	take_back();
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	take_back();
}

static int do_nothing(void *unused)
{
	return 0;
}

/* From the threads of @mm, or of all if NULL, by a context switch. None may borrow any more. */
void ub_entry_reclaim(const struct mm_struct *mm)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct mm_struct *holder = READ_ONCE(per_cpu(borrower, cpu));

		if (holder && (!mm || holder == mm))
			static_call(ub_stop_cpu)(cpu, do_nothing, NULL);
	}
}

static void after_observer_change(struct callback_head *work)
{
	tell.observers_changed();
	kfree(work);
	module_put(THIS_MODULE);
}

/* The change is complete only when the syscall that makes it is about to return. */
static int before_observer_change(struct kprobe *probe, struct pt_regs *regs)
{
	struct callback_head *work = kmalloc(sizeof(*work), GFP_ATOMIC | __GFP_NOWARN);

	if (work && !(current->flags & PF_KTHREAD) && try_module_get(THIS_MODULE)) {
		init_task_work(work, after_observer_change);
		if (!static_call(ub_add_observer_work)(current, work, TWA_RESUME))
			return 0;
		module_put(THIS_MODULE);
	}
	kfree(work);
	WRITE_ONCE(has_lost_track, true);
	tell.observers_changed();
	return 0;
}

static void stop_watching(unsigned int probe_count)
{
	while (probe_count--)
		unregister_kprobe(&observer_probes[probe_count]);
	tracepoint_probe_unregister(executing, on_exec, NULL);
	tracepoint_probe_unregister(switching, on_switch, NULL);
	tracepoint_synchronize_unregister();
}

static const char *objection(void)
{
	if (boot_cpu_has(X86_FEATURE_VMX) && ub_symbol_exists("kvm_find_user_return_msr"))
		return "KVM is loaded, and on this CPU would keep a stale pointer to it";
	if (boot_cpu_has(X86_FEATURE_ENTRY_IBPB))
		return "the kernel is set to flush the predictors at every entry";
	/* This is what keeps the address after a syscall canonical, as sysret needs it. */
	if (TASK_SIZE_MAX >> __VIRTUAL_MASK_SHIFT)
		return "the last page of user space can be mapped";
	return NULL;
}

int ub_entry_start(void)
{
	const char *reason = objection();
	unsigned int count = 0;
	int error;

	if (reason) {
		pr_notice("no fast entry: %s\n", reason);
		return -EOPNOTSUPP;
	}
	rdmsrq(MSR_LSTAR, kernel_entry);
	has_lost_track = false;
	error = tracepoint_probe_register(switching, on_switch, NULL);
	if (error)
		return error;
	error = tracepoint_probe_register(executing, on_exec, NULL);
	if (error) {
		tracepoint_probe_unregister(switching, on_switch, NULL);
		return error;
	}
	for (; count < ARRAY_SIZE(observer_probes) && !error; count += !error) {
		observer_probes[count] = (struct kprobe){
			.symbol_name = observer_functions[count],
			.pre_handler = before_observer_change,
		};
		error = register_kprobe(&observer_probes[count]);
	}
	if (error)
		stop_watching(count);
	return error;
}

/* No thread may borrow any more. */
void ub_entry_stop(void)
{
	/* Borrowing is done with interrupts off. */
	synchronize_rcu();
	ub_entry_reclaim(NULL);
	stop_watching(ARRAY_SIZE(observer_probes));
}

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	if (state == MODULE_STATE_COMING && boot_cpu_has(X86_FEATURE_VMX) &&
	    str_has_prefix(module->name, "kvm"))
		tell.must_stop();
	return NOTIFY_DONE;
}

static struct notifier_block module_watch = { .notifier_call = on_module };

int ub_entry_init(const struct ub_entry_events *handlers)
{
	tell = *handlers;
	switching = ub_tracepoint_find("sched_switch");
	executing = ub_tracepoint_find("sched_process_exec");
	if (!switching || !executing || !ub_symbol_bind(ub_stop_cpu, true, "stop_one_cpu") ||
	    !ub_symbol_bind(ub_add_observer_work, true, "task_work_add"))
		return -ENOENT;
	return register_module_notifier(&module_watch);
}

void ub_entry_exit(void)
{
	unregister_module_notifier(&module_watch);
}
