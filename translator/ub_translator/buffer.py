"""Collects an image's code and tables while the emitter writes them."""

from collections.abc import Iterable

from ub_translator import format as fmt
from ub_translator import ir
from ub_translator.blocks import SourceBlock
from ub_translator.image import Image, ImageTooLargeError, Label, Point, Relocation
from ub_translator.ir import ALWAYS, RCX_IS_ZERO
from ub_translator.pieces import assemble
from ub_translator.program import Program

_SHORT_JUMP_SIZE = 2
_INT3 = 0xCC


class CodeBuffer:
    def __init__(self) -> None:
        self.code = bytearray()
        self.entries: dict[int, int] = {}
        self.faults: list[Point] = []
        self.relocations: list[Relocation] = []
        self.origins: list[tuple[int, int]] = []
        self._labels: list[Label] = []
        self._exits: dict[tuple[int, int, int], int] = {}
        self._places: dict[ir.Block, int] = {}
        self._forward_jumps: list[tuple[int, int, ir.Block | int]] = []  # end, field size, target

    def label(self, block: ir.Block) -> None:
        if self._labels and self._labels[-1][0] == len(self.code):
            self.code += assemble("mov r10, r10")  # two labels cannot share a place
        self._places[block] = len(self.code)
        self._labels.append((len(self.code), block.confined, block.small, block.debt))
        if block.is_entry:
            self.entries[block.ip] = len(self.code)

    def may_trap(self, ip: int, stack_delta: int, reason: int = 0) -> None:
        """Covers the code from here on."""
        if self.faults:
            last_ip, last_offset, last_delta, last_reason = self.faults[-1]
            if last_ip == ip and last_delta == stack_delta and last_reason == reason:
                return
            if last_offset == len(self.code):
                self.faults.pop()
        self.faults.append((ip, len(self.code), stack_delta, int(reason)))

    def hold_address(self, value: int, form: int, anchor: int) -> None:
        """Puts a program address in the last bytes of the code."""
        size = abs(form)
        self.relocations.append((len(self.code) - size, form, anchor))
        held = (value if form > 0 else -value) % (1 << 8 * size)
        self.code[-size:] = held.to_bytes(size, "little")

    def jump(self, condition: int, target: ir.Block) -> None:
        place = self._places.get(target)
        if condition == RCX_IS_ZERO:  # it has only the short form, and skips just one exit
            self.code += b"\xe3\0"
            self._forward_jumps.append((len(self.code), 1, target))
        elif place is None:
            self.leave(condition, 0)
            self._forward_jumps.append((len(self.code), 4, target))
        elif (distance := place - len(self.code) - _SHORT_JUMP_SIZE) >= -128:
            self.code += bytes([0xEB if condition == ALWAYS else 0x70 + condition, distance & 0xFF])
        else:
            self.leave(condition, place)

    def stop_speculation(self) -> None:
        """Follows every jump that is always taken."""
        self.code.append(_INT3)

    def leave(self, condition: int, target: int) -> None:
        """A near jump to a code offset, or to one of the negative TARGET_ values."""
        code = self.code
        code += b"\xe9" if condition == ALWAYS else bytes([0x0F, 0x80 + condition])
        code += (target - len(code) - 4).to_bytes(4, "little", signed=True)

    def exit_at(self, condition: int, ip: int, stack_delta: int, reason: int) -> None:
        number = self._exits.setdefault((ip, stack_delta, int(reason)), len(self._exits))
        self.leave(condition, 0)
        self._forward_jumps.append((len(self.code), 4, number))

    def finish(self, program: Program, blocks: Iterable[SourceBlock], *, optimised: bool) -> Image:
        code = self.code
        if (
            len(code) > fmt.MAX_CODE_SIZE
            or len(self.faults) + len(self._exits) > fmt.MAX_POINTS
            or len(self.entries) > fmt.MAX_ENTRIES
        ):
            raise ImageTooLargeError(f"{len(code)} bytes of code are past the limits of an image")
        first_exit = fmt.TARGET_POINT - len(self.faults)
        for end, size, name in self._forward_jumps:
            target = first_exit - name if isinstance(name, int) else self._places[name]
            code[end - size : end] = (target - end).to_bytes(size, "little", signed=True)

        ordered = sorted(set(blocks), key=lambda block: block.start)
        sources = _merged_sources(program, ordered)
        return Image(
            optimised=optimised,
            code=bytes(code),
            entries=self.entries,
            faults=self.faults,
            exits=[(ip, 0, delta, reason) for ip, delta, reason in self._exits],
            labels=self._labels,
            sources=sources,
            relocations=self.relocations,
            origins=self.origins,
            instruction_count=len({ip for _, ip in self.origins}),
            regions=sorted({program.region_of(ip) for ip, _ in sources}),
        )


def _merged_sources(program: Program, blocks: list[SourceBlock]) -> list[tuple[int, bytes]]:
    """The very bytes that were decoded, in runs that each lie in one region."""
    region_starts = {region.start for region in program.regions}
    runs: list[tuple[int, bytearray]] = []
    end = -1
    for block in blocks:
        if block.start > end or (block.start == end and end in region_starts):
            runs.append((block.start, bytearray()))
            end = block.start
        runs[-1][1].extend(block.source[end - block.start :])
        end = max(end, block.end)
    return [(start, bytes(data)) for start, data in runs if data]
