"""Why ubypass would leave a thread, or one of its syscalls, native."""

import os
from array import array
from bisect import bisect_right
from contextlib import suppress

from ub_daemon.estimate import syscalls
from ub_daemon.estimate.perf import Sample
from ub_daemon.host import procfs
from ub_daemon.maps import VDSO, Mapping

# Any other reason is the name of a syscall that does not chain.
GENERATED = "generated code"
THIRTY_TWO_BITS = "32-bit code"
REALTIME = "real-time priority"
TRACED = "a tracer"
SHORT_LIVED = "short-lived threads"

_LONGEST_CALL = 7


def _ends_in_a_call(code: bytes) -> bool:
    """A direct one, or `ff /2` in any of its lengths."""
    indirect = (code[-n] == 0xFF and code[1 - n] >> 3 & 7 == 2 for n in (2, 3, 4, 6, 7))
    return code[-5] == 0xE8 or any(indirect)


def _is_generated(mapping: Mapping) -> bool:
    from_file = mapping.path.startswith("/") and not mapping.path.startswith(
        ("/memfd:", "/dev/zero")
    )
    return mapping.permissions != "r-xp" or not (from_file or mapping.path == VDSO)


class Code:
    """A process's executable mappings, by way of one of its live threads."""

    def __init__(self, tid: int) -> None:
        self._tid = tid
        code = [m for m in procfs.code_mappings(tid) if m.path not in ("[stack]", "[vsyscall]")]
        self._edges = [edge for m in code if _is_generated(m) for edge in (m.start, m.end)]
        self._is_32_bit = bool(code) and code[-1].end <= 1 << 32  # even its vDSO

    @property
    def has_generated(self) -> bool:
        return bool(self._edges)

    def bar(self, tid: int, stat: procfs.Stat) -> str | None:
        """What keeps all of a thread's syscalls native."""
        if self._is_32_bit:
            return THIRTY_TWO_BITS
        if stat.is_realtime:
            return REALTIME
        return TRACED if procfs.status(tid)["TracerPid"] != "0" else None

    def reason(self, sample: Sample) -> str | None:
        if sample.number not in syscalls.CHAINED:
            return syscalls.name_of(sample.number)
        words = set(array("Q", sample.stack[: len(sample.stack) & ~7]))
        returns_there = any(map(self._follows_a_call, filter(self._in_generated, words)))
        return GENERATED if returns_there or self._in_generated(sample.ip) else None

    def _in_generated(self, address: int) -> bool:
        return bisect_right(self._edges, address) % 2 == 1

    def _follows_a_call(self, address: int) -> bool:
        """Where the code cannot be read, the answer that promises less."""
        with suppress(OSError), open(f"/proc/{self._tid}/mem", "rb", buffering=0) as memory:
            code = os.pread(memory.fileno(), _LONGEST_CALL, address - _LONGEST_CALL)
            return len(code) < _LONGEST_CALL or _ends_in_a_call(code)
        return True
