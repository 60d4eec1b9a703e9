"""The one formula behind `estimate` and the evaluation's projections.

    saved = b * T - b * L - A * c - (s - 1) * U
    gain  = C / (C - saved) - 1

A range takes every input at its worst, and then at its best.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from ub_daemon.estimate.range import ZERO, Range
from ub_daemon.host.costs import Costs

# Assumed for a program that has not been translated. It credits translation with no speed-up.
SLOWDOWN = Range(1, 1.1, 1.3)
# Assumed: how much longer than in an empty loop either way takes with a program's colder caches.
# The worst case charges it to the run loop, and the best to the transition.
_COLD = 1.5
# Assumed: a transition's share of a `getppid`, where a filter keeps it from being timed alone.
_UNDER_A_FILTER = Range(0.5, 0.7, 1)


@dataclass(frozen=True, kw_only=True)
class Cpu:
    transition_ns: Range  # T
    run_loop_ns: Range  # L
    most_saved: Range  # by a bare loop of `getppid`, as a share of its time
    instruction_ns: Range = ZERO  # c

    @classmethod
    def timed(cls, timings: Sequence[Costs], *, filtered: bool = False) -> Self:
        """The worst case takes the quickest, since a CPU that has been idle may run slowly."""
        quickest = min(timings)
        transition, run_loop, getppid = map(fmean, zip(*timings, strict=True))
        shares = _UNDER_A_FILTER if filtered else Range.around(1)
        low, middle, high = shares.times(transition)
        return cls(
            transition_ns=Range(shares.low * quickest.transition_ns, middle, high * _COLD),
            run_loop_ns=Range(run_loop, run_loop, max(run_loop, quickest.run_loop_ns * _COLD)),
            most_saved=Range(*((ns - run_loop) / getppid for ns in (low, middle, high))).at_least(
                0
            ),
        )

    @property
    def ceiling_percent(self) -> float:
        """No program gains more."""
        return gain_percent(1, self.most_saved).high


@dataclass(frozen=True, kw_only=True)
class Work:
    """Of one thread, or of one operation."""

    cpu_ns: float  # C, stock
    bypassed: Range  # b; a warm thread runs one slice for each
    replaced_ns: float = 0  # U: the user time of the paths that are translated
    slowdown: Range = SLOWDOWN  # s
    further_instructions: Range = ZERO  # A, beyond the run loop's


def own_user_ns(billed_ns: float, syscalls: float, transition_ns: Range) -> float:
    """The kernel bills about half of each transition as user time."""
    return max(billed_ns - syscalls * transition_ns.middle / 2, 0)


def saved_ns(work: Work, cpu: Cpu) -> Range:
    """Negative for a loss."""

    def corner(good: int) -> float:
        bad, bypassed = 2 - good, work.bypassed[good]
        removed = bypassed * cpu.transition_ns[good]
        further = work.further_instructions[bad] * cpu.instruction_ns[bad]
        added = max(bypassed * cpu.run_loop_ns[bad] + further, 0)
        # Only the best case credits translation with speeding code up.
        slowdown = max(work.slowdown[bad], 1) if bad else work.slowdown.low
        saved = removed - added - (slowdown - 1) * work.replaced_ns
        # C and b are measured apart from T, and their errors must not add up to the impossible.
        return min(saved, work.cpu_ns * cpu.most_saved[good])

    low, middle, high = map(corner, range(3))
    return Range(min(low, middle), middle, max(high, middle))


def gain_percent(cpu_ns: float, saved: Range) -> Range:
    """More work in the same CPU time."""
    return Range(*(100 * ns / (cpu_ns - ns) if ns else 0.0 for ns in saved))
