"""The programs whose paths are timed: servers under load over loopback, and libc loops.

Each has several streams of work of one kind. The last is timed, and only the others train its
image.
"""

import re
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ub_daemon.sources import source_folder
from ub_eval.lab.tools import find_tool
from ub_eval.silicon.build import routines_program
from ub_eval.silicon.layout import Mode
from ub_eval.silicon.paths import Paths, Sample
from ub_eval.silicon.postgres import Cluster
from ub_eval.silicon.process import RunnerError, RunnerProcess

ROUTINES = (
    *("memcpy", "memset", "memcmp", "memchr", "strlen"),
    *("strcmp", "strtol", "snprintf", "malloc", "qsort"),
)
_LOOPBACK = "127.0.0.1"
_WARM_UP_PATHS = 5000
_PATIENCE_SECONDS = 20
_REDIS_KEYS = 10_000
_FILES = source_folder("workloads") / "servers"
_PAGE = b"0123456789abcde\n" * 256  # as check_replies.lua expects
# A file's name and size, and the connections.
_NGINX_STREAMS = (("training.txt", 1024, 20), ("other", 3000, 35), ("page", len(_PAGE), 50))
_ROUTINE_STREAMS = 10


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


@dataclass
class Server(Subject):
    """Each batch also serves one request like the load's, whose reply is checked."""

    connection: socket.socket
    request: bytes
    reply: re.Pattern[bytes]

    def run_batch(self, mode: Mode) -> list[Sample]:
        self.connection.sendall(self.request)
        samples, received = [], b""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self.reply.fullmatch(received):
            if time.monotonic() > deadline:
                raise RunnerError(f"{self.paths.process.name} replied {received[:200]!r}")
            samples += super().run_batch(mode)
            with suppress(BlockingIOError):
                received += self.connection.recv(1 << 16, socket.MSG_DONTWAIT)
        return samples


