"""The ordinary instructions that an image may hold, by iced-x86 `Code`.

The module's opcode table is made from this file: run scripts/make_opcodes.py after a change.
"""

from functools import cache

from iced_x86 import (
    Code,
    CpuidFeature,
    EncodingKind,
    Instruction,
    OpCodeInfo,
    OpCodeOperandKind,
)


def _members(enumeration: object, names: str) -> frozenset[int]:
    return frozenset(getattr(enumeration, name) for name in names.split())


_CONDITIONS = "o no b ae e ne be a s ns p np l ge le g"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Each always writes its first operand and no other general register.
_ALWAYS_WRITE_FIRST = _words(
    "mov movzx movsx movsxd movbe lea add adc sub sbb and or xor inc dec neg not imul bswap "
    "popcnt tzcnt crc32 andn bextr blsi blsmsk blsr bzhi pdep pext rorx sarx shlx shrx adcx adox"
) | {f"cmov{condition}" for condition in _words(_CONDITIONS)}
_SHIFTS = _words("shl shr sar rol ror")
_BIT_TESTS = _words("bt btc btr bts")
_INTEGER = (
    _ALWAYS_WRITE_FIRST
    | _SHIFTS
    | _BIT_TESTS
    | {f"set{condition}" for condition in _words(_CONDITIONS)}
    | _words(
        "cmp test rcl rcr shld shrd mul mulx div idiv bsf bsr lzcnt xchg xadd cmpxchg cmpxchg8b "
        "cmpxchg16b cbw cwde cdqe cwd cdq cqo lahf sahf stc clc cmc movnti lfence mfence sfence "
        "pause rdtsc rdtscp rdpid"
    )
)

_VECTOR_FEATURES = _members(
    CpuidFeature,
    "SSE SSE2 SSE3 SSSE3 SSE4_1 SSE4_2 AES PCLMULQDQ SHA AVX AVX2 FMA F16C VAES VPCLMULQDQ "
    "AVX512F AVX512VL AVX512BW AVX512DQ AVX512CD AVX512_VBMI",
)
# Of EVEX, only integer work and moves: these have no rounding control.
_EVEX_FAMILIES = ("vp", "vmov", "valign", "vbroadcast", "vextracti", "vinserti", "vshufi")
# Parts of the names of instructions that reach past their operand, or change control state.
_NEVER = ("gather", "scatter", "maskmov", "ldmxcsr", "prefetch", "cvtpi2")

_SPECIAL_OPERANDS = _members(
    OpCodeOperandKind, "MEM_OFFS SEG_REG CR_REG DR_REG TR_REG MM_REG MM_RM MM_OR_MEM"
)
_FIRST_IS_32_BITS = _members(OpCodeOperandKind, "R32_REG R32_RM R32_OR_MEM R32_OPCODE R32_VVVV EAX")
_REGISTER_OFFSETS = _members(OpCodeOperandKind, "R16_REG R32_REG R64_REG")
# Number formatting uses these. Other x87 instructions record their own address, a kernel one here.
_X87_CONTROL = _members(Code, "FNSTCW_M2BYTE FLDCW_M2BYTE")
_FENCES = _members(Code, "LFENCE MFENCE SFENCE")

# Undocumented aliases, and forms on which vendors disagree.
_IRREGULAR = _members(
    Code,
    "TEST_RM8_IMM8_F6R1 TEST_RM16_IMM16_F7R1 TEST_RM32_IMM32_F7R1 TEST_RM64_IMM32_F7R1 "
    "BSWAP_R16 MOVSXD_R16_RM16",
)


def _name(info: OpCodeInfo) -> str:
    return info.instruction_string.partition(" ")[0].lower()


def features(code: int) -> frozenset[int]:
    """The `CpuidFeature` values that the instruction needs."""
    instruction = Instruction()
    instruction.code = code  # type: ignore[assignment]
    return frozenset(instruction.cpuid_features())


def _info(code: int) -> OpCodeInfo:
    return OpCodeInfo(code)  # type: ignore[arg-type]


@cache
def is_allowed(code: int) -> bool:
    """Whether it runs as it is, once its registers are remapped and its memory is confined."""
    info = _info(code)
    if not info.is_instruction or not info.mode64 or info.decoder_option or code in _IRREGULAR:
        return False
    if not _SPECIAL_OPERANDS.isdisjoint(info.op_kinds()):
        return False
    if code in _X87_CONTROL:
        return True
    name = _name(info)
    if name.endswith("fence"):
        return code in _FENCES
    if name in _INTEGER:
        return info.encoding in (EncodingKind.LEGACY, EncodingKind.VEX)
    if any(part in name for part in _NEVER) or not features(code) <= _VECTOR_FEATURES:
        return False
    return info.encoding != EncodingKind.EVEX or name.startswith(_EVEX_FAMILIES)


@cache
def has_bit_offset(code: int) -> bool:
    """Whether a register says which bit it tests. That reaches past a memory operand."""
    info = _info(code)
    return _name(info) in _BIT_TESTS and info.op1_kind in _REGISTER_OFFSETS


@cache
def zero_extends(code: int) -> bool:
    """Whether the verifier marks operand 0 as small, when that is a general register.

    `lzcnt` is left out because a CPU without it runs it as `bsr`, which may write nothing.
    """
    if not is_allowed(code):
        return False
    info = _info(code)
    name = _name(info)
    if name == "movzx" and info.op0_kind == OpCodeOperandKind.R64_REG:
        return True
    if info.op0_kind not in _FIRST_IS_32_BITS:
        return False
    if name in _SHIFTS:
        return info.op1_kind != OpCodeOperandKind.CL
    if name == "imul":
        return info.op_count > 1
    return name in _ALWAYS_WRITE_FIRST or name not in _INTEGER
