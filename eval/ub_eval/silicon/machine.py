"""Single runs: code of the caller's choice, from a given state to its first syscall or trap."""

import mmap
import struct
from dataclasses import dataclass, field
from signal import Signals

from ub_daemon.host.checks import Host
from ub_eval.lab.tools import find_tool
from ub_eval.silicon.layout import VECTOR_STATE_SIZE, Command, Cpu, Mode
from ub_eval.silicon.process import RunnerProcess
from ub_eval.silicon.tiers import Tiers
from ub_translator.format import ExitReason

STATUS_FLAGS = 0x8D5
DIRECTION_FLAG = 0x400
DEFAULT_MXCSR = 0x1F80

_FIXED_FLAGS = 0x202
_PASSING_FLAGS = 0x10100  # RF after a fault, and TF while single-stepping
_SYS_MMAP = 9
_MAP_FIXED_NOREPLACE = 0x100000
_STEP_LIMIT = 200_000
# Up to the upper halves in xsave's layout: MXCSR, the XMM registers and the header's bit map.
_LEGACY_AREA = struct.Struct("<24xI132x256s96xQ56x")
VECTOR_BYTES = 256 + VECTOR_STATE_SIZE - _LEGACY_AREA.size


@dataclass
class State:
    ip: int
    registers: list[int]  # in encoding order
    flags: int  # the status flags, DF, NT and ID
    vectors: bytes  # the XMM registers, then the rest of xsave's area
    fs_base: int
    gs_base: int = 0
    mxcsr: int = DEFAULT_MXCSR
    memory: dict[int, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Stop:
    """A syscall is never made: the state is the one in which the kernel would be entered."""

    state: State
    signal: Signals | None  # that stopped original code; SIGSYS at a syscall
    reason: ExitReason | None  # that stopped translated code
    slices: int


def _store(cpu: Cpu, state: State) -> None:
    cpu.regs[:], cpu.flags, cpu.ip = state.registers, state.flags | _FIXED_FLAGS, state.ip


class Machine(RunnerProcess):
    """An idle process that has libc."""

    def __init__(self) -> None:
        super().__init__([find_tool("true")], LD_BIND_NOW="1")
        self.thread_pointer: int = self.control.fs_base
        self.tiers = Tiers(self)
        has_avx512 = "avx512f" in Host().cpu_flags
        self._vector_components = 0xE6 if has_avx512 else 0x6

    def map(self, address: int, size: int, protection: int) -> None:
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_FIXED_NOREPLACE
        self.syscall(_SYS_MMAP, address, size, protection, flags, -1, 0)

    def run_translated(self, state: State) -> Stop:
        return self._run(Mode.TRANSLATED, state)

    def run_original(
        self, state: State, until: State | None = None, flags: int = STATUS_FLAGS
    ) -> Stop:
        """With `until`, also stops (by SIGTRAP) when the ip, registers and `flags` match it."""
        if until:
            _store(self.control.until, until)
            self.control.until_flags = flags
        return self._run(Mode.NATIVE, state, _STEP_LIMIT if until else 0)

    def _run(self, mode: Mode, state: State, step_limit: int = 0) -> Stop:
        control = self.control
        _store(control.program, state)
        control.mode, control.step_limit = mode, step_limit
        control.fs_base, control.gs_base = state.fs_base, state.gs_base
        legacy = _LEGACY_AREA.pack(state.mxcsr, state.vectors[:256], self._vector_components)
        self.write(self.address("ub_vectors"), legacy + state.vectors[256:])
        for address, data in state.memory.items():
            self.write(address, data)
        self.send(Command.RUN)
        self.tiers.wait()

        area = self.read(self.address("ub_vectors"), VECTOR_STATE_SIZE)
        mxcsr, xmm, _ = _LEGACY_AREA.unpack_from(area)
        final = State(
            ip=control.program.ip,
            registers=control.program.regs[:],
            flags=control.program.flags & ~(_FIXED_FLAGS | _PASSING_FLAGS),
            vectors=xmm + area[_LEGACY_AREA.size :],
            fs_base=state.fs_base,
            gs_base=state.gs_base,
            mxcsr=mxcsr,
            memory={
                address: self.read(address, len(data)) for address, data in state.memory.items()
            },
        )
        if mode == Mode.NATIVE:
            return Stop(final, Signals(control.signal), None, control.slices)
        return Stop(final, None, ExitReason(control.exit_reason), control.slices)
