"""Drops, breaks, moves and jumps past each guard in the translator's real output.

A mutant is refused for a reason that fits the guard, or else the oracle must find it safe.
"""

import random
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import fuzzer
from iced_x86 import Decoder, FlowControl, Mnemonic, Register
from image_builder import REGISTERS, Parts, assemble, build
from translations import BASE, both_tiers, glibc, program_of

from ub_daemon.module.verifier import verify
from ub_translator import format as fmt

FUNCTIONS = ("malloc", "free", "qsort_r", "getenv", "fputs", "pthread_mutex_lock", "sem_post")
STRINGS_AND_ATOMICS = (
    "again: mov rdi, [rbx]; rep movsq; mov rdi, rdx; rep stosb; lock xadd [rbx+8], rax;"
    "xchg [rdx], cx; dec rbp; jnz again; ret"
)
FILLER = b"\xf8"  # clc, which changes no fact
UNCONFINED = {
    "base is not confined",
    "label needs a confined register",
    "string pointer is not confined",
}
WITHOUT = {
    "confine": UNCONFINED,
    "mask": UNCONFINED,
    "clamp": UNCONFINED,
    "align": {"atomic access is not aligned"},
    "charge": {"label allows less debt", "too much debt"},
    "entry": {"entry lacks its sequence"},
    "rep": set(),
    "trace": set(),
}
# What is left of a broken sequence is judged as ordinary instructions.
BROKEN = WITHOUT | {
    "confine": {"frame access not allowed", "base is not confined"},
    "clamp": {"frame access not allowed"},
    "align": {"atomic access is not aligned", "base is not confined"},
    "charge": {"frame access not allowed", *WITHOUT["charge"]},
    "rep": {"frame access not allowed"},
    "trace": {"frame access not allowed"},
}
CONFINING = ("confine", "mask", "clamp")
PAST = WITHOUT | {kind: {"label needs a confined register"} for kind in CONFINING}


class Guard(NamedTuple):
    kind: str
    start: int
    end: int
    register: int = 0  # the set of one that it confines


def patterns():
    """The kind, the first bytes, the length and the confined register of every guard."""

    def whole(kind, text, register=0):
        code = build(text).code
        return kind, code, len(code), register

    yield whole("entry", ".entry")
    for number, name in enumerate(REGISTERS):
        for kind in CONFINING:
            yield whole(kind, f".{kind} {name}", 1 << number)
    for size in (1, 2, 4, 8):
        yield whole("align", f".align {2 * size}", 1 << 11)
        yield whole("rep", f".rep movs {size}")
        yield whole("rep", f".rep stos {size}")
    for kind, text in (
        ("charge", ".charge 1 0"),
        ("charge", ".charge 999 0"),
        ("trace", ".trace"),
    ):
        code = build(text).code
        yield kind, code[:5], len(code), 0


PATTERNS = list(patterns())


