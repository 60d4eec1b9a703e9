"""The module's decoder against iced-x86 and capstone, over the space that it accepts."""

import ctypes
import itertools
import re
import runpy
import struct
import zlib
from collections import Counter, namedtuple
from pathlib import Path

import capstone
import iced_x86 as iced
import pytest
from iced_x86 import Code, FlowControl, Mnemonic, OpAccess, OpKind, Register, RegisterExt

from ub_daemon.sources import source_folder
from ub_translator.allowlist import has_bit_offset, is_allowed, zero_extends

VERIFIER = source_folder("lkm") / "verifier"
RESULT = struct.Struct("<16sqiHHHHBBBB?????3x")
Decoded = namedtuple(
    "Decoded",
    "bytes immediate displacement base index read written length operation immediate_size "
    "atomic_size has_address accesses_memory only_reads_memory uses_fs may_trap",
)
OPERATIONS = re.findall(r"(?m)^\tUB_OP_(\w+),", (VERIFIER / "decoder.h").read_text())
ALLOWED = {c for name, c in vars(Code).items() if name.isupper() and is_allowed(c)}

WRITES = {OpAccess.WRITE, OpAccess.COND_WRITE, OpAccess.READ_WRITE, OpAccess.READ_COND_WRITE}
STATUS_FLAGS = sum(getattr(iced.RflagsBits, name) for name in ("OF", "SF", "ZF", "AF", "CF", "PF"))
X87_CONDITION_CODES = sum(getattr(iced.RflagsBits, f"C{number}") for number in range(4))
STRING_OF_64_BIT_OPERATION = {
    "MOVE": r"mov (r64, r/m64|r/m64, r64)",
    "CONSTANT": r"mov r(/m)?64, imm\d+",
    "ADD": r"add (r/m64|rax), imm\d+",
    "SUB": r"sub (r/m64|rax), imm\d+",
    "AND": r"and (r/m64|rax), imm\d+",
    "OR": r"or (r/m64|rax), imm\d+",
    "INC": r"inc r/m64",
    "DEC": r"dec r/m64",
    "LEA": r"lea r64, m",
    "JUMP": r"jmp rel\d+",
    "BRANCH": r"j(?!mp)\w+ rel\d+",
}
INFO = iced.InstructionInfoFactory()
CAPSTONE = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)

# Families of byte strings, bit by bit: S takes every value, and r and all that follows are random.
BYTE = "SSSSSSSS"
SELECTING_MODRM = "SSSSSrrr"
MAPS = ("", "00001111", "00001111 00111000", "00001111 00111010")


def legacy(rex_forms, modrm, locks=("", "11110000")):
    prefixes = (locks, ("", "01100110"), ("", "1111001S"), rex_forms, MAPS)
    return [" ".join([*chosen, BYTE, modrm]) for chosen in itertools.product(*prefixes)]


ADDRESSING = [
    f"{start} {BYTE} {BYTE}"
    for start in (
        "01001SSS 10001011",  # mov
        "01100100 01000SSS 10001101",  # lea, with fs
        "11000100 SSS00010 01111001 00000000",  # vpshufb
        "01100010 SSS10001 01111101 00101000 11101111",  # vpxord
    )
]
# Each opcode in each size, with low registers.
EVERY_OPCODE = [
    *legacy(("", "0100S000"), "SSSSS00S"),
    f"11000100 111000SS S1111SSS {BYTE} {SELECTING_MODRM}",
    f"01100010 111100SS S11111SS 0SS01000 {BYTE} {SELECTING_MODRM}",
]
EVERYTHING = [
    *legacy(("", "0100SSSS"), BYTE),
    f"11000101 {BYTE} {BYTE} {SELECTING_MODRM}",
    *(f"11000100 {BYTE} {BYTE} {BYTE} {mod}SSSrrr" for mod in ("11", "0r", "10")),
    *(
        f"01100010 {BYTE} SS{vvvv}SSS SSSSS{mask} {BYTE} {mod}rrrrrr"
        for vvvv in ("111", "rrr")
        for mask in ("000", "rrr")
        for mod in ("11", "0r")
    ),
    *ADDRESSING,
    f"{BYTE} {BYTE} {BYTE}",  # any prefixes in any order
]


@pytest.fixture(scope="module")
def library(compile_c):
    source = Path(__file__).with_name("sweep.c")
    return ctypes.CDLL(
        compile_c(source, str(VERIFIER / "decoder.c"), f"-I{VERIFIER}", "-shared", "-fPIC")
    )


