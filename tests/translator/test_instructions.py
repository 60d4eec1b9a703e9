"""Instructions with rules of their own: the stack, strings, locks, fs: and the clocks."""

import itertools
from signal import SIGFPE, SIGSEGV

import pytest
from differential import (
    BIG_DATA,
    BIG_DATA_SIZE,
    CODE,
    DATA,
    DATA_SIZE,
    FS_BASE,
    LOW_CODE,
    LOW_DATA,
    PAGE,
    STACK,
    assemble,
    random_state,
    snapshot_of,
)

from ub_eval.silicon.machine import STATUS_FLAGS
from ub_translator.format import MAX_REP_BYTES, ExitReason
from ub_translator.registers import NAMES

POINTER = DATA + PAGE
SIZES = {"b": 1, "w": 2, "d": 4, "q": 8}
POINTERS = dict.fromkeys(("rbx", "rsi", "r9", "r10", "r11"), POINTER) | {"rdi": POINTER + 512}

ID_FLAG = 1 << 21
SEQUENCES = [
    *(f"push {name}; pop rax; push rbx; pop {name}" for name in NAMES),
    "push 5; push -5; push 0x7fffffff; push -0x80000000",
    "push qword ptr [rsp]; push qword ptr [rsp+8]; push qword ptr [rsp-8]",
    "push qword ptr [r9+8]; push qword ptr fs:[8]; push qword ptr [rip+data]",
    "mov ecx, 3; push qword ptr [r10+rcx*8]; push qword ptr [rsp+rcx*8]",
    "push rbp; mov rbp, rsp; sub rsp, 0x1234; push rax; leave",
    "push rax; push rbx; mov rcx, [rsp+8]; lea rdx, [rsp+8]; add rsp, 8; pop r9",
    "push rax; mov r10, rsp; and rsp, -64; push r10; pop rsp; pop r11",
    "push rax; xchg rsp, r9; push rax; xchg r9, rsp; pop rcx",
    "push rax; mov [rsp], rsp; pop rcx; push rax; cmp rsp, [rsp]",
    "push rax; mov eax, esp; mov cl, spl; add sp, 8; push rax",
    ".rept 40; push r11; .endr; .rept 39; pop r9; .endr",
    "sub rsp, 0x2000; push rax; add rsp, 0x2008",
    "pushfq; pop r10; pushfq",
    "cld; nop; endbr64; pause; prefetcht0 [rax]; prefetchw [rax]; nop dword ptr [rax+rax]",
    "movsb; movsw; movsd; movsq; stosb; stosw; stosd; stosq",
    # A scratch register that still holds a slot's value must be dropped at the right time.
    "mov rax, [r9]; add r9, 8; mov rcx, [r9]; mov r9, r10; mov rdx, [r9+16]",
    "mov rax, r10; mov rcx, [rbx]; mov rdx, r10; lock inc qword ptr [r11]; mov rbp, r11",
    "mov r11, [r11]; mov rax, r11; xchg r9, r10; xadd r10, r11; lea rcx, [r9+r10]",
    "mov rcx, r10; mov ah, [rip+data]; mov rdx, r10; xchg [rip+data], ch; mov rbp, r10",
    "mov rax, r11; pushfq; mov rcx, r11; mov rdx, r10; push 1; mov rbp, r11",
    "mov rax, r11; movsq; mov rcx, r11; lea r11, [rip+data]; mov rdx, [r11]",
    "mov ecx, 5; mov rax, [rbx+rcx*8]; mov rcx, -5; mov rax, [rbx+rcx*8]",
    "xor ecx, ecx; dec rcx; mov al, [rbx+rcx]; movzx ecx, al; mov al, [rbx+rcx]",
    "mov rax, fs:[0x28]; mov rcx, -16; mov fs:[rcx], rax; add r9, fs:[-8]",
    "lea rax, [rip+data]; lea ecx, [rip+data]; lea dx, [rip+data]; lea r9, [rip+data]",
    "lea rax, fs:[rbx+8]; lea rcx, [ebx+esi*4-1]; lea rsp, [rsp+8]; lea r10, [rsp+r9*2]",
    "mulx r9, r10, rbx; mulx r11, r11, r11; mulx rsp, rax, rsp",
    ".byte 0xf3; add rax, rbx; .byte 0x2e; mov rcx, [rbx]; .byte 0x66, 0x48; mov ecx, ebx",
]
UNSUPPORTED = [
    "fld1",
    "movq mm0, rax",
    "popfq",
    "std",
    "cpuid",
    "xgetbv",
    "xsave [rbx]",
    "ldmxcsr [rbx]",
    "rdpkru",
    "rdfsbase rax",
    "mov eax, 0xfa1e0ff3",  # the bytes of endbr64
    "vpgatherdd ymm0, [rbx+ymm1*4], ymm2",
    "maskmovdqu xmm0, xmm1",
    "repe cmpsb",
    "repne scasb",
    "bts fs:[rbx], rax",
    "xlatb",
    "enter 8, 0",
    "int3",
    "ud2",
    "mov eax, ds",
]


