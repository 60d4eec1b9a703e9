"""Builds images from assembly, without the translator.

Statements are parted by newlines or semicolons. Beside Intel syntax there are:

    name: confined=rax,rbx small=rcx debt=100    a label (debt defaults to 1000)
    .entry                                       an entry here, with its label and sequence
    .confine R, .mask R, .clamp R, .align N      the sequences of docs/image-format.md
    .trace, .charge N TARGET, .rep movs|stos SIZE
    .probe, .endbr64, .bytes HEX                 what the assembler cannot be asked for
    jmp|jcc TARGET, jmp|jcc short TARGET, jrcxz TARGET; each jmp gets its int3

A target is a label, `syscall`, `indirect`, `point0` and up, or a code offset.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from itertools import starmap

from keystone import KS_ARCH_X86, KS_MODE_64, Ks

from ub_translator import format as fmt

REGISTERS = ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"]
REGISTERS += [f"r{number}" for number in range(8, 16)]
CONDITIONS = "jo jno jb jae je jne jbe ja js jns jp jnp jl jge jle jg"
PROGRAM = 0x400000
_REP_PREFIXES = {"1": "f3", "2": "f3 66", "4": "f3", "8": "f3 48"}
_STRING_OPCODES = {"movs": 0xA4, "stos": 0xAA}
_ASSEMBLER = Ks(KS_ARCH_X86, KS_MODE_64)
_FAR_AWAY = 1 << 62  # keeps keystone from making absolute operands relative


@dataclass
class Parts:
    """The sections of an image as lists of tuples, to be spoilt at will before packing."""

    code: bytes = b""
    entries: list = field(default_factory=list)  # ip, offset
    faults: list = field(default_factory=lambda: [(PROGRAM, 0, 0, fmt.ExitReason.FAULT)])
    exits: list = field(default_factory=lambda: [(PROGRAM, 0, 0, fmt.ExitReason.BUDGET)])
    sources: list = field(default_factory=lambda: [(PROGRAM, 2)])
    labels: list = field(default_factory=list)  # offset, confined, small, debt
    source_bytes: bytes = b"\x0f\x05"

    def pack(self, **header_changes):
        body = b"".join(
            [
                *starmap(fmt.ENTRY.pack, self.entries),
                *starmap(fmt.POINT.pack, self.faults + self.exits),
                *starmap(fmt.SOURCE.pack, self.sources),
                *starmap(fmt.LABEL.pack, self.labels),
                self.code,
                self.source_bytes,
            ]
        )
        header = {
            "magic": fmt.IMAGE_MAGIC,
            "version": fmt.IMAGE_VERSION,
            "flags": 0,
            "size": fmt.HEADER.size + len(body),
            "code_size": len(self.code),
            "space": 0,
            "entry_count": len(self.entries),
            "point_count": len(self.faults) + len(self.exits),
            "fault_count": len(self.faults),
            "source_count": len(self.sources),
            "label_count": len(self.labels),
            "source_size": len(self.source_bytes),
        }
        return fmt.HEADER.pack(*(header | header_changes).values()) + body


@cache
def assemble(text):
    """Plain instructions, in which the constants of the format may be named."""
    text = re.sub(r"\b[A-Z][A-Z0-9_]+\b", lambda name: str(getattr(fmt, name[0])), text)
    return bytes(_ASSEMBLER.asm(text, _FAR_AWAY)[0])


def _expand(statement):
    match statement.split():
        case [".entry"]:
            return ".mark; mov r11d, r10d"
        case [".endbr64"]:
            return ".bytes f3 0f 1e fa"
        case [".probe"]:
            return ".bytes 45 8a 92 00 00 00 00"
        case [".confine", name]:
            return (
                f"pext r10, {name}, [rsp+FRAME_HIGH_MASK]; .probe;"
                f"pext {name}, {name}, [rsp+FRAME_LOW_MASK]"
            )
        case [".mask", name]:
            return f"and {name}, [rsp+FRAME_LOW_MASK]"
        case [".clamp", name]:
            return f"cmp {name}, [rsp+FRAME_LOW_MASK]; cmova {name}, [rsp+FRAME_POISON]"
        case [".align", size]:
            return f"mov r10d, {int(size) - 1}; pext r10, r11, r10; .probe"
        case [".charge", amount, target]:
            return f"sub qword ptr [rsp+FRAME_BUDGET], {amount}; js {target}"
        case [".rep", operation, size]:
            return (
                f"mov r10d, {fmt.MAX_REP_BYTES // int(size) - 1}; pext rcx, rcx, r10;"
                f"lea r10, [rcx*{size}]; not r10; mov r11, [rsp+FRAME_BUDGET];"
                "lea r11, [r11+r10]; mov [rsp+FRAME_BUDGET], r11;"
                f".bytes {_REP_PREFIXES[size]} {_STRING_OPCODES[operation] + (size != '1'):x}"
            )
        case [".trace"]:
            return (
                "mov r11, [rsp+FRAME_TRACE_COUNT]; lea r10, [r11+1];"
                "mov [rsp+FRAME_TRACE_COUNT], r10; movzx r11d, r11w;"
                "mov r10, [rsp+FRAME_TRACE_RING]; mov dword ptr [r10+r11*4], 0x400000;"
                "mov r10d, r11d"
            )
    return None


def statements(text):
    """With the sequences spelt out."""
    for statement in filter(None, map(str.strip, re.split("[;\n]", text))):
        if expansion := _expand(statement):
            yield from statements(expansion)
        else:
            yield statement


def _label(offset, settings):
    def register_set(name):
        return sum(1 << REGISTERS.index(r) for r in settings.get(name, "").split(",") if r)

    debt = int(settings.get("debt", 1000))
    return offset, register_set("confined"), register_set("small"), debt


def _branch_opcode(name, short):
    if name in ("jmp", "jrcxz"):
        return b"\xe3" if name == "jrcxz" else b"\xeb" if short else b"\xe9"
    condition = CONDITIONS.split().index(name)
    return bytes([0x70 + condition] if short else [0x0F, 0x80 + condition])


def build(text):
    code, entries, labels, branches = bytearray(), [], {}, []
    targets = {"syscall": fmt.TARGET_SYSCALL, "indirect": fmt.TARGET_INDIRECT}
    targets |= {f"point{number}": fmt.TARGET_POINT - number for number in range(8)}
    for statement in statements(text):
        first, *rest = statement.split()
        if first.endswith(":"):
            targets[first[:-1]] = len(code)
            labels[len(code)] = _label(len(code), dict(item.split("=") for item in rest))
        elif first == ".mark":
            entries.append((PROGRAM + len(entries), len(code)))
            labels.setdefault(len(code), (len(code), 0, 0, 0))
        elif first == ".bytes":
            code += bytes.fromhex("".join(rest))
        elif first.startswith("j") and rest[-1] not in REGISTERS and "[" not in statement:
            size = 1 if first == "jrcxz" or rest[0] == "short" else 4
            code += _branch_opcode(first, size == 1) + bytes(size)
            branches.append((len(code), size, rest[-1]))
            code += b"\xcc" * (first == "jmp")
        else:
            code += assemble(statement)
    for end, size, name in branches:
        target = targets[name] if name in targets else int(name, 0)
        code[end - size : end] = (target - end).to_bytes(size, "little", signed=True)
    return Parts(bytes(code), entries, labels=list(labels.values()))


def build_body(text):
    """Puts an entry before the statements, and an exit after them."""
    return build(f".entry; {text}; jmp syscall")
