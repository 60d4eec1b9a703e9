"""The passes of each tier. Nodes must be reachable from an entry, and keep their order."""

from collections.abc import Container

from ub_translator.analyses.flow import shape_of
from ub_translator.emitter import emit
from ub_translator.graph import Node
from ub_translator.image import Image
from ub_translator.ir import Block
from ub_translator.lowering import lower
from ub_translator.passes.budget import charge_budget
from ub_translator.passes.confinement import confine_pointers
from ub_translator.passes.flagless import write_flagless_guards
from ub_translator.passes.flags import mark_dead_flags
from ub_translator.passes.guards import write_guards
from ub_translator.passes.hoisting import hoist_checks
from ub_translator.passes.indexes import keep_narrow_indexes
from ub_translator.passes.returns import settle_returns
from ub_translator.passes.scratch import assign_scratch
from ub_translator.passes.stack import defer_stack_moves
from ub_translator.program import Program


def quick_image(program: Program, nodes: list[Node], *, traced: bool) -> Image:
    blocks = lower(program, nodes, traced=traced, entries_apart=False)
    shape = shape_of(blocks)
    keep_narrow_indexes(shape)
    defer_stack_moves(blocks, shape)
    return _finish(program, nodes, blocks, optimised=False)


def optimised_image(program: Program, nodes: list[Node], starts: Container[int]) -> Image:
    """`starts` are the addresses at which the profile's paths begin."""
    blocks = lower(program, nodes, traced=False, entries_apart=True)
    settle_returns(shape_of(blocks))
    shape = shape_of(blocks)
    blocks = [block for block in blocks if block in shape.rank]
    mark_dead_flags(shape)
    write_guards(shape)
    keep_narrow_indexes(shape)
    defer_stack_moves(blocks, shape)
    hoist_checks(blocks, shape_of(blocks), starts)
    return _finish(program, nodes, blocks, optimised=True)


def _finish(program: Program, nodes: list[Node], blocks: list[Block], *, optimised: bool) -> Image:
    shape = shape_of(blocks)
    confine_pointers(shape)
    assign_scratch(shape, program)
    if optimised:
        write_flagless_guards(blocks)
        shape = shape_of(blocks)
    charge_budget(blocks, shape)
    return emit(blocks).finish(program, (node.block for node in nodes), optimised=optimised)
