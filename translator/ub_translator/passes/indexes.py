"""Uses an address as it stands where its index is narrow, so that its base is checked only once."""

from ub_translator import format as fmt
from ub_translator import ir
from ub_translator.analyses.flow import Shape
from ub_translator.analyses.ranges import narrow_places
from ub_translator.pieces import Address
from ub_translator.registers import HOST_COUNT, STACK


def keep_narrow_indexes(shape: Shape) -> None:
    for block, states in narrow_places(shape).items():
        for op, narrow in zip(block.ops, states, strict=True):
            address, form = op.instruction.address, op.instruction.form
            if address and address.summed and form and not form.atomic_size:
                direct = _direct(address, narrow)
                if direct:
                    op.instruction = ir.x86(form, op.instruction.registers, direct)


def _direct(address: Address, narrow: int) -> Address | None:
    base, index = address.base, address.index
    if index is None or address.segment or address.truncated:
        return None
    if not narrow >> index & 1:
        if base is None or base == STACK or address.scale > 1 or not narrow >> base & 1:
            return None
        base, index = index, base
    takes_both_scratches = base is not None and min(base, index) >= HOST_COUNT
    if takes_both_scratches or address.displacement < -fmt.MAX_DISP_DOWN:
        return None
    return Address(base, address.displacement, index, address.scale)
