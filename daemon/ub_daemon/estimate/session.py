"""The two ways to watch: a command from its start to its end, or a running process for a time."""

import os
import pwd
import signal
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass

from ub_daemon.estimate import counting, perf
from ub_daemon.estimate.family import Family
from ub_daemon.estimate.ledger import Ledger, Stretch
from ub_daemon.host import child, procfs
from ub_daemon.host.costs import Timer

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_FEWEST_SECONDS = 5  # a shorter watch can look steady by luck
# Rounds start short, so that a brief command still gets several.
_SHORTEST_ROUND, _LONGEST_ROUND, _ROUNDS_IN_THE_PAST = 0.1, 0.5, 5
_COUNTED_SHARE = 0.25
_MOST_OWN_LOAD = 0.1  # with thousands of threads, the looks themselves take long

# Waits for up to so many seconds, and tells whether the watch goes on.
Wait = Callable[[float], bool]


class Observer:
    def __init__(self, pid: int, timer: Timer, tracepoint: int | None, *, is_new: bool) -> None:
        """`is_new`: the process was started for this watch, so all of its time counts."""
        self.family, self.ledger = Family(pid), Ledger()
        self._timer, self._tracepoint = timer, tracepoint
        self._began = self._looked = time.monotonic()
        self._own_seconds = 0.0
        self._stretch = Stretch()
        self.family.look(self._stretch if is_new else Stretch(), 1)

    @property
    def seconds(self) -> float:
        return self._looked - self._began

    def watch_round(self, wait: Wait) -> bool:
        """Tells whether the watch goes on."""
        stretch, own = self._stretch, time.process_time()
        length = min(max(self.seconds / _ROUNDS_IN_THE_PAST, _SHORTEST_ROUND), _LONGEST_ROUND)
        end = self._looked + max(length, self._own_seconds / _MOST_OWN_LOAD)
        stretch.costs.append(self._timer.measure())
        goes_on = self._count(length * _COUNTED_SHARE, wait)
        goes_on = goes_on and wait(max(end - time.monotonic(), 0))
        before, self._looked = self._looked, time.monotonic()
        self.family.look(stretch, (self._looked - before) * 1e9)
        stretch.rounds, self._stretch = 1, Stretch()
        self.ledger.add(stretch)
        self._own_seconds = time.process_time() - own
        return goes_on

    def _count(self, seconds: float, wait: Wait) -> bool:
        if self._tracepoint is None:
            return True
        stretch, threads = self._stretch, self.family.threads.values()
        # This thread's own counter shows what one adds to a syscall.
        with closing(perf.Counter(self._tracepoint, 0, counting.NO_SAMPLES)):
            added_ns = self._timer.getppid_ns() - stretch.costs[-1].getppid_ns
            stretch.counting_ns.append(max(added_ns, 0))
            with counting.turn(self._tracepoint, threads, seconds, stretch):
                return wait(seconds)


@dataclass(frozen=True, kw_only=True)
class Watched:
    observer: Observer
    transfers: int = 0  # of a command and all that it waited for, however brief
    status: int = 0  # the command's, or minus the signal that ended it or the watch
    exited_early: bool = False


def watch_command(
    command: list[str], user: pwd.struct_passwd | None, timer: Timer, tracepoint: int | None
) -> Watched:
    reader, writer = os.pipe()
    pid = child.start(command, user)
    os.close(writer)
    os.read(reader, 1)  # until the exec
    os.close(reader)

    def wait(seconds: float) -> bool:
        end = time.monotonic() + seconds
        # It is left a zombie, which still shows its time.
        while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            received = signal.sigtimedwait(child.RELAYED, max(end - time.monotonic(), 0))
            if received is None:
                return True
            if received.si_signo != signal.SIGCHLD:
                child.relay(received, pid)
        return False

    observer = Observer(pid, timer, tracepoint, is_new=True)
    while observer.watch_round(wait):
        pass
    before = procfs.family_transfers(os.getpid())
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    transfers = procfs.family_transfers(os.getpid()) - before
    return Watched(observer=observer, transfers=transfers, status=status)


def _is_running(pid: int) -> bool:
    with suppress(*procfs.GONE):
        return procfs.process_stat(pid).state != "Z" or len(procfs.threads(pid)) > 1
    return False


def watch_process(
    pid: int,
    timer: Timer,
    tracepoint: int | None,
    most_seconds: float,
    is_settled: Callable[[Watched], bool],
) -> Watched:
    """Ctrl-C ends the watch early."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
    observer = Observer(pid, timer, tracepoint, is_new=False)
    deadline, ending = time.monotonic() + most_seconds, None

    def wait(seconds: float) -> bool:
        nonlocal ending
        left = max(deadline - time.monotonic(), 0)
        ending = signal.sigtimedwait(_ENDINGS, min(seconds, left))
        return not ending and seconds < left and _is_running(pid)

    while observer.watch_round(wait):
        if observer.seconds >= _FEWEST_SECONDS and is_settled(Watched(observer=observer)):
            break
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    status = -ending.si_signo if ending else 0
    return Watched(observer=observer, status=status, exited_early=not _is_running(pid))
