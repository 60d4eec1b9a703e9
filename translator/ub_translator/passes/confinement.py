"""Puts a check in front of each access whose registers the verifier would not trust."""

from dataclasses import replace
from functools import cache

from ub_translator import format as fmt
from ub_translator import ir, sequences
from ub_translator.analyses.facts import SMALL_SHIFT, known_facts
from ub_translator.analyses.flow import Shape
from ub_translator.format import ExitReason
from ub_translator.ir import Instruction, Op
from ub_translator.pieces import assemble
from ub_translator.registers import HOMES, NAMES, R10


def confine_pointers(shape: Shape) -> None:
    for block, states in known_facts(shape).items():
        block.confined, block.small = states[0] & HOMES, states[0] >> SMALL_SHIFT
        ops: list[Op] = []
        for op, facts in zip(block.ops, states, strict=True):
            instruction = op.instruction
            if index := instruction.needs_small & ~(facts >> SMALL_SHIFT):
                ops.append(op.before(zero_extension(index.bit_length() - 1)))
            if base := instruction.needs_confined & ~facts & ~index:
                ops += check(op, base.bit_length() - 1)
            ops.append(op)
        block.ops = ops


@cache
def zero_extension(register: int) -> Instruction:
    """For a register that is narrow already, so its value stays."""
    return ir.fixed(ir.own("mov r8d, r8d", register, register).code)


def check(op: Op, register: int) -> list[Op]:
    """Leaves at `op` if the register is wild, and confines it. Live flags cost it r10."""
    probe, test, if_wild, mask = _checks(register, op.instruction.destination)
    if op.flags_are_live:
        return [op.before(probe)]
    return [op.before(test), op.after(if_wild, op.ip), op.after(mask)]


@cache
def _checks(register: int, reason: int) -> tuple[Instruction, ...]:
    return (
        replace(ir.fixed(sequences.confine(register), 1 << R10, may_trap=True), destination=reason),
        ir.fixed(assemble(f"test [rsp+{fmt.FRAME_HIGH_MASK}], {NAMES[register]}")),
        ir.exit_for(ExitReason(reason), ir.NOT_EQUAL),
        ir.fixed(sequences.mask(register)),
    )