@pytest.fixture(scope="module")
def sweep(library):
    function = library.sweep
    number, pointer = ctypes.c_uint64, ctypes.c_char_p
    function.argtypes = (pointer, pointer, pointer, number, number, ctypes.c_bool, pointer, number)
    function.restype = number

    def run(family, samples=None, keep_refused=False):
        """Every member of the family, or so many random ones."""
        pattern = family.replace(" ", "").ljust(128, "r")
        if samples:
            pattern = pattern.replace("S", "r")
        masks = [
            int("".join("01"[bit == letter] for bit in pattern), 2).to_bytes(16) for letter in "1Sr"
        ]
        arguments = (*masks, samples or 1, zlib.crc32(family.encode()) + 1, keep_refused)
        count = function(*arguments, None, 0)
        results = ctypes.create_string_buffer(count * RESULT.size)
        function(*arguments, results, count)
        return map(Decoded._make, RESULT.iter_unpack(results))

    return run


def register_set(*registers):
    numbers = {RegisterExt.full_register(r) for r in registers if RegisterExt.is_gpr(r)}
    return sum(1 << (number - Register.RAX) for number in numbers)


def operands(instruction, kind):
    return [n for n in range(instruction.op_count) if instruction.op_kind(n) == kind]


def is_vector(register):
    return RegisterExt.is_vector_register(register) or RegisterExt.is_k(register)


def check_privilege(instruction, used):
    assert not instruction.is_privileged
    assert not instruction.is_stack_instruction
    assert not instruction.rflags_modified & ~STATUS_FLAGS & ~X87_CONDITION_CODES
    for use in used:
        reads_fs = (use.register, use.access) == (Register.FS, OpAccess.READ)
        assert RegisterExt.is_gpr(use.register) or is_vector(use.register) or reads_fs


def check_memory(ours, instruction, accesses):
    assert ours.has_address == bool(operands(instruction, OpKind.MEMORY))
    assert len(accesses) == ours.accesses_memory
    assert instruction.segment_prefix == (Register.FS if ours.uses_fs else Register.NONE)
    if not ours.has_address:
        return
    assert (OPERATIONS[ours.operation] == "BIT_OFFSET") == has_bit_offset(instruction.code)
    for register, found in (
        (instruction.memory_base, ours.base),
        (instruction.memory_index, ours.index),
    ):
        assert register == Register.NONE or RegisterExt.is_gpr64(register)
        assert found == register_set(register)
    scaled = instruction.encoding == iced.EncodingKind.EVEX and instruction.memory_displ_size == 1
    factors = (1, 2, 4, 8, 16, 32, 64) if scaled else (1,)
    assert instruction.memory_displacement in [ours.displacement * n % (1 << 64) for n in factors]
    size = iced.MemorySizeExt.size(instruction.memory_size)
    assert size <= 64
    atomic = instruction.has_lock_prefix or instruction.mnemonic == Mnemonic.XCHG
    assert ours.atomic_size == (size if atomic else 0)


def check_fitness_for_the_frame(ours, instruction, accesses):
    """What the verifier assumes of an instruction that it lets name a slot."""
    if ours.accesses_memory and not ours.may_trap:
        assert iced.MemorySizeExt.size(instruction.memory_size) <= 8
    assert not (ours.only_reads_memory and any(access.access in WRITES for access in accesses))


def check_registers(ours, instruction, used):
    named = [instruction.op_register(n) for n in operands(instruction, OpKind.REGISTER)]
    written = register_set(*(use.register for use in used if use.access in WRITES))
    assert ours.written == written
    # The verifier must see every register operand; those of the opcode itself are rax and rcx.
    assert register_set(*named) & ~(ours.read | ours.written) in (0, 1, 2)
    assert not ours.read & ~register_set(*named)
    assert ours.may_trap or not any(is_vector(use.register) for use in used)
    assert ours.may_trap or instruction.mnemonic not in (Mnemonic.DIV, Mnemonic.IDIV)


def check_operation(ours, instruction):
    operation = OPERATIONS[ours.operation]
    if operation in ("JUMP", "BRANCH"):
        assert instruction.near_branch64 == (ours.length + ours.immediate) % (1 << 64)
    else:
        assert is_allowed(instruction.code)
        assert instruction.flow_control == FlowControl.NEXT
        assert (operation in ("ZERO_EXTEND", "BYTE")) == zero_extends(instruction.code)
    if operation == "BYTE":
        assert instruction.code == Code.MOVZX_R32_RM8
    if operation in ("ZERO_EXTEND", "BYTE"):
        assert ours.written == register_set(instruction.op0_register)
    elif operation not in ("OTHER", "BIT_OFFSET"):
        text = instruction.op_code().instruction_string.lower()
        assert re.fullmatch(STRING_OF_64_BIT_OPERATION[operation], text)
    if operation in ("CONSTANT", "ADD", "SUB", "AND", "OR"):
        assert instruction.immediate(1) == ours.immediate % (1 << 64)


