"""What the verifier believes of each sequence is true for every input.

A probe is run as if it never faulted, which is what a CPU does on a mispredicted path.
"""

from typing import NamedTuple

import pytest
import z3
from equivalence import entering
from iced_x86 import MemorySizeExt, Mnemonic, OpKind, Register
from symbolic_x86 import FLAGS, REGISTERS, State, address_of, decode, execute, holds

from ub_translator import format as fmt
from ub_translator import sequences
from ub_translator.pieces import assemble
from ub_translator.registers import R10, RSP

USER_END = 1 << fmt.ADDRESS_BITS
BEFORE = entering(State.arbitrary()).having(R10=z3.BitVec("any r10", 64))


class Run(NamedTuple):
    after: State
    addresses: list  # of the accesses that are not to the frame
    before_last: State


def run(code, state=BEFORE):
    ip, addresses = 0, []
    while ip < len(code):
        instruction, encoded = decode(code, ip)
        kinds = [instruction.op_kind(n) for n in range(instruction.op_count)]
        in_frame = instruction.memory_base == Register.RSP
        if OpKind.MEMORY in kinds and instruction.mnemonic != Mnemonic.LEA and not in_frame:
            assert MemorySizeExt.size(instruction.memory_size) <= 4
            addresses.append(address_of(instruction, state))
        before_last, ip = state, instruction.next_ip
        state, _ = execute(instruction, encoded, state)
    return Run(state, addresses, before_last)


def keeps_all_but(after, *changed):
    kept = [name for name in (*REGISTERS, *FLAGS) if name not in changed]
    registers = [after.values[name] == BEFORE.values[name] for name in kept]
    slots = [
        after.frame[slot] == BEFORE.frame[slot] for slot in BEFORE.frame if slot not in changed
    ]
    return z3.And(*registers, *slots)


def confines(code, name):
    after, [probe], _ = run(code)
    old, new = BEFORE.values[name], after.values[name]
    return holds(
        z3.And(
            z3.ULT(new, USER_END),
            z3.ULT(probe, fmt.PROBE_SPAN),
            (probe == 0) == z3.ULT(old, USER_END),
            z3.Implies(probe == 0, new == old),
            z3.ULE(new, old),  # so it stays small
            new % 16 == old % 16,  # and aligned
            keeps_all_but(after, name, "R10"),
        )
    )


@pytest.mark.parametrize("number", sorted(set(range(16)) - {RSP, R10}), ids=REGISTERS.__getitem__)
def test_confine(number):
    assert confines(sequences.confine(number), REGISTERS[number])


HIGH_BITS = f"pext r10, rax, [rsp+{fmt.FRAME_HIGH_MASK}]"
LOW_BITS = f"pext rax, rax, [rsp+{fmt.FRAME_LOW_MASK}]"


@pytest.mark.parametrize(
    "text",
    [
        f"{HIGH_BITS}; mov r10b, [r10]",  # right unless the CPU runs on past the fault
        f"{HIGH_BITS}; mov r10b, [r10]; btr rax, 63",
        f"{HIGH_BITS}; mov r10b, [r10]; and rax, [rsp+{fmt.FRAME_LOW_MASK}]",  # the flags
        f"{LOW_BITS}; {HIGH_BITS}; mov r10b, [r10]",  # turns wild pointers into valid ones
        f"rorx r10, rax, 47; mov r10b, [r10]; {LOW_BITS}",  # the probe reaches anywhere
    ],
)
def test_a_wrong_confinement_is_refuted(text):
    assert confines(assemble(f"{HIGH_BITS}; mov r10b, [r10]; {LOW_BITS}"), "RAX")
    assert not confines(assemble(text), "RAX")


NOT_RSP = sorted(set(range(16)) - {RSP})


def lands_safely(code, name):
    """In user space or on the poison, and a good pointer stays as it is."""
    after, accesses, _ = run(code)
    old, new = BEFORE.values[name], after.values[name]
    return not accesses and holds(
        z3.And(
            z3.Or(z3.ULT(new, USER_END), new == fmt.POISON),
            z3.Implies(z3.ULT(old, USER_END), new == old),
            keeps_all_but(after, name, *FLAGS),
        )
    )


@pytest.mark.parametrize("number", NOT_RSP, ids=REGISTERS.__getitem__)
def test_mask_and_clamp(number):
    name = REGISTERS[number]
    assert lands_safely(sequences.mask(number), name)
    assert lands_safely(sequences.clamp(number), name)
    clamped = run(sequences.clamp(number)).after.values[name]
    assert holds(clamped == fmt.POISON, z3.UGE(BEFORE.values[name], USER_END))


