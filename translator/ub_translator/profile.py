"""What a process was seen to run: its paths, each a series of block addresses, with counts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise

from ub_translator.image import shift_function
from ub_translator.program import Program, Region

MAX_BLOCKS = 120_000  # in all the paths together
_MOST_REPEATS = 2048

Path = tuple[int, ...]


class Profile:
    def __init__(self, paths: Mapping[Path, int] | None = None) -> None:
        self.paths = Counter(paths or {})

    def add_trace(self, program: Program, words: Sequence[int]) -> None:
        """Words are the low halves of addresses, and any other word begins a path.

        A small one says how many more times that path was taken.
        """
        addresses = {word: _address_of(program, word) for word in set(words)}
        recent: Counter[Path] = Counter()
        repeats = 0
        for is_code, run in groupby(words, lambda word: addresses[word] != 0):
            if is_code:
                recent[tuple(map(addresses.__getitem__, run))] += 1 + repeats
            else:
                *_, last = run
                repeats = last if last <= _MOST_REPEATS else 0
        # The past counts for half, and is the first to go, so that a new workload takes over.
        for path, count in self.paths.most_common():
            recent[path] += (count + 1) // 2
        self.paths = Counter()
        room = MAX_BLOCKS
        for path, count in recent.items():
            if room > 0:
                self.paths[path[:room]] += count
                room -= len(path)

    def add_fallbacks(self, program: Program, words: Sequence[int]) -> bool:
        """Takes a trace of what ran outside the optimised image, whose counts mean little.

        Returns whether any of it was new.
        """
        fallbacks = Profile()
        fallbacks.add_trace(program, words)
        room = MAX_BLOCKS - sum(map(len, self.paths))
        steps = set().union(*map(_steps, self.paths))
        has_grown = False
        for path, _ in fallbacks.paths.most_common():
            if len(path) <= room and not _steps(path) <= steps:
                self.paths[path] = 1
                room -= len(path)
                steps |= _steps(path)
                has_grown = True
        return has_grown

    def relocated(self, moves: Mapping[Region, Region]) -> "Profile":
        """`moves` must cover every address in the profile."""
        shift = shift_function(moves)
        moved = {address: address + shift(address) for address in set().union(*self.paths)}
        return Profile({tuple(map(moved.__getitem__, path)): n for path, n in self.paths.items()})


def _steps(path: Path) -> set[tuple[int, int]]:
    """From block to block, and from 0 into the first."""
    return set(pairwise((0, *path)))


def _address_of(program: Program, word: int) -> int:
    """Zero if no region has it. If two do, the guess costs speed at most."""
    for start, end in program.segments if word > _MOST_REPEATS else ():
        address = start + (word - start) % (1 << 32)
        if address < end:
            return address
    return 0
