"""push, pop and leave, as accesses. `passes.stack` decides when r9 follows the program's rsp."""

from iced_x86 import Code, Instruction, OpKind

from ub_translator import format as fmt
from ub_translator import ir
from ub_translator.ir import Op, fixed, lea, load, move, on_stack, own, store
from ub_translator.pieces import Address, assemble, signed
from ub_translator.registers import NUMBER, R11, RAX, RBP, SCRATCH_MASK, STACK, place_of
from ub_translator.rules.addresses import address_of
from ub_translator.rules.steps import Rule, UnsupportedError

# lahf and the frame's other flags both have the reserved bit.
_FLAGS_INTO_R11 = fixed(
    assemble(
        "mov r10, rax; lahf; seto al; movzx r11d, al; movzx eax, ah; rorx r11d, r11d, 21;"
        f"lea r11d, [r11+rax-2]; mov rax, [rsp+{fmt.FRAME_FLAGS}]; lea r11, [r11+rax]; mov rax, r10"
    ),
    SCRATCH_MASK | 1 << RAX,
    reads_flags=True,
)
# A fault at the store runs pushf again, so the flags are live until then.
_FLAGS_PUSHED = fixed(b"", reads_flags=True)


def rewrite(instruction: Instruction) -> Rule:
    form = instruction.code
    number = NUMBER.get(instruction.op0_register)
    place = None if number is None else place_of(number)
    if form in (Code.PUSH_R64, Code.PUSH_RM64):
        if place is not None:
            return Rule((push(place),))
        return Rule((Op(operand_into_r11(instruction)), push(R11)))
    if form in (Code.PUSHQ_IMM8, Code.PUSHQ_IMM32):
        text = f"mov qword ptr [r8], {signed(instruction.immediate(0))}"
        return Rule((Op(own(text, address=on_stack(-8)), stack_move=-8),))
    if form == Code.PUSHFQ:
        return Rule((Op(_FLAGS_INTO_R11), push(R11), Op(_FLAGS_PUSHED)))
    if form in (Code.POP_R64, Code.POP_RM64) and place is not None:
        return Rule((Op(load(place, on_stack(0)), stack_move=0 if place == STACK else 8),))
    if form == Code.LEAVEQ:
        unwind = load(R11, Address(RBP)), lea(STACK, Address(RBP, 8)), move(RBP, R11)
        return Rule(tuple(map(Op, unwind)))
    raise UnsupportedError


def push(place: int, value: int = 0) -> Op:
    return Op(store(on_stack(-8), place), stack_move=-8, value=value)


def operand_into_r11(instruction: Instruction) -> ir.Instruction:
    """Reads the 64-bit operand of a push or of an indirect branch."""
    if instruction.op0_kind == OpKind.REGISTER:
        return move(R11, place_of(NUMBER[instruction.op0_register]))
    return load(R11, address_of(instruction))
