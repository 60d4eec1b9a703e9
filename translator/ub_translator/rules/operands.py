"""Ordinary instructions: the same opcode, on the places where the program's registers live."""

from iced_x86 import Code, Instruction, Mnemonic, OpKind, Register

from ub_translator.allowlist import has_bit_offset, is_allowed
from ub_translator.forms import Form, describe
from ub_translator.image import ADDRESS
from ub_translator.ir import Op, load_value, own, x86
from ub_translator.pieces import Address
from ub_translator.registers import (
    HIGH_BYTE,
    HIGH_BYTES,
    HOST_COUNT,
    NUMBER,
    R11,
    RSP,
    WIDTH,
    place_of,
    sized,
)
from ub_translator.rules import bits
from ub_translator.rules.addresses import address_of
from ub_translator.rules.steps import Rule, UnsupportedError

_HIGH_BYTES = frozenset(HIGH_BYTES)
_SCRATCH_COUNT = 2


def rewrite(instruction: Instruction) -> Rule:
    if not is_allowed(instruction.code):
        raise UnsupportedError
    # Prefixes that mean nothing here. Those that are part of the opcode are not affected.
    instruction.has_repe_prefix = instruction.has_repne_prefix = False
    try:
        if instruction.mnemonic == Mnemonic.LEA:
            return _lea(instruction)
        return _ordinary(instruction)
    except ValueError as error:  # no encoding has these operands together
        raise UnsupportedError from error


def _ordinary(instruction: Instruction) -> Rule:
    named, has_address = [], False
    for position in range(instruction.op_count):
        kind = instruction.op_kind(position)
        if kind == OpKind.REGISTER and (register := instruction.op_register(position)) in NUMBER:
            named.append(register)
        has_address |= kind == OpKind.MEMORY

    address = None
    if has_address:
        if has_bit_offset(instruction.code):
            return bits.rewrite(instruction)
        is_atomic = instruction.has_lock_prefix or instruction.mnemonic == Mnemonic.XCHG
        address = address_of(instruction, is_atomic=is_atomic)
    instruction.segment_prefix = Register.NONE

    places = [place_of(NUMBER[register]) for register in named]
    if instruction.code == Code.MOV_R32_IMM32 and places[0] >= HOST_COUNT:
        _widen(instruction)
    if _HIGH_BYTES.isdisjoint(named):
        form = describe(instruction)
    elif has_address or RSP in map(NUMBER.get, named):  # either can need a REX prefix
        if instruction.mnemonic == Mnemonic.CMPXCHG:
            raise UnsupportedError
        form = describe(instruction)
        places = [p + HIGH_BYTE * (r in HIGH_BYTES) for r, p in zip(named, places, strict=True)]
    else:
        form = describe(instruction, _HIGH_BYTES)
        places = [p for r, p in zip(named, places, strict=True) if r not in HIGH_BYTES]
    if places and max(places) >= HOST_COUNT:
        _check_room(form, places, address)
    return Rule((Op(x86(form, tuple(places), address)),))


def _widen(instruction: Instruction) -> None:
    """A 64-bit move of the same number can go straight to a slot."""
    if instruction.immediate32 >> 31 == 0:
        instruction.code, instruction.op1_kind = Code.MOV_RM64_IMM32, OpKind.IMMEDIATE32TO64
        instruction.op0_register = sized(NUMBER[instruction.op0_register])


def _check_room(form: Form, places: list[int], address: Address | None) -> None:
    """A place that is only written may take the scratch of an input that is only read."""
    read, written = set(), set()
    for operand, place in zip(form.operands, places, strict=True):
        if place >= HOST_COUNT and operand.reads:
            read.add(place)
        if place >= HOST_COUNT and operand.writes:
            written.add(place)
    takes_scratch = address is not None and (
        address.relative or address.summed or address.inputs >> HOST_COUNT != 0
    )
    if max(len(read) + takes_scratch, len(written)) > _SCRATCH_COUNT:
        raise UnsupportedError


def _lea(instruction: Instruction) -> Rule:
    number, width = NUMBER[instruction.op0_register], WIDTH[instruction.op0_register]
    target = place_of(number)
    address = address_of(instruction)
    narrow = width < 8 or address.truncated
    if address.relative:
        if not narrow:
            return Rule((Op(load_value(target, ADDRESS), value=address.displacement),))
        first = Op(load_value(R11, ADDRESS), value=address.displacement)
    else:
        address = Address(address.base, address.displacement, address.index, address.scale)
        text = "lea r8d, [r8]" if narrow else "lea r8, [r8]"
        if width > 2:
            return Rule((Op(own(text, target, address=address)),))
        first = Op(own(text, R11, address=address))
    return Rule((first, Op(own("mov r8w, r8w" if width == 2 else "mov r8d, r8d", target, R11))))
