"""Proves that an image can end a slice only in a state that the original code passes through.

Both sides run symbolically along every path, with loops unrolled. Each exit of the image, and
each instruction that may trap, must then match the original at that address in every register,
every status flag and all of memory. In an optimised image, flags that are dead need not match.

A run goes on past an access only if it is not in the guard below, where every access traps.
"""

from dataclasses import replace
from typing import NamedTuple

import z3
from dead_flags import flags_are_dead
from iced_x86 import Decoder, Mnemonic, Register
from symbolic_x86 import FLAGS, REGISTERS, State, address_of, decode, execute, holds, word

from ub_daemon.module.verifier import LinkKind, verify
from ub_translator import format as fmt
from ub_translator.format import ExitReason

LOW_MASK = (1 << fmt.ADDRESS_BITS) - 1
SLOTS = {"R9": fmt.FRAME_R9, "R10": fmt.FRAME_R10, "R11": fmt.FRAME_R11}
TURNS = 2  # of a loop
SYSCALL_SIZE = 2


class Moment(NamedTuple):
    """Where the program is, and in what state, if the conditions hold."""

    conditions: tuple
    ip: z3.BitVecRef
    state: State
    name: str = ""


def entering(program):
    """The host's state at an entry, as docs/image-format.md gives it."""
    frame = {slot: program.values[name] for name, slot in SLOTS.items()} | {
        fmt.FRAME_FS_BASE: program.values["FS"],
        fmt.FRAME_LOW_MASK: word(LOW_MASK),
        fmt.FRAME_HIGH_MASK: word(~LOW_MASK),
        fmt.FRAME_GS_BASE: program.values["GS"],
        fmt.FRAME_FLAGS: word(0x202),
        fmt.FRAME_POISON: word(fmt.POISON),
        fmt.FRAME_BUDGET: z3.BitVec("budget", 64),
        fmt.FRAME_TRACE_COUNT: z3.BitVec("trace count", 64),
        fmt.FRAME_TRACE_RING: z3.BitVec("trace ring", 64),
    }
    stack, text = z3.BitVecs("kernel_stack kernel_text", 64)
    host = program.having(RSP=stack, R9=program.values["RSP"], R10=word(0), R11=text)
    return replace(host, frame=frame)


def leaving(host, stack_delta):
    slots = {name: host.frame[slot] for name, slot in SLOTS.items()}
    return State(host.values, host.memory).having(RSP=host.values["R9"] + stack_delta, **slots)


def _ways(conditions, ip, candidates):
    """The addresses among `candidates` that `ip` can be, each with its conditions."""
    if z3.is_bv_value(ip):
        return [(conditions, ip.as_long())]
    possible = [address for address in candidates if not holds(ip != address, *conditions)]
    return [((*conditions, ip == address), address) for address in possible]


def original_moments(code, start, block_starts):
    pending = [((), (start,), State.arbitrary())]
    while pending:
        conditions, path, state = pending.pop()
        yield Moment(conditions, word(path[-1]), state)
        if not start <= path[-1] < start + len(code) or path.count(path[-1]) > TURNS + 1:
            continue
        instruction, encoded = decode(code, path[-1], start)
        if instruction.mnemonic in (Mnemonic.UD2, Mnemonic.SYSCALL):
            continue
        state, ip = execute(instruction, encoded, state)
        candidates = {instruction.near_branch_target, instruction.next_ip}
        if not instruction.near_branch_target and not z3.is_bv_value(ip):
            yield Moment(conditions, ip, state)
            candidates = block_starts
        pending += [(how, (*path, to), state) for how, to in _ways(conditions, ip, candidates)]


