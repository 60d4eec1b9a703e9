"""Gives r10 and r11 to what the host has no register for, and reuses what they still hold.

That is the program's r9 to r11, whose slots are always kept up to date; code addresses; one base
for all the globals of a region; and summed addresses.
"""

from collections.abc import Hashable
from functools import cache
from typing import NamedTuple

from ub_translator import format as fmt
from ub_translator import ir, sequences
from ub_translator.analyses.flow import Shape
from ub_translator.forms import Effect, Form, with_operand_in_memory
from ub_translator.image import ADDRESS
from ub_translator.ir import Block, Instruction, Op
from ub_translator.passes.confinement import check, zero_extension
from ub_translator.passes.flagless import IF_R11_DIFFERS
from ub_translator.pieces import Address
from ub_translator.program import Program
from ub_translator.registers import (
    CONSTANT,
    HIGH_BYTE,
    HOST_COUNT,
    R10,
    R11,
    SCRATCH_MASK,
    SLOT_OFFSETS,
)

_EITHER = (R10, R11)
_LOOKAHEAD = 12  # operations that need a scratch
# Fields this close to a pointer share its sum, and stay inside the guard if it is clamped.
_LARGEST_FIELD_OFFSET = 4096
# A charge needs r10 where the flags are live, so it is given up at least this often.
_LONGEST_LIVE_RUN = 8


class Held(NamedTuple):
    key: Hashable = None  # a slot, a region's end, a code address inverted, or a summed address
    inputs: int = 0  # the places whose change makes it stale
    is_confined: bool = False
    is_small: bool = False


_EMPTY = Held()


def assign_scratch(shape: Shape, program: Program) -> None:
    """Only r11 is carried from block to block, and not round a loop."""
    carried: dict[Op, Held] = {}
    for block in shape.order:
        ways = {carried.get(edge.branch, _EMPTY) for edge in shape.arrivals[block]}
        held = ways.pop() if len(ways) == 1 and not block.is_entry else _EMPTY
        block.confined |= held.is_confined << R11
        block.small |= held.is_small << R11
        block.ops = _Assignment(block, held, program).run(carried)


def _other(scratch: int) -> int:
    return R10 + R11 - scratch


def _shared_part(address: Address, form: Form) -> Address:
    """A large displacement may be the pointer itself, and the registers just a signed offset."""
    is_field = address.base is not None and abs(address.displacement) < _LARGEST_FIELD_OFFSET
    if address.displacement and is_field and not (address.truncated or form.atomic_size):
        return address._replace(displacement=0)
    return address


@cache
def _clamp(scratch: int) -> Instruction:
    return ir.fixed(sequences.clamp(scratch))


@cache
def _align(size: int) -> Instruction:
    return ir.fixed(sequences.align(size), 1 << R10, may_trap=True)


