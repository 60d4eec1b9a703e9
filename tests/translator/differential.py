"""Runs original and translated code from the same state, and compares all that they leave."""

import functools
import mmap
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from signal import Signals

from dead_flags import flags_are_dead
from iced_x86 import Decoder

from ub_daemon.maps import Mapping
from ub_eval.silicon.listing import assembly
from ub_eval.silicon.machine import STATUS_FLAGS, VECTOR_BYTES, Machine, State
from ub_eval.silicon.process import RunnerError
from ub_eval.silicon.snapshot import Snapshot
from ub_eval.silicon.tiers import BUDGET
from ub_translator.format import ExitReason
from ub_translator.registers import NAMES

PAGE = 4096
CONDITIONS = [
    "o",
    "no",
    "b",
    "ae",
    "e",
    "ne",
    "be",
    "a",
    "s",
    "ns",
    "p",
    "np",
    "l",
    "ge",
    "le",
    "g",
]
MASK = (1 << 64) - 1
# Each writable area has unmapped pages on both sides.
CODE, CODE_SIZE = 0x6A00_1000_0000, 16 * PAGE
LOW_CODE = 0x2000_0000
DATA, DATA_SIZE = CODE + 0x20000, 4 * PAGE
LOW_DATA, LOW_DATA_SIZE = 0x2002_0000, PAGE
BIG_DATA, BIG_DATA_SIZE = CODE + 0x100000, 64 * PAGE
STACK = DATA + 3 * PAGE + PAGE // 2
FS_BASE = DATA + PAGE // 2
SYSCALL = b"\x0f\x05"
HALT = b"\xf4"

WILD_POINTERS = {
    "null": 0,
    "unmapped": DATA - PAGE,
    "kernel": 0xFFFF_FFFF_8100_0000,
    "direct map": 0xFFFF_8880_0000_0000,
    "minus eight": MASK - 7,
    "non-canonical": 0xDEAD_BEEF_0000_1000,
    "end of user space": 1 << 47,
    # Valid once the high bits are masked off.
    "top bit only": DATA + PAGE | 1 << 63,
    "bit 47 only": DATA + PAGE | 1 << 47,
    "sign-extended": DATA + PAGE | 0x1FFFF << 47,
}
_EDGES = (0, 1, 0x7F, 0x80, 0xFF, 0xFFFF, (1 << 31) - 1, 1 << 31, (1 << 32) - 1, 1 << 63, MASK)
_SYMBOLS = {"DATA": DATA, "LOW_DATA": LOW_DATA, "BIG_DATA": BIG_DATA}


@functools.cache
def assemble(text, at=CODE):
    """GNU as in Intel syntax, with `;` between instructions. `[rip+data]` reaches DATA."""
    symbols = "".join(f"{name} = {value}\n" for name, value in _SYMBOLS.items())
    data = (DATA if at == CODE else LOW_DATA) - at
    source = f".intel_syntax noprefix\n{symbols}_start:\ndata = _start + {data}\n{text}\n"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["as", "-o", "code.o"], input=source, text=True, cwd=folder, check=True)
        link = ["ld", "--oformat=binary", f"-Ttext={at:#x}", f"--entry={at:#x}", "code.o"]
        subprocess.run(link, cwd=folder, check=True)
        return Path(folder, "a.out").read_bytes()


def snapshot_of(code, at=CODE):
    size = len(code) + PAGE - len(code) % PAGE
    return Snapshot({Mapping(at, at + size, "r-xp", 0, "code"): code.ljust(size, HALT)})


def random_value(random):
    kind = random.random()
    return random.choice(_EDGES) if kind < 0.25 else random.getrandbits(6 if kind < 0.4 else 64)


def random_state(seed, flags=None, **registers):
    random = Random(seed)
    values = {name: random_value(random) for name in NAMES} | {"rsp": STACK} | registers
    return State(
        ip=CODE,
        registers=[values[name] & MASK for name in NAMES],
        flags=random.getrandbits(12) & STATUS_FLAGS if flags is None else flags,
        vectors=random.randbytes(VECTOR_BYTES),
        fs_base=FS_BASE,
        memory={DATA: random.randbytes(DATA_SIZE), LOW_DATA: random.randbytes(LOW_DATA_SIZE)},
    )


def poke(state, address, data):
    start = max(area for area in state.memory if area <= address)
    old, offset = state.memory[start], address - start
    assert offset + len(data) <= len(old)
    state.memory[start] = old[:offset] + data + old[offset + len(data) :]


def differences(original, translated):
    numbers = [
        *zip(NAMES, original.registers, translated.registers, strict=True),
        *((name, getattr(original, name), getattr(translated, name)) for name in ("ip", "flags")),
        ("mxcsr", original.mxcsr, translated.mxcsr),
    ]
    found = [
        f"{name} is {got:#x}, not {wanted:#x}" for name, wanted, got in numbers if got != wanted
    ]
    if original.vectors != translated.vectors:
        found.append("the vector state differs")
    for address, wanted in original.memory.items():
        if (got := translated.memory[address]) != wanted:
            offset = next(i for i in range(len(got)) if got[i] != wanted[i])
            found.append(f"memory differs from {address + offset:#x}")
    return found


