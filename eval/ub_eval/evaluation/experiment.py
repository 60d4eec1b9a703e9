"""An experiment, and the ways in which it can be run."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ub_eval.evaluation.figures import Figure, Figures
from ub_eval.evaluation.results import Options, Results
from ub_eval.measure.sample import Sample, Variant
from ub_eval.measure.server import Service, UnderLoad
from ub_eval.measure.target import Target
from ub_eval.silicon.subjects import MakeSubject

KIB = 1024
_HARDWARE_SPEED_UP = 50  # over the emulator, roughly; it sizes the runs


class Standalone(Protocol):
    """Work that starts anew for each sample, as a `Loop` does."""

    def measure(self, target: Target, variant: Variant) -> Sample: ...


class Case(NamedTuple):
    series: str
    label: str
    work: Standalone | UnderLoad
    peers: Mapping[Variant, Standalone] = {}  # other ways to do the same work
    accelerated: bool = True  # or only stock and the peers are compared

    @property
    def service(self) -> Service | None:
        return self.work.service if isinstance(self.work, UnderLoad) else None


def size_label(size: int) -> str:
    return f"{size // KIB} KiB" if size % KIB == 0 else f"{size:,} B"


@dataclass(frozen=True)
class Plan:
    """How much to measure, and where."""

    options: Options
    target: Target
    disk_device: str | None = None  # a blank disk that may be formatted
    scale: int | None = None  # by default it suits the machine and the options

    def pick(self, quick: Sequence[int], full: Sequence[int]) -> Sequence[int]:
        """A quick run in the lab has time for only the first size once PTI is off."""
        if not self.options.quick:
            return full
        system = self.target.system
        return quick[:1] if system.kind == "instructions" and not system.pti else quick

    def operations(self, quick_in_the_lab: int) -> int:
        speed = _HARDWARE_SPEED_UP if self.target.system.kind == "hardware" else 1
        return quick_in_the_lab * (self.scale or speed * (1 if self.options.quick else 2))

    def requests(self, size: int) -> int:
        """Fewer of the large ones, which take longer."""
        return self.operations(max(150, 1000 * 8 * KIB // (size + 8 * KIB)))


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Stock beside ubypass, case by case."""

    title: str
    section: str = "other"  # of the paper, which gives the order
    operation: str
    axis: str
    method: str
    cases: Callable[[Plan], Iterable[Case]]  # it may make the files that they need
    silicon_subject: str | None = None  # the experiment whose ratio a projection takes
    sender_bound: bool = False  # elapsed time is then mostly the load generator's
    in_second_guest: bool = False  # where there are two; these take about half of the time


@dataclass(frozen=True)
class Experiment:
    """Each field after the name is a way to run it, and gives some kinds of figure."""

    name: str
    # `bench`: instructions, counts or silicon, beside targets.
    figures: Sequence[Figures] = ()
    # `eval`, with the module loaded: the same figures from hardware.
    hardware_figures: Callable[[Target], Iterable[Figure]] | None = None
    # `eval`: on the clock at hand, so instructions, emulated or hardware; projected from the first.
    comparison: Comparison | None = None
    # `eval`, with no module: adds what the results still lack.
    on_host: Callable[[Target, Results], None] | None = None
    # `python -m ub_eval.silicon`: translated over original time.
    silicon: MakeSubject | None = None

    def measure(self) -> Iterator[Figure]:
        for figures in self.figures:
            yield from figures()
