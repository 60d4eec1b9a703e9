"""A measured figure and its target."""

from dataclasses import asdict, dataclass
from typing import Literal

from ub_eval.measure.sample import Sample

HEADER = ("FIGURE", "KIND", ">MEASURED", "TARGET", "VERDICT", "NOTE")
_FORMATS = {"%": "{:.1f}%", "% more": "{:+.2f}%", "x": "{:.2f}x", "s": "{:.2f} s", "": "{:,.0f}"}


def slices_note(sample: Sample) -> str:
    """A mitigated CPU pays for each slice in ways that the instruction clock does not see."""
    return f"{sample.slices_per_syscall:.2f} slices a syscall"


@dataclass(frozen=True)
class Figure:
    label: str
    kind: Literal["count", "instructions", "silicon", "emulated", "hardware"]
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
