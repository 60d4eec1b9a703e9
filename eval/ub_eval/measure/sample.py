"""One measurement, and the ways a workload can be run."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean
from typing import NamedTuple

from ub_daemon.errors import UserError


class WrongRun(UserError):
    """A run failed or gave wrong output, so it is no result."""


class Variant(StrEnum):
    STOCK = "stock"
    AUTOMATIC = "automatic"
    EAGER = "eager"
    IO_URING = "io_uring"
    XDP = "XDP"

    @property
    def group(self) -> str | None:
        """What to write to the sysfs file `watch`; None if ubypass is switched off."""
        return {Variant.AUTOMATIC: "auto", Variant.EAGER: "eager"}.get(self)


ACCELERATED = (Variant.AUTOMATIC, Variant.EAGER)


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Totals of one run. On the instruction clock a nanosecond is an instruction."""

    variant: Variant
    operations: int
    cpu_ns: int  # of the measured program alone, in the kernel or not
    elapsed_ns: int | None = None
    syscalls: int | None = None  # unknown for stock, where nothing counts them
    bypassed: int = 0
    slices: int | None = None  # each syscall that is bypassed ends one
    p50_us: float | None = None
    p99_us: float | None = None
    user_ns: int | None = None  # these two only in a profiled run
    translated_ns: int | None = None

    def __post_init__(self) -> None:
        if self.operations <= 0 or self.cpu_ns <= 0 or self.elapsed_ns == 0:
            raise ValueError("a sample needs at least one operation, and some time")

    @property
    def cpu_per_operation(self) -> float:
        return self.cpu_ns / self.operations

    @property
    def share_bypassed(self) -> float:
        return self.bypassed / self.syscalls if self.syscalls else 0

    @property
    def slices_note(self) -> str:
        """A mitigated CPU pays for each slice in ways that the instruction clock does not see."""
        return f"{(self.slices or 0) / (self.syscalls or 1):.2f} slices a syscall"

    def checked(self, what: str) -> "Sample":
        if self.variant is Variant.EAGER and not self.bypassed:
            raise WrongRun(f"{what}: no syscall was bypassed in eager mode; see `ubypass status`")
        return self


class Split(NamedTuple):
    """A server's time per operation."""

    kernel: float
    translated: float
    user: float

    @classmethod
    def of(cls, samples: Sequence[Sample], profile: Sample) -> "Split":
        """The total is from the plain runs, because profiling adds to the kernel's part."""
        total = fmean(sample.cpu_per_operation for sample in samples)
        translated = (profile.translated_ns or 0) / profile.operations
        # As a share, since the sampler's own interrupts lengthen the run and add samples alike.
        user = total * (profile.user_ns or 0) / profile.cpu_ns
        return cls(total - translated - user, translated, user)


def parse_figures(text: str) -> dict[str, int]:
    """The "name value" lines that have a whole number for a value."""
    pairs = (line.partition(" ") for line in text.splitlines())
    return {name: int(value) for name, _, value in pairs if value.removeprefix("-").isdecimal()}
