// SPDX-License-Identifier: GPL-2.0
#include <asm/ioctls.h>
#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/fcntl.h>

#include "calls.h"

#ifdef __KERNEL__
#include <linux/nospec.h>
#else
static inline __u64 array_index_nospec(__u64 index, __u64 size)
{
	return index % size;
}
#endif

#define LONGEST_RESULT	0x7fffffff
#define NR_CACHESTAT	451
#define NR_FCHMODAT2	452

#define V	UB_VALUE
#define AT	UB_DIR, UB_PATH
#define CHANGES	(UB_WRITES | UB_BY_RIGHTS)
#define CALL(name, traits, ...)		[__NR_##name] = { UB_KNOWN | (traits), { __VA_ARGS__ } }
#define READS(name, ...)		CALL(name, 0, __VA_ARGS__)
#define WRITES(name, ...)		CALL(name, CHANGES, __VA_ARGS__)
#define PLAIN(name)			CALL(name, UB_PLAIN, UB_FD)
#define SIGNALS(name)			CALL(name, UB_ASKS | UB_NAMES_PID | UB_UNSENDABLE, V)
#define OWN(name, traits, ...)		[UB_CALL_##name] = { UB_KNOWN | UB_INTERNAL | (traits), { __VA_ARGS__ } }
#define NEVER(name, ...)		CALL(name, UB_UNSENDABLE, __VA_ARGS__)
#define OPENS(name, flags_at, ...)	[__NR_##name] = { UB_KNOWN | UB_OPENS, { __VA_ARGS__ }, flags_at }
#define FIXED(name, traits, size, ...)	[__NR_##name] = { UB_KNOWN | (traits), { __VA_ARGS__ }, 0, size }

