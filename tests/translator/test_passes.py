"""Each optimisation happens, and the code is still exact on the ways that the profile missed."""

from collections import Counter
from signal import SIGSEGV

import pytest
from differential import CODE, DATA, PAGE, WILD_POINTERS, random_state
from iced_x86 import Decoder

from ub_eval.silicon import breakdown
from ub_eval.silicon.listing import assembly
from ub_translator.format import ExitReason

POINTER = DATA + PAGE
HOT = 8


def optimised_lines(differential):
    [image] = (image for _, image in differential.machine.tiers.images if image.optimised)
    return [assembly(one) for one in Decoder(64, image.code)]


def hot_path(differential):
    """Up to the first syscall."""
    lines = optimised_lines(differential)
    return lines[: lines.index("jmp syscall")]


def test_a_short_loop_shares_a_charge_between_turns(differential):
    text = "nop; 1: add rax, [rbx]; add rbx, 8; sub ecx, 1; jnz 1b; syscall"
    unseen = [random_state(count, rbx=POINTER, rcx=count) for count in range(1, 10)]
    outcomes = differential.check(text, [random_state(0, rbx=POINTER, rcx=99)] * HOT, unseen)
    assert all(outcome.completed for outcome in outcomes)
    lines = hot_path(differential)
    assert lines.count("add rax, [rbx]") == 4
    assert sum(line.startswith("sub qword ptr [rsp+") for line in lines) == 1
    turns = lines[lines.index("add rax, [rbx]") :]
    assert not any(line.startswith("and rbx") for line in turns)  # the way in has checked it


@pytest.mark.parametrize("wild", WILD_POINTERS.values(), ids=WILD_POINTERS)
def test_a_check_that_comes_early_and_fails_is_no_hand_back(differential, wild):
    text = "nop; mov rbx, rdi; test esi, esi; jz 1f; add eax, [rdi]; add eax, [rbx]; 1: syscall"
    good = random_state(0, rdi=POINTER, rsi=1)
    unused, used = (random_state(1, rdi=wild, rsi=uses) for uses in (0, 1))
    *_, spared, faulted = differential.check(text, [good] * HOT, [unused, used])
    assert spared.completed
    assert faulted.reason == ExitReason.FAULT
    assert sum(line.startswith("and r") for line in hot_path(differential)) == 1


def test_a_check_that_has_failed_is_not_made_early_again(differential):
    text = "nop; mov rbx, rdi; test esi, esi; jz 1f; add eax, [rdi]; add eax, [rbx]; 1: syscall"
    unused = random_state(1, rdi=WILD_POINTERS["kernel"], rsi=0)
    differential.check(text, [random_state(0, rdi=POINTER, rsi=1)] * HOT)
    machine = differential.machine
    assert machine.run_translated(unused).slices > 1
    assert machine.tiers.extend()
    stop = machine.run_translated(unused)
    assert (stop.reason, stop.slices) == (ExitReason.SYSCALL, 1)


