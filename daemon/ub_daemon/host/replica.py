"""Machine code that does in user mode what a syscall costs with ubypass and without.

Each piece may change rax, rcx, rdx, r11, the flags, and the scratch memory at rdi. It is written
as bytes so that `estimate` needs no assembler.
"""

import re

from ub_daemon.host.checks import Host

# What a bypassed syscall runs in place of its transition, without the guards: a warm `getppid`
# with ubypass, less one without, plus a transition. tests/estimate holds it to the lab's count.
RUN_LOOP_INSTRUCTIONS = 90
SCRATCH_BYTES = 32

_code = bytes.fromhex
_RET = _code("c3")
_LFENCE = _code("0faee8")
_SAFE_RET = _code(
    "e802000000"  # call past the trap
    "0f0b"  # ud2
    "488d642408"  # lea rsp, [rsp + 8]
    "c3"  # ret, which is always predicted to the trap
)
_ORDINARY = (
    _code("488b07"),  # mov rax, [rdi]
    _code("4883c001"),  # add rax, 1
    _code("48894708"),  # mov [rdi + 8], rax
)
# The run loop's slow instructions. User mode has no stac or clac, which also order execution.
_SLOW = (_LFENCE, _code("9c"), _code("58"), _code("9e"), _LFENCE)  # pushf, pop rax, sahf
_JUMP_INSTRUCTIONS = 2
# The guarded loop stores five registers, clears eleven and loads six.
_CLEARING_INSTRUCTIONS = 22


def _called(function: bytes) -> bytes:
    """Calls it, and then jumps over it."""
    return _code("e802000000 eb") + bytes([len(function)]) + function


def _ordinary(count: int) -> bytes:
    return b"".join(_ORDINARY[n % len(_ORDINARY)] for n in range(count))


def _jump_through_r11(jump: bytes) -> bytes:
    return _code("4c8d1d") + len(jump).to_bytes(4, "little") + jump  # lea r11, [what follows]


def syscall(number: int) -> bytes:
    """From a function, as libc makes it: the kernel's own returns can spoil the one after it."""
    return _called(_code("b8") + number.to_bytes(4, "little", signed=True) + _code("0f05") + _RET)


_UNTRAINING = _called(
    _code(
        "f6c3cc"  # test bl, 0xcc, which covers a ret
        "0faee8"  # lfence
        "ebf9"  # jmp to that ret
    )
)
_HISTORY_LOOP = _code(
    "e801000000 c3"  # outer: call past a ret
    "b805000000"  # mov eax, 5
    "eb01 90"  # inner: jmp past a nop
    "ffc8 75f9"  # dec eax; jnz inner
    "ffc9 75ea"  # dec ecx; jnz outer
    "c3"
)
_IBHF = _code("f3480f1ef8")
# By the names in kernel-hooks/mitigations.h.
GUARDS = {
    "buffers": _code("8c5710 0f006f10"),  # mov [rdi + 16], ss; verw [rdi + 16]
    "returns": _UNTRAINING,
    "history_loop": _code("b905000000") + _called(_HISTORY_LOOP) + _LFENCE + _IBHF,  # mov ecx, 5
    "history_by_ring": _IBHF,
    "quotient": _code("31c0 99 8d4801 f7f1"),  # xor eax, eax; cdq; lea ecx, [rax + 1]; div ecx
}


def _says(host: Host, pattern: str, *files: str) -> bool:
    return any(re.search(pattern, host.vulnerabilities.get(file, "")) for file in files)


def flushes_predictors(host: Host) -> bool:
    """The run loop then repeats the kernel's IBPB for each slice, which user mode cannot do."""
    return _says(host, "^Mitigation: IBPB(;|$)", "retbleed", "spec_rstack_overflow")


def run_loop(host: Host) -> bytes:
    """One slice's worth, with the guards that this machine's mitigations call for."""
    rows, guards, ret = host.mitigations, GUARDS, _RET
    if _says(host, "(?<!no )Safe RET", "spec_rstack_overflow"):
        guards, ret = guards | {"returns": _called(_LFENCE + _SAFE_RET)}, _SAFE_RET
    jump = _code("41ffe3")  # jmp r11
    # Under plain IBRS the kernel's indirect jumps are not predicted either.
    if _says(host, "^Mitigation: (IBRS|[^;]*Retpolines)", "spectre_v2"):
        jump = _code("e801000000 cc 4c891c24") + ret  # call past an int3; mov [rsp], r11
    ordinary = RUN_LOOP_INSTRUCTIONS - len(_SLOW) - _JUMP_INSTRUCTIONS
    if any(row.answer == "guarded" for row in rows.values()):
        ordinary += _CLEARING_INSTRUCTIONS
    needed = (guards[name] for name in rows if name in guards)
    return b"".join([_ordinary(ordinary), *_SLOW, *needed, _jump_through_r11(jump)])


def repeated(piece: bytes) -> bytes:
    """A C function of the scratch memory and a count."""
    body = piece + _code("48ffce 0f85")  # dec rsi; jnz to the start
    return body + (-len(body) - 4).to_bytes(4, "little", signed=True) + _RET