@pytest.mark.parametrize(
    "text",
    [
        f"and eax, [rsp+{fmt.FRAME_LOW_MASK}]",
        f"and rax, [rsp+{fmt.FRAME_GS_BASE}]",
        f"cmp rax, [rsp+{fmt.FRAME_LOW_MASK}]; cmovg rax, [rsp+{fmt.FRAME_POISON}]",
        f"cmp rax, [rsp+{fmt.FRAME_LOW_MASK}]; cmovae rax, [rsp+{fmt.FRAME_POISON}]",
        f"cmp rax, [rsp+{fmt.FRAME_LOW_MASK}]; cmova rax, [rsp+{fmt.FRAME_HIGH_MASK}]",
    ],
)
def test_a_wrong_mask_or_clamp_is_refuted(text):
    assert not lands_safely(assemble(text), "RAX")


@pytest.mark.parametrize("size", [2, 4, 8, 16])
def test_align(size):
    after, [probe], _ = run(sequences.align(size))
    assert holds(z3.ULT(probe, fmt.PROBE_SPAN))
    assert holds((probe == 0) == (BEFORE.values["R11"] % size == 0))
    assert not holds((probe == 0) == (BEFORE.values["R11"] % (2 * size) == 0))
    assert holds(keeps_all_but(after, "R10"))


@pytest.mark.parametrize("size", [1, 2, 4, 8])
@pytest.mark.parametrize("operation", ["movs", "stos"])
def test_rep_is_bounded_and_paid_for(operation, size):
    *_, state = run(sequences.repeat(operation, size))
    count, budget = state.values["RCX"], BEFORE.frame[fmt.FRAME_BUDGET]
    assert holds(z3.ULT(count, fmt.MAX_REP_BYTES // size))
    assert holds(state.frame[fmt.FRAME_BUDGET] == budget - count * size - 1)
    assert holds(keeps_all_but(state, "RCX", "R10", "R11", fmt.FRAME_BUDGET))


@pytest.mark.parametrize("amount", [1, 127, 128, 2 * fmt.MAX_DEBT])
def test_a_charge_falls_through_only_when_paid(amount):
    after, _, _ = run(sequences.charge(amount))
    budget, left = BEFORE.frame[fmt.FRAME_BUDGET], after.frame[fmt.FRAME_BUDGET]
    assert holds(left == budget - amount)
    assert holds((after.values["nf"] == 0) == (budget >= amount), budget > -(1 << 62))


def hides(secret, after):
    """No register depends on the secret."""
    other = z3.BitVec("another secret", 64)
    values = after.values.values()
    return holds(z3.And([value == z3.substitute(value, (secret, other)) for value in values]))


def test_trace_stays_in_the_ring_and_hides_it():
    code, ring = sequences.TRACE_BEFORE_ADDRESS + bytes(4), BEFORE.frame[fmt.FRAME_TRACE_RING]
    after, [address], _ = run(code + sequences.TRACE_AFTER_ADDRESS)
    assert holds(z3.ULE(address - ring, 4 * (fmt.TRACE_SLOTS - 1)))
    assert holds(keeps_all_but(after, "R10", "R11", fmt.FRAME_TRACE_COUNT))
    assert hides(ring, after)
    assert not hides(ring, run(code).after)


def test_entry_hides_the_code_address():
    after, _, _ = run(sequences.ENTRY)
    assert holds(z3.ULT(after.values["R11"], 1 << 32))
    assert hides(BEFORE.values["R11"], after)


@pytest.mark.parametrize(
    ("text", "least", "most"),
    [
        (f"add rax, {fmt.MAX_STEP_UP}", 0, fmt.MAX_STEP_UP),
        (f"sub rax, {fmt.MAX_STEP_DOWN}", -fmt.MAX_STEP_DOWN, 0),
        ("lea rax, [rax-8]", -8, 0),
        ("inc rax", 0, 1),
        ("dec rax", -1, 0),
    ],
)
def test_a_step_moves_by_its_size(text, least, most):
    moved = run(assemble(text)).after.values["RAX"] - BEFORE.values["RAX"]
    assert holds(z3.And(least <= moved, moved <= most))


def test_and_with_any_negative_mask_is_a_step_of_that_size():
    value, mask = z3.BitVecs("value mask", 64)
    moved = (value & mask) - value
    assert holds(z3.And(mask <= moved, moved <= 0), mask < 0)


def test_or_with_any_mask_that_is_not_negative_is_a_step_of_that_size():
    value, mask = z3.BitVecs("value mask", 64)
    moved = (value | mask) - value
    assert holds(z3.And(moved >= 0, moved <= mask), mask >= 0)
