"""Jumps, calls and returns, predicted or not, and the budget."""

from signal import SIGSEGV

import pytest
from differential import BIG_DATA, CODE, CONDITIONS, DATA, LOW_CODE, PAGE, random_state

from ub_eval.silicon.machine import STATUS_FLAGS
from ub_translator.format import ExitReason

OVERFLOW = 0x800
FLAG_PATTERNS = (0, OVERFLOW, STATUS_FLAGS & ~OVERFLOW, STATUS_FLAGS)
HOT = 8  # runs of one path after which the optimiser gives it a copy of its own
SMALL_BUDGET = 4096
TARGET_COUNT = 12  # more than one branch predicts
# Sets rax to the rbx-th of the targets, without touching the flags. Each leaves its own mark.
PICK_TARGET = "lea rdx, [rip+table]; movsxd rax, dword ptr [rdx+rbx*4]; lea rax, [rax+rdx]"
TARGETS = "\n".join(
    [
        *(f"case{n}: lea r9, [r9+{n}]; pushfq; syscall" for n in range(TARGET_COUNT)),
        "table:",
        *(f".long case{n} - table" for n in range(TARGET_COUNT)),
    ]
)
CALLS = {
    "nested": "call 1f; syscall; 1: push rbx; call 2f; pop rbx; ret; 2: lea r10, [r10+1]; ret",
    "two callers": "call 1f; mov r9, rax; call 1f; syscall; 1: lea rax, [rax+rax]; ret",
    "tail call": "call 1f; syscall; 1: push rax; pop rcx; jmp 2f; hlt; 2: ret",
    "through a slot": "lea rax, [rip+2f]; mov [rip+data], rax; call 1f; syscall;"
    "1: jmp [rip+data]; 2: ret",
    "through the stack": "lea r11, [rip+1f]; push r11; call [rsp]; syscall; 1: ret",
    "through the slot that it overwrites": "lea rax, [rip+1f]; mov [rsp-8], rax; call [rsp-8];"
    "syscall; 1: ret",
    "for its own address": "call 1f; 1: pop r10; syscall",
    "changed return address": "call 1f; hlt; syscall; 1: pop rax; lea rax, [rax+1]; push rax; ret",
    "skipped frame": "call 1f; syscall; 1: call 2f; hlt; 2: lea rsp, [rsp+8]; ret",
    "return without a call": "lea rax, [rip+1f]; push rax; ret; hlt; 1: syscall",
    "recursion": "mov ecx, 40; call 1f; syscall; 1: dec ecx; jz 2f; call 1b; inc r9; 2: ret",
    # 0xf2 is bnd, which newer assemblers refuse.
    "prefixes": "lea rax, [rip+2f]; .byte 0xf2; call 1f; syscall; 1: notrack jmp rax; 2: rep ret",
    "thread-local call": ".byte 0x66, 0x66, 0x48; call 1f; syscall; 1: .byte 0xf2; ret",
    "into an instruction": "jmp 1f+1; 1: mov eax, 0x050f5850",
}
ENDLESS_LOOPS = {
    "empty": "1: jmp 1b",
    "flags live throughout": "1: adc rax, rbx; lea r9, [r9+1]; jmp 1b",
    "flags dead": "1: lea r10, [r10+1]; cmp r10, rax; jmp 1b",
    "flags set early": "1: add rax, rbx; push rax; mov r11, [rsp]; pop rcx; jmp 1b",
    "flags set with a push pending": "1: push rax; sub rbx, 3; pop rcx; jmp 1b",
    "flags set in a slot": "1: add r9, r10; jmp 1b",
    "flags set by the stack pointer": "1: inc rax; sub rsp, 8; add rsp, 8; jmp 1b",
    "overflow set": "1: mov al, 127; add al, 1; lea rbx, [rbx+1]; jo 1b",
    "two ways round": "1: inc rax; test al, 1; jz 1b; xor rbx, rax; jmp 1b",
    "indirect": "lea r10, [rip+1f]; 1: lea rax, [rax+1]; jmp r10",
    "calls": "1: call 2f; jmp 1b; 2: lea r11, [r11+1]; ret",
    "returns": "lea rax, [rip+1f]; 1: push rax; lea rbx, [rbx+1]; ret",
    "copies": "1: lea rdi, [rip+data]; mov ecx, 16; rep stosb; inc rax; jmp 1b",
    "copy that falls back into the loop": "lea rdi, [rip+data]; mov ecx, 1; jmp 2f;"
    "1: lea rdi, [rip+data]; mov ecx, 4; rep stosb; 2: inc rax; jmp 1b",
    "long": "1: .rept 300; lea rax, [rax+rbx]; .endr; jmp 1b",
}


def assert_all_completed(outcomes):
    assert all(outcome.completed for outcome in outcomes), outcomes


