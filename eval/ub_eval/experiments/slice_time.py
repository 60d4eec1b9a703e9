"""How long a slice can keep interrupts off on this CPU.

A slice runs one stretch of code, reads the clock, renews its budget for SLICE_NS, and then finishes
the stretch that it is in. The stretch is what differs from loop to loop, so that is timed.
"""

import mmap
import time
from collections.abc import Iterator
from random import Random
from statistics import median

from ub_daemon.maps import Mapping
from ub_eval.evaluation.experiment import Experiment
from ub_eval.evaluation.figures import Figure
from ub_eval.silicon.machine import VECTOR_BYTES, Machine, State
from ub_eval.silicon.process import RunnerError
from ub_eval.silicon.snapshot import Snapshot
from ub_translator.format import MAX_DEBT, ExitReason
from ub_translator.pieces import assemble
from ub_translator.registers import NAMES

QUANTUM, SLICE_NS = 2 * MAX_DEBT, 16_000  # as in lkm/code/run.h
_PAGE = 4096
_CODE, _LINKS, _FILLER = 0x6A00_1000_0000, 0x6B00_0000_0000, 0x6C00_0000_0000
_LINK_COUNT, _LINK_SPACING, _FILLER_SIZE = 4096, 1 << 21, 256 << 20
_RUNS = 15
_ORDINARY = {
    "multiplications": "imul rax, rax",
    "divisions": "mov rax, rbx; xor edx, edx; div rbp",
    "a search through memory": "cmp [rsi], rax; lea rsi, [rsi+64]",
}
_WORST = {
    "pause": "pause",
    "denormal arithmetic": "movapd xmm1, xmm0; sqrtpd xmm1, xmm1",
    "overlapping copies": "lea rsi, [rdi-1]; mov ecx, 0xffff; rep movsb",
    "dependent loads that each miss the caches and the TLB twice": "mov rax, [rax]",
}
_EVICTION = f"mov ecx, {_FILLER_SIZE // 64}; next: inc dword ptr [rsi]; add rsi, 64; loop next"


def _link_up(machine: Machine) -> int:
    """A random cycle of pointers. Each lies across two pages, with a page table of their own."""
    places = [_LINKS + number * _LINK_SPACING + _PAGE - 4 for number in range(_LINK_COUNT)]
    Random(0).shuffle(places)
    for place, following in zip(places, [*places[1:], places[0]], strict=True):
        machine.map(place + 4 - _PAGE, 2 * _PAGE, mmap.PROT_READ | mmap.PROT_WRITE)
        machine.write(place, following.to_bytes(8, "little"))
    return places[0]


def _ticks(machine: Machine, state: State, budget: int) -> int:
    machine.control.budget, machine.control.busy_ticks = budget, 0
    if machine.run_translated(state).reason != ExitReason.BUDGET:
        raise RunnerError("a loop did not run until its budget was spent")
    return int(machine.control.busy_ticks)


def _load(machine: Machine, body: str) -> None:
    loop = assemble(f"again: {f'{body}; ' * 4} jmp again").ljust(_PAGE, b"\xcc")
    machine.write(_CODE, loop)
    machine.tiers.restart(Snapshot({Mapping(_CODE, _CODE + _PAGE, "r-xp", 0, "loop"): loop}))


def _longest_slices() -> Iterator[Figure]:
    with Machine() as machine:
        machine.map(_CODE, 2 * _PAGE, mmap.PROT_READ | mmap.PROT_EXEC)
        machine.map(_FILLER, _FILLER_SIZE, mmap.PROT_READ | mmap.PROT_WRITE)
        machine.write(_CODE + _PAGE, assemble(f"{_EVICTION}; syscall"))
        values = {"rax": _link_up(machine), "rbx": (1 << 64) - 1, "rbp": 3}
        values |= {"rsi": _FILLER, "rdi": _FILLER + 1}
        registers = [values.get(name, 0) for name in NAMES]
        denormals = (12345).to_bytes(8, "little") * 2
        start = State(_CODE, registers, 0, denormals.ljust(VECTOR_BYTES, b"\0"), 0)
        evicting = State(_CODE + _PAGE, registers, 0, start.vectors, 0)

        _load(machine, "imul rax, rax")
        _ticks(machine, start, QUANTUM)
        began = time.monotonic_ns()
        ticks_per_ns = _ticks(machine, start, 1 << 31) / (time.monotonic_ns() - began)

        for loops, target in ((_ORDINARY, 100), (_WORST, 1000)):
            for name, body in loops.items():
                _load(machine, body)
                machine.run_original(evicting)
                _ticks(machine, start, QUANTUM)
                machine.tiers.optimise()
                stretches = []
                for _ in range(_RUNS):
                    machine.run_original(evicting)
                    stretches.append(_ticks(machine, start, QUANTUM + MAX_DEBT) / ticks_per_ns)
                longest = (2 * median(stretches) + SLICE_NS) / 1000
                yield Figure(f"a slice of {name}", "silicon", longest, "µs", at_most=target)


EXPERIMENTS = [Experiment("slice-time", [_longest_slices])]
