"""What translated code spends its instructions on, told from the instructions themselves."""

from collections import Counter
from collections.abc import Sequence

from iced_x86 import Code, Decoder, FlowControl, Instruction, Mnemonic, Register

from ub_translator import format as fmt
from ub_translator.image import Image

PROGRAM, CONFINEMENT, ADDRESSES = "the program's own", "confinement", "constants and addresses"
GUARDS, SUMS, SLOTS, STACK = "guards", "sums", "r9 to r11", "the stack"
BUDGET, JUMPS, TRACING = "the budget", "jumps, entries and exits", "tracing images"

_BY_FRAME_OFFSET = {
    fmt.FRAME_FS_BASE: SUMS,
    fmt.FRAME_GS_BASE: SUMS,
    fmt.FRAME_LOW_MASK: CONFINEMENT,
    fmt.FRAME_HIGH_MASK: CONFINEMENT,
    fmt.FRAME_POISON: CONFINEMENT,
    fmt.FRAME_BUDGET: BUDGET,
}
_SCRATCH = (Register.R10, Register.R11)
_ENTRY = (Register.R11D, Register.R10D)
_RCX_AND_R10 = {Register.RCX, Register.R10}


def _purpose(one: Instruction, previous: Instruction, previous_purpose: str) -> str:
    registers = {one.op0_register, one.op1_register}
    if _is_flagless_guard(one, previous, previous_purpose):
        return GUARDS
    if one.flow_control == FlowControl.CONDITIONAL_BRANCH:
        tests_ours = previous.mnemonic in (Mnemonic.TEST, Mnemonic.SUB, Mnemonic.CMP)
        return previous_purpose if tests_ours else PROGRAM
    is_entry = (one.op0_register, one.op1_register) == _ENTRY
    if one.is_jmp_short_or_near or is_entry or one.mnemonic == Mnemonic.INT3:
        return JUMPS
    if one.memory_base == Register.RSP:
        is_transfer = one.mnemonic == Mnemonic.MOV and not registers.isdisjoint(_SCRATCH)
        return _BY_FRAME_OFFSET.get(one.memory_displacement, SLOTS if is_transfer else PROGRAM)
    if one.mnemonic == Mnemonic.PEXT or (previous.mnemonic == Mnemonic.PEXT and _is_probe(one)):
        return CONFINEMENT
    if one.code == Code.MOV_R64_IMM64 and one.op0_register in _SCRATCH:
        return ADDRESSES
    if one.mnemonic == Mnemonic.CMP and previous_purpose == ADDRESSES and Register.R10 in registers:
        return GUARDS
    if one.mnemonic == Mnemonic.LEA:
        if one.op0_register == Register.R9:
            return STACK
        if one.op0_register in _SCRATCH:
            return SUMS
    return PROGRAM


def _is_flagless_guard(one: Instruction, previous: Instruction, previous_purpose: str) -> bool:
    if one.mnemonic == Mnemonic.MOV and {one.op0_register, one.op1_register} == _RCX_AND_R10:
        return True
    is_part = one.code in (Code.MOV_R64_IMM64, Code.LEA_R64_M) and one.op0_register == Register.RCX
    return (
        previous_purpose == GUARDS
        and not previous.is_jcc_short_or_near
        and (is_part or one.is_jcx_short)
    )


def _is_probe(one: Instruction) -> bool:
    return one.op0_register == Register.R10L and one.memory_base == Register.R10


def by_purpose(image: Image, counts: Sequence[int]) -> Counter[str]:
    """`counts` is by code offset. An instruction of the program that looks like ours counts so."""
    if not image.optimised:
        return Counter({TRACING: sum(counts)})
    totals: Counter[str] = Counter()
    previous, purpose = Instruction(), PROGRAM
    for one in Decoder(64, image.code):
        previous, purpose = one, _purpose(one, previous, purpose)
        totals[purpose] += counts[one.ip]
    return totals
