// SPDX-License-Identifier: GPL-2.0
/* Gives a session's processes the world's root and user, and takes all else from them. */
#include <grp.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "stand_in.h"

#define MOST_GROUPS	1024
#define MOST_FILES	(1 << 20)	/* the kernel's default for fs.nr_open */

/* The session's table holds the files of all its processes, whose own limits apply in their VM. */
void raise_limits(void)
{
	struct rlimit files = { MOST_FILES, MOST_FILES };
	int score = open("/proc/self/oom_score_adj", O_WRONLY);

	if (setrlimit(RLIMIT_NOFILE, &files)) {
		must(getrlimit(RLIMIT_NOFILE, &files));
		files.rlim_cur = files.rlim_max;
		must(setrlimit(RLIMIT_NOFILE, &files));
	}
	/* If another VM's calls use up this one's memory, they are the first to go. */
	must(write(score, "1000", 4) != 4 || close(score));
}

void open_own_proc(void)
{
	int context = fsopen("proc", 0), proc;

	must(context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "subset", "pid", 0));
	must(fsconfig(context, FSCONFIG_SET_STRING, "hidepid", "ptraceable", 0));
	must(fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0));
	proc = fsmount(context, 0, MOUNT_ATTR_RDONLY);
	must(proc < 0 || dup2(proc, UB_OWN_PROC) < 0 || close_range(UB_OWN_PROC + 1, ~0U, 0));
}

void enter_root(const char *root, bool read_only)
{
	struct mount_attr no_writes = { .attr_set = MOUNT_ATTR_RDONLY };

	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | (read_only ? MS_PRIVATE : MS_SLAVE), NULL));
	/* From a mount of its own, ".." leads nowhere even in a folder that is moved out of it. */
	if (strcmp(root, "/"))
		must(mount(root, root, NULL, MS_BIND | MS_REC, NULL));
	if (read_only)
		must(mount_setattr(AT_FDCWD, root, AT_RECURSIVE, &no_writes, sizeof(no_writes)));
	must(chroot(root) || chdir("/"));
}

/* Root keeps its rights over files, and no other. */
void become(uid_t user, gid_t group, char **other_groups)
{
	const __u32 over_files = 1 << CAP_CHOWN | 1 << CAP_DAC_OVERRIDE | 1 << CAP_DAC_READ_SEARCH |
				 1 << CAP_FOWNER | 1 << CAP_FSETID;
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct kept[2] = { 0 };
	gid_t groups[MOST_GROUPS];
	size_t count;

	for (count = 0; other_groups[count] && count < MOST_GROUPS; count++)
		groups[count] = strtoul(other_groups[count], NULL, 10);
	must(setgroups(count, groups) || setgid(group) || setuid(user));
	kept->effective = kept->permitted = user ? 0 : over_files;
	must(syscall(SYS_capset, &header, kept));
	must(prctl(PR_SET_DUMPABLE, 0));
}

void allow_only_the_table(void)
{
	static const int own[] = {
		SYS_poll, SYS_clone, SYS_prctl, SYS_getpid, SYS_getppid, SYS_futex, SYS_rt_sigreturn,
		SYS_restart_syscall, SYS_exit_group, SYS_mmap, SYS_madvise, SYS_umask, SYS_prlimit64,
		SYS_dup, SYS_dup2, SYS_socketpair, SYS_sendmsg, SYS_recvmsg,
	};
	static struct sock_filter rules[2 * UB_CALL_COUNT + 5] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	};
	struct sock_fprog filter = { 4, rules };

	for (int nr = 0; nr < UB_FIRST_OWN_CALL; nr++) {
		bool is_needed = (ub_calls[nr].traits & (UB_KNOWN | UB_UNSENDABLE)) == UB_KNOWN;

		for (size_t i = 0; i < ARRAY_SIZE(own); i++)
			is_needed |= own[i] == nr;
		if (is_needed) {
			rules[filter.len++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, nr, 0, 1);
			rules[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
		}
	}
	rules[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM);
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}