@pytest.mark.parametrize("after", ["", "xor edx, edx;"], ids=["live", "dead"])
def test_many_targets_are_found_without_the_table(differential, after):
    offsets = range(16, 16 * 41, 16)
    text = "add ebx, ecx; call rsi; syscall;"
    text += "".join(f".org {at}; {after} lea eax, [rax+{at}]; ret;" for at in (*offsets, 1024))
    seen = [random_state(at, rsi=CODE + at) for at in offsets]
    unseen = [random_state(0, rsi=CODE + at) for at in (1024, 16 + len(after) // 6 + 3)]
    assert all(o.completed for o in differential.check(text, seen * HOT, unseen))
    assert {differential.machine.run_translated(state).slices for state in seen} == {1}


@pytest.mark.parametrize("wild", WILD_POINTERS.values(), ids=WILD_POINTERS)
def test_code_that_the_profile_hardly_saw_checks_nothing_early(differential, wild):
    text = """test esi, esi; jz 2f; add eax, [rbx]; 1: test edx, edx; jz 3f; add eax, [rbx]
              3: syscall; 2: jmp 1b"""
    traced = [random_state(0, rbx=POINTER, rsi=first, rdx=1) for first in (1, 1, 0)]
    no_pointer = random_state(1, rbx=wild, rsi=0, rdx=0)
    assert differential.check(text, traced, [no_pointer])[-1].completed


def test_a_clamped_sum_faults_as_the_original_does(differential):
    text = "add eax, [rbx+rcx*8-4095]; syscall"
    sums = [wild + 4095 for wild in WILD_POINTERS.values()]
    unseen = [random_state(1, rbx=total + 8, rcx=-1) for total in sums]
    outcomes = differential.check(text, [random_state(0, rbx=POINTER + 4103, rcx=-1)], unseen)
    assert {outcome.signal for outcome in outcomes[-len(unseen) :]} == {SIGSEGV}
    assert any(line.startswith("cmova") for line in hot_path(differential))


def test_a_leaf_call_moves_no_stack_pointer_and_compares_nothing(differential):
    text = "call 1f; test eax, eax; syscall; 1: push rbx; sub rsp, 40; add rsp, 40; pop rbx; ret"
    assert differential.check(text, [random_state(0)] * HOT)[-1].completed
    mnemonics = {line.split()[0] for line in hot_path(differential)}
    assert mnemonics.isdisjoint({"add", "sub", "lea", "cmp", "jrcxz"})


@pytest.mark.parametrize("ending", ["add rsp, 8", "lea rsp, [rsp+8]", "cmp rax, rcx; pop rdx"])
def test_a_return_address_that_was_overwritten_is_followed_with_exact_flags(differential, ending):
    text = f"""call 1f; xor eax, eax; syscall; .org 32; pushfq; syscall
               1: push rcx; mov [rdi], rsi; {ending}; ret"""
    stack = random_state(0).registers[4]
    hijacked = random_state(1, rdi=stack - 8, rsi=CODE + 32)
    outcome = differential.check(text, [random_state(0, rdi=POINTER)] * HOT, [hijacked])[-1]
    assert (outcome.completed, outcome.ip) == (True, CODE + 35)


def test_a_guard_that_must_keep_the_flags_keeps_rcx_checked(differential):
    text = "add eax, [rcx]; add edx, edx; jmp rsi; .org 32; seto al; add ebx, [rcx]; syscall"
    calm, overflowing = (random_state(0, rcx=POINTER, rsi=CODE + 32, rdx=n) for n in (1, 1 << 30))
    assert differential.check(text, [calm] * HOT, [overflowing])[-1].completed
    lines = optimised_lines(differential)
    mnemonics = [line.split()[0] for line in lines]
    assert "jrcxz" in mnemonics and "adox" not in mnemonics
    assert sum(line.startswith("and rcx") for line in hot_path(differential)) == 1
    assert not any(line.startswith("pext rcx") for line in hot_path(differential))


def test_globals_share_one_base_and_slots_are_used_in_place(differential):
    text = "mov rax, [rip+data]; add r9, rax; mov [rip+data+64], rax; cmp ecx, r11d; syscall"
    assert differential.outcome(text, random_state(0)).completed
    lines = hot_path(differential)
    assert len(lines) == 7  # the entry, the base, the program's four and its next address


def test_rdssp_does_nothing(differential):
    assert differential.outcome("rdsspq rax; rdsspd r9d; syscall", random_state(0)).completed


def test_the_breakdown_tells_the_sandbox_from_the_program(differential):
    text = "add eax, [rbx]; add eax, [rbx+rcx]; lea r9d, [rax+1]; syscall"
    differential.outcome(text, random_state(0, rbx=POINTER, rcx=-8))
    _, image = differential.machine.tiers.images[-1]
    assert breakdown.by_purpose(image, [1] * len(image.code)) == Counter(
        {
            breakdown.PROGRAM: 3,
            breakdown.CONFINEMENT: 5,
            breakdown.SUMS: 1,
            breakdown.SLOTS: 1,
            breakdown.ADDRESSES: 1,
            breakdown.JUMPS: 3,
        }
    )
