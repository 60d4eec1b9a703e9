"""The first tier: a quick translation of the code near some addresses, which logs what runs."""

import heapq
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping

from ub_translator.blocks import Block, BlockReader
from ub_translator.graph import Node, direct_successors
from ub_translator.image import Image
from ub_translator.pipeline import quick_image
from ub_translator.program import Program, Region
from ub_translator.rules.steps import CALL_FLOWS, INDIRECT_FLOWS, Flow


def translate(
    program: Program,
    entry: int,
    known: Container[int] = frozenset(),
    limit: int = 400,
    traced: bool = True,
) -> Image:
    """Translates about `limit` instructions, likeliest first, and none of the `known` blocks."""
    blocks = find_blocks(program, {entry: 0}, known, limit, follows_pointers=False)
    return image_of(program, blocks, traced=traced)


def translate_in_bulk(
    program: Program, roots: Mapping[int, int], known: Container[int], limit: int
) -> list[Image]:
    """The same from many addresses, and on through the PLT, with an image for each region."""
    regions: defaultdict[Region, list[Block]] = defaultdict(list)
    for block in find_blocks(program, roots, known, limit, follows_pointers=True):
        regions[program.region_of(block.start)].append(block)
    return [image_of(program, blocks) for blocks in regions.values()]


def find_blocks(
    program: Program,
    roots: Mapping[int, int],
    known: Container[int],
    limit: int,
    *,
    follows_pointers: bool,
) -> list[Block]:
    """Each root comes with the guesses that it took to get there. One with none is always taken."""
    reader = BlockReader(program)
    blocks = {address: reader.at(address) for address, guesses in roots.items() if not guesses}
    frontier = sorted((guesses, order, at) for order, (at, guesses) in enumerate(roots.items()))
    found, seen = len(frontier), set()
    while frontier and limit > 0:
        guesses, _, address = heapq.heappop(frontier)
        if address in seen or (address in known and address not in blocks):
            continue
        seen.add(address)
        block = blocks[address] = reader.at(address)
        limit -= len(block.rules)
        leads = list(_leads(block))
        if follows_pointers and (slot := pointer_of(block)):
            leads += ((0, target) for target in program.code_pointed_at(slot))
        for guess, successor in leads:
            found += 1
            heapq.heappush(frontier, (guesses + guess, found, successor))
    return list(blocks.values())


def image_of(program: Program, blocks: Iterable[Block], *, traced: bool = True) -> Image:
    nodes = {block.start: Node(block, is_entry=True) for block in blocks}
    for node in nodes.values():
        node.successors = {a: nodes[a] for a in direct_successors(node.block) if a in nodes}
    # In the program's own order, most blocks fall into the next.
    return quick_image(program, [nodes[address] for address in sorted(nodes)], traced=traced)


def pointer_of(block: Block) -> int:
    """The global that the block branches through, as a PLT entry does, or 0."""
    address = block.last.steps[0].instruction.address if block.flow in INDIRECT_FLOWS else None
    return block.last_address + address.displacement if address and address.relative else 0


def _leads(block: Block) -> Iterator[tuple[int, int]]:
    """Addresses that may run after a block, each with 1 if that is only a guess."""
    if block.flow is Flow.BRANCH:
        yield 1, block.end
        yield 1, block.target
        return
    for address in direct_successors(block):
        yield 0, address
    if block.flow in CALL_FLOWS or block.flow is Flow.SYSCALL:
        yield 0, block.end
