"""Watches in rounds: perf counts for a quarter of each, and the rest is undisturbed."""

import time
from collections.abc import Callable
from contextlib import closing

from ub_daemon.estimate import counting, perf
from ub_daemon.estimate.family import Family
from ub_daemon.estimate.ledger import Ledger, Stretch
from ub_daemon.host.costs import Timer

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
