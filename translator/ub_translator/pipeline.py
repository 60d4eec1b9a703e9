"""The passes, in order. `contracts.py` says what each must leave behind."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import NamedTuple

from ub_translator.analyses.flow import Shape, shape_of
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

LOWERING = "lowering"

# Each is called with a pass's name and the blocks that it has left. Tests and `inspect` add one.
observers: list[Callable[[str, list[Block]], None]] = []


@dataclass(slots=True)
class Unit:
    program: Program
    blocks: list[Block]
    shape: Shape
    starts: Container[int]  # the addresses at which the profile's paths begin


class Pass(NamedTuple):
    name: str
    run: Callable[[Unit], None]
    is_required: bool = False  # the tracing tier runs only these
    changes_edges: bool = False  # the others must leave the shape true


PASSES = (
    Pass("returns", lambda unit: settle_returns(unit.shape), changes_edges=True),
    Pass("flags", lambda unit: mark_dead_flags(unit.shape)),
    Pass("guards", lambda unit: write_guards(unit.shape)),
    Pass("indexes", lambda unit: keep_narrow_indexes(unit.shape), is_required=True),
    Pass("stack", lambda unit: defer_stack_moves(unit.blocks, unit.shape), True, True),
    Pass("hoisting", lambda unit: hoist_checks(unit.blocks, unit.shape, unit.starts), False, True),
    Pass("confinement", lambda unit: confine_pointers(unit.shape), is_required=True),
    Pass("scratch", lambda unit: assign_scratch(unit.shape, unit.program), is_required=True),
    Pass("flagless", lambda unit: write_flagless_guards(unit.blocks), changes_edges=True),
    Pass("budget", lambda unit: charge_budget(unit.blocks, unit.shape), is_required=True),
)


def quick_image(program: Program, nodes: list[Node], *, traced: bool) -> Image:
    blocks = lower(program, nodes, traced=traced, entries_apart=False)
    return _finish(Unit(program, blocks, shape_of(blocks), ()), nodes, optimised=False)


def optimised_image(program: Program, nodes: list[Node], starts: Container[int]) -> Image:
    """Nodes must be reachable from an entry, and keep their order."""
    blocks = lower(program, nodes, traced=False, entries_apart=True)
    return _finish(Unit(program, blocks, shape_of(blocks), starts), nodes, optimised=True)


def _finish(unit: Unit, nodes: list[Node], *, optimised: bool) -> Image:
    for observe in observers:
        observe(LOWERING, unit.blocks)
    for one in PASSES:
        if optimised or one.is_required:
            one.run(unit)
            if one.changes_edges:
                unit.shape = shape_of(unit.blocks)
                unit.blocks = [block for block in unit.blocks if block in unit.shape.rank]
            for observe in observers:
                observe(one.name, unit.blocks)
    sources = (node.block for node in nodes)
    return emit(unit.blocks).finish(unit.program, sources, optimised=optimised)
