"""From a graph to blocks of operations. A run of nodes with one way in becomes one block."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache
from itertools import pairwise

from ub_translator import format as fmt
from ub_translator import ir, predictions, sequences
from ub_translator.format import ExitReason
from ub_translator.graph import Node, direct_successors
from ub_translator.image import ADDRESS, ADDRESS_LOW_HALF
from ub_translator.ir import ALWAYS, Block, Instruction, Kind, Op, fixed
from ub_translator.pieces import assemble
from ub_translator.program import Program
from ub_translator.registers import R10, R11, RCX, RDI, RSI, SCRATCH_MASK
from ub_translator.rules.steps import INDIRECT_FLOWS, Flow

# The guard of a return that has one caller, and so fails only if the stack was changed.
MATCHED_RETURN = replace(ir.load(R11, ir.on_stack(0)), kind=Kind.GUARD, reads_flags=True)

_ENTRY = fixed(sequences.ENTRY, 1 << R11)
_TRACE = (
    replace(fixed(sequences.TRACE_BEFORE_ADDRESS + bytes(4)), relocation=ADDRESS_LOW_HALF),
    fixed(sequences.TRACE_AFTER_ADDRESS, SCRATCH_MASK),
)
_CONFINE_TARGET = fixed(sequences.confine(R11), 1 << R10, may_trap=True)
_RESTORE_COUNT = ir.move(RCX, R10)


def lower(program: Program, nodes: list[Node], *, traced: bool, entries_apart: bool) -> list[Block]:
    """The blocks keep the order of the nodes, with those that should rarely run at the end.

    An entry forgets all facts. With `entries_apart`, code that arrives from inside goes round it.
    """
    lowering = _Lowering(program, nodes)
    for node, following in zip(nodes, [*nodes[1:], None], strict=True):
        lowering.add(node, following, traced, entries_apart)
    hot = [one for block in lowering.blocks for one in (lowering.ways_in.get(block), block) if one]
    return hot + lowering.cold_blocks


@lru_cache(maxsize=1 << 12)
def _guard(load_target: Instruction) -> Instruction:
    return replace(load_target, kind=Kind.GUARD, reads_flags=True)


@cache
def _repeat(operation: str, size: int) -> tuple[Instruction, Instruction]:
    """One leaves rcx zero if the count is within the limit. The other is the copy."""
    count_bits = (fmt.MAX_REP_BYTES // size - 1).bit_length()
    test = assemble(f"mov r10, rcx; mov r11d, {count_bits}; shrx rcx, rcx, r11")
    written = SCRATCH_MASK | 1 << RCX
    copy = fixed(sequences.repeat(operation, size), written | 1 << RSI | 1 << RDI, may_trap=True)
    return fixed(test, written), replace(copy, stores=True, debt=copy.debt + fmt.REP_DEBT)


def _placed(patterns: Iterable[Op], ip: int, is_origin: bool, weight: int = 0) -> list[Op]:
    ops = []
    for pattern in patterns:
        instruction, value = pattern.instruction, ip + pattern.value
        if instruction.relocation and value >> fmt.ADDRESS_BITS:
            instruction = ir.load_value(instruction.registers[0], ADDRESS, is_confined=False)
        ops.append(
            Op(instruction, ip, False, is_origin, pattern.stack_move, value, ip, None, weight)
        )
    return ops


class _Lowering:
    def __init__(self, program: Program, nodes: list[Node]) -> None:
        self._plans = {
            node: predictions.plan_for(node, program)
            for node in nodes
            if node.block.flow in INDIRECT_FLOWS
        }
        self._arrivals = Counter(later for node in nodes for later in node.successors.values())
        continued = {
            following
            for node, following in pairwise(nodes)
            if self._arrivals[following] == 1
            and not following.is_entry
            and self._falls_into(node, following)
        }
        self._heads = {
            node: Block(node.block.start, is_general=node.is_general)
            for node in nodes
            if node not in continued
        }
        self.blocks: list[Block] = []
        self.cold_blocks: list[Block] = []
        self.ways_in: dict[Block, Block] = {}  # where a search is the only one, so it falls in

    def _falls_into(self, node: Node, following: Node | None) -> bool:
        if plan := self._plans.get(node):
            return bool(plan.guarded) and node.successors[plan.guarded[0]] is following
        return following in node.successors.values()

    def add(self, node: Node, following: Node | None, traced: bool, entries_apart: bool) -> None:
        source, start = node.block, node.block.start
        if head := self._heads.get(node):
            self.blocks.append(head)
            if node.is_entry and entries_apart and self._arrivals[node]:
                jump = Op(ir.branch(ALWAYS), start, True, target=head)
                self.cold_blocks.append(Block(start, [Op(_ENTRY, start), jump], is_entry=True))
            elif node.is_entry:
                head.is_entry = True
                head.ops.append(Op(_ENTRY, start))
        ops = self.blocks[-1].ops
        if traced:
            ops += (Op(part, start, value=start, anchor=start) for part in _TRACE)

        flow = source.flow
        for ip, rule in source.rules[:-1] if flow in INDIRECT_FLOWS else source.rules:
            placed = _placed(rule.steps, ip, True, node.count)
            placed[0].is_exact = True
            ops += placed

        last = source.last_address
        if flow is Flow.BRANCH and source.target != source.end:
            self._add_branch(node, following, ops)
        elif flow in INDIRECT_FLOWS:
            self._add_indirect(node, ops)
        elif flow is Flow.SYSCALL:
            ops.append(Op(ir.load_value(R11, ADDRESS), last, value=source.end, anchor=last))
            ops.append(Op(ir.leave_for(fmt.TARGET_SYSCALL), last))
        elif flow is Flow.HAND_BACK:
            ops.append(Op(ir.exit_for(ExitReason.UNSUPPORTED), last, value=last))
        else:
            if flow is Flow.REPEAT:
                ops = self._add_repeat(node, ops)
            self._go(ops, node, direct_successors(source)[0])

    def _go(self, ops: list[Op], node: Node, address: int, condition: int = ALWAYS) -> None:
        successor = node.successors.get(address)
        ip = address if condition == ALWAYS else node.block.last_address
        if successor is None:
            ops.append(Op(ir.exit_for(ExitReason.MISSING, condition), ip, value=address))
        elif head := self._heads.get(successor):
            # The general layer's counts are those of all copies, and it runs far less often.
            is_way_back = node.is_general and not successor.is_general
            weight = 0 if is_way_back else node.counts.get(address, 0)
            ops.append(Op(ir.branch(condition), ip, True, target=head, weight=weight))

    def _add_branch(self, node: Node, following: Node | None, ops: list[Op]) -> None:
        """Falls into the next node if either way leads there, or else jumps to the likelier."""
        source = node.block
        condition, first, second = source.last.condition, source.target, source.end
        if self._falls_into(node, following):
            is_reversed = node.successors.get(first) is following
        else:
            is_reversed = next(iter(node.successors), first) == second
        if is_reversed:
            condition, first, second = condition ^ 1, second, first
        self._go(ops, node, first, condition)
        self._go(ops, node, second)

    def _add_indirect(self, node: Node, ops: list[Op]) -> None:
        """Guards and searches for the predictions, and the module's table for the rest."""
        source, plan = node.block, self._plans[node]
        ip = source.last_address
        load_target, *rest = source.last.steps
        guard = _guard(load_target.instruction)
        if node.has_caller and source.flow is Flow.RETURN and len(node.successors) == 1:
            guard = MATCHED_RETURN
        is_first, others = True, sum(node.counts.values())
        for address in plan.guarded:
            otherwise = Block(ip)
            self.cold_blocks.append(otherwise)
            others -= node.counts.get(address, 0)
            ops.append(Op(guard, ip, is_first, is_first, 0, address, address, otherwise, others))
            ops += _placed(rest, ip, is_first, node.counts.get(address, 0))
            self._go(ops, node, address)
            ops, is_first = otherwise.ops, False
        for targets in plan.searched:
            otherwise = Block(ip, [Op(predictions.END_SEARCH, ip)])
            ops.append(Op(load_target.instruction, ip, is_first, is_first))
            ops += (
                Op(x, ip, value=targets[0], anchor=targets[0]) for x in predictions.BEGIN_SEARCH
            )
            self._search(node, ops, targets, targets[0], otherwise)
            self.cold_blocks.append(otherwise)
            ops, is_first = otherwise.ops, False
        # The CPU reports a wild target at the branch, so that must fault before the push or pop.
        ops += [Op(load_target.instruction, ip, is_first, is_first), Op(_CONFINE_TARGET, ip)]
        ops += [*_placed(rest, ip, is_first), Op(ir.leave_for(fmt.TARGET_INDIRECT), ip)]

    def _search(
        self, node: Node, ops: list[Op], targets: list[int], base: int, otherwise: Block
    ) -> None:
        ip = node.block.last_address
        is_compared = not ops  # by the branch that leads here
        while len(targets) > predictions.MOST_TRIED_IN_TURN:
            split = predictions.middle(node, targets)
            targets, higher, above = targets[:split], targets[split:], Block(ip)
            weight = sum(node.counts.get(address, 0) for address in higher)
            ops.append(Op(predictions.comparison(higher[0] - base), ip))
            ops.append(Op(ir.branch(ir.NOT_BELOW), ip, target=above, weight=weight))
            self.cold_blocks.append(above)
            self._search(node, above.ops, higher, base, otherwise)
            is_compared = False
        for address in targets:
            if not is_compared:
                ops.append(Op(predictions.comparison(address - base), ip))
            found, weight = self._found(node, address), node.counts.get(address, 0)
            ops.append(Op(ir.branch(ir.EQUAL), ip, target=found, weight=weight))
            is_compared = False
        ops.append(Op(ir.branch(ALWAYS), ip, target=otherwise))

    def _found(self, node: Node, address: int) -> Block:
        ip, successor = node.block.last_address, node.successors[address]
        found = Block(ip, [Op(predictions.END_SEARCH, ip)])
        found.ops += _placed(node.block.last.steps[1:], ip, False, node.counts.get(address, 0))
        self._go(found.ops, node, address)
        if self._arrivals[successor] == 1:
            self.ways_in[self._heads[successor]] = found
        else:
            self.cold_blocks.append(found)
        return found

    def _add_repeat(self, node: Node, ops: list[Op]) -> list[Op]:
        """Hands a long copy back, since interrupts are off while it runs."""
        ip = node.block.last_address
        test, copy = _repeat(*node.block.last.repeat)
        short = Block(ip, [Op(_RESTORE_COUNT, ip), Op(copy, ip)])
        self.blocks.append(short)
        ops += [Op(test, ip), Op(ir.branch(ir.RCX_IS_ZERO), ip, target=short, weight=1)]
        # The flags need not outlive this exit, as the copy does not read them.
        too_long = ir.exit_for(ExitReason.UNSUPPORTED, reads_flags=False)
        ops += [Op(_RESTORE_COUNT, ip), Op(too_long, ip, value=ip)]
        return short.ops
