// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>

#include "../../kernel-hooks/state.h"
#include "../space/slices.h"
#include "../thread/thread.h"
#include "syscalls.h"

static long no_such_syscall(const struct pt_regs *regs)
{
	return -ENOSYS;
}

static char spare_name[16] = "tuxcall";

DEFINE_STATIC_CALL(ub_chain_spare, no_such_syscall);
DEFINE_STATIC_CALL_NULL(ub_redirect_concerns, bool (unsigned int nr));
DEFINE_STATIC_CALL_NULL(ub_redirect_call,
			long (void *redirect, const struct pt_regs *regs, unsigned int nr));

#define PLAIN(name) [__NR_##name] = UB_SYSCALL_PLAIN

const u8 ub_syscall_classes[NR_syscalls] = {
	/* A driver can do anything to the thread: KVM leaves it owing a predictor flush. */
	[__NR_ioctl] = UB_SYSCALL_CHECKED,
	[UB_SPARE_SYSCALL] = UB_SYSCALL_SPARE,
	/* Files. */
	PLAIN(read), PLAIN(write), PLAIN(open), PLAIN(close), PLAIN(stat), PLAIN(fstat),
	PLAIN(lstat), PLAIN(poll), PLAIN(lseek), PLAIN(pread64), PLAIN(pwrite64), PLAIN(readv),
	PLAIN(writev), PLAIN(access), PLAIN(pipe), PLAIN(select), PLAIN(dup), PLAIN(dup2),
	PLAIN(dup3), PLAIN(pipe2), PLAIN(sendfile), PLAIN(fcntl), PLAIN(flock), PLAIN(fsync),
	PLAIN(fdatasync), PLAIN(truncate), PLAIN(ftruncate), PLAIN(getdents), PLAIN(getdents64),
	PLAIN(getcwd), PLAIN(chdir), PLAIN(fchdir), PLAIN(rename), PLAIN(mkdir), PLAIN(rmdir),
	PLAIN(creat), PLAIN(link), PLAIN(unlink), PLAIN(symlink), PLAIN(readlink), PLAIN(chmod),
	PLAIN(fchmod), PLAIN(chown), PLAIN(fchown), PLAIN(lchown), PLAIN(umask), PLAIN(statfs),
	PLAIN(fstatfs), PLAIN(statx), PLAIN(readahead), PLAIN(fadvise64), PLAIN(fallocate),
	PLAIN(openat), PLAIN(openat2), PLAIN(mkdirat), PLAIN(fchownat), PLAIN(newfstatat),
	PLAIN(unlinkat), PLAIN(renameat), PLAIN(renameat2), PLAIN(linkat), PLAIN(symlinkat),
	PLAIN(readlinkat), PLAIN(fchmodat), PLAIN(faccessat), PLAIN(faccessat2), PLAIN(utimensat),
	PLAIN(splice), PLAIN(tee), PLAIN(vmsplice), PLAIN(sync_file_range), PLAIN(preadv),
	PLAIN(pwritev), PLAIN(preadv2), PLAIN(pwritev2), PLAIN(copy_file_range),
	PLAIN(close_range), PLAIN(memfd_create), PLAIN(getxattr), PLAIN(lgetxattr),
	PLAIN(fgetxattr), PLAIN(listxattr), PLAIN(llistxattr), PLAIN(flistxattr), PLAIN(setxattr),
	PLAIN(lsetxattr), PLAIN(fsetxattr),
	/* Sockets. */
	PLAIN(socket), PLAIN(socketpair), PLAIN(connect), PLAIN(accept), PLAIN(accept4),
	PLAIN(bind), PLAIN(listen), PLAIN(shutdown), PLAIN(sendto), PLAIN(recvfrom),
	PLAIN(sendmsg), PLAIN(recvmsg), PLAIN(sendmmsg), PLAIN(recvmmsg), PLAIN(getsockname),
	PLAIN(getpeername), PLAIN(setsockopt), PLAIN(getsockopt),
	/* Waiting and messages. */
	PLAIN(pselect6), PLAIN(ppoll), PLAIN(epoll_create), PLAIN(epoll_create1),
	PLAIN(epoll_ctl), PLAIN(epoll_wait), PLAIN(epoll_pwait), PLAIN(epoll_pwait2),
	PLAIN(eventfd), PLAIN(eventfd2), PLAIN(timerfd_create), PLAIN(timerfd_settime),
	PLAIN(timerfd_gettime), PLAIN(futex), PLAIN(sched_yield), PLAIN(nanosleep),
	PLAIN(clock_nanosleep), PLAIN(wait4), PLAIN(waitid), PLAIN(semop), PLAIN(semtimedop),
	PLAIN(msgsnd), PLAIN(msgrcv), PLAIN(mq_timedsend), PLAIN(mq_timedreceive),
	PLAIN(io_submit), PLAIN(io_getevents), PLAIN(io_uring_enter),
	/* Memory. The mmu notifier reports any effect on translated code. */
	PLAIN(mmap), PLAIN(munmap), PLAIN(mprotect), PLAIN(mremap), PLAIN(madvise), PLAIN(brk),
	PLAIN(msync), PLAIN(mincore), PLAIN(mlock), PLAIN(munlock),
	/* Signals. A pending one ends the chain. */
	PLAIN(rt_sigaction), PLAIN(rt_sigprocmask), PLAIN(rt_sigpending), PLAIN(sigaltstack),
	PLAIN(kill), PLAIN(tkill), PLAIN(tgkill), PLAIN(alarm),
	/* Questions. */
	PLAIN(getpid), PLAIN(getppid), PLAIN(gettid), PLAIN(getuid), PLAIN(geteuid),
	PLAIN(getgid), PLAIN(getegid), PLAIN(getresuid), PLAIN(getresgid), PLAIN(getgroups),
	PLAIN(getpgrp), PLAIN(getpgid), PLAIN(getsid), PLAIN(getpriority), PLAIN(getrlimit),
	PLAIN(getrusage), PLAIN(getitimer), PLAIN(getcpu), PLAIN(getrandom),
	PLAIN(sched_getaffinity), PLAIN(sysinfo), PLAIN(times), PLAIN(uname), PLAIN(time),
	PLAIN(gettimeofday), PLAIN(clock_gettime), PLAIN(clock_getres),
};