def _free_port() -> int:
    with socket.create_server((_LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def _connect(process: RunnerProcess, port: int) -> socket.socket:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(ConnectionRefusedError):
            return socket.create_connection((_LOOPBACK, port))
        time.sleep(0.01)
    raise RunnerError(f"{process.name} did not start: {process.output()}")


class _Load:
    """A server under the runner, a connection to it, and the client that keeps it busy."""

    def __init__(self, stack: ExitStack, server: RunnerProcess) -> None:
        self._stack = stack
        self.paths = Paths(stack.enter_context(server))

    def connect(self, port: int, greeting: bytes = b"") -> None:
        self.connection = self._stack.enter_context(_connect(self.paths.process, port))
        if greeting:
            self.connection.sendall(greeting)
            self.connection.recv(1 << 16)

    def start_client(self, client: list[str]) -> None:
        self._output = self._stack.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        self.client = subprocess.Popen(client, stdout=self._output, stderr=self._output)
        self._stack.enter_context(self.client)
        self._stack.callback(self.client.kill)

    def start(self, port: int, client: list[str], greeting: bytes = b"") -> None:
        """For a server whose first thread does the work."""

        def connect_and_load() -> None:
            self.connect(port, greeting)
            self.start_client(client)

        self.paths.run(Mode.NATIVE, _WARM_UP_PATHS, connect_and_load)

    def follow(self, start: Callable[[], int]) -> None:
        """For any other: `start` starts the load and names the thread that serves it."""
        self.paths.process.follow(start)
        self.paths.run(Mode.NATIVE, _WARM_UP_PATHS)

    def check_client(self, name: str) -> None:
        """For a client that stops at an error reply."""
        if self.client.poll() is not None:
            raise RunnerError(f"{name} stopped: {self.report()}")

    def replace_client(self, client: list[str]) -> None:
        self.check_client(Path(client[0]).name)
        self.client.kill()
        self.start_client(client)

    def report(self) -> str:
        """Waits for the client's end."""
        self.client.wait()
        self._output.seek(0)
        return self._output.read()


def _redis_request(*words: str) -> bytes:
    return "".join([f"*{len(words)}\r\n", *(f"${len(w)}\r\n{w}\r\n" for w in words)]).encode()


def _every_other_key(count: int) -> list[str]:
    """As redis-benchmark names them, each with a value of up to 200 bytes."""
    return [word for n in range(0, count, 2) for word in (f"key:{n:012}", "v" * (n * 7 % 200 + 1))]


@contextmanager
def _redis(command: str, *other_load: str) -> Iterator[Subject]:
    """Random keys, of which half exist. redis-benchmark stops at an error reply."""
    port = _free_port()
    fill = _redis_request("MSET", "checked", "xyz", *_every_other_key(_REDIS_KEYS))
    request, reply = {
        "get": (_redis_request("GET", "checked"), b"$3\r\nxyz\r\n"),
        "set": (_redis_request("SET", "checked", "xyz"), b"+OK\r\n"),
    }[command]
    server = [find_tool("redis-server"), "--bind", _LOOPBACK, "--port", str(port), "--save", ""]
    client = [find_tool("redis-benchmark"), "-h", _LOOPBACK, "-p", str(port), "-t", command]
    client += ["-n", "2000000000", "--csv"]
    first, *later = (
        [*client, "-c", str(connections), "-r", str(keys), "-d", str(size)]
        for connections, keys, size in ((20, 1000, 64), (35, 4000, 120), (50, _REDIS_KEYS, 100))
    )
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        load = _Load(stack, RunnerProcess([*server, "--dir", folder]))
        load.start(port, [*first, *other_load], greeting=fill)
        streams = [partial(load.replace_client, client) for client in later]
        exact = re.compile(re.escape(reply))
        yield Server(load.paths, 2000, 100, streams, load.connection, request, exact)
        load.check_client("redis-benchmark")


def mixed_redis() -> AbstractContextManager[Subject]:
    """One kind of request runs too little code to be a large translation."""
    commands = "incr,lpush,lpop,sadd,spop,hset,zadd,zpopmin,mset,set"
    return _redis("get", "-t", commands, "-l", "-n", "8", "-c", "1", "-r", "1000")


@contextmanager
def _nginx() -> Iterator[Subject]:
    """One process, with its access log on, serves a file of each stream's own."""
    port = _free_port()
    request = f"GET /page HTTP/1.1\r\nHost: {_LOOPBACK}:{port}\r\n\r\n".encode()
    reply = re.compile(rb"HTTP/1\.1 200 OK\r\n(.+\r\n)+\r\n" + re.escape(_PAGE))
    client = [find_tool("wrk"), "-t1", "-d1h", "-s", str(_FILES / "check_replies.lua")]
    configuration = (_FILES / "nginx.conf").read_text()
    for name, value in {"@ADDRESS": _LOOPBACK, "@PORT": port, "@WORKERS": 1}.items():
        configuration = configuration.replace(name, str(value))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "files").mkdir()
        for name, size, _ in _NGINX_STREAMS:
            (folder / "files" / name).write_bytes(_PAGE[:size])
        (folder / "nginx.conf").write_text(configuration)
        server = [find_tool("nginx"), "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
        load = _Load(stack, RunnerProcess([*server, "-g", "master_process off;"]))

        def fetching(name: str, size: int, connections: int) -> list[str]:
            url = f"http://{_LOOPBACK}:{port}/{name}"
            return [*client, f"-c{connections}", url, "--", str(size), "0"]

        def check_replies() -> None:
            load.client.send_signal(signal.SIGINT)
            report = load.report()
            if "failed 0" not in report.splitlines():
                raise RunnerError(f"wrk got wrong replies: {report}")

        def change(client: list[str]) -> None:
            check_replies()
            load.start_client(client)

        first, *later = (fetching(*stream) for stream in _NGINX_STREAMS)
        load.start(port, first)
        streams = [partial(change, client) for client in later]
        yield Server(load.paths, 4000, 180, streams, load.connection, request, reply)
        check_replies()


def _thread_named(process: RunnerProcess, name: str) -> int:
    for thread in Path(f"/proc/{process.thread}/task").iterdir():
        if (thread / "comm").read_text().strip() == name:
            return int(thread.name)
    raise RunnerError(f"{process.name} has no thread named {name}")


@contextmanager
def _memcached() -> Iterator[Subject]:
    """One worker thread serves memcaslap's 9 gets to a set: of 40, 90 and then 64 bytes."""
    port = _free_port()
    request = b"set checked 0 0 3\r\nxyz\r\nget checked\r\n"
    reply = re.compile(rb"STORED\r\nVALUE checked 0 3\r\nxyz\r\nEND\r\n")
    server = [find_tool("memcached"), "-l", _LOOPBACK, "-p", str(port), "-t", "1"]
    client = [find_tool("memcaslap"), "-s", f"{_LOOPBACK}:{port}", "-T1", "-t1h"]
    with ExitStack() as stack:
        load = _Load(stack, RunnerProcess(server, unprivileged=True))

        def start() -> int:
            load.connect(port, greeting=b"version\r\n")
            load.start_client([*client, "-c20", "-X40"])
            return _thread_named(load.paths.process, "mc-worker")

        load.follow(start)
        later = ([*client, "-c35", "-X90"], [*client, "-c50", "-X64"])
        streams = [partial(load.replace_client, client) for client in later]
        yield Server(load.paths, 2000, 100, streams, load.connection, request, reply)
        load.check_client("memcaslap")


@contextmanager
def _postgres() -> Iterator[Subject]:
    """One backend serves `pgbench -S` at scale 1.

    Another client would get another backend, so this one's later queries are the timed stream.
    Their accounts are random.
    """
    with ExitStack() as stack:
        cluster = Cluster(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        # Killed outright, it would leave its shared memory behind.
        server = RunnerProcess(cluster.server(), unprivileged=True, stop_signal=signal.SIGQUIT)
        load = _Load(stack, server)

        def start() -> int:
            cluster.fill()
            load.start_client(cluster.client("pgbench", "-S", "-n", "-T", "3600"))
            return cluster.busy_backend()

        load.follow(start)
        yield Subject(load.paths, 500, 24, later_streams=[lambda: None])
        load.check_client("pgbench")


@contextmanager
def _routine(name: str) -> Iterator[Subject]:
    """The program draws its inputs afresh when the byte in the file changes."""
    with ExitStack() as stack:
        seed = Path(stack.enter_context(tempfile.TemporaryDirectory()), "seed")
        seed.write_bytes(b"\1")

        def change(number: int) -> None:
            with seed.open("r+b") as file:
                file.write(bytes([number]))

        process = RunnerProcess([routines_program(), name], UB_SILICON_SEED=str(seed))
        streams = [partial(change, number + 1) for number in range(1, _ROUTINE_STREAMS)]
        subject = Subject(Paths(stack.enter_context(process)), 1000, 1, streams)
        subject.run_batch(Mode.NATIVE)
        yield subject


SERVERS = ("redis-get", "redis-set", "nginx", "memcached", "postgres")
SUBJECTS: dict[str, Callable[[], AbstractContextManager[Subject]]] = {
    "redis-get": partial(_redis, "get"),
    "redis-set": partial(_redis, "set"),
    "nginx": _nginx,
    "memcached": _memcached,
    "postgres": _postgres,
    **{name: partial(_routine, name) for name in ROUTINES},
}
