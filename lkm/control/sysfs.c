// SPDX-License-Identifier: GPL-2.0
#include <linux/kobject.h>
#include <linux/sysfs.h>
#include <linux/threads.h>

#include "../base/settings.h"
#include "../base/stats.h"
#include "../chain/sleepers.h"
#include "../space/answer.h"
#include "../thread/group.h"
#include "../thread/lifetime.h"
#include "../thread/profiler.h"
#include "extension.h"
#include "report.h"
#include "switch.h"
#include "sysfs.h"
#include "upload.h"

/* sysfs keeps no state for an open file, so a binary file takes its question from the offset. */
#define PROCESS_STRIDE	4096
#define WANTED_STRIDE	4096
#define LOCATE_STRIDE	64

static struct kobject *folder;

static ssize_t enabled_show(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	return sysfs_emit(page, "%u\n", ub_setting(enabled));
}

static ssize_t enabled_store(struct kobject *kobj, struct kobj_attribute *file, const char *text,
			     size_t size)
{
	u32 value;

	if (kstrtou32(text, 10, &value) || value > 1)
		return -EINVAL;
	return ub_switch_set(value) ?: size;
}

static ssize_t mitigations_show(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	return ub_mitigations_list(page);
}

static ssize_t hot_syscalls_show(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	return ub_report_hot_syscalls(page);
}

static ssize_t chained_threads_show(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	return ub_report_chained_threads(page);
}

static ssize_t requests_show(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	return ub_request_list(page);
}

static ssize_t last_refusal_show(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	return ub_upload_last_refusal(page);
}

static ssize_t watch_show(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	return ub_group_report(page);
}

static ssize_t watch_store(struct kobject *kobj, struct kobj_attribute *file, const char *text,
			   size_t size)
{
	bool eager = sysfs_streq(text, "eager");
	struct ub_thread *thread;

	if (!eager && !sysfs_streq(text, "auto"))
		return -EINVAL;
	thread = ub_thread_current() ?: ub_thread_track_current();
	if (!thread)
		return -ENOMEM;
	return ub_group_start(thread, eager) ?: size;
}

struct space_command {
	const char *prefix;
	int (*run)(struct ub_space *space);
	int (*run_with)(struct ub_space *space, u64 number);
};

static int command_space(const struct space_command *command, const char *text)
{
	struct ub_space *space;
	u64 id, number;
	char rest;
	int error;

	if (command->run ? kstrtou64(text, 10, &id) :
			   sscanf(text, "%llu %llu %c", &id, &number, &rest) != 2)
		return -EINVAL;
	/* The work was done, even if for a process that has ended since. */
	if (command->run_with == ub_space_bill)
		ub_stat_add(DAEMON_NS, number);
	space = ub_space_find(id);
	if (!space)
		return -ESRCH;
	error = command->run ? command->run(space) : command->run_with(space, number);
	ub_space_put(space);
	return error;
}

static ssize_t control_store(struct kobject *kobj, struct kobj_attribute *file, const char *text,
			     size_t size)
{
	static const struct space_command commands[] = {
		{ "done ", ub_space_answer },
		{ "defer ", ub_space_defer },
		{ "retry ", ub_space_retry },
		{ "trace ", ub_space_retrace },
		{ "allow ", ub_space_allow },
		{ "deny ", ub_space_deny },
		{ "pause ", .run_with = ub_space_pause },
		{ "bill ", .run_with = ub_space_bill },
	};
	size_t i, length;

	if (sysfs_streq(text, "serve")) {
		ub_request_serve();
		return size;
	}
	if (sysfs_streq(text, "reset")) {
		ub_profiler_forget_findings();
		return ub_spaces_reset() ?: size;
	}
	if (sysfs_streq(text, "rejudge")) {
		ub_profiler_forget_findings();
		return ub_spaces_rejudge() ?: size;
	}
	if (sysfs_streq(text, "release"))
		return ub_switch_while_off(ub_sleepers_release) ?: size;
	for (i = 0; i < ARRAY_SIZE(commands); i++) {
		length = str_has_prefix(text, commands[i].prefix);
		if (length)
			return command_space(&commands[i], text + length) ?: size;
	}
	return ub_extensions_obey(text) ? size : -EINVAL;
}