#define __SYSCALL(nr, symbol) [nr] = #symbol,
#define __SYSCALL_NORETURN __SYSCALL
static const char *const symbols[NR_syscalls] = {
#include <asm/syscalls_64.h>
};

static noinline long divert(struct pt_regs *regs, long allowed)
{
	struct ub_run *run = &ub_thread_current()->run;

	run->diverted = true;
	run->target = allowed;
	ub_slices_demand_attention();
	return regs->ax;
}

static noinline long make_audited_or_traced(struct pt_regs *regs, unsigned int nr)
{
	long allowed = ub_state_enter_syscall(regs, nr);

	if (unlikely(allowed != nr))
		return divert(regs, allowed);
	regs->ax = static_call(ub_dispatch)(regs, nr);
	ub_state_leave_syscall(regs);
	return regs->ax;
}

/*
 * The fast loop's syscall, for a thread that a filter, audit or a tracepoint watches. The kernel's
 * own functions judge each call afresh. Any other outcome than the call itself is left to C.
 */
long ub_syscall_make_watched(struct pt_regs *regs, unsigned int nr)
{
	if (unlikely(!ub_state_is_only_filtered()))
		return make_audited_or_traced(regs, nr);
	if (unlikely(!ub_state_filter_permits()))
		return divert(regs, -1);
	if (unlikely((int)regs->orig_ax != nr))
		return divert(regs, (int)regs->orig_ax);
	return static_call(ub_dispatch)(regs, nr);
}

/* With NULL, it is a missing syscall again. Its name stays for the sites that have made it. */
void ub_syscalls_set_spare(long (*answer)(const struct pt_regs *regs), const char *name)
{
	static_call_update(ub_chain_spare, answer ?: no_such_syscall);
	strscpy(spare_name, name, sizeof(spare_name));
}

const char *ub_syscall_name(unsigned long nr)
{
	const char *name = nr < NR_syscalls && symbols[nr] ? symbols[nr] : "sys_unknown";

	if (nr == UB_SPARE_SYSCALL)
		return spare_name;
	/* A few functions kept the name that set them apart from an older call. */
	if (nr == __NR_sendfile)
		return "sendfile";
	if (nr != __NR_newfstatat && str_has_prefix(name, "sys_new"))
		return name + strlen("sys_new");
	return name + strlen("sys_");
}
