"""Checks a pointer earlier than its access where that saves checks.

That is before a copy, if both registers will be used, and on the quieter ways into a join or a
loop, if the busiest has the check already.

Such a check can fail although the program would never have used the value as a pointer. The path
then goes on in other code for the same address, and the next profile has a path that starts there,
where no check is made early again. The general layer has none either: what one caller keeps a
pointer in, the next may keep a hash in.
"""

from collections.abc import Container, Mapping

from ub_translator.analyses.facts import SOMETIMES_SHIFT, future_pointers, known_facts
from ub_translator.analyses.flow import Edge, Shape, States
from ub_translator.format import ExitReason
from ub_translator.ir import Block, Op, needing
from ub_translator.passes.edges import add_to_edge
from ub_translator.registers import HOMES, HOST_COUNT, STACK


def hoist_checks(blocks: list[Block], shape: Shape, starts: Container[int]) -> None:
    wanted, facts = future_pointers(shape), known_facts(shape)
    at_branch = {
        op: state
        for block, states in facts.items()
        for op, state in zip(block.ops, states, strict=True)
        if op.target
    }
    hot = [block for block in shape.order if not block.is_general]
    for block in hot:
        _check_before_copies(block, wanted[block], facts[block], starts)
    for block in hot:
        arrivals = shape.arrivals[block]
        if len(arrivals) > 1 and not block.is_entry and block.ip not in starts:
            source, busiest = max(arrivals, key=lambda edge: edge.branch.weight)
            # What stays confined round a loop is a pointer, even if some turns do not use it.
            is_loop = shape.rank[source] >= shape.rank[block]
            pointers = wanted[block][0] >> is_loop * SOMETIMES_SHIFT & HOMES
            missing = at_branch[busiest] & pointers & ~facts[block][0]
            for edge in arrivals if missing and busiest.weight else ():
                _check_on_edge(blocks, edge, missing & ~at_branch[edge.branch])
    _check_stack_at_entries(shape, wanted, at_branch, blocks)


def _check_stack_at_entries(
    shape: Shape, wanted: States, at_branch: Mapping[Op, int], blocks: list[Block]
) -> None:
    """Few returns come through an entry, and the others should keep what they know of the stack."""
    for block in shape.order:
        arrivals = shape.arrivals[block]
        if not block.is_general or block.is_entry or len(arrivals) < 2:
            continue
        busiest = max(arrivals, key=lambda edge: edge.branch.weight).branch
        if at_branch[busiest] & wanted[block][0] >> SOMETIMES_SHIFT & 1 << STACK:
            for edge in arrivals:
                if not at_branch[edge.branch] & 1 << STACK:
                    add_to_edge(blocks, edge, [needing(STACK)])


def _check_before_copies(
    block: Block, wanted: list[int], facts: list[int], starts: Container[int]
) -> None:
    ops: list[Op] = []
    for index, op in enumerate(block.ops):
        source, result = op.instruction.source, op.instruction.result
        if source & HOMES & ~facts[index] and source != result and op.is_exact:
            both = source | result
            if wanted[index + 1] & both == both and op.ip not in starts:
                ops.append(op.before(needing(source.bit_length() - 1, ExitReason.MISSING)))
        ops.append(op)
    block.ops = ops


def _check_on_edge(blocks: list[Block], edge: Edge, registers: int) -> None:
    if registers:
        checks = [needing(n, ExitReason.MISSING) for n in range(HOST_COUNT) if registers >> n & 1]
        add_to_edge(blocks, edge, checks)
