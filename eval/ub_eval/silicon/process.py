"""A program with the runner preloaded, and access to it while the runner waits."""

import ctypes
import functools
import os
import pwd
import signal
import socket
import struct
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from ub_daemon.errors import UserError
from ub_daemon.host import procfs
from ub_daemon.maps import Mapping
from ub_eval.silicon.build import runner_library
from ub_eval.silicon.layout import Command, Control, Event

_PATIENCE_SECONDS = 60
_SYS_RT_SIGPROCMASK = 14
_SYS_GET_ROBUST_LIST = 274
_TRAPS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGTRAP)


class RunnerError(UserError):
    """The program under the runner crashed, stalled or gave a wrong answer."""


@functools.cache
def _runner_symbols() -> dict[str, int]:
    with runner_library().open("rb") as file:
        table = ELFFile(file).get_section_by_name(".symtab")
        assert isinstance(table, SymbolTableSection)
        return {symbol.name: symbol["st_value"] for symbol in table.iter_symbols()}


def without_root() -> dict[str, Any]:
    """Arguments of `Popen`, for a server that refuses to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": [], "cwd": "/"}


def _robust_list(thread: int) -> int:
    """glibc keeps it at a fixed distance from the thread pointer."""
    head, size = ctypes.c_uint64(), ctypes.c_size_t()
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.syscall(_SYS_GET_ROBUST_LIST, thread, ctypes.byref(head), ctypes.byref(size)):
        raise RunnerError(f"cannot find thread {thread}: {os.strerror(ctypes.get_errno())}")
    return head.value


class RunnerProcess:
    """Waits before `main`. `control` is copied out at each event and in at each command."""

    def __init__(
        self,
        command: Sequence[str | Path],
        *,
        unprivileged: bool = False,
        stop_signal: signal.Signals = signal.SIGKILL,
        **environment: str,
    ) -> None:
        self.name = Path(command[0]).name
        self.control = Control()
        with ExitStack() as stack:
            self._output = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            self._channel, theirs = socket.socketpair()
            stack.enter_context(self._channel)
            self._channel.settimeout(_PATIENCE_SECONDS)
            # By descriptor, since another user cannot reach this user's cache.
            library = stack.enter_context(runner_library().open("rb")).fileno()
            environment["LD_PRELOAD"] = f"/proc/self/fd/{library}"
            environment["UB_SILICON_CHANNEL"] = str(theirs.fileno())
            with theirs:
                self._child = subprocess.Popen(
                    command,
                    env=os.environ | environment,
                    pass_fds=[theirs.fileno(), library],
                    stdin=subprocess.DEVNULL,
                    stdout=self._output,
                    stderr=self._output,
                    **(without_root() if unprivileged else {}),
                )
            stack.enter_context(self._child)
            stack.callback(self._child.send_signal, stop_signal)
            stack.callback(self._channel.close)  # which ends a runner that waits
            self.thread = self._child.pid
            self._receive()
            self._memory = os.open(f"/proc/{self._child.pid}/mem", os.O_RDWR)
            stack.callback(os.close, self._memory)
            own = next(m for m in self.mappings() if m.path == str(runner_library()))
            self._base = own.start - own.offset
            self._fetch_control()
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def follow(self, start: Callable[[], int]) -> None:
        """Lets the program run free until `start` names a thread of it or of a forked child.

        That thread then waits in the runner, at its next syscall. Those must be patched already.
        """
        self.write(self.address("ub_followed"), bytes(8))
        self.send(Command.CONTINUE)
        first, self.thread = self.thread, start()
        self.control.fs_base += _robust_list(self.thread) - _robust_list(first)
        memory = os.open(f"/proc/{self.thread}/mem", os.O_RDWR)
        os.dup2(memory, self._memory, inheritable=False)
        os.close(memory)
        self.write(self.address("ub_control"), bytes(self.control))
        self.write(self.address("ub_followed"), struct.pack("<q", -self.control.fs_base))
        self.wait()
        # A handler that made a syscall would enter the runner a second time.
        mask, spare = ~sum(1 << trap - 1 for trap in _TRAPS), self.address("ub_vectors")
        self.write(spare, struct.pack("<q", mask))
        self.syscall(_SYS_RT_SIGPROCMASK, signal.SIG_BLOCK, spare, 0, 8)

    def mappings(self) -> list[Mapping]:
        return procfs.code_mappings(self.thread)

    def address(self, symbol: str) -> int:
        """Of one of the runner's own symbols."""
        return self._base + _runner_symbols()[symbol]

    def read(self, address: int, size: int) -> bytes:
        return os.pread(self._memory, size, address)

    def write(self, address: int, data: bytes | bytearray) -> None:
        if os.pwrite(self._memory, data, address) != len(data):
            raise RunnerError(f"cannot write {len(data)} bytes at {address:#x} in {self.name}")

    def send(self, command: Command) -> None:
        self.write(self.address("ub_control"), bytes(self.control))
        self._channel.send(bytes([command]))

    def wait(self) -> Event:
        event = self._receive()
        self._fetch_control()
        if event == Event.CRASHED:
            name, ip = signal.Signals(self.control.signal).name, self.control.program.ip
            raise RunnerError(f"{self.name} got {name} at {ip:#x}, which has no fault link")
        return event

    def syscall(self, number: int, *arguments: int) -> int:
        """Makes a syscall in the program."""
        self.control.syscall[: len(arguments) + 1] = (number, *arguments)
        self.send(Command.SYSCALL)
        self.wait()
        result = ctypes.c_int64(self.control.syscall[0]).value
        if result < 0:
            raise RunnerError(f"syscall {number} failed in {self.name}: {os.strerror(-result)}")
        return result

    def output(self) -> str:
        self._output.seek(0)
        return self._output.read().strip()

    def _receive(self) -> Event:
        try:
            byte = self._channel.recv(1)
        except TimeoutError:
            raise RunnerError(f"{self.name} stalled: {self.output()}") from None
        if not byte:
            status = self._child.wait()
            raise RunnerError(f"{self.name} ended with status {status}: {self.output()}")
        return Event(byte[0])

    def _fetch_control(self) -> None:
        os.preadv(self._memory, [memoryview(self.control)], self.address("ub_control"))
