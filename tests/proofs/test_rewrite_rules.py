"""The translator's real output equals the original code, for all registers and all memory."""

import re
from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from differential import CODE, CONDITIONS, assemble
from equivalence import compare
from forms import ALLOWED, CODE_NAMES, SHAPES, instance, instances
from iced_x86 import Code, Mnemonic, OpCodeInfo
from symbolic_x86 import NotModelledError

from ub_translator import pieces, sequences
from ub_translator.optimiser import optimise
from ub_translator.profile import Profile
from ub_translator.program import Program, Region
from ub_translator.tracing import translate

RBX = 3
UD2 = b"\x0f\x0b"
MNEMONICS = {value: name.lower() for name, value in vars(Mnemonic).items() if name.isupper()}
# miasm lacks these, or misreads some of their forms. The differential tests run them on the CPU.
NOT_MODELLED = (
    "andn|bextr|blsi|blsmsk|blsr|bzhi|mulx|pdep|pext|sarx|shlx|tzcnt|lzcnt|popcnt|crc32|movbe"
    "|movnti|cmpxchg16b|rdtsc|rdtscp|rdpid|cmov.*"
)


def is_integer(code):
    text = OpCodeInfo(code).instruction_string
    return "mm" not in text.replace("imm", "") and not text.startswith(("F", "K", "VZERO", "VSTM"))


INTEGER = list(filter(is_integer, ALLOWED))


def program_of(code):
    padded = code + UD2 * 2
    region = Region(CODE, CODE + len(padded))
    return padded, Program([region], lambda at, size: padded[at - CODE :][:size])


def prove(code, image_of=lambda program: translate(program, CODE, traced=False)):
    """Returns the ways in which the image can end."""
    padded, program = program_of(code)
    result = compare(padded, CODE, image_of(program))
    assert not result.wrong, f"{code.hex(' ')} differs at {result.wrong}"
    return result.ends


def prove_all(chosen):
    outcomes, lacking = Counter(), Counter()
    for one in chosen:
        try:
            ends = prove(one.code)
        except NotModelledError:
            lacking[MNEMONICS[one.instruction.mnemonic]] += 1
            continue
        outcomes["proved" if ("unsupported", CODE + len(one.code)) in ends else "handed back"] += 1
    print(dict(outcomes), dict(lacking))
    assert not [name for name in lacking if not re.fullmatch(NOT_MODELLED, name)]
    assert outcomes["proved"] > 10 * outcomes["handed back"]
    return lacking


def test_each_integer_form():
    random = Random(1)
    prove_all(one for code in INTEGER for one in random.choices(instances(code, random, 1), k=2))


@pytest.mark.soak
def test_each_integer_form_with_each_special_register():
    random = Random(1)
    prove_all(one for code in INTEGER for one in instances(code, random, 4))


@pytest.mark.parametrize("code", [Code.LEA_R64_M, Code.XADD_RM32_R32], ids=CODE_NAMES.get)
def test_each_shape_of_address(code):
    random = Random(1)
    assert not prove_all(instance(code, random, shape) for shape in SHAPES)


STRAIGHT = [
    *(f"{verb} {what}" for verb in ("push", "pop") for what in ("rax", "rsp", "r9", "r10", "r11")),
    "push -5",
    "push 0x12345678",
    "push qword ptr [rsp+8]",
    "push qword ptr [r10+r11*8]",
    "push qword ptr fs:[8]",
    "pushfq",
    "leave",
    "mov rax, gs:[8]",
    "add gs:[rbx+r10*2+8], r9",
    *(f"{rep}{name}{size}" for rep in ("", "rep ") for name in ("movs", "stos") for size in "bwdq"),
    "nop; cld; endbr64",
    "lea r10w, [r9+r11]",
    "lea r11, [rip+data]",
    "lea eax, [rip+data]",
    "xchg ah, [rbx+rcx]",
    "add byte ptr [rip+data], bh",
    "mov ch, [rsp+1]",
    # These depend on what the instructions before them left.
    "push rax; push r10; pop rbx; mov rcx, [rsp]; pop r11",
    "push rax; mov [rbx], rcx; pop rdx",
    "push rbp; mov rbp, rsp; sub rsp, 32; push r9; leave",
    "push rax; push rax; pop rsp; push rbx",
    "pop rax;" * 16,
    "mov r10, [rbx]; add r10, r11; mov [rcx], r10; lea r9, [r10+r9]",
    "mov r11, rax; mov rbx, [r11]; mov r10b, [r11+1]; mov r11, [r11]; inc r11",
    "movzx ecx, al; mov rax, [rbx+rcx*8]; mov r9, [r10+rcx]; mov rdx, [rcx*4+0x1000]",
    "mov rax, [rbx]; add rbx, 8; and rbx, -16; mov [rbx], rax",
    "mov rax, [rbx]; or rbx, 31; mov [rbx+1], rax; or rbx, -2; mov [rbx], rax",
    "mov r10, rax; lock xadd [rbx], r10; mov rcx, r10",
]


