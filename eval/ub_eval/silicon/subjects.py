"""A program whose paths are timed, and what keeps it busy.

It has several streams of work of one kind. The last is timed, and only the others train its image.
"""

import re
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from ub_daemon.host import procfs
from ub_eval.lab.tools import find_tool
from ub_eval.measure.server import LOCAL, Server
from ub_eval.measure.target import host
from ub_eval.silicon.layout import Mode
from ub_eval.silicon.paths import Paths, Sample
from ub_eval.silicon.process import RunnerError, RunnerProcess

_WARM_UP_PATHS = 5000
_PATIENCE_SECONDS = 20


@dataclass
class Subject:
    paths: Paths
    batch_length: int
    stepped_paths: int  # for a listing
    later_streams: Sequence[Callable[[], None]]  # each ends the one before, and starts its own

    def train(self) -> None:
        """Leaves the last stream running. Code that only it runs stays in tracing images."""
        self.paths.warm_up()
        for start in self.later_streams:
            start()
            self.paths.run(Mode.NATIVE, self.batch_length)
            self.paths.run(Mode.TRANSLATED, self.batch_length)
            if start is not self.later_streams[-1] and self.paths.tiers.trace():
                self.paths.tiers.extend()

    def run_batch(self, mode: Mode) -> list[Sample]:
        empty = mode in (Mode.EMPTY_NATIVE, Mode.EMPTY_TRANSLATED)  # these vary far less
        return self.paths.run(mode, self.batch_length // 4 if empty else self.batch_length)


class Check(NamedTuple):
    """A request like the load's, which a server also answers in each batch."""

    request: bytes
    reply: bytes  # a regular expression
    greeting: bytes = b""  # sent once, before the load


@dataclass
class _Checked(Subject):
    connection: socket.socket
    check: Check

    def run_batch(self, mode: Mode) -> list[Sample]:
        self.connection.sendall(self.check.request)
        samples, received = [], b""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not re.fullmatch(self.check.reply, received):
            if time.monotonic() > deadline:
                raise RunnerError(f"{self.paths.process.name} replied {received[:200]!r}")
            samples += super().run_batch(mode)
            with suppress(BlockingIOError):
                received += self.connection.recv(1 << 16, socket.MSG_DONTWAIT)
        return samples


class Rig(ExitStack):
    """A program under the runner, and the client that keeps it busy. Both end with the rig."""

    good_report: str | None = None  # a line from a client that checks replies and goes on
    _client: subprocess.Popen[bytes] | None = None

    @cached_property
    def folder(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory()))

    @cached_property
    def server(self) -> Server:
        """A place for a service, on a free port."""
        with socket.create_server((LOCAL.address, 0)) as listener:
            port = listener.getsockname()[1]
        return Server(self.enter_context(host()), "", self.folder, port, LOCAL, password="")

    def launch(self, command: Sequence[object], **options: Any) -> Paths:
        program, *arguments = map(str, command)
        process = RunnerProcess([find_tool(program), *arguments], **options)
        self.paths = Paths(self.enter_context(process))
        return self.paths

    def start_client(self, command: Sequence[object]) -> None:
        """In place of the one before."""
        self.end_client()
        program, *arguments = map(str, command)
        self._output = self.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        streams: dict[str, Any] = {"stdout": self._output, "stderr": self._output}
        self._client = self.enter_context(
            subprocess.Popen([find_tool(program), *arguments], **streams)
        )
        self.callback(self._client.kill)

    def end_client(self) -> None:
        """Raises if it has met a wrong reply, at which most clients stop."""
        if client := self._client:
            has_stopped = client.poll() is not None
            client.send_signal(signal.SIGINT if self.good_report else signal.SIGKILL)
            client.wait()
            self._output.seek(0)
            report = self._output.read()
            if has_stopped or (self.good_report and self.good_report not in report.splitlines()):
                raise RunnerError(f"the client of {self.paths.process.name} failed: {report}")

    def follow(self, start: Callable[[], int]) -> None:
        """`start` starts the load, and names the thread that serves it."""
        self.paths.process.follow(start)
        self.paths.run(Mode.NATIVE, _WARM_UP_PATHS)

    def serve(
        self,
        clients: Sequence[Sequence[object]],
        check: Check,
        batch_length: int,
        stepped_paths: int,
        thread: str | None = None,
    ) -> Subject:
        """A stream for each client. `thread` names the one that does the work, if not the first."""

        def start() -> None:
            self._connection = self._connect(check.greeting)
            self.start_client(clients[0])

        def start_and_find_thread() -> int:
            start()
            threads = procfs.threads(self.paths.process.thread)
            if named := [tid for tid in threads if procfs.thread_stat(tid).name == thread]:
                return named[0]
            raise RunnerError(f"{self.paths.process.name} has no thread named {thread}")

        if thread:
            self.follow(start_and_find_thread)
        else:
            self.paths.run(Mode.NATIVE, _WARM_UP_PATHS, start)
        streams = [partial(self.start_client, client) for client in clients[1:]]
        return _Checked(self.paths, batch_length, stepped_paths, streams, self._connection, check)

    def _connect(self, greeting: bytes) -> socket.socket:
        deadline, process = time.monotonic() + _PATIENCE_SECONDS, self.paths.process
        while time.monotonic() < deadline:
            with suppress(ConnectionRefusedError):
                connection = socket.create_connection((LOCAL.address, self.server.port))
                self.enter_context(connection)
                if greeting:
                    connection.sendall(greeting)
                    connection.recv(1 << 16)
                return connection
            time.sleep(0.01)
        raise RunnerError(f"{process.name} did not start: {process.output()}")


MakeSubject = Callable[[Rig], Subject]
