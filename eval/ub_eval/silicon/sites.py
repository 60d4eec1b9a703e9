"""Sends libc's syscalls to the runner, so that it can time the paths between them."""

import mmap
import struct
from collections.abc import Iterator
from pathlib import Path

from iced_x86 import Code, Decoder, FlowControl, Mnemonic

from ub_eval.silicon.layout import STUBS_SIZE
from ub_eval.silicon.loader import Table, jump
from ub_eval.silicon.process import RunnerError, RunnerProcess

_SYS_MPROTECT = 10
_STUB_SIZE = 80
_JUMP_SIZE = 5
_LONGEST_TAIL = 32  # six pops, a return and the longest nop
_SYSCALL = b"\x0f\x05"
# glibc follows a syscall with a test for an error number or, since 2.41 wherever a thread can be
# cancelled, with a return and padding. Either leaves room for a jump.
_ERROR_TESTS = (Code.CMP_RAX_IMM32, Code.CMP_EAX_IMM32)
_BRANCHES = (FlowControl.CONDITIONAL_BRANCH, FlowControl.UNCONDITIONAL_BRANCH)


def _room_at(address: int, code: bytes) -> range:
    """What a jump at the syscall before `address` would cover, if that may move to a stub."""
    following = Decoder(64, code, ip=address)
    end = following.decode()
    if end.code not in _ERROR_TESTS:
        while end.code == Code.POP_R64:
            end = following.decode()
        if end.code != Code.RETNQ or (end := following.decode()).mnemonic != Mnemonic.NOP:
            return range(0)
    return range(address, end.next_ip)


def _tails(code: bytes, start: int) -> Iterator[range]:
    """The room after each syscall that has enough, where nothing jumps into it."""
    tails, targets = [], set()
    for instruction in Decoder(64, code, ip=start):
        if instruction.code == Code.SYSCALL:
            offset = instruction.next_ip - start
            tails.append(_room_at(instruction.next_ip, code[offset : offset + _LONGEST_TAIL]))
        elif instruction.flow_control in _BRANCHES:
            targets.add(instruction.near_branch_target)
    needed = _JUMP_SIZE - len(_SYSCALL)
    return (tail for tail in tails if len(tail) >= needed and targets.isdisjoint(tail))


def _stub(process: RunnerProcess, at: int, tail: range, moved: bytes) -> tuple[bytes, int]:
    """Returns the stub and the address in it that stands for `tail`.

    Only one thread goes to the runner. A syscall clobbers rcx and r11, and keeps the flags.
    """
    code = bytes.fromhex("64488b0c2500000000")  # mov rcx, fs:[0]
    code += b"\x4c\x8b\x1d"  # mov r11, [rip+ub_followed]
    code += struct.pack("<i", process.address("ub_followed") - (at + len(code) + 4))
    code += bytes.fromhex("4a8d0c19 e304")  # lea rcx, [rcx+r11]; jrcxz runner
    code += _SYSCALL + bytes.fromhex("eb14")  # jmp resume
    code += b"\x49\xbb" + struct.pack("<Q", tail.start)  # runner: mov r11, imm64
    code += jump(at + len(code), process.address("ub_exit_site"))
    code += jump(at + len(code), tail.start - len(_SYSCALL))  # the empty path
    resume = at + len(code)
    code += moved
    code += jump(at + len(code), tail.stop)
    return code, resume


def patch_syscalls(process: RunnerProcess) -> None:
    libc = next(m for m in process.mappings() if Path(m.path).name.startswith("libc.so"))
    size = libc.end - libc.start
    code = process.read(libc.start, size)
    process.syscall(_SYS_MPROTECT, libc.start, size, mmap.PROT_READ | mmap.PROT_WRITE)
    resumes = Table(process, "ub_resumes")
    at = process.address("ub_stubs")
    for tail in _tails(code, libc.start):
        moved = code[tail.start - libc.start : tail.stop - libc.start]
        stub, resume = _stub(process, at, tail, moved)
        if at + _STUB_SIZE > process.address("ub_stubs") + STUBS_SIZE:
            raise RunnerError("libc has more syscalls than the runner has stubs")
        site = tail.start - len(_SYSCALL)
        process.write(at, stub)
        process.write(site, jump(site, at))
        resumes.put(tail.start, resume)
        at += _STUB_SIZE
    process.syscall(_SYS_MPROTECT, libc.start, size, mmap.PROT_READ | mmap.PROT_EXEC)
