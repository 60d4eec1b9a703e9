"""A program's memory operand as an `Address`."""

from iced_x86 import Instruction, Register

from ub_translator import format as fmt
from ub_translator.pieces import Address, signed
from ub_translator.registers import NUMBER, WIDTH, place_of
from ub_translator.rules.steps import UnsupportedError

_PLACES = {register: place_of(number) for register, number in NUMBER.items()}
_SEGMENT_SLOTS = {Register.FS: fmt.FRAME_FS_BASE, Register.GS: fmt.FRAME_GS_BASE}


def address_of(instruction: Instruction, *, is_atomic: bool = False) -> Address:
    """An index makes it summed, until `passes.indexes` finds that index to be narrow."""
    base, index = instruction.memory_base, instruction.memory_index
    segment = _SEGMENT_SLOTS.get(instruction.memory_segment, 0)
    relative = base == Register.RIP
    if base == Register.EIP or (index and index not in NUMBER) or (relative and segment):
        raise UnsupportedError
    first = base if base in NUMBER else index
    truncated = WIDTH[first] == 4 if first else instruction.memory_displ_size == 4
    displacement = signed(instruction.memory_displacement, 32 if truncated else 64)
    summed = not relative and (
        bool(index or (base and segment))
        or segment == fmt.FRAME_GS_BASE  # the real gs is the kernel's
        or truncated
        or is_atomic
        or displacement < -fmt.MAX_DISP_DOWN
    )
    return Address(
        _PLACES.get(base),
        displacement,
        _PLACES.get(index),
        instruction.memory_index_scale if index else 1,
        relative,
        segment,
        truncated,
        summed,
    )
