"""The gain with its noise, and whether that is enough to decide by."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import inf, sqrt
from statistics import pstdev
from typing import Self

from ub_daemon.estimate.ledger import Stretch, joined
from ub_daemon.estimate.range import Range, t_95
from ub_daemon.estimate.totals import Totals, add_up

WORTHWHILE_PERCENT = 2
_FEWEST_STRETCHES = 4
# The noise at which a watch ends, and above which it decides nothing: in points, or if that is
# more, as a share of the gain.
_SETTLED_NOISE = (1, 0.1)
_MOST_NOISE = (1.5, 0.25)


class Advice(StrEnum):
    START = "start"
    DO_NOT_LOAD = "do_not_load"
    INCONCLUSIVE = "inconclusive"


def _advice(gain: Range) -> Advice:
    if gain.low >= WORTHWHILE_PERCENT:
        return Advice.START
    return Advice.DO_NOT_LOAD if gain.high < WORTHWHILE_PERCENT else Advice.INCONCLUSIVE


def _noise(stretches: Sequence[Stretch], filtered: bool) -> Range:
    """Half of each bound's 95% interval, from how it moves as each stretch is left out."""
    count = len(stretches)
    if count < _FEWEST_STRETCHES:
        return Range(inf, inf, inf)
    others = (joined([*stretches[:n], *stretches[n + 1 :]]) for n in range(count))
    gains = [add_up(rest, filtered=filtered).gain for rest in others]
    errors = (pstdev(bound) * sqrt(count - 1) for bound in zip(*gains, strict=True))
    return Range(*errors).times(t_95(count - 1))


@dataclass(frozen=True)
class Verdict:
    totals: Totals
    noise: Range  # in points, of the worst, the likeliest and the best gain

    @classmethod
    def of(cls, stretches: Sequence[Stretch], *, filtered: bool, least_calls: int = 0) -> Self:
        totals = add_up(joined(stretches), filtered=filtered, least_calls=least_calls)
        return cls(totals, _noise(stretches, filtered))

    @property
    def gain(self) -> Range:
        low, middle, high = self.totals.gain
        high = min(high + self.noise.high, self.totals.cpu.ceiling_percent)
        return Range(max(low - self.noise.low, 0), middle, max(high, middle))

    @property
    def is_brief(self) -> bool:
        return self.noise.middle == inf

    @property
    def is_open_without_noise(self) -> bool:
        """No longer watch would decide."""
        return _advice(self.totals.gain) is Advice.INCONCLUSIVE

    def _is_within(self, points: float, share: float) -> bool:
        return self.noise.middle <= max(points, share * self.totals.gain.middle)

    @property
    def is_steady(self) -> bool:
        return self._is_within(*_MOST_NOISE)

    @property
    def advice(self) -> Advice:
        return _advice(self.gain) if self.is_steady else Advice.INCONCLUSIVE

    @property
    def is_settled(self) -> bool:
        is_final = self.advice is not Advice.INCONCLUSIVE or self.is_open_without_noise
        return is_final and self._is_within(*_SETTLED_NOISE)
