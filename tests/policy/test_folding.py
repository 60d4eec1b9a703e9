"""What the module keeps of a trace, with lkm/space/folding.c built for user space."""

import ctypes
import random
from itertools import pairwise

import pytest

from ub_daemon.sources import source_folder
from ub_translator.format import TRACE_SLOTS

ROOM = TRACE_SLOTS * 3 // 4
MOST_REPEATS = 2048


@pytest.fixture(scope="module")
def fold(compile_c):
    checks = ("-fsanitize=undefined", "-fno-sanitize-recover")
    source = source_folder("lkm") / "space/folding.c"
    library = ctypes.CDLL(compile_c(source, *checks, "-shared", "-fPIC"))

    def fold_all(paths, at_once=1):
        """The stretches that are kept, each with its count of repeats."""
        log, length = (ctypes.c_uint32 * (2 * TRACE_SLOTS))(), 0
        for first in range(0, len(paths), at_once):
            words = [word for path in paths[first : first + at_once] for word in (0, *path)]
            end = length + len(words)
            log[length:end] = words
            length, before = library.ub_fold(log, length, end), length
            assert before <= length <= end
            assert length < ROOM
        starts = [at for at in range(length) if log[at] <= MOST_REPEATS]
        return [(log[at], log[at + 1 : end]) for at, end in pairwise([*starts, length])]

    return fold_all


def requests(count, seed):
    """Four long kinds of path, each with a few branches that go the rare way."""
    generator = random.Random(seed)
    for number in range(count):
        first = 0x100000 * (1 + number % 4)
        blocks = range(first, first + 16 * 1500, 16)
        yield [at + (at % 160 == 0 and generator.random() < 0.02) for at in blocks]


def branches(paths):
    return {branch for path in paths for branch in pairwise(path)}


def test_a_repeated_path_is_only_counted(fold):
    first, second = [0x5000, 0x5010, 0x5020], [0x5000, 0x5020]
    assert fold([first, second, first, first]) == [(2, first), (0, second)]
    assert fold([first] * 3000) == [(MOST_REPEATS, first)]


@pytest.mark.parametrize("seed", range(3))
def test_many_long_paths_fit_with_their_branches_and_weights(fold, seed):
    paths = list(requests(600, seed))
    assert sum(map(len, paths)) > 15 * ROOM
    kept = fold(paths, at_once=1 + seed)
    seen, real = branches(path for _, path in kept), branches(paths)
    assert seen <= real and len(seen) > 0.99 * len(real)
    for kind in range(1, 5):
        whole = [1 + n for n, path in kept if len(path) == 1500 and path[0] >> 20 == kind]
        assert sum(whole) == 150


def test_short_paths_keep_their_true_weights(fold):
    """Each calls eight of 16 functions, as an interpreter does."""
    generator, functions = random.Random(1), range(0x6000, 0x7000, 0x100)
    paths = [[0x5000, *generator.choices(functions, k=8)] for _ in range(3000)]
    kept = fold(paths)
    calls = [sum((1 + n) * path.count(function) for n, path in kept) for function in functions]
    assert max(calls) < 1.2 * min(calls)
