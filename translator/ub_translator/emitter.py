"""Writes finished blocks out as code, with the labels, points and relocations that go with it."""

from ub_translator.buffer import CodeBuffer
from ub_translator.ir import ALWAYS, Block, Kind


def emit(blocks: list[Block]) -> CodeBuffer:
    out = CodeBuffer()
    # Our own instructions do not trap, but the verifier wants a point for some of them.
    out.may_trap(blocks[0].ip, 0)
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        out.label(block)
        _emit_block(out, block, following)
    return out


def _emit_block(out: CodeBuffer, block: Block, following: Block | None) -> None:
    code, in_line = out.code, Kind.CODE
    origin = None
    for op in block.ops:
        instruction = op.instruction
        if op.is_origin and op.ip != origin:
            origin = op.ip
            out.origins.append((len(code), origin))
        if instruction.kind is in_line:
            if instruction.may_trap:
                out.may_trap(op.ip, op.stack_delta, instruction.destination)
            code += instruction.code
            if instruction.relocation:
                out.hold_address(op.value, instruction.relocation, op.anchor)
            continue
        if op.target:
            if op.target is following and instruction.condition == ALWAYS:
                continue
            out.jump(instruction.condition, op.target)
        elif instruction.kind is Kind.EXIT:
            out.exit_at(instruction.condition, op.value, op.stack_delta, instruction.destination)
        else:
            out.leave(ALWAYS, instruction.destination)
        if instruction.condition == ALWAYS:
            out.stop_speculation()
