"""The one form that every analysis reads and every pass rewrites.

An `Instruction` is a value that many places share. An `Op` is one use of it. A `Block` is entered
only at its top, may branch away anywhere, and ends with a branch or an exit that is always taken.

Within one of the program's instructions, every operation that can trap or leave comes before any
that the program could see, so a hand-back there runs the instruction again.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, lru_cache

from iced_x86 import Decoder, Mnemonic

from ub_translator import format as fmt
from ub_translator.format import ExitReason
from ub_translator.forms import Effect, Form, form_of
from ub_translator.pieces import Address
from ub_translator.registers import HIGH_BYTE, HOMES, HOST_COUNT, RSP, STACK

# Conditions are numbered as in the low half of a jcc opcode.
OVERFLOW, BELOW, NOT_BELOW, EQUAL, NOT_EQUAL, NOT_ABOVE, ABOVE, SIGN = 0, 2, 3, 4, 5, 6, 7, 8
ALWAYS, RCX_IS_ZERO = -1, -2
NEAR_BRANCH_SIZE = 6
_OPTIONAL = (Mnemonic.LAHF, Mnemonic.SAHF)  # the verifier allows for a CPU that lacks them


class Kind(Enum):
    CODE = auto()  # runs in line
    BRANCH = auto()  # to the operation's target
    EXIT = auto()  # through a point, to the address that the operation has as its value
    LEAVE = auto()  # for the module's syscall or look-up, with the stack pointer settled
    GUARD = auto()  # to the target unless its operand equals the value; `passes.guards` ends these


@dataclass(eq=False, slots=True)
class Instruction:
    """Sets of places are bit masks."""

    kind: Kind = Kind.CODE
    code: bytes = b""
    form: Form | None = None
    registers: tuple[int, ...] = ()
    address: Address | None = None
    is_encoded: bool = True  # false while it names a place or an address that the host lacks
    condition: int = ALWAYS
    destination: int = 0  # the reason for an exit or a failed check, or a TARGET_ to leave for
    relocation: int = 0  # how the code's last bytes hold the operation's value, if they do
    debt: int = 0  # at most, by the verifier's count

    named: int = 0
    written: int = 0
    effect: Effect = Effect.UNKNOWN  # on `result`, which a copy or a step makes from `source`
    result: int = 0
    source: int = 0
    needs_confined: int = 0
    needs_small: int = 0
    may_trap: bool = False
    stores: bool = False
    reads_flags: bool = False
    changes_flags: bool = False
    replaces_flags: bool = False


@dataclass(eq=False, slots=True)
class Op:
    instruction: Instruction
    ip: int = 0
    is_exact: bool = False  # the program's state is that at `ip`, so a check may go in front
    is_origin: bool = False  # it belongs to the program's instruction at `ip`
    stack_move: int = 0  # of the program's rsp, afterwards
    value: int = 0  # a program address
    anchor: int = 0  # a code address that the value moves with
    target: "Block | None" = None
    weight: int = 0  # how often the profile ran it, or took it if it is a branch
    flags_are_live: bool = True
    stack_delta: int = 0  # the program's rsp is r9 plus this
    r10_is_free: bool = True

    def before(self, instruction: Instruction, value: int = 0) -> "Op":
        """One to put in front of this. It must change nothing that the program sees."""
        op = self.after(instruction, value)
        op.is_exact = self.is_exact
        return op

    def after(self, instruction: Instruction, value: int = 0) -> "Op":
        """A further operation for the same instruction of the program."""
        return Op(
            instruction,
            self.ip,
            False,
            self.is_origin,
            0,
            value,
            self.ip,
            None,
            self.weight,
            self.flags_are_live,
            self.stack_delta,
        )


@dataclass(eq=False, slots=True)
class Block:
    ip: int
    ops: list[Op] = field(default_factory=list)
    is_entry: bool = False
    is_general: bool = False  # as its first node is
    # What its label declares.
    confined: int = 0
    small: int = 0
    debt: int = 0


@lru_cache(maxsize=1 << 16)
def x86(form: Form, registers: tuple[int, ...] = (), address: Address | None = None) -> Instruction:
    """Raises ValueError if the operands have no encoding together."""
    named, written = 0, form.also_written
    for operand, place in zip(form.operands, registers, strict=True):
        named |= 1 << place
        if operand.writes:
            written |= 1 << (place if place < HIGH_BYTE else place - HIGH_BYTE)
    made = Instruction(
        form=form,
        registers=registers,
        address=address,
        relocation=form.relocation,
        written=written,
        may_trap=form.may_trap,
        stores=form.stored > 0,
        reads_flags=form.reads_flags,
        changes_flags=form.changes_flags,
        replaces_flags=form.replaces_flags,
    )
    if address:
        named |= address.inputs
        made.is_encoded = not (address.relative or address.summed)
        if form.accesses and address.base != RSP:
            made.may_trap = True
            if made.is_encoded:
                made.needs_small = 0 if address.index is None else 1 << address.index & HOMES
                made.needs_confined = 0 if address.base is None else 1 << address.base & HOMES
    made.named = named
    if named >> HOST_COUNT:
        made.is_encoded = False
    if made.is_encoded:
        made.code = form.encode(registers, address)
        is_slow = made.may_trap or form.template.mnemonic in _OPTIONAL
        made.debt = max(len(made.code), fmt.LEAST_TRAP_DEBT * is_slow)
    if form.effect is not Effect.UNKNOWN:
        _add_effect(made, form)
    return made


def _add_effect(made: Instruction, form: Form) -> None:
    effect, step, address = form.effect, form.amount, made.address
    made.result = source = 1 << made.registers[0]
    if effect is Effect.COPY:
        made.source = 1 << made.registers[1]
    elif effect is Effect.LEA:
        assert address
        is_step = address.base is not None and address.index is None
        effect = Effect.STEP if is_step else Effect.UNKNOWN
        source, step = address.inputs, address.displacement
    if effect is Effect.STEP:
        if not -fmt.MAX_STEP_DOWN <= step <= fmt.MAX_STEP_UP:
            return
        made.source = source
        made.debt -= min(step, 0) // fmt.STEP_DOWN_PER_DEBT
    made.effect = effect


def own(text: str, *registers: int, address: Address | None = None) -> Instruction:
    """One of the sandbox's own instructions, with the given places for the registers in `text`."""
    return x86(form_of(text), registers, address)


