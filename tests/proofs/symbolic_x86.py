"""What one x86-64 instruction does to a symbolic state: miasm's semantics, as z3 terms.

miasm's own z3 bridge cannot write memory, and its symbolic engine assumes that pointers never
alias, so this file evaluates its IR itself, over one array of bytes.
"""

import operator
from dataclasses import dataclass, field, replace
from functools import cache, reduce

import z3
from dead_flags import LOGIC
from iced_x86 import Decoder, EncodingKind, MemorySizeExt, Mnemonic, OpKind, Register, RegisterExt
from miasm.arch.x86.arch import mn_x86
from miasm.arch.x86.sem import Lifter_X86_64
from miasm.core.locationdb import LocationDB
from miasm.core.utils import Disasm_Exception
from miasm.expression.expression import ExprInt
from miasm.expression.simplifications import expr_simp_high_to_explicit
from miasm.ir.ir import IRBlock

from ub_translator.registers import NAMES

REGISTERS = [name.upper() for name in NAMES]
FLAGS = {"cf": 0, "pf": 2, "af": 4, "zf": 6, "nf": 7, "of": 11}  # with their bits in rflags
# The module starts a slice only when the rest of rflags is so.
FIXED = {"i_f": 1} | dict.fromkeys(
    ("df", "tf", "iopl_f", "nt", "rf", "vm", "ac", "vif", "vip", "i_d", "exception_flags"), 0
)
WORD = z3.BitVecSort(64)
MEMORY = z3.ArraySort(WORD, z3.BitVecSort(8))


class NotModelledError(Exception):
    pass


def word(value):
    return z3.BitVecVal(value, 64)


