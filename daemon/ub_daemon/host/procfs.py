"""What /proc tells about a running program, at no cost to it.

Any of these raises OSError once the thread has ended.
"""

import os
from pathlib import Path
from typing import NamedTuple

from ub_daemon import maps
from ub_daemon.errors import UserError

GONE = (FileNotFoundError, ProcessLookupError)
CGROUP_MOUNT = "/sys/fs/cgroup"
TICK_NS = 10**9 // os.sysconf("SC_CLK_TCK")
_REALTIME_POLICIES = (1, 2, 6)  # FIFO, round robin, deadline


def _fields(text: bytes) -> dict[str, str]:
    pairs = (line.partition(":") for line in text.decode(errors="surrogateescape").split("\n"))
    return {name: value.strip() for name, _, value in pairs}


class Stat(NamedTuple):
    name: str
    state: str
    user_ns: int
    system_ns: int
    family_ns: int  # for a process: its CPU time and that of the children it has waited for
    started: int  # tells a thread from an earlier one with its id
    has_memory: bool  # not a kernel thread, nor one that is exiting
    is_realtime: bool


def _task(tid: int, name: str) -> bytes:
    return Path(f"/proc/{tid}/task/{tid}/{name}").read_bytes()


def _stat(text: bytes) -> Stat:
    head, _, tail = text.decode(errors="surrogateescape").rpartition(")")
    field = dict(enumerate(tail.split(), start=3))  # numbered as in proc(5)
    times = [int(field[number]) * TICK_NS for number in range(14, 18)]
    return Stat(
        name=head.partition("(")[2],
        state=field[3],
        user_ns=times[0],
        system_ns=times[1],
        family_ns=sum(times),
        started=int(field[22]),
        has_memory=field[23] != "0",
        is_realtime=int(field[41]) in _REALTIME_POLICIES,
    )


def thread_stat(tid: int) -> Stat:
    return _stat(_task(tid, "stat"))


def process_stat(pid: int) -> Stat:
    return _stat(Path(f"/proc/{pid}/stat").read_bytes())


def cpu_ns(tid: int) -> int:
    """For a thread that is on a CPU, as of the scheduler's last tick."""
    return int(_task(tid, "schedstat").split()[0])


def _transfers(text: bytes) -> int:
    fields = _fields(text)
    return int(fields["syscr"]) + int(fields["syscw"])


def transfers(tid: int) -> int:
    """The kernel counts `read`, `write`, `sendfile` and their kin, but not `recv` or `send`."""
    return _transfers(_task(tid, "io"))


def family_transfers(pid: int) -> int:
    """Those of all its threads, and of the children that it has waited for."""
    return _transfers(Path(f"/proc/{pid}/io").read_bytes())


def status(tid: int) -> dict[str, str]:
    return _fields(_task(tid, "status"))


def threads(pid: int) -> list[int]:
    return [int(name) for name in os.listdir(f"/proc/{pid}/task")]


def children(tid: int) -> list[int]:
    return [int(word) for word in _task(tid, "children").split()]


def code_mappings(tid: int) -> list[maps.Mapping]:
    return maps.code_mappings(_task(tid, "maps"))


def cgroups(tid: int) -> dict[str, str]:
    """Their paths, by controller. That of cgroup v2 has no name."""
    rows = (line.split(":", 2) for line in os.fsdecode(_task(tid, "cgroup")).split("\n") if line)
    return {controller: path for _, controller, path in rows}


def process_of(tid: int) -> int:
    """For a number that a user has given, which may be that of any thread."""
    try:
        return int(status(tid)["Tgid"])
    except GONE:
        raise UserError(f"there is no process {tid}") from None


def processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdecimal()]
