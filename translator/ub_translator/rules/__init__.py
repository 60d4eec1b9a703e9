"""Rewrite rules: from one program instruction to the steps that stand for it."""

from functools import lru_cache

from iced_x86 import Decoder, FlowControl, Mnemonic

from ub_translator.rules import branches, operands, stack, strings
from ub_translator.rules.steps import HAND_BACK, NO_STEPS, Rule, UnsupportedError
from ub_translator.sequences import ENDBR64

# No program can tell that these did not run. DF is always clear, so `cld` is one of them, and
# `rdssp` does nothing without a shadow stack, with which no slice starts.
_DROPPED = {
    Mnemonic.NOP,
    Mnemonic.ENDBR64,
    Mnemonic.CLD,
    Mnemonic.RDSSPD,
    Mnemonic.RDSSPQ,
    Mnemonic.PREFETCHNTA,
    Mnemonic.PREFETCHT0,
    Mnemonic.PREFETCHT1,
    Mnemonic.PREFETCHT2,
    Mnemonic.PREFETCHW,
}


@lru_cache(maxsize=1 << 17)
def rule_for(code: bytes) -> Rule:
    """Rules hold no address, so one serves every place where the same bytes occur."""
    instruction = Decoder(64, code).decode()
    if instruction.is_invalid or instruction.len != len(code):
        return HAND_BACK
    if instruction.mnemonic in _DROPPED:
        return Rule(NO_STEPS)
    if ENDBR64 in code:
        return HAND_BACK
    try:
        if instruction.flow_control != FlowControl.NEXT:
            return branches.rewrite(instruction, code)
        if instruction.is_stack_instruction:
            return stack.rewrite(instruction)
        if instruction.is_string_instruction:
            return strings.rewrite(instruction)
        return operands.rewrite(instruction)
    except UnsupportedError:
        return HAND_BACK
