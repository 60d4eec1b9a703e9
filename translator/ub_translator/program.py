"""The code of one process, as the translator sees it."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Region(NamedTuple):
    """Executable memory that moves as a whole, by whole pages, from run to run."""

    start: int
    end: int


class NotCodeError(ValueError):
    """An address lies in none of the program's regions."""


class Program:
    def __init__(
        self,
        regions: Iterable[Region],
        read: Callable[[int, int], bytes],
        segments: Iterable[Region] | None = None,
    ) -> None:
        """`segments` are the parts that hold code, if a region has gaps as some programs do."""
        self.regions = sorted(regions)
        self.segments = self.regions if segments is None else sorted(segments)
        self.read = read
        self._starts = [segment.start for segment in self.segments]
        region_starts = [region.start for region in self.regions]
        self._owners = [self.regions[bisect_right(region_starts, at) - 1] for at in self._starts]

    def find(self, address: int) -> Region | None:
        index = bisect_right(self._starts, address) - 1
        if index >= 0 and address < self.segments[index].end:
            return self._owners[index]
        return None

    def code_pointed_at(self, slot: int) -> list[int]:
        """The address that a variable holds just now, if it can be read and is one of code."""
        try:
            target = int.from_bytes(self.read(slot, 8), "little")
        except (OSError, OverflowError):
            return []
        return [target] if self.find(target) else []

    def segment_of(self, address: int) -> Region:
        self.region_of(address)
        return self.segments[bisect_right(self._starts, address) - 1]

    def region_of(self, address: int) -> Region:
        region = self.find(address)
        if region is None:
            raise NotCodeError(f"{address:#x} is not in an executable mapping")
        return region
