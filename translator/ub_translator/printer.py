"""The intermediate form as text.

`slot9` to `slot11` are the program's r9 to r11, and `value` is the code address that an operation
carries, until `passes.scratch` has given them registers.
"""

from collections.abc import Iterable, Mapping

from iced_x86 import Decoder, Formatter, FormatterSyntax, OpKind

from ub_translator import format as fmt
from ub_translator.ir import ALWAYS, RCX_IS_ZERO, Block, Instruction, Kind, Op
from ub_translator.pieces import Address
from ub_translator.registers import CONSTANT, HIGH_BYTE, NAMES, SLOT_PLACES

_FORMATTER = Formatter(FormatterSyntax.INTEL)
_FORMATTER.space_after_operand_separator = True
_FORMATTER.hex_prefix, _FORMATTER.hex_suffix, _FORMATTER.uppercase_hex = "0x", "", False
_PLACES = {
    **dict(enumerate(NAMES)),
    **{place: f"slot{number}" for number, place in SLOT_PLACES.items()},
    CONSTANT: "value",
    **dict(enumerate(("ah", "ch", "dh", "bh"), HIGH_BYTE)),
}
_TESTS = ("o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g")
_CONDITIONS = {ALWAYS: "", RCX_IS_ZERO: " if rcx is 0"}
_CONDITIONS |= {number: f" if {test}" for number, test in enumerate(_TESTS)}
_SEGMENTS = {0: "", fmt.FRAME_FS_BASE: "fs:", fmt.FRAME_GS_BASE: "gs:"}


def text_of(blocks: list[Block], shown: Iterable[Block] | None = None) -> str:
    """Blocks are numbered by their place in `blocks`."""
    names = {block: f"block{number}" for number, block in enumerate(blocks)}
    lines = []
    for block in blocks if shown is None else shown:
        lines.append(f"{names[block]} at {block.ip:#x}:{_declarations(block)}")
        lines += (f"  {op.ip:x}  {_operation(op, names)}{_notes(op)}" for op in block.ops)
    return "\n".join(lines)


def _registers(mask: int) -> str:
    return " ".join(name for place, name in _PLACES.items() if mask >> place & 1)


def _declarations(block: Block) -> str:
    facts = {"confined": _registers(block.confined), "small": _registers(block.small)}
    words = ["entry"] * block.is_entry + ["general"] * block.is_general
    words += (f"{name} {value}" for name, value in (facts | {"debt": block.debt}).items() if value)
    return f" {', '.join(words)}" if words else ""


def _notes(op: Op) -> str:
    notes = {
        f"value {op.value:#x}": op.instruction.relocation or op.instruction.named >> CONSTANT & 1,
        f"rsp {op.stack_move:+}": op.stack_move,
        f"rsp is r9{op.stack_delta:+}": op.stack_delta,
        "flags dead": not op.flags_are_live,
    }
    shown = [note for note, applies in notes.items() if applies]
    return f"  ; {', '.join(shown)}" if shown else ""


def _operation(op: Op, names: Mapping[Block, str]) -> str:
    instruction = op.instruction
    condition = _CONDITIONS[instruction.condition]
    target = names.get(op.target, "nowhere") if op.target else "nowhere"
    if instruction.kind is Kind.BRANCH:
        return f"go to {target}{condition}"
    if instruction.kind is Kind.GUARD:
        return f"go to {target} unless {_code(instruction)} gives {op.value:#x}"
    if instruction.kind is Kind.EXIT:
        return f"exit {fmt.ExitReason(instruction.destination).label} at {op.value:#x}{condition}"
    if instruction.kind is Kind.LEAVE:
        return (
            "make the syscall" if instruction.destination == fmt.TARGET_SYSCALL else "look up r11"
        )
    if instruction.needs_confined and not instruction.form:
        return f"need {_registers(instruction.needs_confined)} confined"
    return _code(instruction) or "nothing"


def _code(instruction: Instruction) -> str:
    form = instruction.form
    if instruction.is_encoded or form is None:
        return "; ".join(map(_FORMATTER.format, Decoder(64, instruction.code)))
    template = form.template
    places = dict(zip((one.position for one in form.operands), instruction.registers, strict=True))
    operands = []
    for position in range(template.op_count):
        if position in places:
            operands.append(_PLACES[places[position]])
        elif template.op_kind(position) == OpKind.MEMORY and instruction.address:
            operands.append(_address(instruction.address))
        elif (shown := _FORMATTER.get_formatter_operand(template, position)) is not None:
            operands.append(_FORMATTER.format_operand(template, shown))
    return f"{_FORMATTER.format_mnemonic(template)} {', '.join(operands)}"


def _address(address: Address) -> str:
    terms = ["ip"] * address.relative
    if address.base is not None:
        terms.append(_PLACES[address.base])
    if address.index is not None:
        terms.append(f"{_PLACES[address.index]}*{address.scale}")
    displacement = f"{address.displacement:+#x}" if address.displacement else ""
    return f"{_SEGMENTS[address.segment]}[{'+'.join(terms)}{displacement}]"
