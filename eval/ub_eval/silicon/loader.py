"""Verifies packed images and links them into the runner's arena, as the module's loader does."""

import struct

from ub_daemon.module.verifier import Link, LinkKind, verify
from ub_eval.silicon.layout import ARENA_SIZE, MAX_POINTS, TABLE_BITS, TABLE_MULTIPLIER
from ub_eval.silicon.process import RunnerError, RunnerProcess
from ub_translator import format as fmt

_FAULT = struct.Struct("<II")
_ALIGNMENT = 64
_SET_POINT = bytes([0xC7, 0x44, 0x24, fmt.FRAME_POINT])  # mov dword [rsp+FRAME_POINT], imm32
_JUMP_SIZE = 5
_SLOT = struct.Struct("<QQ")
_SLOT_COUNT = 1 << TABLE_BITS


class Table:
    def __init__(self, process: RunnerProcess, symbol: str) -> None:
        self._process = process
        self._address = process.address(symbol)
        self._owners: dict[int, int] = {}

    def put(self, ip: int, code: int) -> None:
        if len(self._owners) >= _SLOT_COUNT - 1:
            raise RunnerError("the runner's table is full")
        index = (ip * TABLE_MULTIPLIER & 0xFFFFFFFF) >> (32 - TABLE_BITS)
        while self._owners.setdefault(index, ip) != ip:
            index = (index + 1) % _SLOT_COUNT
        self._write(index, ip, code)

    def clear(self) -> None:
        for index in self._owners:
            self._write(index, 0, 0)
        self._owners.clear()

    def _write(self, index: int, ip: int, code: int) -> None:
        self._process.write(self._address + index * _SLOT.size, _SLOT.pack(ip, code))


def jump(source: int, target: int) -> bytes:
    return b"\xe9" + struct.pack("<i", target - source - _JUMP_SIZE)


def _sections(packed: bytes) -> tuple[bytes, bytes, bytearray]:
    """The entries, the points and the code."""
    code_size, _, entries, points, _, sources, labels = fmt.HEADER.unpack_from(packed)[4:11]
    points_at = fmt.HEADER.size + entries * fmt.ENTRY.size
    sources_at = points_at + points * fmt.POINT.size
    code_at = sources_at + sources * fmt.SOURCE.size + labels * fmt.LABEL.size
    code = bytearray(packed[code_at : code_at + code_size])
    return packed[fmt.HEADER.size : points_at], packed[points_at:sources_at], code


class Loader:
    def __init__(self, process: RunnerProcess) -> None:
        self._process = process
        self._table = Table(process, "ub_table")
        self._arena = process.address("ub_arena")
        self._probe = process.read(process.address("ub_probe"), 4)
        self._used = 0
        self._point_count = 0

    def clear(self) -> None:
        self._table.clear()
        control = self._process.control
        self._used = self._point_count = control.fault_count = control.optimised_end = 0

    def load(self, packed: bytes) -> int:
        """Returns the code's offset in the arena. Its entries override earlier ones."""
        verdict = verify(packed)
        if verdict.refusal:
            raise RunnerError(
                f"the verifier refused an image at {verdict.offset:#x}: {verdict.refusal}"
            )
        entries, points, code = _sections(packed)
        faults = bytearray()
        for link in verdict.links:
            point = self._point_count + link.point
            if link.kind == LinkKind.FAULT:
                faults += _FAULT.pack(self._used + link.offset, point)
            elif link.kind != LinkKind.CHARGE:  # with interrupts on, one budget serves a whole path
                code[link.offset : link.offset + 4] = self._resolve(code, link, point)

        return self._install(code, faults, points, entries)

    def _resolve(self, code: bytearray, link: Link, point: int) -> bytes:
        """The four bytes that the link takes. A point's stub is added to `code`."""
        start = self._arena + self._used
        if link.kind == LinkKind.PROBE:
            return self._probe
        if link.kind == LinkKind.SYSCALL:
            target = self._process.address("ub_exit_syscall")
        elif link.kind == LinkKind.INDIRECT:
            target = self._process.address("ub_exit_indirect")
        else:
            target = start + len(code)
            code += _SET_POINT + struct.pack("<I", point)
            code += jump(start + len(code), self._process.address("ub_exit_point"))
        return struct.pack("<i", target - (start + link.offset + 4))

    def _install(self, code: bytearray, faults: bytearray, points: bytes, entries: bytes) -> int:
        process, offset = self._process, self._used
        point_count = self._point_count + len(points) // fmt.POINT.size
        if offset + len(code) > ARENA_SIZE or point_count > MAX_POINTS:
            raise RunnerError("the runner's arena is full")
        process.write(self._arena + offset, code)
        process.write(process.address("ub_points") + self._point_count * fmt.POINT.size, points)
        process.write(
            process.address("ub_faults") + process.control.fault_count * _FAULT.size, faults
        )
        for ip, entry in fmt.ENTRY.iter_unpack(entries):
            self._table.put(ip, self._arena + offset + entry)
        process.control.fault_count += len(faults) // _FAULT.size
        self._point_count = point_count
        self._used += len(code) + -len(code) % _ALIGNMENT
        return offset