class _ImageRun:
    def __init__(self, image):
        verdict = verify(image.pack())
        assert verdict.refusal is None, verdict
        self.code, self.points = image.code, image.faults + image.exits
        self.links = {link.offset: link for link in verdict.links if link.kind != LinkKind.CHARGE}

    def at_point(self, conditions, number, host):
        ip, _, stack_delta, reason = self.points[number]
        return Moment(conditions, word(ip), leaving(host, stack_delta), ExitReason(reason).label)

    def at_exit(self, conditions, link, host):
        if link.kind == LinkKind.POINT:
            return self.at_point(conditions, link.point, host)
        ip = host.values["R11"] - (SYSCALL_SIZE if link.kind == LinkKind.SYSCALL else 0)
        return Moment(conditions, z3.simplify(ip), leaving(host, 0), link.kind.name.lower())

    def moments(self, entry):
        pending = [((), (entry,), entering(State.arbitrary()))]
        while pending:
            conditions, path, host = pending.pop()
            if path.count(path[-1]) > TURNS:
                continue
            instruction, encoded = decode(self.code, path[-1])
            fault = self.links.get(instruction.ip)
            # The module needs a CPU that has these two, so their entries are never used.
            if fault and instruction.mnemonic not in (Mnemonic.LAHF, Mnemonic.SAHF):
                yield self.at_point(conditions, fault.point, host)

            last_field = self.links.get(instruction.next_ip - 4) if instruction.len > 4 else None
            if last_field and last_field.kind == LinkKind.PROBE:
                passes = address_of(instruction, host) == 0
                host = host.having(R10=z3.BitVec(f"probed at {len(path)}", 64))
                pending.append(((*conditions, passes), (*path, instruction.next_ip), host))
                continue

            if fault and instruction.memory_base in (Register.R10, Register.R11):
                conditions += (z3.ULT(address_of(instruction, host), -fmt.GUARD_BELOW % (1 << 64)),)
                host = _with_clamps_undone(conditions, host)

            after, ip = execute(instruction, encoded, host)
            if instruction.mnemonic in (Mnemonic.PEXT, Mnemonic.AND):
                after = _with_old_terms(conditions, host, after)
            candidates = {instruction.near_branch_target, instruction.next_ip}
            for how, to in _ways(conditions, ip, candidates):
                if last_field and to != instruction.next_ip:
                    yield self.at_exit(how, last_field, after)
                else:
                    pending.append((how, (*path, to), after))


def _with_old_terms(conditions, before, after):
    """A mask that is proved to change nothing is left out, which keeps later proofs small."""
    unchanged = {
        name: old
        for name, old in before.values.items()
        if not old.eq(after.values[name]) and holds(old == after.values[name], *conditions)
    }
    return after.having(**unchanged)


def _with_clamps_undone(conditions, host):
    """The same, for a clamp whose access did not trap."""
    undone = {
        name: arm
        for name in ("R10", "R11")
        if z3.is_app_of(value := host.values[name], z3.Z3_OP_ITE)
        for arm in value.children()[1:]
        if holds(value == arm, *conditions)
    }
    return host.having(**undone)


def _is_same(one, other, names):
    same = [one.state.values[name] == other.state.values[name] for name in names]
    return z3.And(one.ip == other.ip, one.state.memory == other.state.memory, *same)


class Result(NamedTuple):
    wrong: list  # the ends that the original does not pass through
    ends: set  # all of them, as (name, ip), where ip is None if it is computed


def compare(code, start, image):
    def read(address, size):
        return code[address - start :][:size]

    block_starts = {ip for _, ip in image.origins}
    originals = list(original_moments(code, start, block_starts))
    return_sites = [one.next_ip for one in Decoder(64, code, ip=start) if one.is_call_near]
    # A call to any other target leaves by the table, where the flags must be exact.
    called = image.entries.keys() - {start}
    result = Result([], set())
    for moment in _ImageRun(image).moments(image.entries[start]):
        end = (moment.name, moment.ip.as_long() if z3.is_bv_value(moment.ip) else None)
        is_inexact = (
            image.optimised and end[1] and flags_are_dead(read, end[1], return_sites, called=called)
        )
        names = REGISTERS if is_inexact else (*REGISTERS, *FLAGS)
        matches = [
            z3.And(*original.conditions, _is_same(moment, original, names))
            for original in originals
            if not z3.is_false(z3.simplify(original.ip == moment.ip))
        ]
        result.ends.add(end)
        if not holds(z3.Or(matches), *moment.conditions):
            result.wrong.append(end)
    return result
