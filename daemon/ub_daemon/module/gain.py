"""The CPU time that acceleration has saved, as the module measures it in alternating windows."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, TypedDict

from ub_daemon.host.clock import Kind

NOT_MEASURED = "not measured"


class Report(TypedDict):
    """Percentages are of the CPU time that native code would have taken. A loss is negative."""

    kind: Kind
    saved_percent: float
    low_percent: float
    high_percent: float
    saved_ns: int
    margin_ns: int
    cpu_ns: int
    comparisons: int


class Gain(NamedTuple):
    measured_ns: int = 0
    saved_ns: int = 0
    saved_margin_ns: int = 0
    comparisons: int = 0

    @classmethod
    def of(cls, counters: Mapping[str, int]) -> "Gain":
        """From `stats` or `watch`, before the daemon's time is taken off."""
        return cls(*(counters[name] for name in cls._fields))

    def net_of(self, daemon_ns: int) -> "Gain":
        """Natively, the daemon would not have run."""
        return self._replace(
            measured_ns=self.measured_ns + daemon_ns, saved_ns=self.saved_ns - daemon_ns
        )

    def plus(self, other: "Gain") -> "Gain":
        return Gain(*map(sum, zip(self, other, strict=True)))

    def _percent(self, saved_ns: int) -> float:
        """No margin can mean that native code would have taken next to no time."""
        saved_ns = max(saved_ns, -self.measured_ns * 9 // 10)
        return round(100 * saved_ns / max(self.measured_ns + saved_ns, 1), 2)

    def report(self) -> Report | None:
        """None unless some thread has been compared with itself, which an eager one never is."""
        if not self.comparisons:
            return None
        return Report(
            kind=clock_kind(),
            saved_percent=self._percent(self.saved_ns),
            low_percent=self._percent(self.saved_ns - self.saved_margin_ns),
            high_percent=self._percent(self.saved_ns + self.saved_margin_ns),
            saved_ns=self.saved_ns,
            margin_ns=self.saved_margin_ns,
            cpu_ns=self.measured_ns,
            comparisons=self.comparisons,
        )


@cache
def clock_kind() -> Kind:
    from ub_daemon.host.checks import Host  # most runs need none

    return Host().clock


def _caveat(report: Report) -> str:
    return "" if report["kind"] == "hardware" else f" [{report['kind']}]"


def briefly(report: Report | None) -> str:
    """For a table's cell."""
    if report is None:
        return NOT_MEASURED
    middle = report["saved_percent"]
    margin = max(report["high_percent"] - middle, middle - report["low_percent"])
    return f"{middle:.1f}% +-{margin:.1f}{_caveat(report)}"


def in_full(report: Report | None) -> str:
    if report is None:
        return NOT_MEASURED
    return (
        f"{report['saved_percent']:.1f}% ({report['low_percent']:.1f}% to "
        f"{report['high_percent']:.1f}%), or {report['saved_ns'] / 1e9:,.3f} s{_caveat(report)}"
    )
