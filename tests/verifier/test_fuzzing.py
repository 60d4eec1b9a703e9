"""Coverage-guided fuzzing of the parser and the verifier, judged by the oracle."""

import random
import subprocess

import fuzzer
import pytest
from image_builder import build_body
from verifier_cases import CASES

OUTSIDE = "an access is outside user space and its guards"
UNPAID = "a look-up leaves a debt unpaid"
WILD_AT_A_PAUSE = "a pause takes a wild register for confined"
# A bug to plant in lkm/, and each thing that the oracle may meet first because of it.
SABOTAGE = {
    "any base": ("verifier.c", "insn->base & ~facts->confined", "0", OUTSIDE),
    "wide index": ("verifier.c", "index & ~facts->small", "index & ~facts->confined", OUTSIDE),
    "any displacement": ("verifier.c", "insn->displacement < -UB_MAX_DISP_DOWN", "0", OUTSIDE),
    "wide constant": ("verifier.c", "BIT(UB_ADDRESS_BITS)", "BIT(49)", OUTSIDE),
    "trusted label": ("verifier.c", "label->confined & ~facts->confined", "0", OUTSIDE),
    "unnamed write": (
        "decoder.c",
        "out->written |= opcode->also_written;",
        "",
        OUTSIDE,
        WILD_AT_A_PAUSE,
    ),
    "any string": ("verifier.c", "sequence->registers & ~facts->confined", "0", OUTSIDE),
    "free loop": (
        "verifier.c",
        "facts->debt > label->debt",
        "0",
        "the slice outruns its budget",
    ),
    "free lookup": (
        "verifier.c",
        "DIV_ROUND_UP(walk->facts.debt, UB_DEBT_STEP)",
        "0",
        UNPAID,
    ),
    "wide bit offset": (
        "verifier.c",
        "insn->read != UB_R10 || !facts->r10_is_byte",
        "insn->read != UB_R10",
        "a bit offset reaches past its operand",
    ),
    "refund": ("verifier.c", "sequence->amount < 1 ||", "", "the budget grows"),
    "split lock": (
        "verifier.c",
        "facts->alignment < insn->atomic_size",
        "0",
        "a locked access is not aligned",
    ),
    "written fs base": (
        "verifier.c",
        "return insn->only_reads_memory;",
        "return true;",
        "a constant of the frame is written",
    ),
    "wide slot": (
        "verifier.c",
        "!insn->accesses_memory || insn->may_trap ||",
        "!insn->accesses_memory ||",
        "a trap has no exception table entry",
    ),
    "clamp of another register": (
        "sequences.c",
        "REX(n), 0x0f, 0x47, FROM(n, UB_FRAME_POISON));",
        "REX(n), 0x0f, 0x47) && at->size - at->offset >= 3 && (at->offset += 3);",
        OUTSIDE,
        "rsp changes",
    ),
    "mask that is small": (
        "verifier.c",
        "forget(facts, sequence->registers);",
        "mark_small(facts, sequence->registers);",
        OUTSIDE,
    ),
    "aligned constant": (
        "verifier.c",
        "address |= 16;",
        "address = 16;",
        "a locked access is not aligned",
    ),
    "read rsp": (
        "verifier.c",
        "(insn->read | insn->written) & UB_RSP",
        "insn->written & UB_RSP",
        "a kernel address is read",
    ),
    "unlinked trap": (
        "verifier.c",
        " || insn->may_trap ?",
        " ?",
        "a trap has no exception table entry",
    ),
}
QUICK = ("wide index", "free loop", "split lock")


def recipes():
    generator = random.Random(1)
    return [generator.randbytes(16 * generator.randint(1, 12)) for _ in range(200)]


def check_fuzzing(inputs):
    outcome = fuzzer.fuzz([*recipes(), *(case.image() for case in CASES)], inputs)
    outcome.assert_clean()
    totals = outcome.totals
    print(totals)
    assert totals["inputs"] >= inputs
    assert totals["accepted"] > inputs / 10
    assert totals["accesses"] > inputs / 10
    assert totals["lookups"] > inputs / 100


def test_accepted_cases_stay_in_the_sandbox():
    images = [case.image() for case in CASES if case.refusal is None]
    outcome = fuzzer.execute(images, runs=200)
    outcome.assert_clean()
    assert outcome.totals["accepted"] >= len(images)


def test_fuzzing():
    check_fuzzing(100_000)


@pytest.mark.soak
def test_ten_million_inputs():
    check_fuzzing(10_000_000)


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[] if n in QUICK else pytest.mark.soak) for n in SABOTAGE]
)
def test_a_planted_bug_is_found(name):
    """From random recipes alone: the cases would give the answer away."""
    sabotage, violations = SABOTAGE[name][:3], SABOTAGE[name][3:]
    assert fuzzer.fuzz(recipes(), 1_000_000, sabotage).violation in violations


def test_each_bug_still_has_a_place_to_be_planted():
    for name, (file, *bug) in SABOTAGE.items():
        assert fuzzer.planted(file, *bug[:2]) != (fuzzer.VERIFIER / file).read_text(), name


def test_the_oracle_does_not_take_a_decoders_word_on_rsp(compile_c):
    step = """#include "cpu.h"
    int main(int count, char **words) {
        ZydisDecodedInstruction one_byte = { .length = count - 1 };
        return !cpu_step(&(struct cpu){ 0 }, (uint8_t *)words[1], &one_byte, false);
    }"""
    program = compile_c(step, fuzzer.HERE / "cpu.c", f"-I{fuzzer.HERE}")
    nop, push = (subprocess.run([program, x], capture_output=True) for x in (b"\x90", b"\x50"))
    assert (nop.returncode, push.stderr) == (0, b"violation: the CPU moves rsp\n")


def test_an_images_control_word_does_not_reach_the_fuzzer():
    """libFuzzer picks its next input with x87 arithmetic, which would trap."""
    image = build_body("mov ebx, 0; fldcw [rbx]").pack()
    outcome = fuzzer.fuzz([image], 5000)
    outcome.assert_clean()
    assert outcome.totals["accesses"]


def test_the_oracle_sees_unpaid_drift():
    walk = "sub rbx, 2048;" * 60
    image = build_body(f"mov ebx, 0; {walk} mov [rbx], al").pack()
    sabotage = ("verifier.c", "return step < 0 ?", "return 0 ?")
    assert fuzzer.execute([image], runs=2, sabotage=sabotage).violation == OUTSIDE
