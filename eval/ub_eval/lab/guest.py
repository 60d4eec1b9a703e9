"""A booted guest that runs commands."""

import compileall
import os
import re
import select
import shlex
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from subprocess import CalledProcessError, CompletedProcess
from typing import Any, NoReturn, Self, TypedDict, Unpack

from ub_eval.lab.bochs import Bochs
from ub_eval.lab.channel import CHUNK, Channel, Kind, encode_request
from ub_eval.lab.config import LabConfig
from ub_eval.lab.emulator import Emulator
from ub_eval.lab.environment import guest_environment, package_folders
from ub_eval.lab.errors import GuestFailure
from ub_eval.lab.initramfs import init_settings
from ub_eval.lab.kernel_log import Record, since_init, tail
from ub_eval.lab.kernels import find_kernel
from ub_eval.lab.machine import Machine
from ub_eval.lab.tools import find_tool

Command = str | Sequence[str | Path]  # a string goes to /bin/sh
Input = str | bytes
Sink = Callable[[bytes], object]

COMMAND_SECONDS = 120


class Options(TypedDict, total=False):
    timeout: float | None  # by default, COMMAND_SECONDS
    env: Mapping[str, str] | None  # adds to the environment
    cwd: Path | None
    allow_log: str | None  # matches the kernel messages that the command is meant to cause


