"""Writes opcodes.inc, the decoder's table, from the allow-list and iced-x86's opcode data.

lkm/verifier/decoder.c defines the names used here. Each allowed form is encoded once and decoded by
iced-x86, which tells what it writes. Forms that differ in one respect alone then share a row.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import iced_x86 as iced
from iced_x86 import Code, CpuidFeature, EncodingKind, MandatoryPrefix, OpAccess

from ub_daemon.sources import source_folder
from ub_translator import allowlist

HEADING = """\
/* SPDX-License-Identifier: GPL-2.0 */
/* Made by scripts/make_opcodes.py. Do not edit. The fields are those of struct opcode. */
"""


def names_of(enumeration: object) -> dict[int, str]:
    return {
        value: name
        for name, value in vars(enumeration).items()
        if name.isupper() and isinstance(value, int)
    }


CODES = names_of(Code)
KINDS = names_of(iced.OpCodeOperandKind)
MNEMONICS = names_of(iced.Mnemonic)
ENCODINGS = (EncodingKind.LEGACY, EncodingKind.VEX, EncodingKind.EVEX)
P66, PF3, PF2 = 1, 2, 4
PREFIXES = {MandatoryPrefix.P66: P66, MandatoryPrefix.PF3: PF3, MandatoryPrefix.PF2: PF2}
PREFIX_NAMES = {0: "NP", P66: "P66", PF3: "PF3", PF2: "PF2", 3: "P66 | PF3", 5: "P66 | PF2"}
WRITES = {OpAccess.WRITE, OpAccess.COND_WRITE, OpAccess.READ_WRITE, OpAccess.READ_COND_WRITE}

# The module refuses to load on a CPU without these.
GUARANTEED = {
    getattr(CpuidFeature, name)
    for name in (
        *("INTEL8086", "INTEL186", "INTEL386", "INTEL486", "X64"),
        *("CMOV", "CX8", "TSC", "PAUSE", "BMI1", "BMI2"),
    )
}
IMMEDIATE_SIZES = {
    **dict.fromkeys(["IMM8", "IMM8SEX16", "IMM8SEX32", "IMM8SEX64", "BR64_1"], 1),
    **dict.fromkeys(["XMM_IS4", "YMM_IS4"], 1),
    "IMM16": 2,
    **dict.fromkeys(["IMM32", "IMM32SEX64", "BR64_4"], 4),
    "IMM64": 8,
}
OPERATIONS = {
    "BYTE": [Code.MOVZX_R32_RM8],
    "MOVE": [Code.MOV_RM64_R64, Code.MOV_R64_RM64],
    "CONSTANT": [Code.MOV_R64_IMM64, Code.MOV_RM64_IMM32],
    "ADD": [Code.ADD_RM64_IMM8, Code.ADD_RM64_IMM32, Code.ADD_RAX_IMM32],
    "SUB": [Code.SUB_RM64_IMM8, Code.SUB_RM64_IMM32, Code.SUB_RAX_IMM32],
    "AND": [Code.AND_RM64_IMM8, Code.AND_RM64_IMM32, Code.AND_RAX_IMM32],
    "OR": [Code.OR_RM64_IMM8, Code.OR_RM64_IMM32, Code.OR_RAX_IMM32],
    "INC": [Code.INC_RM64],
    "DEC": [Code.DEC_RM64],
    "LEA": [Code.LEA_R64_M],
    "JUMP": [Code.JMP_REL8_64, Code.JMP_REL32_64],
    "BRANCH": [
        code
        for code, name in CODES.items()
        if name.startswith("J")
        and name.endswith(("_REL8_64", "_REL32_64"))
        and not name.startswith(("JMP", "JECXZ"))
    ],
}
OPERATION_OF = {code: name for name, codes in OPERATIONS.items() for code in codes}

# Distinct, and used by no instruction implicitly, so each write has one explanation.
SAMPLE_REGISTERS = {"reg": 5, "rm": 6, "vvvv": 7}


@dataclass(frozen=True, order=True)
class Row:
    encoding: int
    map: int
    opcode: int
    prefix: int
    extensions: int
    sizes: int
    flags: tuple[str, ...]
    roles: tuple[str, str, str]
    immediate_size: int
    lock_size: int
    also_written: int
    operation: str

    def text(self) -> str:
        encoding = ("LEGACY", "VEX", "EVEX")[self.encoding]
        key = f"KEY({encoding}, {self.map}, {self.opcode:#04x}, {PREFIX_NAMES[self.prefix]})"
        return (
            f"{{ {key}, {' | '.join(self.flags) or 0}, {self.sizes:#04x}, {self.extensions:#04x}, "
            f"{', '.join(self.roles)}, {self.immediate_size}, {self.lock_size}, "
            f"{self.also_written}, UB_OP_{self.operation} }},"
        )


def field_of(kind: str) -> str | None:
    if kind.endswith("_REG"):
        return "reg"
    if kind.endswith("_VVVV"):
        return "vvvv"
    return "rm" if kind.endswith(("_RM", "MEM", "_OPCODE")) else None


class Form:
    """One Code with either a register or an address in its rm field."""

    def __init__(self, code: int, memory: bool) -> None:
        self.code, self.memory = code, memory
        self.info = info = iced.OpCodeInfo(code)
        self.kinds = [KINDS[kind] for kind in info.op_kinds()]
        self.fields = [field_of(kind) for kind in self.kinds]
        self.embedded = any(kind.endswith("_OPCODE") for kind in self.kinds)
        self.immediate_size = sum(IMMEDIATE_SIZES.get(kind, 0) for kind in self.kinds)
        self.prefix = PREFIXES.get(info.mandatory_prefix, 0) | (info.operand_size == 16) * P66
        self.w = info.w | (info.operand_size == 64 and not info.default_op_size64)

        self.opcode, self.modrm = info.op_code, None
        if info.op_code_len == 2:
            self.opcode, self.modrm = divmod(info.op_code, 256)
        elif "rm" in self.fields and not self.embedded:
            reg = SAMPLE_REGISTERS["reg"] if "reg" in self.fields else max(info.group_index, 0)
            self.modrm = (0 if memory else 0xC0) | reg << 3 | SAMPLE_REGISTERS["rm"]

    def prefix_bytes(self) -> list[int]:
        info = self.info
        if info.encoding == EncodingKind.LEGACY:
            prefixes = [
                b for bit, b in ((P66, 0x66), (PF3, 0xF3), (PF2, 0xF2)) if self.prefix & bit
            ]
            escape = ([], [0x0F], [0x0F, 0x38], [0x0F, 0x3A])[info.table]
            return [*prefixes, 0x40 | self.w << 3, *escape]
        vvvv = SAMPLE_REGISTERS["vvvv"] if "vvvv" in self.fields else 0
        common = self.w << 7 | (15 - vvvv) << 3 | (0, P66, PF3, PF2).index(self.prefix)
        if info.encoding == EncodingKind.VEX:
            return [0xC4, 0xE0 | info.table, common | info.l << 2]
        return [0x62, 0xF0 | info.table, common | 4, info.l << 5 | 8]

    def sample(self) -> iced.Instruction:
        opcode = self.opcode + self.embedded * SAMPLE_REGISTERS["rm"]
        modrm = [] if self.modrm is None else [self.modrm]
        encoded = bytes([*self.prefix_bytes(), opcode, *modrm, *[1] * self.immediate_size])
        instruction = iced.Decoder(64, encoded).decode()
        if (instruction.code, instruction.len) != (self.code, len(encoded)):
            raise ValueError(f"{encoded.hex()} is not {CODES[self.code]}")
        return instruction

    def roles(self, effects: iced.InstructionInfo) -> tuple[str, str, str]:
        roles = {"reg": "ZERO" if self.modrm is None else "LOW", "rm": "ZERO", "vvvv": "ZERO"}
        if self.info.op_code_len == 2:
            roles["rm"] = ("ZERO", "ONE")[self.info.op_code & 7]
        for operand, (kind, field) in enumerate(zip(self.kinds, self.fields, strict=True)):
            if field is None or kind == "MEM":
                continue
            if kind.startswith("R"):
                access = "PUT" if effects.op_access(operand) in WRITES else "GET"
                roles[field] = access + "8" * kind.startswith("R8")
            else:
                roles[field] = "LOW" if kind.startswith("K") else "VECTOR"
        return roles["reg"], roles["rm"], roles["vvvv"]

    def may_trap(self) -> bool:
        mnemonic = MNEMONICS[self.info.mnemonic]
        if mnemonic in ("DIV", "IDIV", "LAHF", "SAHF"):  # the last two are optional in long mode
            return True
        return not mnemonic.endswith("FENCE") and not allowlist.features(self.code) <= GUARANTEED

    def flags(self) -> tuple[str, ...]:
        info = self.info
        stores = self.memory and self.fields[0] == "rm"
        flags = {
            "REG": self.modrm is not None and not self.memory,
            "MEM": self.memory,
            "EMBEDDED": self.embedded,
            "NO_ACCESS": info.mnemonic == iced.Mnemonic.LEA,
            "TRAPS": self.may_trap(),
            "LOCKED": info.mnemonic == iced.Mnemonic.XCHG,
            "MASKING": info.can_use_op_mask_register,
            "ZEROING": info.can_use_zeroing_masking and not stores,
            "BROADCAST": info.can_broadcast,
        }
        return tuple(name for name, present in flags.items() if present)

    def rows(self) -> Iterator[Row]:
        info = self.info
        effects = iced.InstructionInfoFactory().info(self.sample())
        written = {
            iced.RegisterExt.full_register(used.register) - iced.Register.RAX
            for used in effects.used_registers()
            if used.access in WRITES and iced.RegisterExt.is_gpr(used.register)
        }
        also_written = written - set(SAMPLE_REGISTERS.values())
        if not also_written <= {0, 1, 2}:
            raise ValueError(f"{CODES[self.code]} writes an unexpected register")
        any_extension = self.modrm is None or "reg" in self.fields
        lockable = info.can_use_lock_prefix
        plain = "ZERO_EXTEND" if allowlist.zero_extends(self.code) else "OTHER"
        if self.memory and allowlist.has_bit_offset(self.code):
            plain = "BIT_OFFSET"
        for low_bits in range(8 if self.embedded else 1):
            yield Row(
                encoding=ENCODINGS.index(info.encoding),
                map=info.table,
                opcode=self.opcode + low_bits,
                prefix=self.prefix,
                extensions=0xFF if any_extension else 1 << (self.modrm >> 3 & 7),
                sizes=1 << (4 * self.w + info.l),
                flags=self.flags(),
                roles=self.roles(effects),
                immediate_size=self.immediate_size,
                lock_size=iced.MemorySizeExt.size(info.memory_size) if lockable else 0,
                also_written=sum(1 << number for number in also_written),
                operation=OPERATION_OF.get(self.code, plain),
            )


def allowed_forms() -> Iterator[Form]:
    for code in CODES:
        if allowlist.is_allowed(code) or code in OPERATION_OF:
            kinds = [KINDS[kind] for kind in iced.OpCodeInfo(code).op_kinds()]
            if "MEM" not in kinds:
                yield Form(code, memory=False)
            if any(kind.endswith("MEM") for kind in kinds) and allowlist.is_allowed(code):
                yield Form(code, memory=True)


Table = dict[Row, set[str]]  # with the mnemonics of each row


def merge_forms(table: Table) -> Table:
    merged = dict(table)
    for row, names in table.items():
        if "REG" in row.flags and (twin := replace(row, flags=("MEM", *row.flags[1:]))) in table:
            del merged[row], merged[twin]
            merged[replace(row, flags=("REG", *twin.flags))] = names | table[twin]
    return merged


def merge_bits(table: Table, field: str) -> Table:
    groups = defaultdict(list)
    for row in table:
        groups[replace(row, **{field: 0})].append(row)
    return {
        replace(rest, **{field: sum(getattr(row, field) for row in rows)}): {
            name for row in rows for name in table[row]
        }
        for rest, rows in groups.items()
    }


def render() -> str:
    table = {
        row: {MNEMONICS[form.info.mnemonic].lower()}
        for form in allowed_forms()
        for row in form.rows()
    }
    table = merge_bits(merge_bits(merge_forms(table), "sizes"), "extensions")
    lines = [f"{row.text()} /* {' '.join(sorted(table[row]))} */\n" for row in sorted(table)]
    return HEADING + "".join(lines)


if __name__ == "__main__":
    (source_folder("lkm") / "verifier/opcodes.inc").write_text(render())
