"""bt, bts, btr and btc on memory, where a register gives the bit and can so reach any address.

All but the low byte of that offset is moved into the address, by steps that leave the flags alone.
"""

from iced_x86 import Instruction

from ub_translator import ir, sequences
from ub_translator.forms import describe
from ub_translator.image import ADDRESS
from ub_translator.ir import Op, own
from ub_translator.pieces import Address, assemble
from ub_translator.registers import NUMBER, R10, R11, SCRATCH_MASK, WIDTH, place_of
from ub_translator.rules.addresses import address_of
from ub_translator.rules.steps import Rule, UnsupportedError

_CONFINE = ir.fixed(sequences.confine(R11), 1 << R10, may_trap=True)
_ADD_SIGNED = assemble("rorx r10, r10, 8; movsxd r10, r10d; lea r10, [r10*4]; lea r11, [r11+r10*8]")
_ADD_POSITIVE = assemble("mov r10b, 0; rorx r10, r10, 3; lea r11, [r11+r10]")
# By the offset's width: how it is loaded into r10, and how that is added to the address in r11.
_WAYS = {
    2: ("movsx r8, r8w", ir.fixed(_ADD_SIGNED, SCRATCH_MASK)),
    4: ("movsxd r8, r8d", ir.fixed(_ADD_SIGNED, SCRATCH_MASK)),
    8: ("mov r8, r8", ir.fixed(_ADD_POSITIVE, SCRATCH_MASK)),
}


def rewrite(instruction: Instruction) -> Rule:
    address = address_of(instruction)
    if address.segment or address.truncated:
        raise UnsupportedError
    width, offset = WIDTH[instruction.op1_register], place_of(NUMBER[instruction.op1_register])
    load_offset, add_offset = _WAYS[width]
    # A wide offset that is negative, or past all of user space, is left to user mode.
    steps = [Op(ir.move(R11, offset)), Op(_CONFINE)] if width == 8 else []
    if address.relative:
        steps.append(Op(ir.load_value(R11, ADDRESS), value=address.displacement))
    else:
        steps.append(Op(ir.lea(R11, address._replace(summed=False))))
    steps += map(Op, (own(load_offset, R10, offset), add_offset, _CONFINE))
    if instruction.has_lock_prefix:
        steps.append(Op(ir.fixed(sequences.align(width), 1 << R10, may_trap=True)))
    steps.append(Op(own("movzx r8d, r8b", R10, offset)))
    return Rule((*steps, Op(ir.x86(describe(instruction), (R10,), Address(R11)))))