@pytest.mark.parametrize("at", [CODE, LOW_CODE], ids=["high", "low"])
def test_sequences_complete(differential, at):
    for seed, text in enumerate(SEQUENCES):
        state = random_state(seed, **POINTERS)
        state.ip = at
        assert differential.outcome(f"{text}; syscall", state).completed, text


def test_unsupported_instruction_is_handed_back_after_what_precedes_it(differential):
    before = "push r9; add r10, 1; push rax;"
    for seed, text in enumerate(UNSUPPORTED):
        code = assemble(f"{before} {text}")
        # The original would run it with arbitrary operands, so it gets a halt there instead.
        state, stop = random_state(seed, **POINTERS), len(assemble(before))
        differential.machine.write(CODE, code[:stop] + b"\xf4")
        differential.machine.tiers.restart(snapshot_of(code))
        translated = differential.machine.run_translated(state)
        assert translated.reason == ExitReason.UNSUPPORTED, text
        assert translated.state == differential.machine.run_original(state).state, text


def test_pushf_with_every_combination_of_flags(differential):
    bits = [1 << bit for bit in range(12) if STATUS_FLAGS >> bit & 1]
    combinations = itertools.product(*((0, bit) for bit in bits))
    states = [random_state(0, flags=sum(flags)) for flags in combinations]
    states += [random_state(0, flags=ID_FLAG | flags) for flags in (0, STATUS_FLAGS)]
    assert all(o.completed for o in differential.check("pushfq; syscall", states[:1], states))