# With a way on that replaces the flags, the optimised tier takes its shorter sequences.
WITH_DEAD_FLAGS = [
    "mov rax, [rbx]",
    "mov rax, [rbx+rcx*8+16]; mov [rbx+rcx*8-8], r9",
    "mov r10, [r10+8]; add [r10], r10",
    "mov rax, [r9+0x2000]; mov rcx, fs:[r11]; mov dl, fs:[r11+1]",
    "lock xadd [rbx+4], r9d",
    "push rbx; sub rsp, 24; mov [rsp+8], rax; mov rbp, rsp; add rsp, 24; pop rcx",
    "sub rsp, 0x400; push rax; sub rsp, 0x400; mov [rsp], rax",
    "mov rbx, rdi; mov rax, [rdi]; mov [rbx], rcx",
    "mov rax, [rip+data]; add [rip+data+8], r9; lock inc qword ptr [rip+data+16]",
    "cmp rax, rcx; mov rdx, [rbx]; setb dl",
    "mov r9d, 7; add r9, rax; cmp ecx, r9d; cmovb rax, r11; mov al, [rbx+r9]",
]


def whole(program):
    return optimise(program, Profile({(CODE,): 9}))


@pytest.mark.parametrize("text", STRAIGHT)
def test_straight_code(text):
    code = assemble(text)
    assert ("unsupported", CODE + len(code)) in prove(code)


@pytest.mark.parametrize("text", WITH_DEAD_FLAGS)
def test_straight_code_whose_flags_are_dead(text):
    code = assemble(f"{text}; cmp eax, 1")
    assert ("unsupported", CODE + len(code)) in prove(code, whole)
    assert sequences.confine(RBX) not in whole(program_of(code)[1]).code or "setb" in text


BRANCHING = {
    **{f"j{condition} 1f; inc rax; 1: syscall": "syscall" for condition in CONDITIONS},
    "push rax; syscall": "syscall",
    "push rax; jmp 1f; ud2; 1: pop rbx; syscall": "syscall",
    "call 1f; ud2; 1: syscall": "syscall",
    # The ways into a join differ in how much they have pushed.
    "push rax; jz 1f; push rbx; 1: pop rcx; syscall": "syscall",
    "call 2f; 1: pop rbx; syscall; 2: jz 1b; add rsp, 8; jmp 1b": "syscall",
    "ret": "indirect",
    "push rbx; ret": "indirect",
    **{
        f"{verb} {target}": "indirect"
        for verb in ("jmp", "call")
        for target in ("rax", "rsp", "r10", "[rsp]", "[r9+r11*8]", "[rip+data]")
    },
    # A budget check where the flags are about to be replaced, and one that must keep them.
    "1: inc rbx; cmp rbx, rcx; jne 1b": "budget",
    "1: push rax; sub ecx, 1; jne 1b": "budget",
    "1: adc rax, r10; dec ecx; jne 1b": "budget",
    "1: rep stosb; jo 1b": "budget",
}


@pytest.mark.parametrize("text", BRANCHING)
def test_branches(text):
    assert BRANCHING[text] in {name for name, _ in prove(assemble(text))}


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("test", ["cmp rdx, 64", "cmp edx, 64", "cmp rdx, -64", "cmp rax, 64"])
def test_an_index_is_cut_short_only_where_the_program_has_bounded_it(test, condition):
    code = assemble(f"{test}; j{condition} 1f; mov al, [rsi+rdx]; syscall; 1: mov [rdi+rdx], al")
    paths = {(CODE, CODE + len(code) - 8): 9, (CODE, CODE + len(code) - 3): 9}
    image = optimise(program_of(code)[1], Profile(paths))
    prove(code, lambda _: image)
    is_bounded = test == "cmp rdx, 64" and condition in ("b", "be", "a", "ae")
    assert (pieces.assemble("mov edx, edx") in image.code) == is_bounded


def predicting(*targets):
    """An optimised image of code whose first block was seen to go to these offsets."""
    profile = Profile({(CODE, CODE + target): 9 for target in targets})
    return lambda program: optimise(program, profile)


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize(
    "branch", ["ret", "jmp rax", "call [rbx]", "call [rsp-8]", "push rcx; jmp r10"]
)
def test_predicted_targets(branch, count):
    code = assemble(f"{branch}; .org 16; inc rax; syscall; .org 32; syscall; .org 48; syscall")
    ends = prove(code, predicting(*(16, 32, 48)[:count]))
    assert sum(name == "syscall" for name, _ in ends) == count
    assert ("indirect", None) in ends


