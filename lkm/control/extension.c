// SPDX-License-Identifier: GPL-2.0
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "../base/stats.h"
#include "../chain/syscalls.h"
#include "../thread/lifetime.h"
#include "extension.h"

struct ub_counter_files {
	struct attribute_group group;
	struct counter_file {
		struct kobj_attribute file;
		long __percpu *counter;
	} files[];
};

/* Not held while files are removed, which waits for a writer of the control file. */
static DEFINE_MUTEX(extensions_lock);
static LIST_HEAD(extensions);
static struct kobject *folder;

void ub_extensions_set_folder(struct kobject *sysfs_folder)
{
	folder = sysfs_folder;
}

static ssize_t show_counter(struct kobject *kobj, struct kobj_attribute *file, char *page)
{
	long total = ub_counter_sum(container_of(file, struct counter_file, file)->counter);

	return sysfs_emit(page, "%ld\n", max(total, 0L));
}

static void remove_counters(struct ub_counter_files *files)
{
	sysfs_unmerge_group(folder, &files->group);
	kfree(files->group.attrs);
	kfree(files);
}

static int add_counters(struct ub_extension *extension)
{
	unsigned int i, count = extension->counter_count;
	struct ub_counter_files *files = kzalloc(struct_size(files, files, count), GFP_KERNEL);
	struct attribute **list = kcalloc(count + 1, sizeof(*list), GFP_KERNEL);
	int error = -ENOMEM;

	if (files && list) {
		for (i = 0; i < count; i++) {
			files->files[i].counter = extension->counters + i;
			list[i] = ub_counter_file(&files->files[i].file, extension->counter_names[i],
						  show_counter);
		}
		files->group = (struct attribute_group){ .name = ub_stats_group.name, .attrs = list };
		error = sysfs_merge_group(folder, &files->group);
	}
	if (error) {
		kfree(list);
		kfree(files);
		return error;
	}
	extension->counter_files = files;
	return 0;
}

static void remove_files(struct ub_extension *extension)
{
	if (extension->files)
		sysfs_remove_group(folder, extension->files);
	remove_counters(extension->counter_files);
}

static bool clashes(const struct ub_extension *new)
{
	const struct ub_extension *old;

	list_for_each_entry(old, &extensions, node)
		if ((old->answer_spare && new->answer_spare) || (old->way_back && new->way_back) ||
		    (old->redirect && new->redirect))
			return true;
	return false;
}

static void set_calls(const struct ub_extension *extension, bool on)
{
	const struct ub_redirect_operations *redirect = extension->redirect;

	lockdep_assert_held(&extensions_lock);
	if (extension->answer_spare)
		ub_syscalls_set_spare(on ? extension->answer_spare : NULL, extension->name);
	if (extension->way_back)
		static_call_update(ub_other_way_back,
				   on ? extension->way_back : (void *)__static_call_return0);
	if (redirect) {
		static_call_update(ub_redirect_concerns, on ? redirect->concerns : NULL);
		static_call_update(ub_redirect_call, on ? redirect->make : NULL);
		static_call_update(ub_redirect_inherit, on ? redirect->inherit : NULL);
		static_call_update(ub_redirect_end, on ? redirect->end : NULL);
	}
}

int ub_extension_register(struct ub_extension *extension)
{
	int error = add_counters(extension);

	if (error)
		return error;
	error = extension->files ? sysfs_create_group(folder, extension->files) : 0;
	if (error) {
		remove_counters(extension->counter_files);
		return error;
	}
	mutex_lock(&extensions_lock);
	error = clashes(extension) ? -EBUSY : 0;
	if (!error) {
		list_add_tail(&extension->node, &extensions);
		set_calls(extension, true);
	}
	mutex_unlock(&extensions_lock);
	if (error)
		remove_files(extension);
	return error;
}
EXPORT_SYMBOL_GPL(ub_extension_register);

void ub_extension_unregister(struct ub_extension *extension)
{
	mutex_lock(&extensions_lock);
	set_calls(extension, false);
	list_del(&extension->node);
	mutex_unlock(&extensions_lock);
	remove_files(extension);
	/* What is still running does not sleep. This waits for an NMI too, even on an idle CPU. */
	synchronize_rcu();
	synchronize_rcu_tasks();
}
EXPORT_SYMBOL_GPL(ub_extension_unregister);

bool ub_extensions_obey(const char *command)
{
	struct ub_extension *extension;
	bool is_known = false;

	mutex_lock(&extensions_lock);
	list_for_each_entry(extension, &extensions, node)
		is_known |= extension->obey && extension->obey(command);
	mutex_unlock(&extensions_lock);
	return is_known;
}

void ub_extensions_note_lockdown(void)
{
	struct ub_extension *extension;

	mutex_lock(&extensions_lock);
	list_for_each_entry(extension, &extensions, node)
		if (extension->on_lockdown)
			extension->on_lockdown();
	mutex_unlock(&extensions_lock);
}

int ub_redirects_begin(void)
{
	return ub_hook_attach();
}
EXPORT_SYMBOL_GPL(ub_redirects_begin);

void ub_redirects_end(void)
{
	ub_hook_detach();
}
EXPORT_SYMBOL_GPL(ub_redirects_end);

int ub_redirect_set(void *redirect)
{
	struct ub_thread *thread = ub_thread_current() ?: ub_thread_track_current();

	if (!thread)
		return -ENOMEM;
	ub_thread_redirect(thread, redirect);
	return 0;
}
EXPORT_SYMBOL_GPL(ub_redirect_set);

void *ub_redirect_get(void)
{
	struct ub_thread *thread = ub_thread_current();

	return thread ? thread->redirect : NULL;
}
EXPORT_SYMBOL_GPL(ub_redirect_get);
