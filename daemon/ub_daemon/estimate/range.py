"""A figure that is known only within bounds."""

from collections.abc import Iterable, Sequence
from math import sqrt
from statistics import fmean, stdev
from typing import NamedTuple


class Range(NamedTuple):
    low: float
    middle: float
    high: float

    @classmethod
    def around(cls, middle: float, margin: float = 0) -> "Range":
        return cls(middle - margin, middle, middle + margin)

    @classmethod
    def of_mean(cls, values: Sequence[float]) -> "Range":
        """With Student's 95% interval."""
        error = stdev(values) / sqrt(len(values))
        return cls.around(fmean(values), t_95(len(values) - 1) * error)

    @property
    def margin(self) -> float:
        return self.high - self.middle

    def times(self, factor: float) -> "Range":
        """The factor must not be negative."""
        return Range(*(factor * value for value in self))

    def at_least(self, floor: float) -> "Range":
        return Range(*(max(value, floor) for value in self))


ZERO = Range(0, 0, 0)


def total(ranges: Iterable[Range]) -> Range:
    return Range(*map(sum, zip(ZERO, *ranges, strict=True)))


# Student's t for 1 to 9 degrees of freedom.
_T_95 = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)


def t_95(freedom: int) -> float:
    """The standard errors to each side of a 95% interval."""
    if freedom <= len(_T_95):
        return _T_95[freedom - 1]
    return 1.96 + 2.372 / freedom + 3.1 / freedom**2  # its series, good to three digits
