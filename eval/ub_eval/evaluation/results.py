"""results.json: the raw samples, and what they were measured on."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ub_daemon.errors import UserError
from ub_daemon.output import printable
from ub_eval.measure.sample import Sample, Split, Variant
from ub_eval.measure.server import Client
from ub_eval.measure.target import System

FORMAT = 1
FILE_NAME = "results.json"
_LARGEST_FILE = 64 << 20


@dataclass(frozen=True)
class OwnServer:
    server: str
    load: str
    port: int


@dataclass(frozen=True, kw_only=True)
class Options:
    """A run resumes only with the same options."""

    quick: bool
    kernel: str
    client: Client
    disk: str
    own_server: OwnServer | None
    eager_only: bool = False


@dataclass(frozen=True)
class Machine:
    system: System
    transition_ns: int  # a syscall that does not exist, on this machine's clock


@dataclass(frozen=True)
class Row:
    """One case of an experiment. The nth samples of its variants were taken together."""

    experiment: str
    pti: bool
    series: str
    label: str
    samples: list[Sample]
    profiles: list[Sample] = field(default_factory=list)

    def __post_init__(self) -> None:
        repeats = {len(self.of(variant)) for variant in [Variant.STOCK, *self.variants]}
        if len(repeats) != 1 or min(repeats) < 2:
            raise ValueError("stock and each other variant need the same two or more samples")

    @property
    def name(self) -> str:
        return f"{self.series} {self.label}".strip()

    @property
    def variants(self) -> list[Variant]:
        return [variant for variant in Variant if self.of(variant)]

    def of(self, variant: Variant) -> list[Sample]:
        return [sample for sample in self.samples if sample.variant is variant]

    def profile(self, variant: Variant) -> Sample | None:
        return next((sample for sample in self.profiles if sample.variant is variant), None)

    def split(self, variant: Variant) -> Split | None:
        profile = self.profile(variant)
        return Split.of(self.of(variant), profile) if profile else None


@dataclass(frozen=True, kw_only=True)
class HostTiming:
    """A case run stock on the host: CPU time for an operation, and the CPU's costs just after."""

    experiment: str
    series: str
    label: str
    stock_ns: list[float]
    getppid_ns: list[float]
    user_share: float  # only for a server
    # Without these, the host has no projection.
    transition_ns: list[float] = field(default_factory=list)
    run_loop_ns: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not len(self.stock_ns) == len(self.getppid_ns) > 1 or min(self.stock_ns) <= 0:
            raise ValueError("a host timing needs two or more pairs of times")
        lengths = {len(self.transition_ns), len(self.run_loop_ns)}
        if lengths not in ({0}, {len(self.stock_ns)}) or min(self.getppid_ns) <= 0:
            raise ValueError("a host timing needs the CPU's three costs together")


@dataclass(frozen=True)
class IpcPoint:
    syscall: str
    instructions: float  # in user mode, between two syscalls
    ipc: float


@dataclass(kw_only=True)
class Results:
    format: int
    started: str
    commit: str
    options: Options
    host: Machine
    machines: list[Machine] = field(default_factory=list)  # one for each setting of PTI
    rows: list[Row] = field(default_factory=list)
    # Measured on the host. None until then; `ipc` is empty if it has no counters.
    silicon: dict[str, float] = field(default_factory=dict)
    silicon_margins: dict[str, float] = field(default_factory=dict)  # as shares of the ratios
    slow_pext: bool = False  # the ratios then say nothing about other CPUs
    host_timings: list[HostTiming] = field(default_factory=list)
    path_lengths: dict[str, list[int]] | None = None
    ipc: list[IpcPoint] | None = None

    def __post_init__(self) -> None:
        if not {row.pti for row in self.rows} <= {m.system.pti for m in self.machines}:
            raise ValueError("a row has no machine with its setting of PTI")

    def machine(self, pti: bool) -> Machine:
        return next(machine for machine in self.machines if machine.system.pti == pti)

    def select(self, experiment: str, pti: bool) -> list[Row]:
        return [row for row in self.rows if (row.experiment, row.pti) == (experiment, pti)]

    def host_timing(self, *case: str) -> HostTiming | None:
        return next(
            (t for t in self.host_timings if (t.experiment, t.series, t.label) == case), None
        )

    def save(self, path: Path) -> None:
        """An interruption leaves the old file or the new, never half of one."""
        partial = path.with_suffix(".partial")
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n")
        partial.replace(path)


@dataclass
class _Versioned:
    format: int


def load(path: Path) -> Results:
    name = printable(str(path))
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise UserError(f"{name} is over {_LARGEST_FILE >> 20} MiB, so it holds no results")
        version = msgspec.json.decode(content, type=_Versioned).format
        if version != FORMAT:
            raise UserError(f"{name} has format {version}, and this ubypass reads {FORMAT}")
        return msgspec.json.decode(content, type=Results)
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{name} is not a results file: {printable(str(error))}") from None
