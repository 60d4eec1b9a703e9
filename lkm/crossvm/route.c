// SPDX-License-Identifier: GPL-2.0
#include <linux/fs_struct.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/socket.h>
#include <linux/uaccess.h>
#include <linux/un.h>

#include "../../kernel-hooks/files.h"
#include "paths.h"
#include "route.h"

#define WORKING		2
#define SCRATCH_COUNT	3

/* Takes the reference to @file, if any. Returns whether it is remote, or an error. */
static int take_file(struct ub_caller *caller, struct ub_route *route, struct file *file,
		     u64 *argument)
{
	struct ub_remote *remote = ub_remote_of(file);

	if (!remote) {
		if (file)
			fput(file);
		return false;
	}
	route->files[route->file_count++] = file;
	*argument = remote->number;
	return remote->session == caller->session ? true : ub_refuse(-EXDEV);
}

static struct file *get_folder(struct ub_caller *caller, int descriptor)
{
	return descriptor == AT_FDCWD ? ub_folder_get_file(caller->folder) : fget(descriptor);
}

static char *next_text(struct ub_caller *caller, struct ub_route *route)
{
	if (!caller->scratch)
		caller->scratch = kmalloc_array(SCRATCH_COUNT, PATH_MAX, GFP_KERNEL_ACCOUNT);
	return caller->scratch ? caller->scratch[route->text_count++] : ERR_PTR(-ENOMEM);
}

static char *take_text(struct ub_caller *caller, struct ub_route *route, u64 *argument)
{
	char *text = next_text(caller, route);
	long length;

	if (IS_ERR(text))
		return text;
	length = strncpy_from_user(text, u64_to_user_ptr(*argument), PATH_MAX);
	if (length < 0)
		return ERR_PTR(length);
	*argument = UB_PRESENT;
	return length < PATH_MAX ? text : ERR_PTR(-ENAMETOOLONG);
}

/* The path in a socket's address, or NULL if it has none. A bad one is left to the kernel. */
static char *take_address(struct ub_caller *caller, struct ub_route *route, const u64 *argument)
{
	struct sockaddr_un address = {};
	size_t size = (u32)argument[1];
	char *text;

	if (size > sizeof(address) || copy_from_user(&address, u64_to_user_ptr(*argument), size) ||
	    address.sun_family != AF_UNIX || !*address.sun_path)
		return NULL;
	text = next_text(caller, route);
	if (!IS_ERR(text))
		snprintf(text, PATH_MAX, "%.*s", UNIX_PATH_MAX, address.sun_path);
	return text;
}

static int put_after(const char *folder, char *path)
{
	size_t before = strlen(folder), length = strlen(path);

	if (before + 1 + length >= PATH_MAX)
		return -ENAMETOOLONG;
	memmove(path + before + 1, path, length + 1);
	memcpy(path, folder, before);
	path[before] = '/';
	return 0;
}

/* Makes @path absolute. Returns 1 if it has no such form, which leaves it to the kernel. */
static int put_after_local_folder(int descriptor, char *path, char *working)
{
	struct file *file = descriptor == AT_FDCWD ? NULL : fget_raw(descriptor);
	struct path folder;
	char *name;

	if (file) {
		name = file_path(file, working, PATH_MAX);
		fput(file);
	} else if (descriptor == AT_FDCWD) {
		get_fs_pwd(current->fs, &folder);
		name = d_path(&folder, working, PATH_MAX);
		path_put(&folder);
	} else {
		return 1;
	}
	if (IS_ERR(name))
		return PTR_ERR(name);
	return *name == '/' ? put_after(name, path) : 1;
}

/* The dynamic loader makes its own syscalls, also for dlopen(). What it opens is code. */
static bool is_in_loader(unsigned long ip)
{
	struct vm_area_struct *here, *loader;
	bool is_same;

	mmap_read_lock(current->mm);
	here = vma_lookup(current->mm, ip);
	loader = vma_lookup(current->mm, ub_files_loader_base());
	is_same = here && loader && here->vm_file && here->vm_file == loader->vm_file;
	mmap_read_unlock(current->mm);
	return is_same;
}

