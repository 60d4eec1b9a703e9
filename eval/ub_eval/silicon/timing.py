"""Translated against original time for one subject.

A round is a batch each of original and translated paths, of their empty forms, and of original
paths again as a control, in shuffled order. An empty path leaves as soon as it is entered, so its
time is the runner's overhead on its side, which is subtracted. Ratios are of means over all
rounds, so that a rare slow path counts in full.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from random import Random
from statistics import fmean, median

from ub_daemon.host import procfs
from ub_eval.silicon.layout import Mode
from ub_eval.silicon.paths import Sample
from ub_eval.silicon.subjects import Subject
from ub_translator.format import ExitReason

# Caches and predictors still hold the other side's code when a batch starts.
_COLD_SHARE = 0.2
# Far beyond the longest slice. A path that takes longer may have lost the CPU.
_SWITCHED_TICKS = 1_000_000

Kind = tuple[int, int]
Side = Enum("Side", "ORIGINAL TRANSLATED CONTROL EMPTY_ORIGINAL EMPTY_TRANSLATED")
_MODES = {
    Side.ORIGINAL: Mode.NATIVE,
    Side.TRANSLATED: Mode.TRANSLATED,
    Side.CONTROL: Mode.NATIVE,
    Side.EMPTY_ORIGINAL: Mode.EMPTY_NATIVE,
    Side.EMPTY_TRANSLATED: Mode.EMPTY_TRANSLATED,
}


@dataclass(frozen=True)
class PathTiming:
    """The paths between two syscall sites. Ticks are the time stamp counter's, less overhead."""

    start: str
    end: str
    share: float
    original_ticks: float
    translated_ticks: float
    lookups: float


@dataclass(frozen=True)
class Timing:
    ratio: float
    control: float  # the same for the original against itself
    switched_share: float  # of the paths, those left out since the thread lost its CPU in them
    original_ticks: float  # for the average path
    overhead_ticks: tuple[float, float]  # subtracted from original and from translated paths
    completed_share: float  # of translated paths, those that reached their syscall
    lookups: float  # in the table, for the average path
    traced_blocks: float  # run in tracing images, for the average path
    hand_backs: dict[str, int]
    paths: list[PathTiming]


@dataclass(frozen=True)
class Batch:
    samples: list[Sample]
    switches: int = 0  # times that the thread left its CPU, to wait for a translation too

    @property
    def warm(self) -> list[Sample]:
        return self.samples[int(len(self.samples) * _COLD_SHARE) :]

    @cached_property
    def timed(self) -> list[Sample]:
        """Only a context switch excuses a path, and each excuses one."""
        usual = {kind: median(s.ticks for s in some) for kind, some in _by_kind(self.warm).items()}

        def excess(path: Sample) -> float:
            return path.ticks - usual[path.start, path.end]

        paths = sorted(self.warm, key=excess, reverse=True)
        return paths[sum(excess(path) > _SWITCHED_TICKS for path in paths[: self.switches]) :]


Round = dict[Side, Batch]


def _by_kind(samples: Iterable[Sample]) -> dict[Kind, list[Sample]]:
    kinds = defaultdict(list)
    for sample in samples:
        kinds[sample.start, sample.end].append(sample)
    return kinds


def _overhead(rounds: Sequence[Round], side: Side) -> float:
    empty = Side.EMPTY_TRANSLATED if side is Side.TRANSLATED else Side.EMPTY_ORIGINAL
    return median(fmean(sample.ticks for sample in one[empty].timed) for one in rounds)


def _means(rounds: Sequence[Round], side: Side) -> dict[Kind, float]:
    overhead = _overhead(rounds, side)
    kinds = _by_kind(sample for one in rounds for sample in one[side].timed)
    return {kind: fmean(s.ticks for s in samples) - overhead for kind, samples in kinds.items()}


def summarise(rounds: Sequence[Round], describe: Callable[[int], str]) -> Timing:
    translated = [sample for one in rounds for sample in one[Side.TRANSLATED].samples]
    kinds = _by_kind(translated)
    before, after = _means(rounds, Side.ORIGINAL), _means(rounds, Side.TRANSLATED)
    paths = [
        PathTiming(
            start=describe(kind[0]),
            end=describe(kind[1]),
            share=len(samples) / len(translated),
            original_ticks=before[kind],
            translated_ticks=after[kind],
            lookups=fmean(sample.lookups for sample in samples),
        )
        for kind, samples in kinds.items()
        if kind in before and kind in after
    ]

    def ratio(means: dict[Kind, float]) -> float:
        """To the original, for the same mix of paths."""
        counts = {kind: len(kinds[kind]) for kind in kinds.keys() & before.keys() & means.keys()}
        ours, original = (sum(n * side[k] for k, n in counts.items()) for side in (means, before))
        return ours / original

    batches = [batch for one in rounds for batch in one.values()]
    hand_backs = Counter((s.exit_reason, s.exit_ip) for s in translated if s.handed_back)
    return Timing(
        ratio=ratio(after),
        control=ratio(_means(rounds, Side.CONTROL)),
        switched_share=1 - sum(len(b.timed) for b in batches) / sum(len(b.warm) for b in batches),
        original_ticks=sum(path.share * path.original_ticks for path in paths),
        overhead_ticks=(_overhead(rounds, Side.ORIGINAL), _overhead(rounds, Side.TRANSLATED)),
        completed_share=1 - hand_backs.total() / len(translated),
        lookups=fmean(sample.lookups for sample in translated),
        traced_blocks=fmean(sample.traced for sample in translated),
        hand_backs={
            f"{ExitReason(reason).name.lower()} at {describe(ip)}": count
            for (reason, ip), count in hand_backs.most_common()
        },
        paths=sorted(paths, key=lambda path: -path.share * path.original_ticks),
    )


def _switches(subject: Subject) -> int:
    status = procfs.status(subject.paths.process.thread)
    return int(status["voluntary_ctxt_switches"]) + int(status["nonvoluntary_ctxt_switches"])


def _run(subject: Subject, side: Side) -> Batch:
    before = _switches(subject)
    samples = subject.run_batch(_MODES[side])
    return Batch(samples, _switches(subject) - before)


def time_paths(subject: Subject, round_count: int) -> Timing:
    """The subject's optimised image must be loaded."""
    order = Random(0)
    rounds = [
        {side: _run(subject, side) for side in order.sample(list(Side), len(Side))}
        for _ in range(round_count)
    ]
    return summarise(rounds, lambda ip: str(subject.paths.tiers.snapshot.place(ip)))
