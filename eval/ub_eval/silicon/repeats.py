"""Repeats a timing in new processes until its ratio is known well enough to tune by.

Rounds within one process agree better than processes do, since each process has its own addresses
and its own profile. So a process is one sample.
"""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import exp, expm1, hypot, log, log1p
from pathlib import Path
from statistics import fmean, geometric_mean

from ub_daemon.estimate.range import Range
from ub_eval.silicon.listing import counted_listing
from ub_eval.silicon.subjects import MakeSubject, Rig
from ub_eval.silicon.timing import Timing, time_paths

PRECISION = 0.02
ROUNDS = 21
SECONDS = 60  # the cap on one subject's repeats
# Fewer can agree by luck, and the repeats would then stop too early.
_FEWEST_PROCESSES = 6


def _margin(ratios: Sequence[float]) -> float | None:
    return exp(Range.of_mean(list(map(log, ratios))).margin) - 1 if len(ratios) > 1 else None


@dataclass(frozen=True)
class Repeated:
    timings: Sequence[Timing]

    @property
    def ratio(self) -> float:
        return geometric_mean(timing.ratio for timing in self.timings)

    @property
    def margin(self) -> float | None:
        """Half of the 95% interval, as a share of the ratio. One process has none."""
        return _margin([timing.ratio for timing in self.timings])

    @property
    def control(self) -> float:
        """The original against itself."""
        return geometric_mean(timing.control for timing in self.timings)

    @property
    def control_margin(self) -> float | None:
        return _margin([timing.control for timing in self.timings])

    @property
    def control_holds(self) -> bool:
        """Its interval takes in 1, or else the harness is measuring something besides the code."""
        margin = self.control_margin
        return margin is not None and abs(log(self.control)) <= log(1 + margin)

    @property
    def precise(self) -> bool:
        margin, are_enough = self.margin, len(self.timings) >= _FEWEST_PROCESSES
        return margin is not None and margin <= PRECISION and are_enough and self.control_holds

    def pooled(self) -> Timing:
        """Means over the processes. The details are those of the one with the median ratio."""
        timings = sorted(self.timings, key=lambda timing: timing.ratio)
        return replace(
            timings[len(timings) // 2],
            ratio=self.ratio,
            control=self.control,
            switched_share=fmean(timing.switched_share for timing in timings),
            original_ticks=fmean(timing.original_ticks for timing in timings),
            completed_share=fmean(timing.completed_share for timing in timings),
            lookups=fmean(timing.lookups for timing in timings),
            traced_blocks=fmean(timing.traced_blocks for timing in timings),
        )

    def describe_interval(self) -> str:
        if self.margin is None:
            return "one process, so no interval"
        capped = "" if self.precise else ", stopped by the time cap"
        control = f"control {self.control:.2f} ±{self.control_margin:.1%}"
        failed = "" if self.control_holds else ", which is not 1"
        return f"±{self.margin:.1%} over {len(self.timings)} processes{capped}; {control}{failed}"


def repeat(
    names: Iterable[str], measure: Callable[[str], Timing], seconds: float
) -> dict[str, Repeated]:
    """Subjects take turns, so that a busy spell of the machine falls on all of them.

    Each runs at least once, and not again after it has had `seconds`.
    """
    timings: dict[str, list[Timing]] = {name: [] for name in names}
    spent = dict.fromkeys(timings, 0.0)
    waiting = list(timings)
    while waiting:
        for name in waiting:
            started = time.monotonic()
            timings[name].append(measure(name))
            spent[name] += time.monotonic() - started
        waiting = [n for n in waiting if spent[n] < seconds and not Repeated(timings[n]).precise]
    return {name: Repeated(some) for name, some in timings.items()}


def measure_subject(make: MakeSubject, rounds: int = ROUNDS, listing: Path | None = None) -> Timing:
    """Times it on its last stream, in one process. Writes its counted listing to `listing`."""
    with Rig() as rig:
        # This thread and the clients that it starts keep off one CPU, if there is another.
        allowed = os.sched_getaffinity(0)
        rig.callback(os.sched_setaffinity, 0, allowed)
        os.sched_setaffinity(0, allowed - {max(allowed)} or allowed)
        subject = make(rig)
        os.sched_setaffinity(subject.paths.process.thread, {max(allowed)})
        subject.train()
        timing = time_paths(subject, rounds)
        if listing:
            listing.write_text(counted_listing(subject))
        rig.end_client()
    return timing


def measure_subjects(
    subjects: Mapping[str, MakeSubject],
    seconds: float = SECONDS,
    rounds: int = ROUNDS,
    listings: Path | None = None,
) -> dict[str, Repeated]:
    """Each subject's first process writes NAME.txt in `listings`."""
    unwritten = {name: listings / f"{name}.txt" for name in subjects} if listings else {}

    def measure(name: str) -> Timing:
        return measure_subject(subjects[name], rounds, unwritten.pop(name, None))

    return repeat(subjects, measure, seconds)


def mean_of(subjects: Sequence[Repeated]) -> tuple[float, str]:
    """The geometric mean of their ratios, and its interval for these very subjects."""
    margins = [log1p(subject.margin) for subject in subjects if subject.margin is not None]
    is_known = len(margins) == len(subjects)
    interval = f"±{expm1(hypot(*margins) / len(margins)):.1%}" if is_known else "no interval"
    return geometric_mean(subject.ratio for subject in subjects), interval