static ssize_t images_write(struct file *file, struct kobject *kobj, ub_bin_attribute *attr,
			    char *bytes, loff_t offset, size_t size)
{
	return ub_upload_write(bytes, offset, size);
}

static ssize_t trace_read(struct file *file, struct kobject *kobj, ub_bin_attribute *attr,
			  char *buffer, loff_t offset, size_t size)
{
	struct ub_space *space = ub_space_find(offset / UB_TRACE_BYTES);
	ssize_t result = 0;

	if (space)
		result = ub_trace_read(&space->trace, buffer, offset % UB_TRACE_BYTES, size);
	ub_space_put(space);
	return result;
}

static ssize_t wanted_read(struct file *file, struct kobject *kobj, ub_bin_attribute *attr,
			   char *buffer, loff_t offset, size_t size)
{
	struct ub_space *space = offset % WANTED_STRIDE ? NULL : ub_space_find(offset / WANTED_STRIDE);
	size_t count = space ? ub_wanted_take(&space->wanted, (u64 *)buffer, size / sizeof(u64)) : 0;

	ub_space_put(space);
	return count * sizeof(u64);
}

static ssize_t process_read(struct file *file, struct kobject *kobj, ub_bin_attribute *attr,
			    char *buffer, loff_t offset, size_t size)
{
	if (offset % PROCESS_STRIDE || offset / PROCESS_STRIDE > PID_MAX_LIMIT)
		return 0;
	return ub_report_process(offset / PROCESS_STRIDE, buffer, size);
}

static ssize_t locate_read(struct file *file, struct kobject *kobj, ub_bin_attribute *attr,
			   char *buffer, loff_t offset, size_t size)
{
	unsigned long ip;
	pid_t pid;

	if (offset % LOCATE_STRIDE || !ub_image_locate(offset / LOCATE_STRIDE, &pid, &ip))
		return 0;
	return scnprintf(buffer, size, "%d %lx\n", pid, ip);
}

#define FILE(name, mode, show, store) (&((struct kobj_attribute)__ATTR(name, mode, show, store)).attr)
#define BINARY_FILE(name, mode, read, write) (&(ub_bin_attribute)__BIN_ATTR(name, mode, read, write, 0))

static struct attribute *text_files[] = {
	FILE(enabled, 0644, enabled_show, enabled_store),
	FILE(mitigations, 0400, mitigations_show, NULL),
	FILE(hot_syscalls, 0400, hot_syscalls_show, NULL),
	FILE(chained_threads, 0400, chained_threads_show, NULL),
	FILE(requests, 0400, requests_show, NULL),
	FILE(last_refusal, 0400, last_refusal_show, NULL),
	FILE(watch, 0600, watch_show, watch_store),
	FILE(control, 0200, NULL, control_store),
	NULL
};

static ub_bin_attribute *binary_files[] = {
	BINARY_FILE(images, 0200, NULL, images_write),
	BINARY_FILE(trace, 0400, trace_read, NULL),
	BINARY_FILE(wanted, 0400, wanted_read, NULL),
	BINARY_FILE(process, 0400, process_read, NULL),
	BINARY_FILE(locate, 0400, locate_read, NULL),
	NULL
};

static const struct attribute_group own_files = { .attrs = text_files, .bin_attrs = binary_files };

static const struct attribute_group *groups[] = {
	&own_files, &ub_stats_group, &ub_exits_group, &ub_settings_group, NULL
};

int ub_sysfs_init(void)
{
	int error;

	folder = kobject_create_and_add("ubypass", kernel_kobj);
	if (!folder)
		return -ENOMEM;
	error = sysfs_create_groups(folder, groups);
	if (error) {
		kobject_put(folder);
		return error;
	}
	ub_request_set_file(sysfs_get_dirent(folder->sd, "requests"));
	ub_extensions_set_folder(folder);
	return 0;
}

/* Waits for every reader and writer. */
void ub_sysfs_exit(void)
{
	ub_request_set_file(NULL);
	sysfs_remove_groups(folder, groups);
	kobject_put(folder);
}
