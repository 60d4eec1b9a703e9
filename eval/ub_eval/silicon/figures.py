"""The silicon figures: the Python API."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import expm1, hypot, log1p
from pathlib import Path
from statistics import geometric_mean

from ub_eval.silicon.listing import counted_listing
from ub_eval.silicon.repeats import Repeated, repeat
from ub_eval.silicon.subjects import SUBJECTS, mixed_redis
from ub_eval.silicon.timing import Timing, time_paths
from ub_eval.silicon.translation import TranslationCost, instructions_in, share_of, translation_cost

ROUNDS = 21
SECONDS = 60  # the cap on one subject's repeats
_SCALE = 10
_HOT_PATH_INSTRUCTIONS = 13_000
_MOST_WARM_UPS = 4


@dataclass(frozen=True)
class TranslationFigures:
    hot_path: TranslationCost
    tenth: TranslationCost


@contextmanager
def _reserved_cpu() -> Iterator[int]:
    """Keeps this thread and the clients that it starts off one CPU, if there is another."""
    allowed = os.sched_getaffinity(0)
    reserved = max(allowed)
    os.sched_setaffinity(0, allowed - {reserved} or allowed)
    try:
        yield reserved
    finally:
        os.sched_setaffinity(0, allowed)


def measure_subject(name: str, rounds: int = ROUNDS, listing: Path | None = None) -> Timing:
    """Times one of SUBJECTS on its last stream. Writes its counted listing to `listing`."""
    with _reserved_cpu() as cpu, SUBJECTS[name]() as subject:
        os.sched_setaffinity(subject.paths.process.thread, {cpu})
        subject.train()
        timing = time_paths(subject, rounds)
        if listing:
            listing.write_text(counted_listing(subject))
    return timing


def measure_subjects(
    names: Iterable[str],
    seconds: float = SECONDS,
    rounds: int = ROUNDS,
    listings: Path | None = None,
) -> dict[str, Repeated]:
    """Repeats `measure_subject`. Each subject's first process writes NAME.txt in `listings`."""
    names = list(names)
    unwritten = {name: listings / f"{name}.txt" for name in names} if listings else {}
    return repeat(
        names, lambda name: measure_subject(name, rounds, unwritten.pop(name, None)), seconds
    )


def mean_ratio(timings: Iterable[Timing | Repeated]) -> float:
    return geometric_mean(timing.ratio for timing in timings)


def mean_margin(subjects: Sequence[Repeated]) -> float | None:
    """Of `mean_ratio`, for these very subjects."""
    margins = [log1p(subject.margin) for subject in subjects if subject.margin is not None]
    return expm1(hypot(*margins) / len(margins)) if len(margins) == len(subjects) else None


def measure_translation(repeats: int = 3) -> TranslationFigures:
    """Optimises the profile of Redis under a mixed load, and a tenth of the same code."""
    with mixed_redis() as subject:
        for _ in range(_MOST_WARM_UPS):
            subject.paths.warm_up()
            snapshot, profile = subject.paths.tiers.snapshot, subject.paths.tiers.profile
            if instructions_in(snapshot, profile) >= _HOT_PATH_INSTRUCTIONS:
                break
    whole = translation_cost(snapshot, profile, repeats)
    tenth = share_of(snapshot, profile, whole.distinct_instructions // _SCALE)
    return TranslationFigures(whole, translation_cost(snapshot, tenth, repeats))