@pytest.mark.parametrize("after", ["", "xor ecx, ecx;"], ids=["live", "dead"])
@pytest.mark.parametrize("branch", ["ret", "jmp rax", "call [rbx]"])
def test_searched_targets(branch, after):
    offsets = range(16, 96, 16)
    code = assemble(f"{branch};" + "".join(f".org {at}; {after} syscall;" for at in offsets))
    ends = prove(code, predicting(*offsets))
    assert sum(name == "syscall" for name, _ in ends) == len(offsets)
    assert ("indirect", None) in ends
    assert sequences.SAVE_FLAGS in predicting(*offsets)(program_of(code)[1]).code


@pytest.mark.parametrize("after", ["", "xor ecx, ecx;"], ids=["live", "dead"])
@pytest.mark.parametrize(
    "setter",
    [
        *("cmp rbx, r9", "test bl, 4", "and ebx, 7", "xor ebx, ecx", "add rax, rcx", "sub ebx, 3"),
        *("add rsp, 8; pop rcx", "sub rsp, 8; push rcx"),
    ],
)
def test_a_guard_makes_the_flags_again(setter, after):
    code = assemble(f"{setter}; jmp rax; .org 16; {after} syscall; .org 32; {after} syscall")
    ends = prove(code, predicting(16, 32))
    assert ("indirect", None) in ends
    assert sum(name == "syscall" for name, _ in ends) == 2
    assert pieces.assemble("lea rcx, [rcx+r11]") not in predicting(16, 32)(program_of(code)[1]).code


@pytest.mark.parametrize(
    ("callee", "ways_out"),
    [
        ("mov rax, [rdi]", set()),
        ("push rbx; sub rsp, 16; mov [rsp], rax; add rsp, 16; pop rbx", set()),
        pytest.param(
            "push rbx; sub rsp, 8; mov [rdi], rax; add rsp, 8; pop rbx",
            {"missing"},
            marks=pytest.mark.soak,
        ),
        ("mov [rsp+4], eax; xor eax, eax", {"missing"}),
        ("cmp rax, 1; mov [rdi], rax", {"indirect"}),
        ("cmp rax, [rdi]; mov [rsp], rax", {"indirect"}),
        ("mov rsp, rbx", {"indirect"}),
    ],
)
def test_a_return_is_checked_unless_nothing_can_have_changed_it(callee, ways_out):
    code = assemble(f"call 1f; test eax, eax; syscall; .org 16; 1: {callee}; ret")
    profile = Profile({(CODE, CODE + 16, CODE + 5): 9})
    ends = prove(code, lambda program: optimise(program, profile))
    assert {name for name, _ in ends} == {"fault", "syscall", *ways_out}


# The program, a piece of its translation, and a wrong piece of the same length.
WRONG = [
    ("push rax", "mov [r9-8], rax", "mov [r9-16], rax"),
    ("mov r10, rax", "mov [rsp+8], rax", "mov [rsp+16], rax"),
    ("mov r10b, 1", "mov r10, [rsp+8]", "mov r10, [rsp+16]"),
    ("mov rax, fs:[rbx+8]", "lea r11, [rbx+r11]", "lea r11, [rbx+r10]"),
    ("stosq", "lea rdi, [rdi+8]", "add rdi, 8"),  # clobbers the flags
    ("mov ch, [rsp+1]", "rorx rcx, r10, 56", "rorx rcx, r10, 48"),
    ("pushfq", "seto al", "setb al"),
    ("1: dec ecx; jne 1b", "add al, 127", "add al, 126"),
    # These end in the right state, but a fault in the middle would show a wrong one.
    ("movsb", "mov [rdi], r11b; lea rsi, [rsi+1]", "lea rsi, [rsi+1]; mov [rdi], r11b"),
    ("leave", "mov r11, [rbp]; lea r9, [rbp+8]", "lea r9, [rbp+8]; mov r11, [rbp]"),
]


@pytest.mark.parametrize(("text", "right", "wrong"), WRONG)
def test_a_wrong_rule_is_refuted(text, right, wrong):
    code, program = program_of(assemble(text))
    image = translate(program, CODE, traced=False)
    right, wrong = pieces.assemble(right), pieces.assemble(wrong)
    assert right in image.code
    assert not compare(code, CODE, image).wrong
    assert compare(code, CODE, replace(image, code=image.code.replace(right, wrong))).wrong


def test_a_wrong_point_is_refuted():
    code, program = program_of(assemble("push rax; mov rcx, [rbx]"))
    image = translate(program, CODE, traced=False)
    faults = [(ip, offset, 0, reason) for ip, offset, _, reason in image.faults]
    assert compare(code, CODE, replace(image, faults=faults)).wrong
