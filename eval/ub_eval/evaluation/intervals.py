"""Means with 95% confidence intervals."""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean, stdev
from typing import NamedTuple, Self

from ub_daemon.estimate.range import Range, t_95


class Interval(NamedTuple):
    mean: float
    margin: float

    def as_number(self) -> str:
        return f"{self.mean:,.0f} ± {self.margin:,.0f}"

    def as_percent(self) -> str:
        return f"{self.mean:+.1f}% ± {self.margin:.1f}"

    @property
    def bounds(self) -> Range:
        return Range.around(*self)


class Projected(Interval):
    """Its two sides differ, and `margin` is the longer."""

    _bounds: Range

    @classmethod
    def of(cls, bounds: Range) -> Self:
        made = cls(bounds.middle, max(bounds.middle - bounds.low, bounds.high - bounds.middle))
        made._bounds = bounds
        return made

    def as_percent(self) -> str:
        return f"{self.mean:+.1f}% ({self.bounds.low:+.0f} to {self.bounds.high:+.0f})"

    @property
    def bounds(self) -> Range:
        return self._bounds


def interval(values: Sequence[float]) -> Interval:
    return Interval(fmean(values), t_95(len(values) - 1) * stdev(values) / sqrt(len(values)))


def percent_faster(stock_costs: Sequence[float], costs: Sequence[float]) -> Interval:
    """From pairs that were measured together. A loss is negative."""
    return interval([100 * (a / b - 1) for a, b in zip(stock_costs, costs, strict=True)])
