/* SPDX-License-Identifier: GPL-2.0 */
/* The switch and the tunables. Any of them may change at any moment. */
#ifndef UB_SETTINGS_H
#define UB_SETTINGS_H

#include <linux/compiler.h>
#include <linux/types.h>

/* What an operator may configure: name in sysfs, least, most, default, meaning. */
#define UB_TUNABLES(X) \
	X(transition_ns, 0, 1000000, 0, "assume this cost; 0 measures it") \
	X(sample_period, 16, 1048576, 512, "sample one syscall in N") \
	X(budget, 4096, 1073741824, 16777216, "bytes of code between two syscalls") \
	X(chain_limit, 1, 65536, 2048, "syscalls in one chain") \
	X(trace_length, 16, 49152, 49152, "blocks traced before optimising") \
	X(timing, 0, 1, 0, "1 times every slice, at a cost") \
	X(realtime, 0, 1, 0, "1 accelerates real-time threads too")

/* And what the daemon writes. The defaults suit the paper's machine. */
#define UB_SETTINGS(X) \
	UB_TUNABLES(X) \
	X(measured_transition_ns, 1, 1000000, 300, "what a ring transition costs here") \
	X(measured_run_loop_ns, 1, 1000000, 110, "what a slice's run loop and guards cost here")

#define UB_SETTING_FIELD(name, least, most, initial, meaning) u32 name;
struct ub_settings {
	u32 enabled;

	UB_SETTINGS(UB_SETTING_FIELD)
};

extern struct ub_settings ub_settings;
extern const struct attribute_group ub_settings_group;

#define ub_setting(name) READ_ONCE(ub_settings.name)

void ub_settings_set_enabled(bool enabled);

#endif /* UB_SETTINGS_H */
