// SPDX-License-Identifier: GPL-2.0
#include <linux/kobject.h>
#include <linux/sysfs.h>

#include "format.h"
#include "settings.h"

#define INITIAL(name, least, most, initial, meaning) .name = initial,
#define LIMIT(name, least, most, initial, meaning) MOST_##name = most,
#define SETTING_FILE(name, least, most, initial, meaning) \
	&((struct setting_file){ __ATTR(name, 0644, show, store), &ub_settings.name, least, most }) \
		.file.attr,

enum { UB_SETTINGS(LIMIT) };

/* Leaves room in the ring for the most that one slice can log. */
static_assert(MOST_trace_length <= UB_TRACE_SLOTS / 4 * 3);

struct ub_settings ub_settings __read_mostly = { UB_SETTINGS(INITIAL) };

struct setting_file {
	struct kobj_attribute file;
	u32 *value;
	u32 min, max;
};

/* Only for the switch in control/, which does all that goes with it. */
void ub_settings_set_enabled(bool enabled)
{
	WRITE_ONCE(ub_settings.enabled, enabled);
}

static ssize_t show(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	struct setting_file *setting = container_of(file, struct setting_file, file);

	return sysfs_emit(page, "%u\n", READ_ONCE(*setting->value));
}

static ssize_t store(struct kobject *kobj, struct kobj_attribute *file, const char *text,
		     size_t size)
{
	struct setting_file *setting = container_of(file, struct setting_file, file);
	u32 value;

	if (kstrtou32(text, 10, &value) || value < setting->min || value > setting->max)
		return -EINVAL;
	WRITE_ONCE(*setting->value, value);
	return size;
}

static struct attribute *files[] = { UB_SETTINGS(SETTING_FILE) NULL };

const struct attribute_group ub_settings_group = { .attrs = files };
