"""Compares an indirect branch's target with its prediction.

The other target may read the flags. So a `cmp` serves only where they can be made again, and
elsewhere the comparison is left to `passes.flagless`.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import islice, pairwise

from iced_x86 import Code, Mnemonic

from ub_translator import ir
from ub_translator.analyses.flow import Shape, leading_up_to
from ub_translator.forms import CODE_NAMES, LOGIC, Form, describe
from ub_translator.ir import Block, Instruction, Kind, Op
from ub_translator.passes.flagless import IF_R11_DIFFERS, SAVE_RCX
from ub_translator.passes.stack import plain_stack_move
from ub_translator.predictions import END_SEARCH, END_SEARCH_WITH_DEAD_FLAGS
from ub_translator.registers import CONSTANT, HOMES, R10, SCRATCH_MASK, STACK

Recipe = list[Instruction]  # sets the flags to what they are

_FARTHEST = 48  # operations
_OPPOSITES = {"ADD": "SUB", "SUB": "ADD"}


def write_guards(shape: Shape) -> None:
    for block in shape.order:
        ops = block.ops
        for guard in [op for op in ops if op.target and op.instruction.kind is Kind.GUARD]:
            recipe = _recipe(islice(leading_up_to(shape, block, guard), _FARTHEST))
            _write(ops, ops.index(guard), recipe, is_loaded=False)
        for op, following in pairwise(ops):
            if op.instruction is END_SEARCH and not following.flags_are_live:
                op.instruction = END_SEARCH_WITH_DEAD_FLAGS


def _write(ops: list[Op], position: int, recipe: Recipe | None, *, is_loaded: bool) -> None:
    """Writes the guards of the less likely predictions too."""
    guard = ops[position]
    operand, otherwise = guard.instruction, guard.target
    assert operand.form and otherwise
    if recipe:
        if operand.address:
            comparison = ir.own("cmp [r8], r8", CONSTANT, address=operand.address)
        else:
            comparison = ir.own("cmp r8, r8", operand.registers[1], CONSTANT)
        written = [guard.before(comparison, guard.value), guard]
        guard.instruction = ir.branch(ir.NOT_EQUAL)
        if ops[position + 1].flags_are_live:
            written += map(guard.after, recipe)
    else:
        load_target = ir.x86(operand.form, operand.registers, operand.address)
        written = [] if is_loaded else [guard.before(load_target)]
        written += [guard.after(SAVE_RCX), guard]
        guard.instruction = IF_R11_DIFFERS
    guard.is_exact = False
    ops[position : position + 1] = written

    restore = recipe or []
    following = otherwise.ops[0]
    otherwise.ops[:0] = map(following.after, restore)
    if following.instruction.kind is Kind.GUARD:
        _write(otherwise.ops, len(restore), recipe, is_loaded=not recipe)


def _recipe(earlier: Iterable[tuple[Block, Op]]) -> Recipe | None:
    """Looks for the instruction that set the flags, with its operands still at hand."""
    written = stack_move = 0
    for _, op in earlier:
        instruction = op.instruction
        stack_move += op.stack_move
        if not instruction.changes_flags:
            written |= instruction.written
            continue
        form, places = instruction.form, instruction.named
        if not form or instruction.address or instruction.reads_flags or written & places:
            return None
        if (moved := plain_stack_move(instruction)) is not None:
            before = ir.lea(R10, ir.on_stack(-stack_move - moved))
            return [before, ir.x86(form, (R10,))]
        # A guard's own comparison is no source, nor is an instruction with a fixed high byte.
        if places >> CONSTANT or places & (SCRATCH_MASK | 1 << STACK) or form.has_fixed_register:
            return None
        return _again(instruction, form)
    return None


def _again(instruction: Instruction, form: Form) -> Recipe | None:
    registers, mnemonic = instruction.registers, form.template.mnemonic
    is_on_itself = len(set(registers)) < len(registers)
    if mnemonic in (Mnemonic.CMP, Mnemonic.TEST, Mnemonic.AND, Mnemonic.OR):
        return [instruction]  # a second time changes nothing
    if mnemonic in LOGIC:
        sample = {1: "r8b", 2: "r8w", 4: "r8d", 8: "r8"}[form.operands[0].width]
        return [ir.own(f"test {sample}, {sample}", registers[0], registers[0])]
    if instruction.written & HOMES and not is_on_itself and (opposite := _opposite(form)):
        return [ir.x86(opposite, registers), instruction]
    return None


@lru_cache(maxsize=1 << 12)
def _opposite(form: Form) -> Form | None:
    verb, _, kinds = CODE_NAMES[form.template.code].partition("_")
    if verb not in _OPPOSITES:
        return None
    template = form.template.copy()
    template.code = getattr(Code, f"{_OPPOSITES[verb]}_{kinds}")
    return describe(template)
