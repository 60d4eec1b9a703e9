"""Host instructions as bytes: keystone assembles the sandbox's own, and iced-x86 the program's."""

from functools import cache
from typing import NamedTuple

from iced_x86 import Encoder, Instruction, Register
from keystone import KS_ARCH_X86, KS_MODE_64, Ks

from ub_translator.registers import sized

_ASSEMBLER = Ks(KS_ARCH_X86, KS_MODE_64)


class Address(NamedTuple):
    """A memory operand, with places for registers."""

    base: int | None
    displacement: int = 0  # from the instruction's own address if `relative`
    index: int | None = None  # type: ignore[assignment]  # hides tuple.index
    scale: int = 1
    relative: bool = False
    segment: int = 0  # the slot of the frame that holds the base of fs or gs
    truncated: bool = False  # 32-bit addressing
    summed: bool = False  # confining its registers is not enough, so their sum is confined

    @property
    def inputs(self) -> int:
        base, index = self.base, self.index
        return (0 if base is None else 1 << base) | (0 if index is None else 1 << index)


def signed(value: int, bits: int = 64) -> int:
    value &= (1 << bits) - 1
    return value - (1 << bits) if value >> (bits - 1) else value


@cache
def assemble(text: str) -> bytes:
    return bytes(_ASSEMBLER.asm(text)[0])


def encode(instruction: Instruction, address: Address | None) -> bytes:
    """Gives the instruction an address of host registers, and encodes it."""
    if address:
        base, displacement, index = address.base, address.displacement, address.index
        instruction.segment_prefix = Register.FS if address.segment else Register.NONE
        instruction.memory_base = Register.NONE if base is None else sized(base)
        instruction.memory_index = Register.NONE if index is None else sized(index)
        instruction.memory_index_scale = address.scale
        instruction.memory_displacement = displacement % (1 << 64)
        # To iced, 1 means the shortest field that fits and 8 means 32 bits.
        instruction.memory_displ_size = 8 if base is None else int(displacement != 0)
    encoder = Encoder(64)
    encoder.encode(instruction, 0)
    return encoder.take_buffer()
