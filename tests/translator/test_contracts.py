"""The checker finds a pass that breaks its contract, and the printer shows every kind of step."""

import pytest

from ub_translator import contracts, ir, pipeline
from ub_translator.optimiser import optimise
from ub_translator.pieces import assemble
from ub_translator.printer import text_of
from ub_translator.profile import Profile
from ub_translator.program import Program, Region

START = 0x10000
LOOP = assemble("top: push r9; mov rax, [r10+rcx*4+8]; pop r9; call rax; jmp top")
CALLEE, RETURN = START + len(LOOP), START + len(LOOP) - 2
CODE = (LOOP + assemble("push rax; sub rcx, 1; jnz skip; pop rax; skip: ret")).ljust(4096, b"\xcc")


def translate():
    program = Program([Region(START, START + 4096)], lambda at, size: CODE[at - START :][:size])
    turns = [(START, CALLEE, *last, RETURN) for last in ([CALLEE + 7], [CALLEE + 8])]
    return optimise(program, Profile({turns[0] + turns[1] + turns[0]: 9}))


@pytest.mark.parametrize(
    ("left_out", "said"),
    [
        ("guards", "a guard is left"),
        ("scratch", "a place that the host lacks"),
        ("flagless", "a guard is unwritten"),
        ("budget", "a cycle without a charge"),
    ],
)
def test_a_pass_that_does_nothing_is_named(monkeypatch, left_out, said):
    idle = [p._replace(run=lambda _: None) if p.name == left_out else p for p in pipeline.PASSES]
    monkeypatch.setattr(pipeline, "PASSES", idle)
    with pytest.raises(contracts.ContractError, match=f"after {left_out}: .*{said}"):
        translate()


def shift_stack(block):
    block.ops[-1].stack_delta += 8


def go_astray(block):
    block.ops[-1] = ir.Op(ir.branch(ir.ALWAYS), target=ir.Block(0, [ir.Op(ir.NOTHING)]))


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda block: block.ops.pop(), "runs off its end"),
        (lambda block: block.ops.insert(1, block.ops[-1]), "cannot run"),
        (go_astray, "leaves the image"),
        (shift_stack, "lags by another amount"),
    ],
)
def test_damage_is_found(damage, said):
    def harm(name, blocks):
        if name == "stack":
            damage(next(block for block in blocks if block.ops[-1].target))

    pipeline.observers.insert(0, harm)
    with pytest.raises(contracts.ContractError, match=f"after stack: .*{said}"):
        translate()


def test_the_printed_form_follows_the_passes():
    texts = {}
    pipeline.observers.append(lambda name, blocks: texts.update({name: text_of(blocks)}))
    translate()
    assert list(texts) == ["lowering", *(one.name for one in pipeline.PASSES)]
    assert "mov rax, [slot10+rcx*4+0x8]" in texts["lowering"]
    assert f"unless mov r11, rax gives {CALLEE:#x}" in texts["lowering"]
    assert "flags dead" in texts["flags"] and "flags dead" not in texts["returns"]
    assert "slot" not in texts["scratch"]
    assert "exit budget" in texts["budget"]