const struct ub_call ub_calls[UB_CALL_COUNT] = {
	OPENS(open, 1, UB_PATH, V), OPENS(openat, 2, AT, V),
	CALL(creat, UB_OPENS | UB_WRITES, UB_PATH), CALL(close, UB_INTERNAL, UB_FD),
	CALL(read, UB_STREAMS, UB_FD, UB_OUT), CALL(pread64, UB_STREAMS, UB_FD, UB_OUT),
	CALL(write, UB_STREAMS | UB_WRITES, UB_FD, UB_IN),
	CALL(pwrite64, UB_STREAMS | UB_WRITES, UB_FD, UB_IN),
	CALL(readv, UB_VECTORS, UB_FD), CALL(writev, UB_VECTORS | UB_WRITES, UB_FD),
	CALL(preadv, UB_VECTORS, UB_FD), CALL(pwritev, UB_VECTORS | UB_WRITES, UB_FD),
	CALL(preadv2, UB_VECTORS, UB_FD), CALL(pwritev2, UB_VECTORS | UB_WRITES, UB_FD),
	PLAIN(lseek), PLAIN(fadvise64), PLAIN(readahead), PLAIN(flock),
	PLAIN(fsync), PLAIN(fdatasync), PLAIN(syncfs), PLAIN(sync_file_range), READS(sync, V),
	CALL(ftruncate, UB_WRITES, UB_FD), CALL(fallocate, UB_WRITES, UB_FD),
	READS(fcntl, UB_FD), READS(ioctl, UB_FD),
	READS(getdents, UB_FD, UB_OUT), READS(getdents64, UB_FD, UB_OUT),
	OWN(STAGE, UB_WRITES, UB_IN), OWN(FETCH, 0, UB_OUT),
	OWN(FLUSH, 0, UB_FD), OWN(UNLOCK, 0, UB_FD), OWN(READINESS, 0, UB_FD),

	FIXED(stat, 0, 144, UB_PATH, UB_FIXED_OUT), FIXED(lstat, 0, 144, UB_PATH, UB_FIXED_OUT),
	FIXED(fstat, 0, 144, UB_FD, UB_FIXED_OUT), FIXED(newfstatat, 0, 144, AT, UB_FIXED_OUT),
	FIXED(statx, 0, 256, AT, V, V, UB_FIXED_OUT),
	FIXED(statfs, 0, 120, UB_PATH, UB_FIXED_OUT), FIXED(fstatfs, 0, 120, UB_FD, UB_FIXED_OUT),
	READS(access, UB_PATH), READS(faccessat, AT), READS(faccessat2, AT),
	READS(readlink, UB_PATH, UB_OUT), READS(readlinkat, AT, UB_OUT),
	CALL(chdir, UB_MOVES, UB_PATH), CALL(fchdir, UB_MOVES, UB_FD), READS(getcwd, UB_OUT),

	WRITES(truncate, UB_PATH), WRITES(mkdir, UB_PATH), WRITES(mkdirat, AT),
	WRITES(mknod, UB_PATH), WRITES(mknodat, AT),
	WRITES(rmdir, UB_PATH), WRITES(unlink, UB_PATH), WRITES(unlinkat, AT),
	WRITES(rename, UB_PATH, UB_PATH), WRITES(renameat, AT, AT), WRITES(renameat2, AT, AT),
	WRITES(link, UB_PATH, UB_PATH), WRITES(linkat, AT, AT),
	WRITES(symlink, UB_TEXT, UB_PATH), WRITES(symlinkat, UB_TEXT, AT),
	WRITES(chmod, UB_PATH), WRITES(fchmod, UB_FD), WRITES(fchmodat, AT),
	[NR_FCHMODAT2] = { UB_KNOWN | CHANGES, { AT } },
	WRITES(chown, UB_PATH), WRITES(lchown, UB_PATH), WRITES(fchown, UB_FD), WRITES(fchownat, AT),
	FIXED(utime, CHANGES, 16, UB_PATH, UB_FIXED_IN),
	FIXED(utimes, CHANGES, 32, UB_PATH, UB_FIXED_IN),
	FIXED(futimesat, CHANGES, 32, AT, UB_FIXED_IN), FIXED(utimensat, CHANGES, 32, AT, UB_FIXED_IN),

	READS(getxattr, UB_PATH, UB_TEXT, UB_OUT), READS(lgetxattr, UB_PATH, UB_TEXT, UB_OUT),
	CALL(fgetxattr, UB_BY_RIGHTS, UB_FD, UB_TEXT, UB_OUT), READS(listxattr, UB_PATH, UB_OUT),
	READS(llistxattr, UB_PATH, UB_OUT), READS(flistxattr, UB_FD, UB_OUT),
	WRITES(setxattr, UB_PATH, UB_TEXT, UB_IN), WRITES(lsetxattr, UB_PATH, UB_TEXT, UB_IN),
	WRITES(fsetxattr, UB_FD, UB_TEXT, UB_IN), WRITES(removexattr, UB_PATH, UB_TEXT),
	WRITES(lremovexattr, UB_PATH, UB_TEXT), WRITES(fremovexattr, UB_FD, UB_TEXT),

	FIXED(uname, UB_ASKS, 390, UB_FIXED_OUT), FIXED(sysinfo, UB_ASKS, 112, UB_FIXED_OUT),
	CALL(kill, UB_ASKS | UB_NAMES_PID, V), SIGNALS(tkill), SIGNALS(tgkill),
	SIGNALS(rt_sigqueueinfo), SIGNALS(rt_tgsigqueueinfo), SIGNALS(pidfd_open),

	NEVER(bind, V, UB_ADDRESS), NEVER(vmsplice, UB_FD), NEVER(execveat, UB_FD),
	NEVER(finit_module, UB_FD), NEVER(kexec_file_load, UB_FD, UB_FD), NEVER(setns, UB_FD),
	[NR_CACHESTAT] = { UB_KNOWN | UB_UNSENDABLE, { UB_FD } },
	NEVER(sendfile, UB_FD, UB_FD), NEVER(tee, UB_FD, UB_FD), NEVER(splice, UB_FD, V, UB_FD),
	NEVER(copy_file_range, UB_FD, V, UB_FD), NEVER(openat2, AT), NEVER(name_to_handle_at, AT),
	NEVER(open_by_handle_at, UB_FD), NEVER(inotify_add_watch, V, UB_PATH),
	NEVER(fanotify_mark, V, V, V, AT), NEVER(chroot, UB_PATH), NEVER(pivot_root, UB_PATH, UB_PATH),
	NEVER(mount, UB_PATH, UB_PATH), NEVER(umount2, UB_PATH), NEVER(open_tree, AT),
	NEVER(fspick, AT),
	NEVER(move_mount, AT, AT), NEVER(mount_setattr, AT), NEVER(swapon, UB_PATH),
	NEVER(swapoff, UB_PATH), NEVER(acct, UB_PATH), NEVER(uselib, UB_PATH),
	NEVER(quotactl, V, UB_PATH), NEVER(quotactl_fd, UB_FD),
};

static const struct ub_call other_command = { UB_KNOWN | UB_UNSENDABLE, { UB_FD } };

