"""Python's side of simulator.c, and streams of syscalls to play. Times are in nanoseconds."""

import copy
import gzip
import random
from ctypes import POINTER, Structure, c_int64, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

TRANSITION = 225  # the lab's
OPTIMISED = 1 << 30  # as a count of traced paths
HANDS_BACK = 0  # as a translated time


class Stage(IntEnum):
    RESTING = 0
    WARMING = 2
    RUNNING = 6


class Call(NamedTuple):
    site: int
    kernel: int
    native: int
    translated: int


def _fields(kind, names):
    return [(name, kind) for name in names.split()]


class Process(Structure):
    _fields_ = (
        ("program", c_uint64),
        *_fields(c_uint32, "measured price run_loop"),
        *_fields(c_uint32, "aftermath fragments traced_paths"),
        *_fields(c_uint32, "late_site late_paths late_gaps switched_off"),
    )


class Totals(Structure):
    _fields_ = _fields(
        c_int64,
        "syscalls bypassed requests surveys trial_windows real priced stock_real stock eager "
        "measured saved margin comparisons",
    )

    def __sub__(self, other):
        return Totals(*(getattr(self, name) - getattr(other, name) for name, _ in self._fields_))

    @property
    def share(self):
        return self.bypassed / self.syscalls

    @property
    def regret(self):
        """Percent more than the better of stock and eager."""
        return 100 * (self.priced / min(self.stock, self.eager) - 1)


class _State(Structure):
    _fields_ = (("process", Process), ("totals", Totals), *_fields(c_uint64, "stage follow"))


class Thread:
    def __init__(self, library, pointer):
        self._library, self._pointer = library, pointer
        self.state = pointer.contents
        self.process = self.state.process

    def run(self, calls, syscalls):
        """Gives the totals of this run alone."""
        before = copy.copy(self.state.totals)
        words = (c_uint32 * (4 * len(calls)))(*(word for call in calls for word in call))
        self._library.run(self._pointer, words, c_uint64(len(calls)), c_uint64(syscalls))
        return self.state.totals - before

    def run_for(self, calls, seconds):
        native = sum(call.kernel + call.native + self.process.measured for call in calls)
        return self.run(calls, round(seconds * 1e9 * len(calls) / native))

    def end(self):
        self._library.end_thread(self._pointer)
        return self.state.totals


class Machine:
    """Its threads share one memory of findings."""

    def __init__(self, library):
        library.new_memory.restype = c_void_p
        library.new_thread.restype = POINTER(_State)
        self._library = library
        self._memory = c_void_p(library.new_memory())

    def start(self, seed=1, **process):
        thread = Thread(self._library, self._library.new_thread(self._memory, seed))
        usual = {"program": seed, "measured": TRANSITION, "price": TRANSITION, "fragments": 3}
        usual["run_loop"] = 110
        for name, value in (usual | process).items():
            setattr(thread.process, name, value)
        return thread


def loop(kernel, native, translated):
    return [Call(0, kernel, native, translated)]


def server(slowdown, clients=50):
    """Waits, reads from every client and then writes to each, as Redis does."""
    calls = [(0, 9000, 900), *[(1, 3500, 5400)] * clients, *[(2, 9000, 400)] * clients]
    return [Call(site, kernel, user, round(user * slowdown)) for site, kernel, user in calls]


def noisy(calls, seed, length=50_000):
    """Jitter on every call, a slow drift in the machine's speed, and rare long interruptions."""
    generator = random.Random(seed)
    stream, speed = [], 1.0
    for site, kernel, native, translated in calls * (length // len(calls)):
        speed = min(max(speed * generator.gauss(1, 0.001), 0.85), 1.15)
        factor = speed * generator.lognormvariate(0, 0.3)
        kernel += 200_000 * (generator.random() < 0.001)
        stream.append(Call(site, *(round(ns * factor) for ns in (kernel, native, translated))))
    return stream


def recorded(name, slowdown):
    """A stream from record.c. The translated times are the native ones, scaled."""
    text = gzip.decompress(Path(__file__).with_name(f"{name}.stream.gz").read_bytes())
    rows = (map(int, line.split()) for line in text.splitlines())
    return [Call(site, kernel, user, max(1, round(user * slowdown))) for site, kernel, user in rows]
