"""Whether a process may be watched and counted, and if not, why."""

import os
from typing import NamedTuple

from ub_daemon.errors import UserError
from ub_daemon.estimate import counting, perf
from ub_daemon.estimate.family import Family
from ub_daemon.host import procfs
from ub_daemon.output import printable

_NEEDED_FILES = {"schedstat": "SCHED_INFO", "children": "PROC_CHILDREN", "io": "TASK_IO_ACCOUNTING"}


class Perf(NamedTuple):
    tracepoint: int | None
    obstacle: str = ""  # if there is none to be had


def check_kernel() -> None:
    for name, option in _NEEDED_FILES.items():
        if not os.path.exists(f"/proc/thread-self/{name}"):
            raise UserError(f"there is no /proc/PID/{name}: the kernel needs CONFIG_{option}")


def try_perf() -> Perf:
    try:
        tracepoint = perf.find_tracepoint()
    except OSError as error:
        return Perf(None, f"the syscall tracepoint is out of reach ({error.strerror})")
    try:
        perf.Counter(tracepoint, 0, counting.NO_SAMPLES).close()
    except OSError as error:
        return Perf(None, f"perf is out of reach ({error.strerror})")
    return Perf(tracepoint)


def _refusal() -> str:
    remedy = "give the container CAP_SYS_PTRACE" if os.geteuid() == 0 else "use sudo"
    return f"it runs as another user, has privileges, or has made itself undumpable: {remedy}"


def check_process(pid: int) -> int:
    """Returns the id of the process, of which `pid` may be any thread."""
    try:
        status = procfs.status(pid)
        name = f"{printable(procfs.thread_stat(pid).name)} (pid {pid})"
        pid = int(status["Tgid"])
        live = [tid for tid in procfs.threads(pid) if procfs.thread_stat(tid).state != "Z"]
        if not live:
            raise UserError(f"{name} has exited")
        if not procfs.thread_stat(live[0]).has_memory:
            raise UserError(f"{name} is a kernel thread, which makes no syscalls")
        if status["State"].startswith("T"):
            raise UserError(f"{name} is stopped: continue it first")
        procfs.transfers(live[0])
    except procfs.GONE:
        raise UserError(f"there is no process {pid}") from None
    except PermissionError:
        raise UserError(f"cannot watch pid {pid}: {_refusal()}") from None
    return pid


def check_refusals(family: Family, unseen_ns: float, cpu_ns: float) -> None:
    if min(family.refused_ns.total(), unseen_ns) > cpu_ns / 2:
        ((tid, _),) = family.refused_ns.most_common(1)
        raise UserError(f"cannot watch pid {tid}, which did most of the work: {_refusal()}")
