"""Splits a program's code into blocks. A block depends on its first address and on nothing else."""

from collections.abc import Iterable
from dataclasses import dataclass

from capstone import CS_ARCH_X86, CS_MODE_64, Cs
from iced_x86 import Decoder

from ub_translator.program import Program, Region
from ub_translator.rules import rule_for
from ub_translator.rules.steps import HAND_BACK, Flow, Rule

_DISASSEMBLER = Cs(CS_ARCH_X86, CS_MODE_64)
_WINDOW = 64
_DIRECT_FLOWS = (Flow.JUMP, Flow.BRANCH, Flow.CALL)
_MAX_INSTRUCTIONS = 20


@dataclass(eq=False, slots=True)
class SourceBlock:
    """The program's own instructions, up to the first that may go elsewhere."""

    start: int
    source: bytes
    rules: list[tuple[int, Rule]]
    last: Rule
    last_address: int
    end: int
    target: int  # of a direct branch

    @property
    def flow(self) -> Flow:
        return self.last.flow


class BlockReader:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._blocks: dict[int, SourceBlock] = {}
        self._earlier: dict[int, SourceBlock] = {}
        self._instructions: dict[int, bytes] = {}

    def go_on_with(self, program: Program) -> None:
        """Takes a later view of the process. A block whose bytes are the same is not read again."""
        is_in_place = (program.regions, program.segments) == (
            self.program.regions,
            self.program.segments,
        )
        self._earlier = self._earlier | self._blocks if is_in_place else {}
        self.program, self._blocks, self._instructions = program, {}, {}

    def at(self, address: int) -> SourceBlock:
        block = self._blocks.get(address)
        if block is None:
            block = self._earlier.get(address)
            if block is None or self.program.read(address, len(block.source)) != block.source:
                block = self._read_block(address)
            self._blocks[address] = block
        return block

    def without_overlaps(self, starts: Iterable[int]) -> dict[int, list[SourceBlock]]:
        """Each of the blocks as a run of parts, cut wherever another starts or falls off."""
        whole = [self.at(start) for start in starts]
        cuts = {block.start for block in whole}
        cuts.update(block.end for block in whole if block.flow is Flow.NEXT)
        parts: dict[int, SourceBlock] = {}
        return {
            block.start: [parts.setdefault(part.start, part) for part in _cut(block, cuts)]
            for block in whole
        }

    def _read_block(self, start: int) -> SourceBlock:
        region, segment = self.program.region_of(start), self.program.segment_of(start)
        rules: list[tuple[int, Rule]] = []
        source = b""
        while True:
            address = start + len(source)
            code = self._instructions.get(address) or self._disassemble(address, segment)
            rule = rule_for(code)
            source += code
            end, target = address + len(code), address + rule.target
            # Every address in an image must move with a region, so none may lie outside its own.
            leaves = rule.flow in _DIRECT_FLOWS and self.program.find(target) != region
            if leaves or (end >= segment.end and rule.flow not in (Flow.JUMP, Flow.RETURN)):
                rule = HAND_BACK
            rules.append((address, rule))
            if rule.flow is not Flow.NEXT or len(rules) == _MAX_INSTRUCTIONS:
                return SourceBlock(start, source, rules, rule, address, end, target)

    def _disassemble(self, address: int, segment: Region) -> bytes:
        """capstone finds the boundaries. A rule is made only if iced-x86 agrees with it."""
        window = self.program.read(address, min(_WINDOW, segment.end - address))
        for offset, size, _, _ in _DISASSEMBLER.disasm_lite(window, 0):
            self._instructions[address + offset] = window[offset : offset + size]
        if address not in self._instructions:  # capstone lacks part of AVX-512
            self._instructions[address] = window[: max(Decoder(64, window).decode().len, 1)]
        return self._instructions[address]


def _cut(block: SourceBlock, cuts: set[int]) -> list[SourceBlock]:
    parts = []
    start, first = block.start, 0
    for index, (address, _) in enumerate(block.rules):
        if index and address in cuts:
            source = block.source[start - block.start : address - block.start]
            last_address, last = block.rules[index - 1]
            parts.append(
                SourceBlock(start, source, block.rules[first:index], last, last_address, address, 0)
            )
            start, first = address, index
    rest = block.source[start - block.start :], block.rules[first:]
    return [
        *parts,
        SourceBlock(start, *rest, block.last, block.last_address, block.end, block.target),
    ]