@pytest.mark.parametrize("condition", CONDITIONS)
def test_conditional_jump(differential, condition):
    text = f"push rax; j{condition} 1f; pop r9; syscall; 1: push r10; syscall"
    states = [random_state(seed) for seed in range(16)]
    outcomes = differential.check(text, states[:1] * HOT, states)
    assert_all_completed(outcomes)
    assert len({outcome.ip for outcome in outcomes}) == 2


@pytest.mark.parametrize("at", [CODE, LOW_CODE], ids=["high", "low"])
@pytest.mark.parametrize("text", CALLS.values(), ids=CALLS)
def test_call_and_return(differential, text, at):
    states = [random_state(seed, flags) for seed, flags in enumerate(FLAG_PATTERNS)]
    for state in states:
        state.ip = at
    for repeats in (1, HOT):
        assert_all_completed(differential.check(text, states[:1] * repeats, states))


@pytest.mark.parametrize("profiled", [1, 2, 5, TARGET_COUNT])
@pytest.mark.parametrize(
    "branch",
    [
        "jmp rax",
        "push rcx; call rax",
        "push rcx; push rax; ret",
        "mov r10, rax; jmp r10",
        "mov [rip+data], rax; call [rip+data]",
    ],
)
def test_jump_table(differential, branch, profiled):
    """Predicted and mispredicted targets, with OF clear and set."""
    traced = [random_state(n, 0, rbx=n) for n in range(profiled)] * (HOT // 2)
    unseen = [random_state(n, f, rbx=n) for n in range(TARGET_COUNT) for f in FLAG_PATTERNS]
    outcomes = differential.check(f"{PICK_TARGET}; {branch}\n{TARGETS}", traced, unseen)
    assert_all_completed(outcomes)
    assert len({outcome.ip for outcome in outcomes}) == TARGET_COUNT


@pytest.mark.parametrize("distance", [-1, 1, 256, 1 << 32, 1 << 46])
@pytest.mark.parametrize("branch", ["jmp rax", "push rax; ret"])
def test_target_close_to_the_predicted_one(differential, branch, distance):
    target = CODE + 0x100
    text = f"{branch}; .org 0x100, 0x90; nop; syscall; .org 0x200, 0xf4; syscall"
    unseen = [
        random_state(0, flags, rax=target ^ distance if distance > 256 else target + distance)
        for flags in FLAG_PATTERNS
    ]
    outcomes = differential.check(text, [random_state(0, 0, rax=target)] * HOT, unseen)
    for outcome in outcomes[-len(unseen) :]:
        assert outcome.completed if distance <= 256 else outcome.reason == ExitReason.MISSING


@pytest.mark.parametrize("branch", ["jrcxz 1f", "loop 1f", "ret 8", "retfq"])
def test_rare_branch_is_exact(differential, branch):
    text = f"lea rax, [rip+1f]; push 0; push rax; {branch}; nop; 1: syscall"
    for count in (0, 1, 2):
        assert differential.outcome(text, random_state(count, rcx=count)).ip > CODE


@pytest.mark.parametrize("text", ENDLESS_LOOPS.values(), ids=ENDLESS_LOOPS)
def test_endless_loop_spends_the_budget(differential, text):
    states = [random_state(seed, flags) for seed, flags in enumerate(FLAG_PATTERNS)]
    outcomes = differential.check(text, states[:1], states[1:], SMALL_BUDGET, endless=True)
    assert {outcome.reason for outcome in outcomes} == {ExitReason.BUDGET}


def test_budget_bounds_the_code_that_runs(differential):
    body = 6  # bytes of the original loop
    for budget in (4096, 65536):
        state = random_state(0, rax=0)
        differential.check("1: lea rax, [rax+1]; jmp 1b", [state], budget=budget, endless=True)
        turns = differential.machine.run_translated(state).state.registers[0]
        assert budget // 200 < turns <= budget // body


def test_long_copies_spend_the_budget(differential):
    state = random_state(0, rbx=0, rdx=BIG_DATA)
    text = "1: mov rdi, rdx; mov ecx, 5000; rep stosb; inc rbx; cmp rbx, 3; jb 1b; syscall"
    outcomes = differential.check(text, [state], budget=SMALL_BUDGET)
    assert {outcome.reason for outcome in outcomes} == {ExitReason.BUDGET}


def test_endless_recursion_overflows_the_stack(differential):
    state = random_state(0, rsp=DATA + PAGE // 4)
    assert differential.outcome("1: push r9; call 1b", state).signal == SIGSEGV


def test_code_that_runs_off_its_mapping(differential):
    text = f"jmp 1f; .org {PAGE - 8}; 1: add rax, rbx; push r9; add rcx, rdx"
    outcome = differential.outcome(text, random_state(0))
    assert outcome.ip >= CODE + PAGE - 8
