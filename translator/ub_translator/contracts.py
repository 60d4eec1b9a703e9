"""What holds of the blocks between two passes. Each pass relies on all that came before it.

The verifier checks the finished code for safety. These name the pass that went wrong, and cover
what is safe but incorrect, such as a stack pointer that differs across an edge.
"""

from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter

from ub_translator import format as fmt
from ub_translator import sequences
from ub_translator.ir import ALWAYS, Block, Kind, Op
from ub_translator.passes.flagless import IF_R11_DIFFERS
from ub_translator.pipeline import LOWERING, PASSES
from ub_translator.printer import text_of
from ub_translator.registers import SCRATCH_MASK

Breaches = Iterator[tuple[Block, str]]

_CHARGES = (sequences.charge(1)[:-1], sequences.charge(fmt.MAX_DEBT)[:-4])


class ContractError(AssertionError):
    pass


def _ops(blocks: list[Block]) -> Iterator[tuple[Block, Op]]:
    return ((block, op) for block in blocks for op in block.ops)


def _always_leaves(op: Op) -> bool:
    kind = op.instruction.kind
    return kind in (Kind.BRANCH, Kind.EXIT, Kind.LEAVE) and op.instruction.condition == ALWAYS


def _well_formed(blocks: list[Block]) -> Breaches:
    known = set(blocks)
    for block in blocks:
        if not block.ops or not _always_leaves(block.ops[-1]):
            yield block, "control runs off its end"
        elif block.is_entry and block.ops[0].instruction.code != sequences.ENTRY:
            yield block, "it is an entry without the entry sequence"
        if any(map(_always_leaves, block.ops[:-1])):
            yield block, "it has code that cannot run"
    for block, op in _ops(blocks):
        if (op.target is not None) != (op.instruction.kind in (Kind.BRANCH, Kind.GUARD)):
            yield block, "only a branch or a guard has a target, and each has one"
        elif op.target and op.target not in known:
            yield block, "a branch leaves the image"


def _no_guards(blocks: list[Block]) -> Breaches:
    return ((b, "a guard is left") for b, op in _ops(blocks) if op.instruction.kind is Kind.GUARD)


def _stack_agrees(blocks: list[Block]) -> Breaches:
    """A move of r9 that is put in front of an operation carries the delta from before it."""
    for block, op in _ops(blocks):
        if op.target and op.stack_delta != op.target.ops[0].stack_delta:
            yield block, "r9 lags by another amount than its target expects"
        elif op.instruction.kind is Kind.LEAVE and op.stack_delta:
            yield block, "it leaves with r9 unsettled"
    for block in blocks:
        if block.is_entry and block.ops[0].stack_delta:
            yield block, "an entry expects r9 to lag"


def _entries_assume_nothing(blocks: list[Block]) -> Breaches:
    return ((b, "an entry declares facts") for b in blocks if b.is_entry and b.confined | b.small)


def _all_encoded(blocks: list[Block]) -> Breaches:
    for block, op in _ops(blocks):
        if not op.instruction.is_encoded:
            yield block, "an instruction names a place that the host lacks"
        elif op.instruction.needs_confined & SCRATCH_MASK:
            yield block, "a scratch waits for a check that no pass will add"


def _no_flagless_guards(blocks: list[Block]) -> Breaches:
    return (
        (b, "a guard is unwritten") for b, op in _ops(blocks) if op.instruction is IF_R11_DIFFERS
    )


def _every_cycle_pays(blocks: list[Block]) -> Breaches:
    unpaid: dict[Block, list[Block]] = {block: [] for block in blocks}
    for block in blocks:
        if not 0 <= block.debt <= fmt.MAX_DEBT:
            yield block, "its debt is out of range"
        for op in block.ops:
            if op.instruction.code.startswith(_CHARGES):
                break
            if op.target:
                unpaid[block].append(op.target)
    try:
        TopologicalSorter(unpaid).prepare()
    except CycleError as error:
        yield error.args[1][0], "it is on a cycle without a charge"


# Each holds from that pass on. One that a tier skips has nothing to do there.
_ESTABLISHED: dict[str, Callable[[list[Block]], Breaches]] = {
    LOWERING: _well_formed,
    "guards": _no_guards,
    "stack": _stack_agrees,
    "confinement": _entries_assume_nothing,
    "scratch": _all_encoded,
    "flagless": _no_flagless_guards,
    "budget": _every_cycle_pays,
}
_ORDER = [LOWERING, *(one.name for one in PASSES)]


def check(after: str, blocks: list[Block]) -> None:
    """Raises ContractError. It suits `pipeline.observers`."""
    for name in _ORDER[: _ORDER.index(after) + 1]:
        if contract := _ESTABLISHED.get(name):
            for block, breach in contract(blocks):
                raise ContractError(f"after {after}: {breach}:\n{text_of(blocks, [block])}")
