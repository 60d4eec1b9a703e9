"""Guesses which code a busy process runs, from where its paths ended and where it was seen.

The prices were chosen by replaying single-stepped runs of servers, to need the fewest requests.
"""

import heapq
from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import count

from ub_translator.blocks import BlockReader, SourceBlock
from ub_translator.graph import direct_successors
from ub_translator.image import Image
from ub_translator.program import Program, Region
from ub_translator.rules.steps import CALL_FLOWS, Flow
from ub_translator.tracing import image_of

# What each guess costs. A compiler lets the likely way fall through, and puts cold code far off.
_FALLING, _NEAR_BRANCH, _FAR_BRANCH, _CALL, _HINT = 1, 2, 4, 3, 4
_DEAREST = 24
_NEAR = range(-2000, 100)
_WALKED_PER_TRANSLATED = 8


def translate_in_bulk(
    reader: BlockReader, misses: list[int], hints: list[int], known: Container[int], limit: int
) -> list[Image]:
    """The misses, and about `limit` instructions in all, with an image for each region."""
    program = reader.program
    regions: defaultdict[Region, list[SourceBlock]] = defaultdict(list)
    for block in likely_blocks(reader, misses, hints, known, limit):
        regions[program.region_of(block.start)].append(block)
    return [image_of(program, blocks) for blocks in regions.values()]


def likely_blocks(
    reader: BlockReader, misses: list[int], hints: list[int], known: Container[int], limit: float
) -> list[SourceBlock]:
    """It walks on through known blocks, or each gap behind one would cost another request."""
    program, order = reader.program, count()
    blocks = {address: reader.at(address) for address in misses}
    frontier = [(0, next(order), address) for address in misses]
    frontier += ((_HINT, next(order), address) for address in hints)
    seen = set()
    while frontier and limit > 0:
        price, _, address = heapq.heappop(frontier)
        if address in seen:
            continue
        seen.add(address)
        block = reader.at(address)
        if address in known:
            limit -= len(block.rules) / _WALKED_PER_TRANSLATED
        else:
            blocks[address] = block
            limit -= len(block.rules)
        for step, successor in _leads(program, block):
            if price + step <= _DEAREST:
                heapq.heappush(frontier, (price + step, next(order), successor))
    return list(blocks.values())


def pointers_of(block: SourceBlock) -> Iterator[int]:
    """The globals that the block may branch through, as a PLT entry or a chain of filters does."""
    if block.flow in (Flow.INDIRECT_JUMP, Flow.INDIRECT_CALL):
        for ip, rule in block.rules:
            first = rule.steps[0]
            if (address := first.instruction.address) and address.relative:
                yield ip + address.displacement
            elif first.instruction.relocation:
                yield ip + first.value


def _leads(program: Program, block: SourceBlock) -> Iterator[tuple[int, int]]:
    if block.flow is Flow.BRANCH:
        yield _FALLING, block.end
        yield _NEAR_BRANCH if block.target - block.end in _NEAR else _FAR_BRANCH, block.target
        return
    for address in direct_successors(block):
        yield _CALL if block.flow is Flow.CALL else 0, address
    if block.flow in CALL_FLOWS or block.flow is Flow.SYSCALL:
        yield 0, block.end
    for slot in pointers_of(block):
        yield from ((0, target) for target in program.code_pointed_at(slot))