@pytest.mark.parametrize("operation", ["movs", "stos"])
@pytest.mark.parametrize("suffix", SIZES)
class TestRepeat:
    def test_short_and_overlapping(self, differential, operation, suffix):
        states = [
            random_state(count, rcx=count, rsi=POINTER, rdi=POINTER + distance)
            for count in (0, 1, 7, 200)
            for distance in (-3, 0, 1, 2048)
        ]
        outcomes = differential.check(f"rep {operation}{suffix}; push rcx; syscall", states)
        assert all(outcome.completed for outcome in outcomes)

    def test_longest_that_runs(self, differential, operation, suffix):
        limit = MAX_REP_BYTES // SIZES[suffix]
        for count, reason in (limit - 1, ExitReason.SYSCALL), (limit, ExitReason.UNSUPPORTED):
            state = random_state(0, rcx=count, rsi=BIG_DATA, rdi=BIG_DATA + 2 * MAX_REP_BYTES)
            state.memory[BIG_DATA] = state.memory[DATA] * (BIG_DATA_SIZE // DATA_SIZE)
            outcome = differential.outcome(f"push rax; rep {operation}{suffix}; syscall", state)
            assert outcome.reason == reason

    def test_huge_count_is_handed_back_whole(self, differential, operation, suffix):
        for count in (1 << 32, 1 << 32 | 1, 1 << 63, -1):
            state = random_state(0, rcx=count, rsi=POINTER, rdi=POINTER)
            outcome = differential.outcome(f"rep {operation}{suffix}; syscall", state)
            assert (outcome.reason, outcome.ip) == (ExitReason.UNSUPPORTED, CODE)

    def test_fault_part_way(self, differential, operation, suffix):
        state = random_state(0, rcx=100, rsi=POINTER, rdi=DATA + DATA_SIZE - 40)
        outcome = differential.outcome(f"push rax; rep {operation}{suffix}; syscall", state)
        assert (outcome.reason, outcome.ip) == (ExitReason.FAULT, CODE + 1)

    def test_no_count_and_wild_pointers(self, differential, operation, suffix):
        state = random_state(0, rcx=0, rsi=-1, rdi=-1)
        outcome = differential.outcome(f"rep {operation}{suffix}; syscall", state)
        assert outcome.completed or outcome.ip == CODE


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("lock inc byte ptr [rbx]", 1),
        ("xchg [rbx], ah", 1),
        ("lock add [rbx], r9w", 2),
        ("lock xadd [rbx], r10d", 4),
        ("lock bts dword ptr [rbx], 3", 4),
        ("movzx ecx, cl; lock btr [rbx], ecx", 4),
        ("movzx r9d, cl; lock btc [rbx], r9", 8),
        ("xchg [rbx], r11", 8),
        ("lock cmpxchg [rbx], rsp", 8),
        ("lock cmpxchg8b [rbx]", 8),
        ("lock cmpxchg16b [rbx]", 16),
    ],
)
def test_only_aligned_atomics_run_translated(differential, text, size):
    for offset in range(17):  # none crosses a cache line, which would stall the whole machine
        outcome = differential.outcome(f"{text}; syscall", random_state(0, rbx=POINTER + offset))
        assert outcome.reason == (ExitReason.FAULT if offset % size else ExitReason.SYSCALL)


@pytest.mark.parametrize(
    ("text", "registers", "signal"),
    [
        ("div r10", {"r10": 0}, SIGFPE),
        ("idiv r9d", {"r9": -1, "rax": 1 << 31, "rdx": -1}, SIGFPE),
        ("div byte ptr [rsp]", {"rax": 0xFFFF}, SIGFPE),
        ("vmovdqa ymm0, [r11]", {"r11": POINTER + 16}, SIGSEGV),
        ("mov [rip], r9", {}, SIGSEGV),
        ("add r10, [r9]", {"r9": DATA + DATA_SIZE - 4}, SIGSEGV),
        ("xchg r10, [r9]", {"r9": CODE}, SIGSEGV),
        ("add [rbx+rcx], ah", {"rbx": CODE, "rcx": 8}, SIGSEGV),
        ("movsq", {"rsi": POINTER, "rdi": CODE}, SIGSEGV),
    ],
)
def test_trap_leaves_the_state_before_the_instruction(differential, text, registers, signal):
    before = "push r9; push r10; cmp rax, rbx;"
    outcome = differential.outcome(f"{before} {text}; syscall", random_state(0, **registers))
    assert (outcome.ip, outcome.signal) == (CODE + len(assemble(before)), signal)


def test_unmasked_floating_point_exception(differential):
    state = random_state(0)
    state.mxcsr &= ~0x200  # division by zero
    text = "mov r9d, 1; cvtsi2sd xmm0, r9; push r9; xorpd xmm1, xmm1; divsd xmm0, xmm1; syscall"
    assert differential.outcome(text, state).signal == SIGFPE


