"""Translates all of a segment ahead of time, in pieces of about a function each.

It needs no symbols. Data among the code only adds blocks that nothing will enter.
"""

from collections.abc import Iterator
from typing import NamedTuple

from iced_x86 import Decoder, Mnemonic

from ub_translator.blocks import BlockReader, SourceBlock
from ub_translator.graph import direct_successors
from ub_translator.guessing import pointers_of
from ub_translator.image import Image
from ub_translator.program import Program, Region
from ub_translator.rules.steps import Flow
from ub_translator.tracing import image_of

_FEWEST_INSTRUCTIONS, _MOST_INSTRUCTIONS = 64, 4000  # in a piece
_FARTHEST_IN_A_FUNCTION = 1 << 15
_ENDINGS = (Flow.JUMP, Flow.RETURN, Flow.INDIRECT_JUMP, Flow.HAND_BACK)
_PADDING = (Mnemonic.NOP, Mnemonic.INT3)
_PADDING_WINDOW = 128


class Piece(NamedTuple):
    start: int
    image: Image
    leads: list[int]  # code outside it that it branches to
    pointers: list[int]  # the globals that it branches through


def sweep(program: Program, segment: Region) -> Iterator[Piece]:
    address = _past_padding(program, segment, segment.start)
    while address < segment.end:
        start, reader = address, BlockReader(program)
        blocks: dict[int, SourceBlock] = {}
        size, reach = 0, start  # how far the conditional branches so far lead
        while address < segment.end and size < _MOST_INSTRUCTIONS:
            block = blocks[address] = reader.at(address)
            size, address = size + len(block.rules), block.end
            if block.flow is Flow.BRANCH and block.target - address < _FARTHEST_IN_A_FUNCTION:
                reach = max(reach, block.target)
            if block.flow in _ENDINGS:
                address = _past_padding(program, segment, address)
                if size >= _FEWEST_INSTRUCTIONS and reach < address:
                    break
        yield _piece(reader, blocks, Region(start, address))


def _piece(reader: BlockReader, blocks: dict[int, SourceBlock], extent: Region) -> Piece:
    """Adds the blocks that start in the middle of another."""
    leads = set()
    waiting = list(blocks.values())
    for block in waiting:
        for target in direct_successors(block):
            if not extent.start <= target < extent.end:
                leads.add(target)
            elif target not in blocks:
                waiting.append(blocks.setdefault(target, reader.at(target)))
    pointers = {slot for block in waiting for slot in pointers_of(block)}
    return Piece(extent.start, image_of(reader.program, waiting), sorted(leads), sorted(pointers))


def _past_padding(program: Program, segment: Region, address: int) -> int:
    while address < segment.end:
        window = program.read(address, min(_PADDING_WINDOW, segment.end - address))
        if not window.strip(b"\0"):
            address += len(window)
            continue
        first = Decoder(64, window).decode()
        if first.mnemonic not in _PADDING:
            break
        address += first.len
    return address
