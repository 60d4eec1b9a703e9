"""Instances of every instruction form on the allow-list, made from iced's operand tables."""

import itertools
from dataclasses import dataclass

from differential import CODE, DATA, FS_BASE, LOW_DATA, MASK, PAGE
from iced_x86 import (
    Code,
    Encoder,
    Instruction,
    OpCodeInfo,
    OpCodeOperandKind,
    OpKind,
    Register,
)

from ub_translator.allowlist import has_bit_offset, is_allowed
from ub_translator.registers import NAMES, R9, R10, R11, RSP, sized


def _names(enumeration):
    return {value: name for name, value in vars(enumeration).items() if name.isupper()}


CODE_NAMES = _names(Code)
ALLOWED = sorted(code for code in CODE_NAMES if is_allowed(code))
REMAPPED = (R9, R10, R11, RSP)

_KINDS = _names(OpCodeOperandKind)
_WIDTHS = {"R8": 1, "R16": 2, "R32": 4, "R64": 8}
_VECTORS = {"XMM": Register.XMM0, "YMM": Register.YMM0, "ZMM": Register.ZMM0, "K": Register.K0}
_IMMEDIATES = {
    "IMM8": (OpKind.IMMEDIATE8, 8),
    "IMM16": (OpKind.IMMEDIATE16, 16),
    "IMM32": (OpKind.IMMEDIATE32, 32),
    "IMM64": (OpKind.IMMEDIATE64, 64),
    "IMM8SEX16": (OpKind.IMMEDIATE8TO16, 8),
    "IMM8SEX32": (OpKind.IMMEDIATE8TO32, 8),
    "IMM8SEX64": (OpKind.IMMEDIATE8TO64, 8),
    "IMM32SEX64": (OpKind.IMMEDIATE32TO64, 32),
}
_EVEX = 2


@dataclass(frozen=True)
class Shape:
    """The parts of a memory operand."""

    base: int | None = None
    index: int | None = None
    relative: bool = False
    thread_local: bool = False
    truncated: bool = False


_BASES = (None, 0, 3, 5, 12, *REMAPPED)
_INDEXES = (None, 1, 13, R9, R10, R11)
SHAPES = [
    Shape(relative=True),
    *(
        Shape(base, index, thread_local=thread_local, truncated=truncated)
        for base, index in itertools.product(_BASES, _INDEXES)
        for thread_local, truncated in itertools.product((False, True), repeat=2)
        if (base is None or base != index) and not (truncated and base is None and index is None)
    ),
]


@dataclass(frozen=True)
class Instance:
    instruction: Instruction
    code: bytes
    registers: dict[str, int]  # that make its memory operand valid
    fs_base: int


def _kinds(code):
    return [_KINDS[kind] for kind in OpCodeInfo(code).op_kinds()]


def takes_memory(code):
    return any(kind.endswith("OR_MEM") or kind == "MEM" for kind in _kinds(code))


def _general_choices(code, with_memory):
    """(position, register) for each register that the translator treats specially."""
    for position, kind in enumerate(_kinds(code)):
        width = _WIDTHS.get(kind.partition("_")[0])
        if width and not (with_memory and kind.endswith("OR_MEM")):
            yield from ((position, sized(number, width)) for number in REMAPPED)
            if width == 1:
                yield from ((position, Register.AH + number) for number in range(4))


