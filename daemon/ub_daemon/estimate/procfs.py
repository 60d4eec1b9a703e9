"""What /proc tells about a running program, at no cost to it.

Any of these raises OSError once the thread has ended.
"""

import os
from typing import NamedTuple

TICK_NS = 10**9 // os.sysconf("SC_CLK_TCK")
_REALTIME_POLICIES = (1, 2, 6)  # FIFO, round robin, deadline


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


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


class Mapping(NamedTuple):
    start: int
    end: int
    permissions: str
    path: str

    @property
    def is_translatable(self) -> bool:
        from_file = self.path.startswith("/") and not self.path.startswith(("/memfd:", "/dev/zero"))
        return self.permissions == "r-xp" and (from_file or self.path == "[vdso]")


def _task(tid: int, name: str) -> bytes:
    return _read(f"/proc/{tid}/task/{tid}/{name}")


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
    return _stat(_read(f"/proc/{pid}/stat"))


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
    return _transfers(_read(f"/proc/{pid}/io"))


def status(tid: int) -> dict[str, str]:
    return _fields(_task(tid, "status"))


def threads(pid: int) -> list[int]:
    return [int(name) for name in os.listdir(f"/proc/{pid}/task")]


def children(tid: int) -> list[int]:
    return [int(word) for word in _task(tid, "children").split()]


def code_mappings(tid: int) -> list[Mapping]:
    found = []
    for line in _task(tid, "maps").decode(errors="replace").split("\n")[:-1]:
        span, permissions, _, _, _, *path = line.split(maxsplit=5)
        if "x" in permissions:
            start, end = (int(number, 16) for number in span.split("-"))
            found.append(Mapping(start, end, permissions, "".join(path)))
    return found
