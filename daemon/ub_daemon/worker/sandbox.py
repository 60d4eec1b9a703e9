"""What a process gives up before it decodes other people's code."""

import ctypes
import errno
import os
import resource
from contextlib import suppress
from pathlib import Path

from ub_daemon.worker.protocol import NICENESS, WORKER_ID

MEMORY_LIMIT = 1 << 30
CPU_SECONDS_PER_JOB = 300  # an emulated CPU takes a tenth of this for the largest image
_FILE_SIZE_LIMIT = 32 << 20
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
# Memory, files, and the channel that it has. No new socket, process, program or signal.
_SYSCALLS = (
    *("brk", "madvise", "mmap", "mprotect", "mremap", "munmap", "futex", "sysinfo"),
    *("openat", "close", "read", "pread64", "write", "lseek", "fchdir", "getcwd", "getdents64"),
    *("stat", "fstat", "newfstatat", "statx", "unlink", "unlinkat", "utimensat"),
    *("recvfrom", "recvmsg", "sendto", "exit", "exit_group", "restart_syscall"),
    *("clock_gettime", "getpid", "getrandom", "setitimer"),
    *("rt_sigaction", "rt_sigprocmask", "rt_sigreturn"),
)


def _set_limits() -> None:
    # Short of memory, the kernel should end this process, which is started again, and no other.
    Path("/proc/self/oom_score_adj").write_text("1000")
    Path("/proc/self/comm").write_text("ubypass-worker")
    os.setpriority(os.PRIO_PROCESS, 0, max(os.getpriority(os.PRIO_PROCESS, 0), NICENESS))
    if (
        os.getsid(0) == os.getpid()
    ):  # the scheduler may then weigh its session, and not its priority
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(NICENESS))
    for limit, value in (
        (resource.RLIMIT_AS, MEMORY_LIMIT),
        (resource.RLIMIT_FSIZE, _FILE_SIZE_LIMIT),
        (resource.RLIMIT_NPROC, 0),
        (resource.RLIMIT_CORE, 0),
    ):
        hard = resource.getrlimit(limit)[1]
        lowest = value if hard == resource.RLIM_INFINITY else min(value, hard)
        resource.setrlimit(limit, (lowest, lowest))


def _give_up_root() -> None:
    # A folder that is always there, leads nowhere and cannot be written to.
    os.chroot("/proc/self/fdinfo")
    os.chdir("/")
    os.setgroups([])
    os.setgid(WORKER_ID)
    # This also makes the process undumpable, so no other worker can trace it.
    os.setuid(WORKER_ID)


def _filter_syscalls(library: ctypes.CDLL) -> None:
    """libseccomp sets no_new_privs too."""
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(_FAIL_WITH | errno.EPERM))
    for name in _SYSCALLS:
        number = library.seccomp_syscall_resolve_name(name.encode())
        library.seccomp_rule_add(rules, _ALLOW, number, 0)
    if error := -library.seccomp_load(rules):
        raise OSError(error, "cannot install the worker's seccomp filter")


def enter() -> None:
    """Nothing can be imported afterwards."""
    library = ctypes.CDLL("libseccomp.so.2")
    _set_limits()
    if os.geteuid() == 0:
        _give_up_root()
    _filter_syscalls(library)
