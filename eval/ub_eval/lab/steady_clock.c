// SPDX-License-Identifier: GPL-2.0
/*
 * For the instruction clock. When the CPU halts, QEMU moves the clock on to the next timer, so
 * minutes could pass while a busy host fetched one file. The CPU polls during those waits instead.
 */
#include <linux/kprobes.h>
#include <linux/module.h>

/* A request past this many is not counted, which matters only if it outlasts all the others. */
#define MOST_REQUESTS 1024

/* It counts its callers, without a lock. That is enough for this clock's one CPU. */
static void (*poll_when_idle)(bool enable);

static int on_request(struct kretprobe_instance *call, struct pt_regs *regs)
{
	poll_when_idle(true);
	return 0;
}

static int on_answer(struct kretprobe_instance *call, struct pt_regs *regs)
{
	poll_when_idle(false);
	return 0;
}

static struct kretprobe waits[] = {
	{ .kp.symbol_name = "p9_client_rpc" },
	{ .kp.symbol_name = "p9_virtio_zc_request" },
};

static int __init steady_clock_init(void)
{
	struct kprobe lookup = { .symbol_name = "cpu_idle_poll_ctrl" };
	struct kretprobe *probes[ARRAY_SIZE(waits)];
	int error = register_kprobe(&lookup);
	size_t i;

	if (error)
		return error;
	poll_when_idle = (void *)lookup.addr;
	unregister_kprobe(&lookup);

	for (i = 0; i < ARRAY_SIZE(waits); i++) {
		waits[i].entry_handler = on_request;
		waits[i].handler = on_answer;
		waits[i].maxactive = MOST_REQUESTS;
		probes[i] = &waits[i];
	}
	return register_kretprobes(probes, ARRAY_SIZE(probes));
}
module_init(steady_clock_init);

MODULE_DESCRIPTION("Keeps the instruction clock from leaping while the guest waits for a host file");
MODULE_LICENSE("GPL");
