// SPDX-License-Identifier: GPL-2.0
#include <linux/fs_struct.h>
#include <linux/namei.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../../kernel-hooks/files.h"
#include "../../kernel-hooks/hooks.h"
#include "route.h"
#include "send.h"
#include "transfer.h"

/* Linux 6.12's last. A later one might take a path. */
#define LAST_KNOWN_SYSCALL 462

/* It could reach this VM's files without passing the hook. */
static bool is_forbidden(unsigned int nr)
{
	return (nr >= __NR_io_uring_setup && nr <= __NR_io_uring_register) || nr > LAST_KNOWN_SYSCALL;
}

static u16 traits_of(unsigned int nr)
{
	return nr < UB_CALL_COUNT ? ub_calls[array_index_nospec(nr, UB_CALL_COUNT)].traits : 0;
}

bool ub_send_concerns(unsigned int nr)
{
	return (traits_of(nr) & (UB_KNOWN | UB_INTERNAL)) == UB_KNOWN || is_forbidden(nr) ||
	       nr == __NR_unshare || nr == __NR_landlock_restrict_self;
}

static __always_inline struct ub_call_request request_of(const struct pt_regs *regs, unsigned int nr)
{
	return (struct ub_call_request){
		nr, { regs->di, regs->si, regs->dx, regs->r10, regs->r8, regs->r9 },
	};
}

/* Entries that were listed cannot be put back, so it asks for no more than the buffer can take. */
static int fit_listing(u64 *arguments)
{
	struct iov_iter buffer;
	size_t room;

	arguments[2] = min_t(u32, arguments[2], UB_DATA_SIZE);
	iov_iter_ubuf(&buffer, READ, u64_to_user_ptr(arguments[1]), arguments[2]);
	room = ub_files_count_writable(&buffer, arguments[2]);
	if (!room && arguments[2])
		return -EFAULT;
	arguments[2] = room;
	return 0;
}

/* Fills the line. Sets @buffer to where the reply's data belongs. */
static int pack(struct ub_caller *caller, struct ub_route *route, struct ub_line *line,
		void __user **buffer)
{
	const struct ub_call *call = route->call;
	unsigned int i;

	ub_line_set_context(line, route->folder);
	for (i = 0; i < route->text_count; i++)
		strscpy(line->payload->texts[i], caller->scratch[i], UB_TEXT_SIZE);
	for (i = 0; i < ARRAY_SIZE(call->arguments); i++) {
		u64 *argument = &route->request.arguments[i];
		size_t size = call->fixed_size;
		u8 kind = call->arguments[i];

		if (kind < UB_IN)
			continue;
		if (kind == UB_IN && argument[1] > UB_DATA_SIZE)
			return -E2BIG;
		if (kind == UB_IN || kind == UB_OUT) {
			argument[1] = min_t(u64, argument[1], UB_DATA_SIZE);
			size = argument[1];
		}
		*buffer = u64_to_user_ptr(*argument);
		*argument = *buffer ? UB_PRESENT : UB_NULL;
		if (kind != UB_OUT && kind != UB_FIXED_OUT && *buffer &&
		    copy_from_user(line->payload->data, *buffer, size))
			return -EFAULT;
	}
	return 0;
}

/*
 * What stays local, such as execve(), must not go on using the folder that was left. Where all paths
 * are sent it gets this VM's folder of the same name, and otherwise one in which nothing is found.
 */
static void move_locally(struct ub_caller *caller, const struct ub_line *line)
{
	char *name = NULL;
	struct path twin;

	if (caller->session->terms.sends_all)
		name = kmemdup_nul(line->payload->data, UB_TEXT_SIZE - 1, GFP_KERNEL);
	if (name && *name == '/' && !kern_path(name, LOOKUP_FOLLOW | LOOKUP_DIRECTORY, &twin)) {
		ub_files_set_working_folder(&twin);
		path_put(&twin);
	} else {
		ub_files_set_working_folder(&caller->session->nowhere);
	}
	kfree(name);
}

/* A call that opens something gives it to @opened. */
static long send_once(struct ub_caller *caller, struct ub_route *route, struct file *opened)
{
	struct ub_line *line = ub_line_take(&caller->session->pool, UB_MAY_BLOCK);
	void __user *buffer = NULL;
	long result, size = 0;

	if (IS_ERR(line))
		return PTR_ERR(line);
	result = pack(caller, route, line, &buffer) ?:
		 ub_line_call_for_data(line, route->call, &route->request, &size);
	if (result >= 0 && opened)
		ub_remote_adopt(opened, result, &line->slot->opened);
	if (result >= 0 && route->call->traits & UB_MOVES)
		move_locally(caller, line);
	if (size && copy_to_user(buffer, line->payload->data, size))
		result = -EFAULT;
	ub_line_put(line);
	return result;
}

static struct file *open_remotely(struct ub_caller *caller, struct ub_route *route, int flags)
{
	struct file *file = ub_remote_prepare(caller->session, flags);
	long result;

	if (IS_ERR(file))
		return file;
	result = send_once(caller, route, file);
	if (result >= 0)
		return file;
	fput(file);
	return ERR_PTR(result);
}