class _Assignment:
    def __init__(self, block: Block, r11: Held, program: Program) -> None:
        self._program = program
        self._source = block.ops
        self._ops: list[Op] = []
        self._held = {R10: _EMPTY, R11: r11}
        self._wishes = [self._keys(op) for op in block.ops if not op.instruction.is_encoded]
        self._done = 0

    def run(self, carried: dict[Op, Held]) -> list[Op]:
        held, ops = self._held, self._ops
        live_run, is_first = 0, True
        for op in self._source:
            instruction = op.instruction
            is_first |= instruction is IF_R11_DIFFERS  # it will end the block
            if op.is_exact:
                live_run = live_run + 1 if op.flags_are_live else 0
                if live_run > _LONGEST_LIVE_RUN:
                    held[R10], live_run = _EMPTY, 0
                elif is_first and op.flags_are_live:  # any branch after it may close a loop
                    held[R10] = _EMPTY
                is_first = False
            is_free, first = held[R10] is _EMPTY, len(ops)
            if instruction.is_encoded:
                ops.append(op)
                if instruction.written & (SCRATCH_MASK | held[R10].inputs | held[R11].inputs):
                    self._forget(instruction.written)
                elif op.target:
                    carried[op] = held[R11]
                    is_free |= instruction.condition == ir.ALWAYS
            else:
                self._done += 1
                self._rewrite(op)
                is_exact, op.is_exact = op.is_exact, False
                ops[first].is_exact = is_exact
            ops[first].r10_is_free = is_free
        return ops

    def _keys(self, op: Op) -> list[Hashable]:
        """What the operation would like to find in a scratch."""
        instruction = op.instruction
        address, form = instruction.address, instruction.form
        assert form
        keys: list[Hashable] = [
            ~op.value if place == CONSTANT else place
            for operand, place in zip(form.operands, instruction.registers, strict=True)
            if place >= HOST_COUNT and operand.reads
        ]
        if address and address.relative:
            keys.append(self._program.region_of(op.ip).end)
        elif address and address.summed:
            keys.append(_shared_part(address, form))
        elif address:
            keys += (place for place in (address.base, address.index) if place in SLOT_OFFSETS)
        return keys

    def _forget(self, written: int) -> None:
        for scratch, held in self._held.items():
            if written & (held.inputs | 1 << scratch):
                self._held[scratch] = _EMPTY

    def _add(self, op: Op) -> None:
        self._ops.append(op)
        self._forget(op.instruction.written)

    def _find(self, key: Hashable, allowed: tuple[int, ...] = _EITHER) -> int:
        """Zero if no scratch has it."""
        for scratch in allowed:
            if self._held[scratch].key == key:
                return scratch
        return 0

    def _choose(self, allowed: tuple[int, ...]) -> int:
        """The scratch whose contents are wanted last, or else the first."""
        if len(allowed) == 2:
            first, second = (self._held[scratch].key for scratch in allowed)
            for keys in self._wishes[self._done : self._done + _LOOKAHEAD]:
                if second in keys:
                    break
                if first in keys:
                    return allowed[1]
        return allowed[0]

    def _rewrite(self, op: Op) -> None:
        instruction = op.instruction
        form, address = instruction.form, instruction.address
        assert form
        if not address and self._use_slot_in_place(op, form):
            return
        if address:
            address = (
                self._accessible(op, form, address) if form.accesses else self._fetched(op, address)
            )
        busy = (address.inputs if address else 0) & SCRATCH_MASK
        operands = list(zip(form.operands, instruction.registers, strict=True))
        places: dict[int, int] = {}
        for operand, place in operands:
            if operand.reads and place in _EITHER:
                busy |= 1 << place
        for operand, place in operands:
            if operand.reads and place >= HOST_COUNT and place not in places:
                places[place] = self._fetch(op, place, busy)
                busy |= 1 << places[place]

        results = [place for operand, place in operands if operand.writes and place >= HOST_COUNT]
        for place in results:
            if place not in places:
                taken = [places.get(other) for other in results]
                places[place] = self._choose(tuple(s for s in _EITHER if s not in taken))
        registers = tuple(places.get(place, place) for place in instruction.registers)
        op.instruction = ir.x86(form, registers, address)
        self._add(op)
        self._forget(instruction.written)
        for place in dict.fromkeys(results):
            self._store(op, place, places[place], instruction)

    def _store(self, op: Op, place: int, scratch: int, maker: Instruction) -> None:
        if place >= HIGH_BYTE:
            self._add(op.after(ir.own("rorx r8, r8, 56", place - HIGH_BYTE, scratch)))
        else:
            self._add(op.after(ir.store(ir.in_frame(SLOT_OFFSETS[place]), scratch)))
            is_small = maker.effect is Effect.SMALL and maker.result == 1 << place
            self._held[scratch] = Held(place, 1 << place, is_small, is_small)

    def _use_slot_in_place(self, op: Op, form: Form) -> bool:
        registers = op.instruction.registers
        absent = [index for index, place in enumerate(registers) if place >= HOST_COUNT]
        if len(absent) > 1 or (place := registers[absent[0]]) not in SLOT_OFFSETS:
            return False
        operand = form.operands[absent[0]]
        if not operand.writes and self._find(place):
            return False
        in_place = with_operand_in_memory(form, operand)
        if in_place:
            self._forget(op.instruction.written)
            others = tuple(other for other in registers if other != place)
            op.instruction = ir.x86(in_place, others, ir.in_frame(SLOT_OFFSETS[place]))
            self._ops.append(op)
        return in_place is not None

    def _fetch(self, op: Op, place: int, busy: int = 0) -> int:
        """A scratch that is not busy, unless it holds the place already."""
        key = ~op.value if place == CONSTANT else place
        if found := self._find(key):
            return found
        allowed = tuple(scratch for scratch in _EITHER if not busy >> scratch & 1)
        if place in SLOT_OFFSETS:
            scratch = self._choose(allowed)
            self._add(op.after(ir.load(scratch, ir.in_frame(SLOT_OFFSETS[place]))))
            self._held[scratch] = Held(key, 1 << place)
        elif place == CONSTANT:
            scratch = allowed[0]  # r11 may have the target of an indirect call
            self._load_address(op, scratch, op.value, op.value)
            self._held[scratch] = Held(key)
        else:
            scratch = self._choose(allowed)
            self._add(op.after(ir.own("rorx r8, r8, 8", scratch, place - HIGH_BYTE)))
        return scratch

    def _load_address(self, op: Op, scratch: int, value: int, anchor: int) -> None:
        self._add(op.after(ir.load_value(scratch, ADDRESS), value))
        self._ops[-1].anchor = anchor

    def _fetched(self, op: Op, address: Address) -> Address:
        """The same address in host registers."""
        base, index = address.base, address.index
        if base in SLOT_OFFSETS:
            base = self._fetch(op, base, 1 << self._find(index) if index in SLOT_OFFSETS else 0)
        if index in SLOT_OFFSETS:
            index = self._fetch(op, index, 0 if base is None else 1 << base)
        return Address(base, address.displacement, index, address.scale, False, address.segment)

    def _accessible(self, op: Op, form: Form, address: Address) -> Address:
        """An address that the verifier accepts. It takes one scratch at most."""
        if address.relative:
            return self._global(op, form, op.ip + address.displacement)
        if address.summed:
            return self._summed(op, form, address)
        if address.index in SLOT_OFFSETS:
            scratch = self._fetch(op, address.index)
            if not self._held[scratch].is_small:
                self._add(op.after(zero_extension(scratch)))
                self._held[scratch] = self._held[scratch]._replace(is_confined=True, is_small=True)
            return address._replace(index=scratch)
        if address.base not in SLOT_OFFSETS:
            return address
        scratch = self._fetch(op, address.base, op.flags_are_live << R10)
        if not self._held[scratch].is_confined:
            if op.flags_are_live and scratch == R10:
                self._add(op.after(ir.move(R11, R10)))
                scratch, self._held[R11] = R11, self._held[R10]
            self._confine(op, form, scratch, address)
        return address._replace(base=scratch)

    def _confine(self, op: Op, form: Form, scratch: int, address: Address) -> None:
        """A copy may be clamped, if the access is then sure to fault before anything uses it."""
        is_near = address.index is None and abs(address.displacement) < _LARGEST_FIELD_OFFSET
        if is_near and not op.flags_are_live and not form.template.op_mask:
            self._add(op.after(_clamp(scratch)))
        else:
            for added in check(op, scratch):
                added.is_exact = False
                self._add(added)
        self._held[scratch] = self._held[scratch]._replace(is_confined=True)

    def _global(self, op: Op, form: Form, address: int) -> Address:
        base = self._program.region_of(op.ip).end
        if not form.atomic_size and -fmt.MAX_DISP_DOWN <= address - base < 1 << 31:
            if not (scratch := self._find(base)):
                scratch = self._choose((R11, R10))
                self._load_address(op, scratch, base, op.ip)
                self._held[scratch] = Held(base, is_confined=True)
            return Address(scratch, address - base)
        self._load_address(op, R11, address, op.ip)
        is_wild = address >> fmt.ADDRESS_BITS != 0
        if is_wild:
            self._confine(op, form, R11, Address(R11))
        if form.atomic_size > 1 and (is_wild or address % form.atomic_size):
            self._add(op.after(_align(form.atomic_size)))
        return Address(R11)

    def _summed(self, op: Op, form: Form, address: Address) -> Address:
        shared = _shared_part(address, form)
        allowed = (R11,) if form.atomic_size else _EITHER
        scratch = self._find(shared, allowed)
        rest = address.displacement - shared.displacement
        if not scratch:
            scratch = self._add_up(op, shared, (R11,) if op.flags_are_live else allowed)
            self._held[scratch] = Held(shared, shared.inputs)
            self._confine(op, form, scratch, Address(scratch, rest))
        if form.atomic_size > 1:
            self._add(op.after(_align(form.atomic_size)))
        return Address(scratch, rest)

    def _add_up(self, op: Op, address: Address, allowed: tuple[int, ...]) -> int:
        terms = self._fetched(op, address._replace(segment=0))
        is_one_term = terms.index is None and not address.truncated
        if not (address.segment and is_one_term):
            scratch = self._choose(allowed)
            text = "lea r8d, [r8]" if address.truncated else "lea r8, [r8]"
            self._add(op.after(ir.own(text, scratch, address=terms)))
            if not address.segment:
                return scratch
            terms = Address(scratch)
        base = _other(terms.base) if terms.base in _EITHER else self._choose(allowed)
        self._add(op.after(ir.load(base, ir.in_frame(address.segment))))
        scratch = base if base in allowed else allowed[0]
        self._add(op.after(ir.lea(scratch, terms._replace(index=base))))
        return scratch
