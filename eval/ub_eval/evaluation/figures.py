"""A measured figure and its target, and the ways to take one that several experiments share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Concatenate, Literal, ParamSpec

from ub_daemon.host.clock import Kind
from ub_daemon.output import table
from ub_eval.lab import LabConfig
from ub_eval.measure.sample import Variant
from ub_eval.measure.server import Load, Service, serving
from ub_eval.measure.target import Target, lab

LAB = LabConfig(clock="instructions")
_HEADER = ("FIGURE", "KIND", ">MEASURED", "TARGET", "VERDICT", "NOTE")
_FORMATS = {"%": "{:.1f}%", "% more": "{:+.2f}%", "x": "{:.2f}x", "s": "{:.2f} s", "": "{:,.0f}"}


@dataclass(frozen=True)
class Figure:
    label: str
    kind: Kind | Literal["count", "silicon"]
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def met(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        too_low = self.at_least is not None and self.value < self.at_least
        return not (too_high or too_low)

    def _show(self, value: float) -> str:
        return _FORMATS.get(self.unit, f"{{:,.0f}} {self.unit}").format(value)

    def cells(self) -> list[str]:
        bounds = (("at most", self.at_most), ("at least", self.at_least))
        target = ", ".join(f"{word} {self._show(x)}" for word, x in bounds if x is not None)
        verdict = ("met" if self.met else "MISSED") if target else ""
        return [self.label, self.kind, self._show(self.value), target, verdict, self.note]

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"met": self.met}


Figures = Callable[[], Iterable[Figure]]
_P = ParamSpec("_P")


def figure_table(figures: Iterable[Figure]) -> list[str]:
    return table(_HEADER, (figure.cells() for figure in figures))


def in_lab(
    config: LabConfig,
    measure: Callable[Concatenate[Target, _P], Iterable[Figure]],
    *arguments: _P.args,
    **options: _P.kwargs,
) -> Figures:
    """In a new guest, with an empty translation cache."""

    def figures() -> Iterator[Figure]:
        with lab(config) as target:
            yield from measure(target, *arguments, **options)

    return figures


def share_of_whole_run(label: str, totals: Mapping[str, int], at_least: int) -> Figure:
    """From the meter's totals, with the leading hand-backs."""
    exits = Counter({name[5:]: n for name, n in totals.items() if name.startswith("exit.") and n})
    note = ", ".join(f"{name} {count:,}" for name, count in exits.most_common(2)) or "none"
    percent = 100 * totals["bypassed"] / totals["syscalls"]
    return Figure(label, "count", percent, "%", at_least=at_least, note=f"hand-backs: {note}")


def eager_shares(target: Target, service: Service, loads: Mapping[str, Load]) -> Iterator[Figure]:
    """The share of a server's syscalls that is bypassed: from its start, and once it is warm."""
    with serving(target, service, Variant.EAGER, from_its_start=True) as server:
        for load in loads.values():
            server.measure(load, Variant.EAGER)
        label = f"{service.name} bypassed, eager, from its start"
        yield share_of_whole_run(label, server.totals(), at_least=90)
        for name, load in loads.items():
            server.warm_up(load, Variant.EAGER)
            eager, stock = (server.measure(load, way) for way in (Variant.EAGER, Variant.STOCK))
            costs = f"{eager.cpu_per_operation:,.0f} instructions a request"
            note = f"{costs}, stock {stock.cpu_per_operation:,.0f}"
            label = f"{name} bypassed, eager, warm"
            yield Figure(label, "count", 100 * eager.share_bypassed, "%", at_least=97, note=note)
