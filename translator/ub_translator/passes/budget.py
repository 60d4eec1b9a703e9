"""Charges the budget, so that every cycle pays for its own length and no path runs up much debt."""

from dataclasses import dataclass, field

from ub_translator import format as fmt
from ub_translator import ir, sequences
from ub_translator.analyses.flow import Shape, outermost_loops
from ub_translator.format import ExitReason
from ub_translator.ir import ALWAYS, Block, Op

_SAVE_FLAGS = ir.fixed(sequences.SAVE_FLAGS)
_RESTORE_FLAGS = ir.fixed(sequences.RESTORE_FLAGS)
_CHARGE_SIZE = len(sequences.charge(fmt.MAX_DEBT)) + ir.NEAR_BRANCH_SIZE
_KEEPING_FLAGS_SIZE = _CHARGE_SIZE + _SAVE_FLAGS.debt + _RESTORE_FLAGS.debt
_COLD_DEBT = fmt.MAX_DEBT - 32  # cold code only leaves, so its labels can allow anything

_LONGEST_RUN = 1024  # without a charge
# Debt that is cleared inside a loop is paid again on every way round. So a loop keeps the debt
# that it was entered with, and that is cleared beforehand if it is above these.
_HIGHEST_AT_OUTER_LOOP, _HIGHEST_AT_INNER_LOOP = 512, 1536
# A join bills every way in for the longest, so a quieter one pays for itself past this.
_JOIN_SLACK = 128


@dataclass(slots=True)
class _Account:
    """The state of a walk through one block."""

    debt: int
    floor: int  # the debt at the head of the latest loop
    # The latest operations that a charge can go in front of, the first with dead flags.
    cheap: Op | None = None
    debt_at_cheap: int = 0
    dear: Op | None = None
    charges: dict[Op, int] = field(default_factory=dict)

    def pay_down_to(self, debt: int) -> None:
        """A charge may come early, as credit is allowed between labels."""
        is_near = self.debt - self.debt_at_cheap < _LONGEST_RUN
        op = self.cheap if self.cheap and is_near else self.dear
        if op is None or self.debt <= debt:
            return
        size = _KEEPING_FLAGS_SIZE if op.flags_are_live else _CHARGE_SIZE
        self.charges[op] = self.charges.get(op, size) + self.debt - debt
        self.debt_at_cheap -= self.debt - debt
        self.debt, self.floor = debt, min(self.floor, debt)


def charge_budget(blocks: list[Block], shape: Shape) -> None:
    heads = {block for block in shape.order if shape.is_loop_head(block)}
    loops = outermost_loops(shape)
    accounts: dict[Block, _Account] = {}
    brought: dict[Op, tuple[int, int]] = {}  # the debt and the floor at a forward branch
    for block in shape.order:
        ways = [edge for edge in shape.arrivals[block] if edge.branch in brought]
        floor = 0
        if ways:
            busiest = max(ways, key=lambda edge: edge.branch.weight).branch
            block.debt = max(block.debt, brought[busiest][0])
        for source, branch in ways:
            debt, other_floor = brought[branch]
            is_last = branch.instruction.condition == ALWAYS
            if is_last and busiest.weight and debt > block.debt + _JOIN_SLACK:
                accounts[source].pay_down_to(block.debt)
                debt, other_floor = accounts[source].debt, accounts[source].floor
            block.debt, floor = max(block.debt, debt), max(floor, other_floor)

        account = accounts[block] = _Account(block.debt, block.debt if block in heads else floor)
        for op in block.ops:
            _step(account, op)
            if (target := op.target) is None:
                continue
            if target in accounts:
                account.pay_down_to(target.debt)
                continue
            is_inner = block in loops and loops[block] is loops.get(target)
            highest = _HIGHEST_AT_INNER_LOOP if is_inner else _HIGHEST_AT_OUTER_LOOP
            is_side_entrance = target in loops and not is_inner
            if (target in heads or is_side_entrance) and account.debt > highest:
                account.pay_down_to(0)
            if is_side_entrance:
                loops[target].debt = max(loops[target].debt, account.debt)
            brought[op] = account.debt, account.floor

    for block, account in accounts.items():
        for op, amount in account.charges.items():
            position = block.ops.index(op)
            block.ops[position:position] = _charge(blocks, op, amount)


def _step(account: _Account, op: Op) -> None:
    if op.is_exact:
        if not op.flags_are_live:
            account.cheap = account.dear = op
            account.debt_at_cheap = account.debt
        elif op.r10_is_free:
            account.dear = op
    account.debt += op.instruction.debt
    if account.debt > account.floor + _LONGEST_RUN:
        account.pay_down_to(account.floor)


def _charge(blocks: list[Block], op: Op, amount: int) -> list[Op]:
    payment = ir.fixed(sequences.charge(amount))
    if not op.flags_are_live:
        return [op.before(payment), op.after(ir.exit_for(ExitReason.BUDGET, ir.SIGN), op.ip)]
    leave = Op(ir.exit_for(ExitReason.BUDGET), op.ip, value=op.ip, stack_delta=op.stack_delta)
    spent = op.after(ir.branch(ir.SIGN))
    spent.target = Block(op.ip, [leave.after(_RESTORE_FLAGS), leave], debt=_COLD_DEBT)
    blocks.append(spent.target)
    return [op.before(_SAVE_FLAGS), op.after(payment), spent, op.after(_RESTORE_FLAGS)]