static long open_descriptor(struct ub_caller *caller, struct ub_route *route)
{
	u8 flags_at = route->call->flags_at;
	int flags = flags_at ? route->request.arguments[flags_at] : O_WRONLY;
	int descriptor = get_unused_fd_flags(flags);
	struct file *file;

	if (descriptor < 0)
		return descriptor;
	file = open_remotely(caller, route, flags);
	if (IS_ERR(file)) {
		put_unused_fd(descriptor);
		return PTR_ERR(file);
	}
	fd_install(descriptor, file);
	return descriptor;
}

static long enter_folder(struct ub_caller *caller, struct ub_route *route)
{
	struct file *file = open_remotely(caller, route, O_PATH);

	if (!IS_ERR(file))
		ub_folder_set(caller->folder, file);
	return PTR_ERR_OR_ZERO(file);
}

static long send(struct ub_caller *caller, struct ub_route *route, const struct pt_regs *regs)
{
	struct ub_call_request *request = &route->request;
	struct ub_session *session = caller->session;
	u16 traits = route->call->traits;

	if (traits & UB_UNSENDABLE)
		return ub_refuse(request->nr == __NR_ioctl ? -ENOTTY : -EOPNOTSUPP);
	if (route->has_local)
		return ub_refuse(-EXDEV);
	if ((route->walks && caller->is_landlocked) ||
	    ((route->walks || traits & UB_BY_RIGHTS) && !ub_session_entitles_current(session)))
		return ub_refuse(-EACCES);
	if (traits & (UB_STREAMS | UB_VECTORS))
		return ub_transfer_syscall(&session->pool, route->files[0]->private_data, route->call,
					   request);
	if (traits & UB_LOCKS)
		return ub_locks_call(&session->locks, route->files[0], regs->di, request);
	if (traits & UB_OPENS)
		return open_descriptor(caller, route);
	if (traits & UB_MOVES)
		return enter_folder(caller, route);
	if ((request->nr == __NR_getdents || request->nr == __NR_getdents64) &&
	    fit_listing(request->arguments))
		return -EFAULT;
	return send_once(caller, route, NULL);
}

static bool asks_other_vm(const struct ub_session *session, const struct ub_route *route)
{
	u16 traits = route->call->traits;

	return traits & UB_ASKS && session->terms.sends_all &&
	       !(traits & UB_NAMES_PID && ub_session_knows_process(session, route->request.arguments[0]));
}

static long follow_route(struct ub_caller *caller, const struct pt_regs *regs, unsigned int nr)
{
	struct ub_route route = { .request = request_of(regs, nr) };
	long result;

	route.call = ub_call_find(&route.request);
	if (!route.call || route.call->traits & UB_INTERNAL)
		return static_call(ub_dispatch)(regs, nr);
	route.has_remote = asks_other_vm(caller->session, &route);
	result = ub_route_find(caller, &route, regs->ip);
	if (!result && route.has_remote) {
		result = send(caller, &route, regs);
	} else if (!result) {
		result = static_call(ub_dispatch)(regs, nr);
		if (!result && route.call->traits & UB_MOVES)
			ub_folder_set(caller->folder, NULL);
	}
	ub_route_end(&route);
	return result;
}

/* A thread that stops sharing its local working folder does so for the remote one too. */
static long unshare(struct ub_caller *caller, const struct pt_regs *regs)
{
	struct ub_folder *spare = ub_folder_create();
	const struct fs_struct *before = current->fs;
	long result = spare ? static_call(ub_dispatch)(regs, __NR_unshare) : -ENOMEM;

	if (current->fs != before) {
		ub_folder_set(spare, ub_folder_get_file(caller->folder));
		swap(caller->folder, spare);
	}
	ub_folder_put(spare);
	return result;
}

static noinline long send_any(struct ub_caller *caller, const struct pt_regs *regs, unsigned int nr)
{
	long result;

	if (is_forbidden(nr))
		return ub_refuse(-ENOSYS);
	switch (nr) {
	case __NR_unshare:
		return unshare(caller, regs);
	case __NR_landlock_restrict_self:
		result = static_call(ub_dispatch)(regs, nr);
		caller->is_landlocked |= !result;
		return result;
	case __NR_sync:
		static_call(ub_dispatch)(regs, nr);
		return ub_pool_call(&caller->session->pool, &(struct ub_call_request){ nr },
				    UB_MAY_BLOCK);
	}
	return follow_route(caller, regs, nr);
}

/* Stands in for x64_sys_call(). A plain call on a remote file needs no route. */
long ub_send_syscall(void *redirect, const struct pt_regs *regs, unsigned int nr)
{
	struct ub_caller *caller = redirect;
	struct ub_call_request request;
	struct ub_remote *remote;
	struct fd descriptor;
	long result;

	if (!(traits_of(nr) & UB_PLAIN))
		return send_any(caller, regs, nr);
	descriptor = fdget(regs->di);
	remote = ub_remote_of(fd_file(descriptor));
	if (!remote || remote->session != caller->session) {
		fdput(descriptor);
		return remote ? ub_refuse(-EXDEV) : static_call(ub_dispatch)(regs, nr);
	}
	request = request_of(regs, nr);
	request.arguments[0] = remote->number;
	result = ub_pool_call(&caller->session->pool, &request, UB_MAY_BLOCK);
	fdput(descriptor);
	return result;
}
