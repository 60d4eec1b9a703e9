"""What the samples of a row say, before any projection."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from ub_eval.evaluation.experiments import EXPERIMENTS
from ub_eval.evaluation.intervals import Interval, percent_faster
from ub_eval.evaluation.results import Results, Row
from ub_eval.measure.sample import Sample, Variant


def costs(results: Results, row: Row, variant: Variant) -> list[float]:
    """Per operation: the program's instructions, or on a wall clock the time that went by."""
    counted = results.machine(row.pti).system.kind == "instructions"
    if counted or EXPERIMENTS[row.experiment].sender_bound:
        return [sample.cpu_per_operation for sample in row.of(variant)]
    return [(sample.elapsed_ns or sample.cpu_ns) / sample.operations for sample in row.of(variant)]


def measured_gain(results: Results, row: Row, variant: Variant) -> Interval:
    return percent_faster(*(costs(results, row, v) for v in (Variant.STOCK, variant)))


class Split(NamedTuple):
    """A server's time per operation."""

    kernel: float
    translated: float
    user: float


def split_by_profile(samples: Sequence[Sample], profile: Sample) -> Split:
    """The total is from the plain runs, because profiling adds to the kernel's part."""
    total = fmean(sample.cpu_per_operation for sample in samples)
    translated = (profile.translated_ns or 0) / profile.operations
    # As a share, since the sampler's own interrupts lengthen the run and add samples alike.
    user = total * (profile.user_ns or 0) / profile.cpu_ns
    return Split(total - translated - user, translated, user)


def split(row: Row, variant: Variant) -> Split | None:
    profile = row.profile(variant)
    return split_by_profile(row.of(variant), profile) if profile else None
