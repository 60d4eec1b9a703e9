"""What a syscall's transition costs on this CPU, and what ubypass spends in its place.

`estimate`, the module's policy and the evaluation's projections all take these figures.
"""

import ctypes
import mmap
import os
from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter_ns
from typing import NamedTuple

from ub_daemon.errors import UserError
from ub_daemon.host import procfs, replica
from ub_daemon.host.checks import Host

_NO_SUCH_SYSCALL, _GETPPID = -1, 110
# Batches are far shorter than a time slice, so that most run without a break.
_CALLS, _BATCHES = 128, 15


class Costs(NamedTuple):
    transition_ns: float  # under a filter, only an upper bound
    run_loop_ns: float  # for one slice, with this machine's guards
    getppid_ns: float  # the emptiest syscall, transition included


def has_filter() -> bool:
    """Whether this process runs under seccomp."""
    return procfs.status(os.getpid()).get("Seccomp") == "2"


class Loop:
    """A piece of `replica`, ready to be timed."""

    def __init__(self, piece: bytes) -> None:
        code = replica.repeated(piece)
        self._memory = mmap.mmap(-1, len(code), flags=mmap.MAP_PRIVATE)
        self._memory.write(code)
        address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        mprotect = ctypes.CDLL(None, use_errno=True).mprotect
        if mprotect(ctypes.c_void_p(address), len(code), mmap.PROT_READ | mmap.PROT_EXEC):
            cause = os.strerror(ctypes.get_errno())
            raise UserError(f"cannot time this CPU: a policy forbids executable memory ({cause})")
        self._function = ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_long)(address)
        self._scratch = ctypes.create_string_buffer(replica.SCRATCH_BYTES)

    def batch_ns(self) -> int:
        self._function(self._scratch, 2)  # warms the caches
        start = perf_counter_ns()
        self._function(self._scratch, _CALLS)
        return perf_counter_ns() - start


Pick = Callable[[Sequence[int]], float]


class Timer:
    def __init__(self, host: Host) -> None:
        self._flushes = replica.flushes_predictors(host)
        self._empty, self._run_loop = Loop(b""), Loop(replica.run_loop(host))
        self._getppid = Loop(replica.syscall(_GETPPID))
        # A filter may kill for a number that it does not know.
        self._transition = Loop(replica.syscall(_GETPPID if has_filter() else _NO_SUCH_SYSCALL))

    def _time(self, loops: Sequence[Loop], pick: Pick) -> list[float]:
        """The loops take turns, so that a busy spell falls on all of them."""
        turns = [[loop.batch_ns() for loop in (self._empty, *loops)] for _ in range(_BATCHES)]
        empty, *others = map(pick, zip(*turns, strict=True))
        return [max((ns - empty) / _CALLS, 1) for ns in others]

    def getppid_ns(self) -> float:
        return self._time([self._getppid], median)[0]

    def measure(self, pick: Pick = median) -> Costs:
        """The median batch shows the CPU as it is now, and `min` as it is at its best."""
        loops = (self._transition, self._run_loop, self._getppid)
        transition, run_loop, getppid = self._time(loops, pick)
        transition = min(transition, getppid)
        # The flush is most of such a transition, so nothing is promised.
        return Costs(transition, max(run_loop, transition) if self._flushes else run_loop, getppid)
