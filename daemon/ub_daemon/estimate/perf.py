"""Counts and samples a thread's syscalls with the kernel's `raw_syscalls:sys_enter` tracepoint.

The kernel does all of it, and the thread is never stopped. While any counter is open, each
syscall on the machine takes a slower way in; closing the last, or dying, ends that.
"""

import ctypes
import mmap
import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

_ID_FILE = "events/raw_syscalls/sys_enter/id"
_MOUNT_POINTS = ("/sys/kernel/tracing", "/sys/kernel/debug/tracing")
_SYS_PERF_EVENT_OPEN, _SYS_FSOPEN, _SYS_FSCONFIG, _SYS_FSMOUNT = 298, 430, 431, 432
_FS_CLOEXEC, _FSCONFIG_CMD_CREATE, _MOUNT_ATTR_RDONLY = 1, 6, 1

# From linux/perf_event.h.
_TYPE_TRACEPOINT, _FLAG_FD_CLOEXEC, _ANY_CPU, _NO_GROUP = 2, 8, -1, -1
_SAMPLE_RAW, _SAMPLE_REGS_USER, _SAMPLE_STACK_USER = 1 << 10, 1 << 12, 1 << 13
_REGISTER_IP, _RECORD_SAMPLE, _DATA_HEAD_OFFSET = 1 << 8, 9, 1024
# type, size, config, sample_period, sample_type; and later sample_regs_user, sample_stack_user.
_ATTRIBUTES = struct.Struct("<IIQQQ48xQI4x")
_HEADER = struct.Struct("<I2xH")
_RAW = struct.Struct("<I8xq")  # its size, the fields of every event, and the syscall's number
_WORD = struct.Struct("<Q")

_RING_BYTES = 32 * mmap.PAGESIZE
_STACK_BYTES = 8192
SAMPLES_WITH_STACKS = _RING_BYTES // _STACK_BYTES - 1


class Sample(NamedTuple):
    number: int
    ip: int
    stack: bytes


_libc = ctypes.CDLL(None, use_errno=True)


def _syscall(number: int, *arguments: int | bytes) -> int:
    words = (ctypes.c_long(word) if isinstance(word, int) else word for word in arguments)
    result: int = _libc.syscall(number, *words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _id_from_own_mount() -> int:
    """The mount is attached nowhere, and ends with its descriptor."""
    with ExitStack() as stack:
        stack.callback(os.close, context := _syscall(_SYS_FSOPEN, b"tracefs", _FS_CLOEXEC))
        _syscall(_SYS_FSCONFIG, context, _FSCONFIG_CMD_CREATE, 0, 0, 0)
        top = _syscall(_SYS_FSMOUNT, context, _FS_CLOEXEC, _MOUNT_ATTR_RDONLY)
        stack.callback(os.close, top)
        with open(os.open(_ID_FILE, os.O_RDONLY, dir_fd=top)) as file:
            return int(file.read())


def find_tracepoint() -> int:
    for folder in _MOUNT_POINTS:
        with suppress(OSError):
            return int(Path(folder, _ID_FILE).read_text())
    return _id_from_own_mount()


class Counter:
    """Keeps one syscall in `period` as a sample, until its ring is full."""

    def __init__(self, tracepoint: int, tid: int, period: int, *, stacks: bool = False) -> None:
        self._stacks = stacks
        fields = _SAMPLE_RAW | _SAMPLE_REGS_USER | (_SAMPLE_STACK_USER if stacks else 0)
        head = (_TYPE_TRACEPOINT, _ATTRIBUTES.size, tracepoint, period, fields)
        attributes = _ATTRIBUTES.pack(*head, _REGISTER_IP, _STACK_BYTES if stacks else 0)
        # The kernel may write to them, so they go in a buffer.
        buffer = ctypes.create_string_buffer(attributes)
        self._descriptor = _syscall(
            _SYS_PERF_EVENT_OPEN,
            ctypes.addressof(buffer),
            tid,
            _ANY_CPU,
            _NO_GROUP,
            _FLAG_FD_CLOEXEC,
        )
        try:
            # Writable, which tells the kernel not to overwrite what has not been read.
            self._ring = mmap.mmap(self._descriptor, mmap.PAGESIZE + _RING_BYTES)
        except OSError:
            os.close(self._descriptor)
            raise

    def close(self) -> None:
        self._ring.close()
        os.close(self._descriptor)

    def count(self) -> int:
        return int.from_bytes(os.read(self._descriptor, _WORD.size), "little")

    def samples(self) -> Iterator[Sample]:
        (head,) = _WORD.unpack_from(self._ring, _DATA_HEAD_OFFSET)
        records, offset = self._ring[mmap.PAGESIZE : mmap.PAGESIZE + head], 0
        while offset < len(records):
            kind, size = _HEADER.unpack_from(records, offset)
            if kind == _RECORD_SAMPLE:
                yield self._sample(records[offset + _HEADER.size : offset + size])
            offset += size

    def _sample(self, record: bytes) -> Sample:
        raw_size, number = _RAW.unpack_from(record)
        rest = record[4 + raw_size :]
        abi = _WORD.unpack_from(rest)[0]
        if not abi:  # a thread with no user registers has no stack either
            return Sample(number, 0, b"")
        ip = _WORD.unpack_from(rest, _WORD.size)[0]
        # The room for the stack, its bytes, and how many of those could be copied.
        stack = rest[3 * _WORD.size : -_WORD.size]
        copied = _WORD.unpack(rest[-_WORD.size :])[0] if self._stacks else 0
        return Sample(number, ip, stack[:copied])
