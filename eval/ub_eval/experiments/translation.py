"""What it costs to build an optimised image, in a new interpreter that has nothing cached."""

import multiprocessing
import os
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from ub_daemon.host import procfs
from ub_eval.evaluation.experiment import Experiment
from ub_eval.evaluation.figures import Figure
from ub_eval.experiments.redis import on_silicon
from ub_eval.silicon.snapshot import Snapshot
from ub_eval.silicon.subjects import Rig
from ub_translator.blocks import BlockReader
from ub_translator.optimiser import optimise
from ub_translator.profile import Profile

_HOT_PATH_INSTRUCTIONS = 13_000
_MOST_WARM_UPS = 4
# One kind of request runs too little code to be a large translation.
_COMMANDS = "incr,lpush,lpop,sadd,spop,hset,zadd,zpopmin,mset,set"
_MIXED_LOAD = ("-t", _COMMANDS, "-l", "-n", "8", "-c", "1", "-r", "1000")


class Cost(NamedTuple):
    seconds: float  # of CPU time, from the profile to the packed image
    peak_mib: float  # of the whole interpreter
    distinct_instructions: int
    translated_instructions: int  # with each clone of a callee


def _translate(snapshot: Snapshot, profile: Profile) -> Cost:
    started = time.process_time()
    image = optimise(snapshot.program(), profile)
    image.pack()
    seconds = time.process_time() - started
    peak_kib = int(procfs.status(os.getpid())["VmHWM"].split()[0])
    return Cost(seconds, peak_kib / 1024, len({ip for _, ip in image.origins}), len(image.origins))


def _median_cost(snapshot: Snapshot, profile: Profile, repeats: int) -> Cost:
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        costs = sorted(pool.submit(_translate, snapshot, profile).result() for _ in range(repeats))
    return costs[(repeats - 1) // 2]


def _instructions_in(snapshot: Snapshot, profile: Profile) -> int:
    reader = BlockReader(snapshot.program())
    blocks = map(reader.at, set().union(*profile.paths))
    return len({ip for block in blocks for ip, _ in block.rules})


def _share_of(snapshot: Snapshot, profile: Profile, instructions: int) -> Profile:
    """The commonest paths, cut short where they reach that many distinct instructions."""
    reader = BlockReader(snapshot.program())
    seen: set[int] = set()
    share = Profile()
    for path, count in profile.paths.most_common():
        for length, address in enumerate(path, 1):
            seen.update(ip for ip, _ in reader.at(address).rules)
            if len(seen) >= instructions:
                share.paths[path[:length]] += count
                return share
        share.paths[path] += count
    return share


def measure(repeats: int = 3) -> tuple[Cost, Cost]:
    """Optimises the profile of Redis under a mixed load, and a tenth of the same code."""
    with Rig() as rig:
        paths = on_silicon("get", rig, _MIXED_LOAD).paths
        for _ in range(_MOST_WARM_UPS):
            paths.warm_up()
            snapshot, profile = paths.tiers.snapshot, paths.tiers.profile
            if _instructions_in(snapshot, profile) >= _HOT_PATH_INSTRUCTIONS:
                break
        rig.end_client()
    whole = _median_cost(snapshot, profile, repeats)
    tenth = _share_of(snapshot, profile, whole.distinct_instructions // 10)
    return whole, _median_cost(snapshot, tenth, repeats)


def _figures() -> Iterator[Figure]:
    once, tenth = measure()
    label = "translating Redis's hot path"
    note = f"{once.distinct_instructions:,} instructions, {once.translated_instructions:,} cloned"
    yield Figure(f"{label}: time", "silicon", once.seconds, "s", at_most=1, note=note)
    yield Figure(f"{label}: memory", "silicon", once.peak_mib, "MiB", at_most=150)
    label, growth = "translating ten times the code: time", once.seconds / tenth.seconds
    note = f"the hot path against {tenth.distinct_instructions:,} of its instructions"
    yield Figure(label, "silicon", growth, "x", at_most=12, note=note)


EXPERIMENTS = [Experiment("translation", [_figures])]