/* A path such as /proc/self/fd/3 is wherever that file is. Returns as take_file() does. */
static int take_own_link(struct ub_caller *caller, struct ub_route *route, char *path, u64 *folder,
			 u64 *argument)
{
	const char *rest;
	int is_remote, descriptor = ub_path_own_link(path, &rest);

	if (descriptor == -1)
		return false;
	is_remote = take_file(caller, route, get_folder(caller, descriptor), rest ? folder : argument);
	if (is_remote && rest) {
		rest = *rest ? rest : ".";
		memmove(path, rest, strlen(rest) + 1);
	}
	return is_remote;
}

static bool is_sent_by_rules(struct ub_caller *caller, const char *path)
{
	const struct ub_crossvm_attach *terms = &caller->session->terms;
	char *working = caller->scratch[WORKING];

	strscpy(working, path, PATH_MAX);
	ub_path_normalise(working);
	return ub_path_matches(working, terms->rules, terms->rule_count) != !!terms->sends_all;
}

/* Returns whether it is remote, or an error. @folder is the argument that it is relative to. */
static int place_path(struct ub_caller *caller, struct ub_route *route, char *path, u64 *folder,
		      u64 *argument, unsigned long ip)
{
	int result, descriptor = *folder;

	if (IS_ERR(path))
		return PTR_ERR(path);
	if (!path)
		return descriptor == AT_FDCWD ? false : take_file(caller, route, fget(descriptor), folder);
	route->walks |= *path;
	*folder = AT_FDCWD;
	if (*path != '/') {
		result = take_file(caller, route, get_folder(caller, descriptor), folder);
		if (result > 0 && descriptor == AT_FDCWD)
			return !is_in_loader(ip);
		if (result || !*path || (descriptor != AT_FDCWD && caller->session->terms.sends_all))
			return result;
		result = put_after_local_folder(descriptor, path, caller->scratch[WORKING]);
		if (result)
			return min(result, 0);
	}
	return take_own_link(caller, route, path, folder, argument) ?:
	       is_sent_by_rules(caller, path) && !is_in_loader(ip);
}

static int take_path(struct ub_caller *caller, struct ub_route *route, int i, unsigned long ip)
{
	u64 *argument = &route->request.arguments[i], folder = AT_FDCWD;
	const u8 *kind = &route->call->arguments[i];
	char *path = NULL;
	int is_remote;

	if (*kind == UB_ADDRESS)
		path = take_address(caller, route, argument);
	else if (*argument)
		path = take_text(caller, route, argument);
	if (i && kind[-1] == UB_DIR)
		return place_path(caller, route, path, argument - 1, argument, ip);
	is_remote = place_path(caller, route, path, &folder, argument, ip);
	if (is_remote <= 0 || (int)folder == AT_FDCWD)
		return is_remote;
	/* The context has room for one. */
	if (route->folder != AT_FDCWD && route->folder != (int)folder)
		return ub_refuse(-EXDEV);
	route->folder = folder;
	return true;
}

/* @ip is that of the syscall. Call ub_route_end() whatever this returns. */
int ub_route_find(struct ub_caller *caller, struct ub_route *route, unsigned long ip)
{
	const u8 *kinds = route->call->arguments;
	u64 *arguments = route->request.arguments, folder = AT_FDCWD;
	int i, is_remote;

	if (route->request.nr == __NR_getcwd)
		route->has_remote = take_file(caller, route, get_folder(caller, AT_FDCWD), &folder);
	route->folder = folder;
	for (i = 0; i < ARRAY_SIZE(route->call->arguments); i++) {
		if (kinds[i] == UB_VALUE)
			continue;
		if (kinds[i] == UB_FD)
			is_remote = take_file(caller, route, fget(arguments[i]), &arguments[i]);
		else if (kinds[i] == UB_PATH || kinds[i] == UB_ADDRESS)
			is_remote = take_path(caller, route, i, ip);
		else if (kinds[i] == UB_TEXT)
			is_remote = PTR_ERR_OR_ZERO(take_text(caller, route, &arguments[i]));
		else
			continue;
		if (is_remote < 0)
			return is_remote;
		route->has_remote |= is_remote;
		route->has_local |= !is_remote && kinds[i] != UB_TEXT;
	}
	return 0;
}
