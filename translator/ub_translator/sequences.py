"""The instruction sequences that the verifier matches whole (docs/image-format.md)."""

from functools import cache

from ub_translator import format as fmt
from ub_translator.pieces import assemble
from ub_translator.registers import NAMES

ENDBR64 = bytes.fromhex("f30f1efa")  # no image may hold these bytes
_WIDE = 0x11223344  # makes keystone choose a 32-bit field, which is then overwritten
# keystone takes `movsd` for the SSE instruction, and refuses to repeat it.
_REPEAT_PREFIXES = {1: b"\xf3", 2: b"\xf3\x66", 4: b"\xf3", 8: b"\xf3\x48"}
_STRING_OPCODES = {"movs": 0xA4, "stos": 0xAA}


def _ending_in(text: str, value: int) -> bytes:
    return assemble(text.format(_WIDE))[:-4] + value.to_bytes(4, "little")


ENTRY = assemble("mov r11d, r10d")
# Between these two the flags are in rax, and the program's rax in r10.
SAVE_FLAGS = assemble("mov r10, rax; lahf; seto al")
RESTORE_FLAGS = assemble("add al, 127; sahf; mov rax, r10")
_PROBE = _ending_in("mov r10b, [r10+{}]", 0)

TRACE_BEFORE_ADDRESS = assemble(
    f"mov r11, [rsp+{fmt.FRAME_TRACE_COUNT}]; lea r10, [r11+1];"
    f"mov [rsp+{fmt.FRAME_TRACE_COUNT}], r10; movzx r11d, r11w;"
    f"mov r10, [rsp+{fmt.FRAME_TRACE_RING}]; mov dword ptr [r10+r11*4], {_WIDE}"
)[:-4]
TRACE_AFTER_ADDRESS = assemble("mov r10d, r11d")


@cache
def confine(register: int) -> bytes:
    name = NAMES[register]
    return (
        assemble(f"pext r10, {name}, [rsp+{fmt.FRAME_HIGH_MASK}]")
        + _PROBE
        + assemble(f"pext {name}, {name}, [rsp+{fmt.FRAME_LOW_MASK}]")
    )


def mask(register: int) -> bytes:
    return assemble(f"and {NAMES[register]}, [rsp+{fmt.FRAME_LOW_MASK}]")


def clamp(register: int) -> bytes:
    name = NAMES[register]
    return assemble(
        f"cmp {name}, [rsp+{fmt.FRAME_LOW_MASK}]; cmova {name}, [rsp+{fmt.FRAME_POISON}]"
    )


def align(size: int) -> bytes:
    return assemble(f"mov r10d, {size - 1}; pext r10, r11, r10") + _PROBE


def charge(amount: int) -> bytes:
    """The `sub`; a `js` must follow."""
    if amount < 128:
        return assemble(f"sub qword ptr [rsp+{fmt.FRAME_BUDGET}], 1")[:-1] + bytes([amount])
    return _ending_in(f"sub qword ptr [rsp+{fmt.FRAME_BUDGET}], {{}}", amount)


def repeat(operation: str, size: int) -> bytes:
    """`rep movs` or `rep stos`, with its count bounded and paid for."""
    budget = f"[rsp+{fmt.FRAME_BUDGET}]"
    pay = assemble(
        f"mov r10d, {fmt.MAX_REP_BYTES // size - 1}; pext rcx, rcx, r10; lea r10, [rcx*{size}];"
        f"not r10; mov r11, {budget}; lea r11, [r11+r10]; mov {budget}, r11"
    )
    return pay + _REPEAT_PREFIXES[size] + bytes([_STRING_OPCODES[operation] + (size > 1)])
