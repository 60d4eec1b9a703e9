"""One turn in which perf counts the busiest threads."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from math import isqrt
from time import perf_counter_ns
from typing import NamedTuple

from ub_daemon.estimate import perf
from ub_daemon.estimate.family import Thread
from ub_daemon.estimate.ledger import Stretch, Tally
from ub_daemon.host import procfs

# Their rings fit the usual limit of 8 MiB on locked memory. Other threads have the next turn.
_MOST_THREADS = 48
_SAMPLES = 64  # of a thread in a turn
_FIRST_GUESS_PER_NS = 1 / 2000
_MOMENT_NS, _MOST_TRIES = 500_000, 3
NO_SAMPLES = 1 << 62


class _Reading(NamedTuple):
    cpu_ns: int
    calls: int
    transfers: int


def _read(tid: int, counter: perf.Counter) -> _Reading:
    """The three must be of one moment, so a reading that was interrupted is taken again."""
    for _ in range(_MOST_TRIES):
        start = perf_counter_ns()
        reading = _Reading(procfs.cpu_ns(tid), counter.count(), procfs.transfers(tid))
        if perf_counter_ns() - start < _MOMENT_NS:
            break
    return reading


def _period(thread: Thread, seconds: float) -> int:
    """A prime, so that the samples go round all the syscalls of a loop."""
    rate = _FIRST_GUESS_PER_NS if thread.calls_per_ns is None else thread.calls_per_ns
    samples = perf.SAMPLES_WITH_STACKS if thread.code.has_generated else _SAMPLES
    least = int(rate * (thread.load or 1) * seconds * 1e9 / samples)
    return next(n for n in count(max(least, 7)) if all(n % d for d in range(2, isqrt(n) + 1)))


def _note(thread: Thread, grown: _Reading, samples: Iterable[perf.Sample], tally: Tally) -> None:
    tally.counted_ns += grown.cpu_ns
    tally.counted_calls += grown.calls
    tally.counted_transfers += grown.transfers
    for sample in samples:
        tally.samples += 1
        if reason := thread.code.reason(sample):
            tally.native_samples[reason] += 1
    thread.uncounted_ns, thread.calls_per_ns = 0, grown.calls / grown.cpu_ns


@contextmanager
def turn(
    tracepoint: int, threads: Iterable[Thread], seconds: float, stretch: Stretch
) -> Iterator[None]:
    """Counts while its body runs, for about `seconds`. A thread that ends is left out."""
    due = sorted((t for t in threads if t.uncounted_ns), key=lambda t: -t.uncounted_ns)
    with ExitStack() as stack:
        started, ended = [], []
        for thread in due[:_MOST_THREADS]:
            with suppress(OSError):
                period, stacks = _period(thread, seconds), thread.code.has_generated
                counter = perf.Counter(tracepoint, thread.tid, period, stacks=stacks)
                stack.enter_context(closing(counter))
                started.append((thread, counter, _read(thread.tid, counter)))
        yield
        for thread, counter, first in started:
            with suppress(OSError):
                last = _read(thread.tid, counter)
                grown = _Reading(*(new - old for new, old in zip(last, first, strict=True)))
                if grown.cpu_ns > 0:
                    ended.append((thread, grown, list(counter.samples())))
    for thread, grown, samples in ended:
        _note(thread, grown, samples, stretch.tally(thread.key))