def _set_address(instruction, shape, random):
    """Returns the registers and the FS base with which the operand is mapped and aligned."""
    absolute = shape.base is None and shape.index is None
    low = shape.truncated or (absolute and not shape.relative)
    fs_base = LOW_DATA - PAGE if low else FS_BASE
    target = (LOW_DATA if low else DATA + PAGE) + 64 * random.randrange(8, 56)
    if shape.relative:
        instruction.memory_base, instruction.memory_displacement = Register.RIP, target
        instruction.memory_displ_size = 8
        return {}, fs_base

    width = 4 if shape.truncated else 8
    if shape.thread_local:
        instruction.segment_prefix = Register.FS
        target -= fs_base
    displacement = random.choice((0, 8, -8, 64, -128, 0x1240, -0x1240)) if not absolute else target
    scale = 1 if shape.index is None else random.choice((1, 2, 4, 8))
    instruction.memory_displacement = displacement % (1 << 8 * width)
    instruction.memory_displ_size = width if shape.base is None else int(displacement != 0)
    instruction.memory_index_scale = scale
    values = {}
    if shape.index is not None:
        instruction.memory_index = sized(shape.index, width)
        any_index = random.choice((3, -3, random.getrandbits(64)))
        values[shape.index] = (target - displacement) // scale if shape.base is None else any_index
    if shape.base is not None:
        instruction.memory_base = sized(shape.base, width)
        values[shape.base] = target - displacement - scale * values.get(shape.index, 0)
    noise = random.getrandbits(32) << 32 if shape.truncated else 0
    return {NAMES[number]: (value ^ noise) & MASK for number, value in values.items()}, fs_base


def _set_operand(instruction, position, kind, random):
    family, evex = kind.partition("_")[0], instruction.encoding == _EVEX
    if kind == "IMM8_CONST_1":
        instruction.set_op_kind(position, OpKind.IMMEDIATE8)
        instruction.set_immediate_u64(position, 1)
    elif kind in _IMMEDIATES:
        op_kind, bits = _IMMEDIATES[kind]
        instruction.set_op_kind(position, op_kind)
        instruction.set_immediate_u64(position, random.getrandbits(random.choice((4, bits, bits))))
    elif family in _WIDTHS:
        instruction.set_op_register(position, sized(random.randrange(16), _WIDTHS[family]))
    elif family in _VECTORS:
        count = 8 if family == "K" else 32 if evex else 16
        instruction.set_op_register(position, _VECTORS[family] + random.randrange(count))
    else:
        instruction.set_op_register(position, getattr(Register, kind))


def instance(code, random, shape=None, choice=None):
    """With random operands but for those given. None if these have no encoding together."""
    info = OpCodeInfo(code)
    for _ in range(20):
        instruction, registers, fs_base = Instruction(), {}, FS_BASE
        instruction.code = code
        for position, kind in enumerate(_kinds(code)):
            if shape and (kind.endswith("OR_MEM") or kind == "MEM"):
                instruction.set_op_kind(position, OpKind.MEMORY)
                registers, fs_base = _set_address(instruction, shape, random)
                instruction.has_lock_prefix = info.can_use_lock_prefix and random.random() < 0.3
                instruction.is_broadcast = info.can_broadcast and random.random() < 0.3
            else:
                _set_operand(instruction, position, kind, random)
        if choice:
            instruction.set_op_register(*choice)
        if info.can_use_op_mask_register and random.random() < 0.5:
            instruction.op_mask = Register.K1 + random.randrange(7)
        encoder = Encoder(64)
        try:
            encoder.encode(instruction, CODE)
        except ValueError:
            continue
        return Instance(instruction, encoder.take_buffer(), registers, fs_base)
    return None


def instances(code, random, shape_count):
    """Each special register in each position, with and without memory, and some more shapes."""
    plans = []
    if "MEM" not in _kinds(code):
        plans += [(None, choice) for choice in (None, *_general_choices(code, with_memory=False))]
    if takes_memory(code) and not has_bit_offset(code):  # test_instructions.py has those
        plans += [(shape, None) for shape in random.sample(SHAPES, shape_count)]
        for choice in _general_choices(code, with_memory=True):
            high = Register.AH <= choice[1] <= Register.BH
            shapes = [s for s in SHAPES if not high or max(s.base or 0, s.index or 0) < 8]
            plans.append((random.choice(shapes), choice))
    made = [instance(code, random, shape, choice) for shape, choice in plans]
    return [one for one in made if one]
