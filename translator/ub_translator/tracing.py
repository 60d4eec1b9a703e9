"""The first tier: a quick translation of the code near one address, which logs what runs."""

import heapq
from collections.abc import Container, Iterable, Iterator

from ub_translator.blocks import BlockReader, SourceBlock
from ub_translator.graph import Node, direct_successors
from ub_translator.image import Image
from ub_translator.pipeline import quick_image
from ub_translator.program import Program
from ub_translator.rules.steps import CALL_FLOWS, Flow


def translate(
    program: Program,
    entry: int,
    known: Container[int] = frozenset(),
    limit: int = 400,
    traced: bool = True,
) -> Image:
    """Translates about `limit` instructions, likeliest first, and none of the `known` blocks."""
    reader = BlockReader(program)
    blocks: dict[int, SourceBlock] = {}
    frontier = [(0, 0, entry)]  # guesses needed to get there, then the order of discovery
    found = 0
    while frontier and limit > 0:
        guesses, _, address = heapq.heappop(frontier)
        if address in blocks or (address in known and address != entry):
            continue
        block = blocks[address] = reader.at(address)
        limit -= len(block.rules)
        for guess, successor in _leads(block):
            found += 1
            heapq.heappush(frontier, (guesses + guess, found, successor))
    return image_of(program, blocks.values(), traced=traced)


def image_of(program: Program, blocks: Iterable[SourceBlock], *, traced: bool = True) -> Image:
    nodes = {block.start: Node(block, is_entry=True) for block in blocks}
    for node in nodes.values():
        node.successors = {a: nodes[a] for a in direct_successors(node.block) if a in nodes}
    # In the program's own order, most blocks fall into the next.
    ordered = [nodes[address] for address in sorted(nodes)]
    return quick_image(program, ordered, traced=traced)


def _leads(block: SourceBlock) -> Iterator[tuple[int, int]]:
    """Addresses that may run after a block, each with 1 if that is only a guess."""
    if block.flow is Flow.BRANCH:
        yield 1, block.end
        yield 1, block.target
        return
    for address in direct_successors(block):
        yield 0, address
    if block.flow in CALL_FLOWS or block.flow is Flow.SYSCALL:
        yield 0, block.end