def bit(condition):
    return z3.If(condition, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


@dataclass(frozen=True)
class State:
    values: dict  # registers, flags, "FS" and "GS"
    memory: z3.ArrayRef
    # In translated code alone: what rsp points at, by offset.
    frame: dict = field(default_factory=dict)

    @staticmethod
    def arbitrary():
        values = {name: z3.BitVec(name, 64) for name in (*REGISTERS, "FS", "GS")}
        values |= {name: z3.BitVec(name, 1) for name in FLAGS}
        return State(values, z3.Const("memory", MEMORY))

    def having(self, **values):
        return replace(self, values=self.values | values)

    def slot_at(self, address):
        """The frame offset, if that is what the address is."""
        distance = z3.simplify(address - self.values["RSP"]) if self.frame else None
        return distance.as_long() if z3.is_bv_value(distance) else None

    def load(self, address, bits):
        if (slot := self.slot_at(address)) is not None:
            return z3.Extract(bits - 1, 0, self.frame[slot])
        data = [self.memory[z3.simplify(address + n)] for n in reversed(range(bits // 8))]
        return reduce(z3.Concat, data)

    def stored(self, address, value):
        if (slot := self.slot_at(address)) is not None:
            assert value.size() == 64
            return replace(self, frame=self.frame | {slot: value})
        memory = self.memory
        for n in range(value.size() // 8):
            memory = z3.Store(memory, z3.simplify(address + n), z3.Extract(8 * n + 7, 8 * n, value))
        return replace(self, memory=memory)


def _either(condition, one, other):
    return one if one.eq(other) else z3.If(condition, one, other)


def _merged(condition, one, other):
    def both(first, second):
        return {key: _either(condition, first[key], second[key]) for key in first}

    memory = _either(condition, one.memory, other.memory)
    return State(both(one.values, other.values), memory, both(one.frame, other.frame))


_OPERATORS = {
    "+": operator.add,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": z3.LShR,
    "a>>": operator.rshift,
    "<<<": z3.RotateLeft,
    ">>>": z3.RotateRight,
    "==": lambda a, b: bit(a == b),
}


def _operate(name, arguments, bits):
    first = arguments[0]
    if name in _OPERATORS:
        return reduce(_OPERATORS[name], arguments)
    if name == "-":
        return -first if len(arguments) == 1 else first - arguments[1]
    if name == "*" and any(map(z3.is_bv_value, arguments)):
        return reduce(operator.mul, arguments)
    if name == "parity":
        return ~reduce(operator.xor, (z3.Extract(n, n, first) for n in range(8)))
    if name.startswith(("zeroExt", "signExt")):
        return (z3.ZeroExt if name[0] == "z" else z3.SignExt)(bits - first.size(), first)
    if name == "*":  # miasm puts its operands in either order
        ordered = z3.ULE(*arguments)
        arguments = [z3.If(ordered, *arguments), z3.If(ordered, *reversed(arguments))]
    # What holds for any function holds for this one, and products are slow to reason about.
    sorts = [argument.sort() for argument in arguments]
    return z3.Function(name, *sorts, z3.BitVecSort(bits))(*arguments)


def _address(pointer, state):
    if pointer.is_op("segm"):
        segment, offset = pointer.args
        return _address(offset, state) + state.values.get(segment.name, 0)
    return z3.ZeroExt(64 - pointer.size, _evaluate(pointer, state))


def _evaluate(expression, state):
    if expression.is_int():
        return z3.BitVecVal(int(expression), expression.size)
    if expression.is_id():
        if expression.name in FIXED:
            return z3.BitVecVal(FIXED[expression.name], expression.size)
        if expression.name not in state.values:
            raise NotModelledError(expression.name)
        return state.values[expression.name]
    if expression.is_mem():
        return state.load(_address(expression.ptr, state), expression.size)
    if expression.is_slice():
        return z3.Extract(expression.stop - 1, expression.start, _evaluate(expression.arg, state))
    if expression.is_cond():
        parts = (expression.cond, expression.src1, expression.src2)
        condition, one, other = (_evaluate(part, state) for part in parts)
        return z3.If(condition != 0, one, other)
    arguments = [_evaluate(argument, state) for argument in expression.args]
    if expression.is_compose():
        return reduce(z3.Concat, reversed(arguments))
    return _operate(expression.op, arguments, expression.size)


@cache
def _lift(code, ip):
    """Blocks of parallel assignments by name; the first is None. Code addresses are numbers."""
    places = LocationDB()
    lifter = Lifter_X86_64(places)
    try:
        instruction = mn_x86.dis(code, 64)
        if instruction.l != len(code):
            raise NotModelledError(code.hex())
        instruction.offset = ip
        if instruction.dstflow():
            instruction.dstflow2label(places)
        first, others = lifter.instr2ir(instruction)
        blocks = [IRBlock(places, places.add_location(), [first]), *others]
        blocks = [lifter.irbloc_fix_regs_for_mode(block, 64) for block in blocks]
    except (Disasm_Exception, NotImplementedError, RuntimeError, ValueError) as error:
        raise NotModelledError(code.hex()) from error

    def resolve(part):
        offset = places.get_location_offset(part.loc_key) if part.is_loc() else None
        return part if offset is None else ExprInt(offset, 64)

    def explicit(assignments):
        return {
            target: expr_simp_high_to_explicit(source.visit(resolve))
            for target, source in assignments.items()
        }

    names = [None, *(block.loc_key for block in others)]
    return {name: list(map(explicit, block)) for name, block in zip(names, blocks, strict=True)}


def _run_block(blocks, name, state, next_ip):
    for assignments in blocks[name]:
        before = state
        for target, source in assignments.items():
            if target.is_mem():
                state = state.stored(_address(target.ptr, before), _evaluate(source, before))
            elif target.name in state.values:
                state = state.having(**{target.name: z3.simplify(_evaluate(source, before))})
            elif target.name not in ("IRDst", "RIP", "exception_flags", "df"):
                raise NotModelledError(target.name)
        for target, source in assignments.items():
            if target.is_id("IRDst"):
                return _follow(blocks, source, before, state, next_ip)
    return state, word(next_ip)


def _follow(blocks, destination, before, state, next_ip):
    if destination.is_loc():
        return _run_block(blocks, destination.loc_key, state, next_ip)
    if not destination.is_cond():
        return state, _evaluate(destination, before)
    condition = z3.simplify(_evaluate(destination.cond, before) != 0)
    (one, one_ip), (other, other_ip) = (
        _follow(blocks, side, before, state, next_ip)
        for side in (destination.src1, destination.src2)
    )
    return _merged(condition, one, other), _either(condition, one_ip, other_ip)


def _pext(state, _, source, mask):
    """For the masks that the sandbox uses: one run of ones."""
    mask = z3.simplify(mask)
    digits = f"{mask.as_long():b}" if z3.is_bv_value(mask) else ""
    if set(digits.rstrip("0")) != {"1"}:
        raise NotModelledError("pext with another mask")
    run = z3.Extract(len(digits) - 1, len(digits) - digits.count("1"), source)
    return state, z3.ZeroExt(source.size() - run.size(), run)


def _adox(state, target, source):
    size = target.size()
    total = z3.ZeroExt(1, target) + z3.ZeroExt(1, source) + z3.ZeroExt(size, state.values["of"])
    return state.having(of=z3.Extract(size, size, total)), z3.Extract(size - 1, 0, total)


# What the sandbox needs and miasm lacks. test_models.py holds these to the real CPU.
OWN_MODELS = {
    Mnemonic.PEXT: _pext,
    Mnemonic.ADOX: _adox,
    Mnemonic.RORX: lambda state, _, value, count: (state, z3.RotateRight(value, count)),
    Mnemonic.SHRX: lambda state, _, value, count: (state, z3.LShR(value, count & count.size() - 1)),
}


def _name(register):
    return REGISTERS[RegisterExt.full_register(register) - Register.RAX]


def _miasm_misreads(instruction):
    if instruction.mnemonic in (Mnemonic.TZCNT, Mnemonic.LZCNT):
        return True
    # It clears the upper half of a cmov's target before it computes the address.
    target = instruction.op0_register
    addressing = (instruction.memory_base, instruction.memory_index)
    is_narrow_cmov = instruction.condition_code and RegisterExt.is_gpr32(target)
    return is_narrow_cmov and RegisterExt.full_register(target) in addressing


def address_of(instruction, state):
    address, width = word(instruction.memory_displacement), 64
    for register, scale in (
        (instruction.memory_base, 1),
        (instruction.memory_index, instruction.memory_index_scale),
    ):
        if RegisterExt.is_gpr(register):
            address += state.values[_name(register)] * scale
            width = 8 * RegisterExt.size(register)
    address = z3.ZeroExt(64 - width, z3.Extract(width - 1, 0, address))
    segment = {Register.FS: "FS", Register.GS: "GS"}.get(instruction.memory_segment)
    return address + state.values.get(segment, 0)


def _run_own_model(instruction, state):
    bits = 8 * RegisterExt.size(instruction.op0_register)

    def operand(position):
        kind = instruction.op_kind(position)
        if kind == OpKind.REGISTER:
            return z3.Extract(bits - 1, 0, state.values[_name(instruction.op_register(position))])
        if kind == OpKind.MEMORY:
            return state.load(address_of(instruction, state), bits)
        return z3.BitVecVal(instruction.immediate8 % bits, bits)

    after, result = OWN_MODELS[instruction.mnemonic](
        state, *map(operand, range(instruction.op_count))
    )
    result = z3.simplify(z3.ZeroExt(64 - bits, result))
    return after.having(**{_name(instruction.op0_register): result})


def _run_repeated(instruction, state):
    """What it does to memory is left open: some function of its inputs."""
    values = state.values
    copies = instruction.op1_kind != OpKind.REGISTER
    inputs = (state.memory, values["RCX"], values["RDI"], values["RSI" if copies else "RAX"])
    effect = z3.Function(f"rep{instruction.code}", *(one.sort() for one in inputs), MEMORY)
    length = values["RCX"] * MemorySizeExt.size(instruction.memory_size)
    moved = {name: values[name] + length for name in ("RDI", "RSI")[: 1 + copies]}
    return replace(state, memory=effect(*inputs)).having(RCX=word(0), **moved)


def decode(code, ip, start=0):
    """The instruction at `ip` of code that begins at `start`, and its bytes."""
    instruction = Decoder(64, code[ip - start :][:15], ip=ip).decode()
    return instruction, code[ip - start :][: instruction.len]


def execute(instruction, code, state):
    """Returns the next state and the next ip, if the instruction does not trap."""
    next_ip = word(instruction.next_ip)
    if instruction.mnemonic in (Mnemonic.ENDBR64, Mnemonic.NOP):
        return state, next_ip
    if instruction.mnemonic in OWN_MODELS:
        return _run_own_model(instruction, state), next_ip
    if instruction.is_string_instruction and instruction.has_rep_prefix:
        return _run_repeated(instruction, state), next_ip
    if instruction.encoding != EncodingKind.LEGACY or _miasm_misreads(instruction):
        raise NotModelledError(code.hex())
    state, ip = _run_block(_lift(code, instruction.ip), None, state, instruction.next_ip)
    if instruction.mnemonic in LOGIC:  # AF is undefined, and miasm keeps it where CPUs clear it
        state = state.having(af=z3.BitVecVal(0, 1))
    return state, z3.simplify(ip)


def counterexample(claim, *assumptions):
    """None if the claim is proved. A solver that gives up is an error."""
    solver = z3.Solver()
    solver.set(rlimit=200_000_000)
    solver.add(*assumptions, z3.Not(claim))
    result = solver.check()
    assert result != z3.unknown, solver.reason_unknown()
    return solver.model() if result == z3.sat else None


def holds(claim, *assumptions):
    return z3.is_true(z3.simplify(claim)) or counterexample(claim, *assumptions) is None