def test_stack_runs_into_its_guard(differential):
    for room in range(0, 64, 8):
        state = random_state(room, rsp=DATA + room)
        text = "push rax; push r9; push 7; pushfq; push [rsp]; call 1f; 1: push rsp; push r11; hlt"
        assert differential.outcome(text, state).signal == SIGSEGV
        state = random_state(room, rsp=DATA + DATA_SIZE - room)
        text = "pop rax; pop r9; pop r10; pop rbx; pop r11; pop rcx; pop rdx; pop rsp; hlt"
        assert differential.outcome(text, state).signal == SIGSEGV


def test_32_bit_addresses_wrap(differential):
    state = random_state(
        0, rbx=0xDEAD_FFFF_FFF0, r9=LOW_DATA + 0x20, rsp=STACK >> 32 << 32 | LOW_DATA
    )
    text = "mov rax, [ebx+r9d]; mov [ebx+LOW_DATA+0x40], rax; mov rcx, [esp+8]; syscall"
    assert differential.outcome(text, state).completed


def test_thread_local_offsets_wrap(differential):
    state = random_state(0, rbx=LOW_DATA - FS_BASE, r10=1 << 63, r11=1 << 63)
    text = "mov rax, fs:[rbx]; mov fs:[r10+r11+8], rax; syscall"
    assert differential.outcome(text, state).completed


def test_gs_operands_use_the_programs_base(differential):
    state = random_state(0, rbx=16, r10=-8, r11=3)
    state.gs_base = POINTER
    text = "mov rax, gs:[8]; add gs:[rbx], r9; lock xadd gs:[r10+r11*8], ecx; push gs:[-8]; syscall"
    assert differential.outcome(text, state).completed


@pytest.mark.parametrize("verb", ["bt", "bts", "btr", "btc", "lock bts", "lock btr", "lock btc"])
@pytest.mark.parametrize("address", ["rbx", "r10+r11*8+8", "rsp-0x1800", "rip+data+0x1000"])
def test_a_bit_offset_reaches_past_its_operand(differential, verb, address):
    pointers = {"rbx": POINTER, "r10": POINTER, "r11": 2}
    for name, register in (("cx", "rcx"), ("ecx", "rcx"), ("r9d", "r9"), ("r9", "r9")):
        offsets = [0, 31, 32, 63, 64, 255, 256, 4097, *(() if name == "r9" else (-1, -257, -9999))]
        upper = 0 if name == "r9" else 0x5A << 32
        states = [
            random_state(n, **pointers, **{register: offset % (1 << 32) | upper})
            for n, offset in enumerate(offsets)
        ]
        text = f"cmp eax, edx; {verb} [{address}], {name}; setc al; setz dl; add eax, 1; syscall"
        assert all(o.completed for o in differential.check(text, states)), name


def test_a_wide_bit_offset_that_is_negative_or_huge_is_handed_back(differential):
    for offset in (-1, 1 << 62):
        state = random_state(0, rbx=POINTER - (offset >> 3), rcx=offset)
        assert differential.outcome("bts [rbx], rcx; syscall", state).reason == ExitReason.FAULT


@pytest.mark.parametrize("clock", ["rdtsc", "rdtscp"])
def test_clock_is_the_real_one(differential, clock):
    machine, code = differential.machine, assemble(f"{clock}; syscall")
    machine.write(CODE, code)
    machine.tiers.restart(snapshot_of(code))
    runs = (machine.run_original, machine.run_translated, machine.run_original)
    stops = [run(random_state(0)) for run in runs]
    before, during, after = (s.state.registers[2] << 32 | s.state.registers[0] for s in stops)
    assert stops[1].reason == ExitReason.SYSCALL
    assert before < during < after


@pytest.mark.parametrize("number", [-4, -512, -513, -514, -516])
@pytest.mark.parametrize("bits", [32, 64])
def test_a_syscall_whose_number_looks_like_a_restart_code(differential, number, bits):
    state = random_state(0, rax=number % (1 << bits))
    assert differential.outcome("nop; syscall", state).completed
