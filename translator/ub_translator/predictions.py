"""How an indirect branch finds its target among those that the profile saw.

The likeliest are compared in turn. Many of about the same weight are searched by bisection, with
direct branches, which need no defence against a poisoned predictor.
"""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ub_translator import ir, sequences
from ub_translator.graph import Node
from ub_translator.image import NEGATED_ADDRESS
from ub_translator.pieces import Address, assemble
from ub_translator.program import Program, Region
from ub_translator.registers import R10, R11, RAX

MOST_TRIED_IN_TURN = 2  # at the end of a search
_FEWEST_SEARCHED = 4
_WIDEST_SEARCH = 1 << 31  # a comparison takes a 32-bit distance
_COMPARISON = assemble("cmp r11, 0x11223344")[:-4]

# A search turns r11 into the distance from the operation's value, and then saves the flags.
BEGIN_SEARCH = (
    ir.load_value(R10, NEGATED_ADDRESS, is_confined=False),
    ir.lea(R11, Address(R11, index=R10)),
    ir.fixed(sequences.SAVE_FLAGS, 1 << R10 | 1 << RAX, reads_flags=True),
)
END_SEARCH = replace(
    ir.fixed(sequences.RESTORE_FLAGS, 1 << RAX), changes_flags=True, replaces_flags=True
)
END_SEARCH_WITH_DEAD_FLAGS = replace(ir.fixed(ir.move(RAX, R10).code, 1 << RAX), changes_flags=True)


class Plan(NamedTuple):
    guarded: list[int]  # in this order
    searched: list[list[int]]  # each sorted, and within one region, so that it keeps its order


def plan_for(node: Node, program: Program) -> Plan:
    rest = list(node.successors)
    guarded = []
    while rest and 2 * node.counts.get(rest[0], 0) >= sum(node.counts.get(a, 0) for a in rest):
        guarded.append(rest.pop(0))
    regions: defaultdict[Region, list[int]] = defaultdict(list)
    for address in rest:
        regions[program.region_of(address)].append(address)
    searched = [
        sorted(group)
        for group in regions.values()
        if len(group) >= _FEWEST_SEARCHED and max(group) - min(group) < _WIDEST_SEARCH
    ]
    in_a_search = set().union(*searched)
    return Plan(guarded + [address for address in rest if address not in in_a_search], searched)


def middle(node: Node, targets: list[int]) -> int:
    """Where to split them, so that each side is about as likely."""
    sums = list(accumulate(node.counts.get(address, 0) + 1 for address in targets))
    return min(range(1, len(targets)), key=lambda index: abs(2 * sums[index - 1] - sums[-1]))


@lru_cache(maxsize=1 << 12)
def comparison(distance: int) -> ir.Instruction:
    return replace(ir.fixed(_COMPARISON + distance.to_bytes(4, "little")), changes_flags=True)