def move(to: int, source: int) -> Instruction:
    return own("mov r8, r8", to, source)


def load(to: int, address: Address) -> Instruction:
    return own("mov r8, [r8]", to, address=address)


def store(address: Address, source: int) -> Instruction:
    return own("mov [r8], r8", source, address=address)


def lea(to: int, address: Address) -> Instruction:
    return own("lea r8, [r8]", to, address=address)


def load_value(to: int, relocation: int, *, is_confined: bool = True) -> Instruction:
    """Loads the operation's value. It never counts as small, which would not survive a move."""
    sample = 1 << (fmt.ADDRESS_BITS - is_confined)
    return x86(form_of(f"movabs r8, {sample}", relocation), (to,))


def on_stack(displacement: int) -> Address:
    return Address(STACK, displacement)


def in_frame(offset: int) -> Address:
    return Address(RSP, offset)


def fixed(
    code: bytes, written: int = 0, *, may_trap: bool = False, reads_flags: bool = False
) -> Instruction:
    """Code that no pass looks into. It may change only flags that are dead or that it restores."""
    optional = sum(one.mnemonic in _OPTIONAL for one in Decoder(64, code))
    debt = len(code) + optional * (fmt.LEAST_TRAP_DEBT - 1)
    return Instruction(
        code=code, debt=debt, written=written, may_trap=may_trap, reads_flags=reads_flags
    )


NOTHING = Instruction()


@cache
def needing(register: int, otherwise: ExitReason = ExitReason.FAULT) -> Instruction:
    """No code, but the register must be confined here."""
    return Instruction(needs_confined=1 << register, destination=otherwise)


@cache
def branch(condition: int) -> Instruction:
    return Instruction(
        Kind.BRANCH, condition=condition, debt=NEAR_BRANCH_SIZE, reads_flags=condition >= 0
    )


@cache
def exit_for(
    reason: ExitReason, condition: int = ALWAYS, *, reads_flags: bool = True
) -> Instruction:
    return Instruction(
        Kind.EXIT,
        condition=condition,
        destination=reason,
        debt=NEAR_BRANCH_SIZE,
        reads_flags=reads_flags,
    )


@cache
def leave_for(target: int) -> Instruction:
    return Instruction(Kind.LEAVE, destination=target, debt=NEAR_BRANCH_SIZE, reads_flags=True)