class Subject:
    def __init__(self, image):
        self.parts = Parts(
            image.code, list(image.entries.items()), image.faults, image.exits, labels=image.labels
        )
        self.instructions = list(Decoder(64, image.code))
        self.label_offsets = {label[0] for label in image.labels}
        self.guards = [
            Guard(kind, instruction.ip, instruction.ip + length, register)
            for instruction in self.instructions
            for kind, first_bytes, length, register in PATTERNS
            if image.code.startswith(first_bytes, instruction.ip)
        ]

    def within(self, start, end):
        return [one for one in self.instructions if start <= one.ip < end]

    def patched(self, start, code):
        old = self.parts.code
        return replace(self.parts, code=old[:start] + code + old[start + len(code) :])

    def dropped(self, start, end):
        return self.patched(start, FILLER * (end - start))

    def needs(self, guard):
        return verify(self.dropped(guard.start, guard.end).pack()).refusal is not None

    def moved_late(self, guard):
        """To just after the first access that it protects, if only straight code lies between."""
        for one in self.within(guard.end, guard.end + 64):
            if one.ip in self.label_offsets or one.flow_control != FlowControl.NEXT:
                break
            base = one.memory_base - Register.RAX
            if base >= 0 and 1 << base == guard.register and one.mnemonic != Mnemonic.LEA:
                code = self.parts.code
                late = code[guard.end : one.next_ip] + code[guard.start : guard.end]
                return self.patched(guard.start, late)
        return None

    def with_jump(self, start, label):
        """Inserts a `je` at `start`, to a new label that is given by its old offset."""

        def moved(offset):
            return offset + 2 * (offset > start)

        code = bytearray(self.parts.code)
        code[start:start] = [0x74, label[0] - start]
        for one in self.instructions:
            if one.flow_control not in (FlowControl.NEXT, FlowControl.INTERRUPT):
                size, end = 1 if one.len == 2 else 4, moved(one.next_ip)
                target = (one.near_branch64 + (1 << 63)) % (1 << 64) - (1 << 63)
                code[end - size : end] = ((moved(target) - end) % 256**size).to_bytes(
                    size, "little"
                )
        labels = {old[0]: old for old in (*self.parts.labels, label)}.values()
        return replace(
            self.parts,
            code=bytes(code),
            entries=[(ip, moved(offset)) for ip, offset in self.parts.entries],
            labels=sorted((moved(offset), *facts) for offset, *facts in labels),
        )

    def mutants(self, guard):
        """Each with its name and the refusals that fit it."""
        kind, start, end, register = guard
        yield "dropped", self.dropped(start, end), WITHOUT[kind]
        instructions = self.within(start, end)
        for one in instructions if len(instructions) > 1 else ():
            yield "broken", self.dropped(one.ip, one.next_ip), BROKEN[kind]
        is_needed = register and self.needs(guard)
        if is_needed and (late := self.moved_late(guard)):
            yield "moved", late, WITHOUT[kind]
        if kind != "entry" and len(instructions) > 1:
            inside = (instructions[-1].ip, 0, 0, fmt.MAX_DEBT)
            refusal = "label is inside an instruction or sequence"
            yield "entered", self.with_jump(start, inside), {refusal}
        if kind == "charge" or is_needed:
            after = (end, register, 0, 0 if kind == "charge" else fmt.MAX_DEBT - 100)
            yield "jumped past", self.with_jump(start, after), PAST[kind]


def subjects():
    generator = random.Random(1)
    program, functions = glibc()
    places = [(program, functions[name]) for name in FUNCTIONS]
    places.append((program_of(assemble(STRINGS_AND_ATOMICS)), BASE))
    for program, entry in places:
        yield from map(Subject, both_tiers(program, entry, generator, limit=80))


def test_no_mutant_escapes():
    refused, survivors = Counter(), []
    for subject in subjects():
        assert verify(subject.parts.pack()).refusal is None
        for guard in subject.guards:
            for name, mutant, fitting in subject.mutants(guard):
                refusal = verify(mutant.pack()).refusal
                if refusal is None:
                    # A guard may be there for exactness alone, or may come early.
                    is_spare = guard.kind == "align" and not subject.needs(guard)
                    assert name == "dropped" or guard.kind == "charge" or is_spare, (name, guard)
                    survivors.append(mutant.pack())
                else:
                    assert refusal in fitting, (name, guard)
                    refused[guard.kind, name] += 1

    print(f"{refused.total()} refused, {len(survivors)} accepted: {refused}")
    for kind in (*CONFINING, "align"):
        assert all(refused[kind, name] for name in ("dropped", "moved", "jumped past"))
    assert all(refused[kind, "broken"] for kind in BROKEN.keys() - {"mask", "entry"})
    assert refused["charge", "dropped"] and refused["charge", "jumped past"]
    outcome = fuzzer.execute(survivors, runs=100)
    outcome.assert_clean()
    assert outcome.totals["accepted"] >= len(set(survivors))