static const struct ub_call *find_fcntl(__u32 command)
{
	static const struct ub_call lock = {
		UB_KNOWN | UB_LOCKS, { UB_FD, V, UB_FIXED_IN }, 0, UB_LOCK_SIZE
	};
	static const struct ub_call query = {
		UB_KNOWN | UB_LOCKS, { UB_FD, V, UB_FIXED_BOTH }, 0, UB_LOCK_SIZE
	};

	switch (command) {
	case F_DUPFD: case F_DUPFD_CLOEXEC: case F_GETFD: case F_SETFD:
		return NULL;
	case F_GETFL: case F_SETFL:
		return &ub_calls[__NR_fcntl];
	case F_SETLK: case F_SETLKW: case F_OFD_SETLK: case F_OFD_SETLKW:
		return &lock;
	case F_GETLK: case F_OFD_GETLK:
		return &query;
	}
	return &other_command;
}

static const struct ub_call *find_ioctl(__u32 command)
{
	static const struct ub_call set = { UB_KNOWN, { UB_FD, V, UB_FIXED_IN }, 0, sizeof(int) };
	static const struct ub_call get = { UB_KNOWN, { UB_FD, V, UB_FIXED_OUT }, 0, sizeof(int) };

	switch (command) {
	case FIOCLEX: case FIONCLEX:
		return NULL;
	case FIONBIO:
		return &set;
	case FIONREAD:
		return &get;
	}
	return &other_command;
}

/* NULL for a syscall that is always the caller's own. */
const struct ub_call *ub_call_find(const struct ub_call_request *request)
{
	const struct ub_call *call;

	if (request->nr >= UB_CALL_COUNT)
		return NULL;
	if (request->nr == __NR_fcntl)
		return find_fcntl(request->arguments[1]);
	if (request->nr == __NR_ioctl)
		return find_ioctl(request->arguments[1]);
	if (request->nr == __NR_kill && (__s32)request->arguments[0] <= 0)
		return NULL;
	/* Only the question of whether one process exists is sent. */
	if (request->nr == __NR_kill && (__u32)request->arguments[1])
		return &ub_calls[__NR_tkill];
	call = &ub_calls[array_index_nospec(request->nr, UB_CALL_COUNT)];
	return call->traits ? call : NULL;
}

bool ub_call_locks_for_process(const struct ub_call_request *request)
{
	__u32 command = request->arguments[1];

	return request->nr == __NR_fcntl &&
	       (command == F_GETLK || command == F_SETLK || command == F_SETLKW);
}

/* The callee's check of its own copy, and of the call found for it. Returns 0 or minus an errno. */
long ub_call_check_request(const struct ub_call *call, const struct ub_call_request *request,
			   bool read_only)
{
	unsigned int i;

	if (!call || call->traits & (UB_UNSENDABLE | UB_VECTORS))
		return -EOPNOTSUPP;
	if (read_only && (call->traits & UB_WRITES ||
			  (call->flags_at &&
			   request->arguments[call->flags_at] & (O_ACCMODE | O_CREAT | O_TRUNC))))
		return -EROFS;
	if (call->traits & UB_STREAMS)
		return request->arguments[2] > UB_WHOLE_SIZE ? -E2BIG : 0;
	if ((request->nr == UB_CALL_STAGE || request->nr == UB_CALL_FETCH) &&
	    request->arguments[2] > UB_WHOLE_SIZE - UB_DATA_SIZE)
		return -E2BIG;
	for (i = 0; i + 1 < ARRAY_SIZE(call->arguments); i++)
		if ((call->arguments[i] == UB_IN || call->arguments[i] == UB_OUT) &&
		    request->arguments[i + 1] > UB_DATA_SIZE)
			return -E2BIG;
	return 0;
}

/*
 * The caller's check of a result, against its own copy of the request. Returns how many bytes of
 * data go with it, or -EPROTO.
 */
long ub_call_check_reply(const struct ub_call *call, const struct ub_call_request *request,
			 __s64 result)
{
	unsigned int i;

	if (result < 0)
		return result >= -UB_MOST_ERRNO ? 0 : -EPROTO;
	if (result > LONGEST_RESULT && request->nr != __NR_lseek)
		return -EPROTO;
	if (call->traits & (UB_OPENS | UB_MOVES))
		return result >= UB_FIRST_DESCRIPTOR ? 0 : -EPROTO;
	for (i = 0; i + 1 < ARRAY_SIZE(call->arguments); i++) {
		__u64 room = request->arguments[i + 1];

		switch (call->arguments[i]) {
		case UB_IN:
			return (__u64)result <= room ? 0 : -EPROTO;
		case UB_OUT:
			/* With no room, the calls for attributes say how much they would need. */
			if (!room && !(call->traits & UB_STREAMS))
				return 0;
			if ((__u64)result > room)
				return -EPROTO;
			/* The rest of a large read is fetched. */
			return result < UB_DATA_SIZE ? result : UB_DATA_SIZE;
		case UB_FIXED_OUT:
		case UB_FIXED_BOTH:
			return call->fixed_size;
		}
	}
	return 0;
}