class Guest:
    """Boots on entry. Any kernel trouble or timeout ends the guest and raises GuestFailure.

    Commands run one at a time, as root, and what they leave in the background keeps running.
    The VM ends with the thread that booted it.
    """

    def __init__(self, config: LabConfig | None = None) -> None:
        self.config = config or LabConfig()
        find_tool("busybox")  # before minutes of fetching and building
        self.kernel = find_kernel(self.config.kernel)
        self.env = guest_environment(self.kernel, self.config)
        self.kernel_log: list[Record] = []
        self._machine: Emulator | None = None

    def __enter__(self) -> Self:
        self.boot()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self.shut_down()
        self.kill()

    @property
    def alive(self) -> bool:
        return self._machine is not None and self._machine.running

    def boot(self) -> None:
        """Starts afresh, ending the previous VM if there is one."""
        self.kill()
        for folder in package_folders():  # the guest would be far slower at it
            compileall.compile_dir(folder, quiet=2)
        self.kernel_log = []
        self._machine = machine = self._start_machine()
        self._channel = Channel(machine.port)
        try:
            with self._watching("booting", machine.boot_seconds) as deadline:
                if not machine.resumed:
                    self._receive(deadline)  # init is ready for its settings
                    machine.save_snapshot()
                self._channel.send_unframed(init_settings(self.kernel, self.config))
                self._receive(deadline)  # the agent is ready
        except GuestFailure:
            machine.forget_snapshot()
            raise
        # Firmware and emulated devices cause harmless errors during boot, so only splats count.
        records = since_init(self.kernel_log) if machine.upsets_boot else self.kernel_log
        self._refuse([record for record in records if record.is_splat], "booting")
        self._checked_records = len(self.kernel_log)
        if self.config.start:
            started = self.run(["ubypass", "start"], timeout=machine.boot_seconds)
            if started.returncode:
                output = (started.stdout + started.stderr).strip()
                self._fail(f"`ubypass start` failed in the guest:\n{output}")

    def _start_machine(self) -> Emulator:
        modules = [Path(self.env["UBYPASS_MODULE"]).parent] if "UBYPASS_MODULE" in self.env else []
        kind = Machine if self.config.emulator == "qemu" else Bochs
        return kind(self.kernel, self.config, [Path.cwd(), *self.config.copies, *modules])

    def shut_down(self) -> None:
        """Saves writes to shared folders, checks the last of the kernel log, and ends the VM."""
        if self._machine is not None:
            self.run(["sync"], cwd=Path("/"))
            self.kill()

    def kill(self) -> None:
        machine, self._machine = self._machine, None
        if machine is not None:
            machine.close()

    def run(
        self, command: Command, *, input: Input = b"", check: bool = False, **how: Unpack[Options]
    ) -> CompletedProcess[str]:
        """Like subprocess.run with captured text. `os.fsencode` gives back the exact bytes."""
        stdout, stderr = bytearray(), bytearray()
        with tempfile.TemporaryFile() as stdin:
            stdin.write(os.fsencode(input))
            stdin.seek(0)
            try:
                status = self.stream(
                    command, stdin=stdin.fileno(), stdout=stdout.extend, stderr=stderr.extend, **how
                )
            except GuestFailure as failure:
                output = (stdout[-2000:] + stderr[-2000:]).decode(errors="replace")
                failure.add_note(f"The command's last output:\n{output}")
                raise
        out, err = os.fsdecode(bytes(stdout)), os.fsdecode(bytes(stderr))
        if check and status:
            error = CalledProcessError(status, command, out, err)
            error.add_note(out[-2000:] + err[-2000:])
            raise error
        return CompletedProcess(command, status, out, err)

    def stream(
        self, command: Command, *, stdin: int, stdout: Sink, stderr: Sink, **how: Unpack[Options]
    ) -> int:
        """Passes on output as it comes and returns the status, or minus the fatal signal."""
        env, cwd = {**self.env, **(how.get("env") or {})}, Path(how.get("cwd") or ".").absolute()
        argv = ["/bin/sh", "-c", command] if isinstance(command, str) else list(map(str, command))
        request = encode_request(argv, env, cwd)
        activity = f"running `{command if isinstance(command, str) else shlex.join(argv)}`"
        with self._watching(activity, how.get("timeout", COMMAND_SECONDS)) as deadline:
            self._channel.send(Kind.RUN, request)
            status = self._relay(stdin, {Kind.STDOUT: stdout, Kind.STDERR: stderr}, deadline)

        trouble = [r for r in self.kernel_log[self._checked_records :] if r.is_trouble]
        self._checked_records = len(self.kernel_log)
        if allow_log := how.get("allow_log"):
            trouble = [record for record in trouble if not re.search(allow_log, record.text)]
        self._refuse(trouble, activity)
        return status

    def _relay(self, stdin: int, sinks: Mapping[Kind, Sink], deadline: float | None) -> int:
        wanted_input = None
        while True:
            kind, payload = self._receive(deadline, wanted_input)
            if kind is Kind.WANT_INPUT:
                wanted_input = stdin
            elif kind is Kind.INPUT:
                self._channel.send(kind, payload)
                wanted_input = None
            elif kind is Kind.EXIT:
                return os.waitstatus_to_exitcode(int.from_bytes(payload, "little"))
            else:
                sinks[kind](payload)

    def _receive(self, deadline: float | None, stdin: int | None = None) -> tuple[Kind, bytes]:
        """The guest's next frame or the next chunk of `stdin`. Log records are kept on the way."""
        sources = [self._channel.fileno()] + ([] if stdin is None else [stdin])
        while True:
            while frame := self._channel.next_frame():
                if frame[0] is not Kind.KERNEL_LOG:
                    return frame
                self.kernel_log.append(Record.parse(frame[1]))
            remaining = None if deadline is None else deadline - time.monotonic()
            if remaining is not None and remaining <= 0:
                raise TimeoutError
            ready, _, _ = select.select(sources, [], [], remaining)
            if stdin is not None and stdin in ready:
                return Kind.INPUT, os.read(stdin, CHUNK)
            if ready:
                self._channel.fill()

    @contextmanager
    def _watching(self, activity: str, timeout: float | None) -> Iterator[float | None]:
        """Yields the deadline, and turns a hang or a lost guest into a failure."""
        machine = self._machine
        if machine is None:
            raise GuestFailure("the guest is not running")
        try:
            yield None if timeout is None else time.monotonic() + timeout
        except TimeoutError:
            reason = f"timed out after {timeout or machine.boot_seconds:g} s while {activity}"
            if machine.force_panic():
                reason += "; an NMI stopped the guest"
            self._fail(reason, machine.console_lines())
        except EOFError:
            reason = "\n".join([f"the guest died while {activity}", *machine.messages()])
            self._fail(reason, machine.console_lines())
        except BaseException:
            self.kill()  # a command is still running, so the guest cannot take another
            raise

    def _refuse(self, trouble: Sequence[Record], activity: str) -> None:
        if trouble:
            self._fail(f"the kernel warned while {activity}: {trouble[0].text}")

    def _fail(self, reason: str, console: Sequence[str] | None = None) -> NoReturn:
        self.kill()
        log = list(map(str, self.kernel_log)) if console is None else console
        raise GuestFailure(f"{reason}\n--- kernel log ---\n{tail(log)}") from None


def run(command: Command, config: LabConfig | None = None, **how: Any) -> CompletedProcess[str]:
    """Boots a guest for one command, and takes the options of `Guest.run`."""
    with Guest(config) as guest:
        return guest.run(command, **how)
