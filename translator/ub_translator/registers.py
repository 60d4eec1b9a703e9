"""General registers by number (their order in the encoding), and where each one lives."""

from typing import Any

from iced_x86 import Register

from ub_translator import format as fmt

RAX, RCX, RSP, RBP, RSI, RDI, R9, R10, R11 = 0, 1, 4, 5, 6, 7, 9, 10, 11

STACK = R9  # the host register that holds the program's rsp
SCRATCH_MASK = 1 << R10 | 1 << R11
SLOTS = {R9: fmt.FRAME_R9, R10: fmt.FRAME_R10, R11: fmt.FRAME_R11}

# An instruction names places. The first 16 are the host's registers; `passes.scratch` loads the
# others into r10 or r11.
HOST_COUNT = 16
SLOT_PLACES = {R9: 16, R10: 17, R11: 18}
SLOT_OFFSETS = {place: SLOTS[number] for number, place in SLOT_PLACES.items()}
CONSTANT = 19  # the code address that the operation has as its value
HIGH_BYTE = 20  # ah, then ch, dh and bh, which no instruction with a REX prefix can name
HOMES = (1 << HOST_COUNT) - 1 & ~SCRATCH_MASK & ~(1 << RSP)  # those that hold the program's own

NAMES = ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", *(f"r{n}" for n in range(8, 16))]

HIGH_BYTES = {Register.AH + number: number for number in range(4)}
_LOW_BYTES = [Register.AL + number + (4 if number >= 4 else 0) for number in range(16)]
_FAMILIES = {
    1: _LOW_BYTES,
    2: [Register.AX + number for number in range(16)],
    4: [Register.EAX + number for number in range(16)],
    8: [Register.RAX + number for number in range(16)],
}

# From iced's register constants.
NUMBER = HIGH_BYTES | {
    register: number for family in _FAMILIES.values() for number, register in enumerate(family)
}
WIDTH = dict.fromkeys(HIGH_BYTES, 1) | {
    register: width for width, family in _FAMILIES.items() for register in family
}


def sized(number: int, width: int = 8) -> Any:
    """iced's constant for the low `width` bytes of a register. Its stubs export no such type."""
    return _FAMILIES[width][number]


def host_of(number: int) -> int:
    """The host register of a program register that has no slot."""
    return STACK if number == RSP else number


def place_of(number: int) -> int:
    """Where a program register lives."""
    return SLOT_PLACES.get(number) or host_of(number)
