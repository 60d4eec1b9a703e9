"""Sends libc's syscalls to the runner, so that it can time the paths between them."""

import mmap
import struct
from collections.abc import Iterator
from pathlib import Path

from iced_x86 import Code, Decoder, FlowControl, Instruction

from ub_eval.silicon.layout import STUBS_SIZE
from ub_eval.silicon.loader import Table, jump
from ub_eval.silicon.process import RunnerError, RunnerProcess

_SYS_MPROTECT = 10
_STUB_SIZE = 64
_SYSCALL = b"\x0f\x05"
# glibc follows a syscall with a test for an error number. The pair has room for a jump.
_ERROR_TESTS = (Code.CMP_RAX_IMM32, Code.CMP_EAX_IMM32)
_BRANCHES = (FlowControl.CONDITIONAL_BRANCH, FlowControl.UNCONDITIONAL_BRANCH)


def _error_tests(code: bytes, start: int) -> Iterator[Instruction]:
    """Those that follow a syscall and that nothing jumps to."""
    tests, targets, after_syscall = [], set(), False
    for instruction in Decoder(64, code, ip=start):
        if after_syscall and instruction.code in _ERROR_TESTS:
            tests.append(instruction)
        elif instruction.flow_control in _BRANCHES:
            targets.add(instruction.near_branch_target)
        after_syscall = instruction.code == Code.SYSCALL
    return (test for test in tests if test.ip not in targets)


def _stub(
    process: RunnerProcess, at: int, test: Instruction, test_bytes: bytes
) -> tuple[bytes, int]:
    """Returns the stub and the address in it that stands for `test`.

    Only one thread goes to the runner. A syscall clobbers rcx and r11, and keeps the flags.
    """
    code = bytes.fromhex("64488b0c2500000000")  # mov rcx, fs:[0]
    code += b"\x4c\x8b\x1d"  # mov r11, [rip+ub_followed]
    code += struct.pack("<i", process.address("ub_followed") - (at + len(code) + 4))
    code += bytes.fromhex("4a8d0c19 e304")  # lea rcx, [rcx+r11]; jrcxz runner
    code += _SYSCALL + bytes.fromhex("eb14")  # jmp resume
    code += b"\x49\xbb" + struct.pack("<Q", test.ip)  # runner: mov r11, imm64
    code += jump(at + len(code), process.address("ub_exit_site"))
    code += jump(at + len(code), test.ip - len(_SYSCALL))  # the empty path
    resume = at + len(code)
    code += test_bytes
    code += jump(at + len(code), test.next_ip)
    return code, resume


def patch_syscalls(process: RunnerProcess) -> None:
    libc = next(m for m in process.mappings() if Path(m.path).name.startswith("libc.so"))
    size = libc.end - libc.start
    code = process.read(libc.start, size)
    process.syscall(_SYS_MPROTECT, libc.start, size, mmap.PROT_READ | mmap.PROT_WRITE)
    resumes = Table(process, "ub_resumes")
    at = process.address("ub_stubs")
    for test in _error_tests(code, libc.start):
        stub, resume = _stub(
            process, at, test, code[test.ip - libc.start : test.next_ip - libc.start]
        )
        if at + _STUB_SIZE > process.address("ub_stubs") + STUBS_SIZE:
            raise RunnerError("libc has more syscalls than the runner has stubs")
        site = test.ip - len(_SYSCALL)
        process.write(at, stub)
        process.write(site, jump(site, at))
        resumes.put(test.ip, resume)
        at += _STUB_SIZE
    process.syscall(_SYS_MPROTECT, libc.start, size, mmap.PROT_READ | mmap.PROT_EXEC)
