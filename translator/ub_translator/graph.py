"""The copies of a program's blocks that a tier has chosen, and the ways between them."""

from dataclasses import dataclass, field

from ub_translator.blocks import SourceBlock
from ub_translator.rules.steps import Flow


@dataclass(eq=False, slots=True)
class Node:
    """One copy of a block. Any copy is correct anywhere; copies differ in what they predict."""

    block: SourceBlock
    is_entry: bool = False
    # By program address. For an indirect branch these are its predictions, likeliest first.
    successors: dict[int, "Node"] = field(default_factory=dict)
    count: int = 0  # how often the profile ran it
    counts: dict[int, int] = field(default_factory=dict)  # and went on to each successor
    has_caller: bool = False  # it is a copy for one chain of calls
    is_general: bool = False  # it serves every caller, those that the profile missed too


def direct_successors(block: SourceBlock) -> list[int]:
    """Where a block can go without leaving the slice or computing an address."""
    if block.flow is Flow.BRANCH:
        return [block.end, block.target]
    if block.flow in (Flow.JUMP, Flow.CALL):
        return [block.target]
    return [block.end] if block.flow in (Flow.NEXT, Flow.REPEAT) else []