@dataclass(frozen=True)
class Outcome:
    """Where translated code stopped, in exactly the state that the original code has there."""

    reason: ExitReason
    ip: int
    signal: Signals | None  # that the original code gets there; None if it goes on

    @property
    def completed(self):
        return self.reason == ExitReason.SYSCALL


class Differential:
    def __init__(self, machine: Machine):
        self.machine = machine
        self.libraries = machine.tiers.snapshot
        for address in (CODE, LOW_CODE):
            machine.map(address, CODE_SIZE, mmap.PROT_READ | mmap.PROT_EXEC)
        areas = {DATA: DATA_SIZE, LOW_DATA: LOW_DATA_SIZE, BIG_DATA: BIG_DATA_SIZE}
        for address, size in areas.items():
            machine.map(address, size, mmap.PROT_READ | mmap.PROT_WRITE)

    def check(self, code, traced, unseen=(), budget=BUDGET, with_libraries=False, endless=False):
        """Compares both tiers with the original. Returns the outcome of every translated run.

        The `traced` states run in tracing images and make the profile. They run again in the
        optimised image, and then the `unseen` ones do.
        """
        at = traced[0].ip
        code = assemble(code, at) if isinstance(code, str) else code
        snapshot = snapshot_of(code, at)
        self.machine.write(at, snapshot.read(at, CODE_SIZE))
        if with_libraries:
            snapshot = Snapshot(snapshot.code | self.libraries.code)
        tiers = self.machine.tiers
        tiers.restart(snapshot)
        self.machine.control.budget = budget
        try:
            originals = [
                (state, None if endless else self.machine.run_original(state))
                for state in (*traced, *unseen)
            ]
            outcomes = [self._compare(*pair) for pair in originals[: len(traced)]]
            assert at in tiers.optimise().entries, "the optimised image is never entered"
            return outcomes + [self._compare(*pair, optimised=True) for pair in originals]
        except (AssertionError, RunnerError) as error:
            error.add_note(_listing("original", code, at))
            if tiers.images:
                error.add_note(_listing("last image", tiers.images[-1][1].code, 0))
            raise

    def outcome(self, code, state, **options):
        """For code that must stop alike in both tiers."""
        traced, optimised = self.check(code, [state], **options)
        assert traced == optimised
        return optimised

    def _compare(self, state, original, *, optimised=False):
        translated = self.machine.run_translated(state)
        assert translated.slices, "no translated code ran"
        final, exact = translated.state, STATUS_FLAGS
        completed = translated.reason == ExitReason.SYSCALL
        read = self.machine.tiers.snapshot.read
        if optimised and not completed and flags_are_dead(read, final.ip, (), final.registers):
            exact = 0
            if original:
                self._check_going_on(final, original)
        if original and (completed or _masked(final, exact) == _masked(original.state, exact)):
            reached, signal = original.state, original.signal
        else:
            reached, signal = self._step_to(final, state, exact), self._fault_again(final, original)
        found = differences(_masked(reached, exact), _masked(final, exact))
        assert not found, f"at the {translated.reason.label} exit: {', '.join(found)}"
        return Outcome(translated.reason, final.ip, signal)

    def _fault_again(self, handed_back, original):
        """On Intel, a call that faults has stored its return address. So does the rerun."""
        if original and handed_back.ip == original.state.ip:
            end = self.machine.run_original(handed_back)
            if end.state == original.state and end.state.registers == handed_back.registers:
                return end.signal
        return None

    def _check_going_on(self, handed_back, original):
        """Dead flags leave no mark on the rest of the run, wherever its returns go."""
        end = self.machine.run_original(handed_back)
        exact = STATUS_FLAGS if original.signal == Signals.SIGSYS else 0
        found = differences(_masked(original.state, exact), _masked(end.state, exact))
        assert not found, f"after the hand-back: {', '.join(found)}"

    def _step_to(self, goal, state, exact):
        """The original's state that equals `goal`, or else the last that has its registers."""

        def registers(one):
            return one.ip, one.registers, _masked(one, exact).flags

        while _masked(state, exact) != _masked(goal, exact):
            stop = self.machine.run_original(state, until=goal, flags=exact)
            if stop.signal != Signals.SIGTRAP or registers(stop.state) != registers(goal):
                return state if registers(state) == registers(goal) else stop.state
            state = stop.state
        return state


def _masked(state, exact):
    return replace(state, flags=state.flags & (exact | ~STATUS_FLAGS))


def _listing(title, code, at):
    lines = (f"{one.ip:8x}  {assembly(one)}" for one in Decoder(64, code[:1200], ip=at))
    return "\n".join([f"{title}:", *lines])