def check_with_iced(ours):
    instruction = iced.Decoder(64, ours.bytes).decode()
    assert (instruction.is_invalid, instruction.len) == (False, ours.length)
    assert iced.Decoder(64, ours.bytes, iced.DecoderOptions.AMD).decode().eq_all_bits(instruction)
    if instruction.mnemonic == Mnemonic.NOP:  # taken for xchg rax, rax, which loses only facts
        assert (ours.bytes[ours.length - 1], ours.written) == (0x90, 1)
        return instruction
    info = INFO.info(instruction)
    used = info.used_registers()
    check_privilege(instruction, used)
    check_memory(ours, instruction, info.used_memory())
    check_fitness_for_the_frame(ours, instruction, info.used_memory())
    check_registers(ours, instruction, used)
    check_operation(ours, instruction)
    return instruction


def check_with_capstone(ours):
    """Returns whether capstone knows the instruction."""
    for _, length, _, text in CAPSTONE.disasm_lite(ours.bytes, 0, 1):
        assert length == ours.length
        address = re.search(r"\[(.*)\]", text)
        assert bool(address) == ours.has_address
        if address:
            names = set(re.findall(r"\br\w+", address[1])) - {"riz"}
            registers = [getattr(Register, name.upper()) for name in names]
            assert register_set(*registers) == ours.base | ours.index
        return True
    return False


def compare(accepted):
    """Returns how often each Code was seen."""
    seen, unknown = Counter(), Counter()
    for ours in accepted:
        try:
            instruction = check_with_iced(ours)
            if not check_with_capstone(ours):
                unknown[instruction.mnemonic] += 1
        except AssertionError as error:
            error.add_note(f"{ours.bytes[: ours.length].hex(' ')}: {ours}")
            raise
        seen[instruction.code] += 1
    print(f"{seen.total()} encodings of {len(seen)} forms; capstone lacks {unknown.total()}")
    assert unknown.total() < seen.total() / 50
    return seen


def test_table_is_current():
    render = runpy.run_path(str(VERIFIER.parents[1] / "scripts" / "make_opcodes.py"))["render"]
    assert render() == (VERIFIER / "opcodes.inc").read_text(), "run scripts/make_opcodes.py"


def test_every_opcode(sweep):
    assert set(compare(itertools.chain(*map(sweep, EVERY_OPCODE)))) >= ALLOWED


def test_sample_of_the_space(sweep):
    def samples(family):
        if family in ADDRESSING:
            return 3000
        return 400_000 if family.startswith(("01100010", "110001")) else 1000

    seen = compare(itertools.chain(*(sweep(family, samples(family)) for family in EVERYTHING)))
    assert seen.total() > 50_000


@pytest.mark.soak
def test_whole_space(sweep):
    assert set(compare(itertools.chain.from_iterable(map(sweep, EVERYTHING)))) >= ALLOWED


def test_whatever_iced_encodes_is_accepted(library, sweep):
    """Random instructions, prepared as the translator does and encoded again."""
    families = [
        *((family, None) for family in EVERY_OPCODE),
        *((family, 1500) for family in legacy(("", "0100SSSS"), BYTE)),
        ("11000100 rrr000rr", 150_000),
        ("01100010 rrrr00rr rrrrr1rr", 150_000),
        ("01100010 rrrr00rr r11111rr rrrr1rrr", 150_000),
    ]
    encoder, seen = iced.Encoder(64), set()
    for family, count in families:
        for candidate in sweep(family, count, keep_refused=True):
            instruction = iced.Decoder(64, candidate.bytes).decode()
            if instruction.code not in ALLOWED or not has_plain_operands(instruction):
                continue
            instruction.has_repe_prefix = instruction.has_repne_prefix = False
            instruction.segment_prefix = Register.NONE
            encoder.encode(instruction, 0)
            code = encoder.take_buffer()
            assert library.accepted_length(code, len(code)) == len(code), (
                f"{code.hex(' ')}: {instruction}"
            )
            seen.add(instruction.code)
    assert seen == ALLOWED


def has_plain_operands(instruction):
    if not operands(instruction, OpKind.MEMORY):
        return True
    registers = [r for r in (instruction.memory_base, instruction.memory_index) if r]
    return all(map(RegisterExt.is_gpr64, registers)) and instruction.memory_displ_size != 4
