"""Runs a server under a load, and accounts for the server alone."""

import re
import secrets
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ub_daemon.errors import UserError
from ub_daemon.module.sysfs import REPORTS
from ub_eval.measure.programs import meter_command, program
from ub_eval.measure.sample import Sample, Variant, WrongRun, parse_figures
from ub_eval.measure.target import Target, builtin_cat, words

_START_SECONDS = 600  # an eager start waits for every translation
_MOST_WARM_UP_ROUNDS = 8
_MOST_TRIES = 2
_WARM_UP_RECORD = r"(?m)^process\t(\d+)\nspace.*\nwarm-up\t(\d+)"
_LEAST_SYSCALLS_PER_FALLBACK = 8


@dataclass(frozen=True)
class Client:
    """Where the load comes from."""

    address: str = "127.0.0.1"  # the server's, as the client reaches it
    prefix: str = ""  # a command that runs its arguments on the client's host, such as `ssh HOST`

    def command(self, script: str) -> str:
        """The script travels on standard input, so no prefix can split it into words again."""
        if not self.prefix:
            return words("sh", "-ec", script)
        return words("sh", "-c", f'printf "set -e\\n%s" "$1" | {self.prefix} sh', "sh", script)


LOCAL = Client()


class NoReplies(WrongRun):
    """A load that runs for a fixed time has ended before its first reply."""


class Served(NamedTuple):
    operations: int
    elapsed_ns: int | None
    p50_us: float | None = None
    p99_us: float | None = None


class Service(ABC):
    """A kind of server."""

    name: str

    @abstractmethod
    def command(self, server: "Server") -> str:
        """Writes the files it needs, and gives a command that stays in the foreground."""


class Load(ABC):
    """One run of a load generator."""

    def prepare(self, server: "Server") -> None:  # noqa: B027
        """Runs before each run, outside the measurement."""

    @abstractmethod
    def script(self, server: "Server") -> str:
        """The shell commands to run on the client."""

    @abstractmethod
    def check(self, server: "Server", output: str, elapsed_ns: int) -> Served:
        """Raises WrongRun unless the server answered correctly."""


class UnderLoad(NamedTuple):
    service: Service
    load: Load


@dataclass
class Server:
    target: Target
    name: str
    folder: Path
    port: int
    client: Client
    pids: list[str] = field(default_factory=list)  # its own, and those of servers that it needs
    password: str = field(default_factory=secrets.token_hex)  # where the protocol has one
    is_warm: bool = False

    @property
    def _fifo(self) -> Path:
        return self.folder / "meter"

    def totals(self) -> dict[str, int]:
        """Since the server started."""
        return parse_figures(self.target.run(builtin_cat(self._fifo)))

    def start(self, command: str, port: int) -> None:
        """Returns once the command listens there. It ends with this server."""
        start = f"{self.target.taking_turns} {command} </dev/null >>{self.folder}/log 2>&1 &"
        self.pids.append(self.target.run(f"{start} echo $!").strip())
        script = f"""
            for _ in $(seq {_START_SECONDS * 5}); do
                {_listening(port)} && exit
                [ -p {self._fifo} ] && case $(cat {self._fifo}) in *'running 0'*) break; esac
                sleep 0.2
            done
            echo failed"""
        if self.target.run(script):
            raise WrongRun(f"{self.name} did not listen on port {port}:\n{self._log()}")

    def requests(self) -> int:
        """That its processes have made of the daemon, once those are answered."""
        self.target.answered_requests()
        pids = {str(pid) for name, pid in self.totals().items() if name.startswith("thread.")}
        records = re.findall(_WARM_UP_RECORD, self.target.run(f"cat {REPORTS}/threads"))
        return sum({pid: int(count) for pid, count in records if pid in pids}.values())

    def exchange(self, request: str) -> str:
        """Sends text, and gives all that comes back until the server closes the connection."""
        netcat = words("busybox", "nc", self.client.address, self.port)
        return self.target.run(f"printf %s {words(request)} | {netcat}")

    def measure(self, load: Load, variant: Variant, *, profiled: bool = False) -> Sample:
        """A profiled run also splits the server's time, which slows it."""
        # On a wall clock, an eager server can spend a whole run waiting for translations.
        for _ in range(_MOST_WARM_UP_ROUNDS):
            with suppress(NoReplies):
                return self._measure(load, variant, profiled)
        return self._measure(load, variant, profiled)

    def _measure(self, load: Load, variant: Variant, profiled: bool) -> Sample:
        target, folder = self.target, self.folder
        target.accelerate(variant.group is not None)
        load.prepare(self)
        command = f"{target.taking_turns} {self.client.command(load.script(self))}"
        if profiled:
            threads = [key.partition(".")[2] for key in self.totals() if key.startswith("thread.")]
            sampler = words(program("tools/user_time"), folder / "user", ",".join(threads))
            command = f"{sampler} {command}"
            target.write("timing", 1)
        # One script, since the instruction clock leaps ahead between two.
        reading = builtin_cat(self._fifo)
        script = f"{reading}; echo; output=$({command}); {reading}; printf '\\n%s' \"$output\""
        first, second, output = target.run(script).split("\n\n", 2)
        if profiled:
            target.write("timing", 0)
        before, after = parse_figures(first), parse_figures(second)
        if not after["running"]:
            raise WrongRun(f"{self.name} ended under load:\n{self._log()}")
        used = {name: after[name] - before.get(name, 0) for name in after}
        served = load.check(self, output, used["now_ns"])
        return Sample(
            variant=variant,
            **served._asdict(),
            cpu_ns=used["cpu_ns"],
            syscalls=used["syscalls"] if variant.group else None,
            bypassed=used["bypassed"] if variant.group else 0,
            slices=used["all_slices"] if variant.group else None,
            user_ns=self._user_ns() if profiled else None,
            translated_ns=used["slice_ns"] if profiled else None,
        ).checked(self.name)

    def warm_up(
        self, load: Load, variant: Variant, most_rounds: int = _MOST_WARM_UP_ROUNDS
    ) -> None:
        """Repeats the load until a whole run asks nothing of the daemon, and all is settled."""
        requests, self.is_warm = None, True
        for _ in range(most_rounds):
            before = Counter(self.totals())
            self.measure(load, variant)
            after = Counter(self.totals())
            used = after - before
            earlier, requests = requests, self.requests()
            is_optimised = used["tracing_slices"] * _LEAST_SYSCALLS_PER_FALLBACK <= used["syscalls"]
            if requests == earlier and is_optimised and not after["undecided"]:
                return

    def measure_warm(self, load: Load, variant: Variant, *, profiled: bool = False) -> Sample:
        """Tries again if an eager server was traced afresh meanwhile, which warming up can miss.

        An automatic one first finishes any trial, but what it then starts is part of its cost.
        """
        if variant is Variant.AUTOMATIC:
            for _ in range(_MOST_WARM_UP_ROUNDS):
                if not self.totals()["undecided"]:
                    break
                self.measure(load, variant)
        if variant is not Variant.EAGER:
            return self.measure(load, variant, profiled=profiled)
        requests = self.requests()
        for _ in range(_MOST_TRIES):
            sample = self.measure(load, variant, profiled=profiled)
            earlier, requests = requests, self.requests()
            if requests == earlier:
                break
        return sample

    def _user_ns(self) -> int:
        return parse_figures(self.target.run(builtin_cat(self.folder / "user")))["user_ns"]

    def _log(self) -> str:
        return self.target.run(f"tail -n 20 {self.folder}/log").strip()


def _listening(port: int) -> str:
    return f"grep -qsE ':{port:04X} 0+:0000 0A ' /proc/net/tcp /proc/net/tcp6"


def free_port(target: Target, first: int = 17000) -> int:
    ports = range(first, first + 100)
    for port in ports:
        if not target.run(f"! {_listening(port)} || echo taken"):
            return port
    raise UserError(f"ports {ports[0]} to {ports[-1]} are all in use")


@contextmanager
def serving(
    target: Target,
    service: Service,
    variant: Variant,
    client: Client = LOCAL,
    port: int | None = None,
    *,
    from_its_start: bool = False,
) -> Iterator[Server]:
    """Starts the server as that variant. Any server can also be measured as stock.

    Unless asked for, its start-up is not accelerated: translating that takes the lab a minute.
    """
    if port and free_port(target, port) != port:
        raise UserError(f"port {port} is already in use")
    folder = target.new_folder(target.scratch)
    server = Server(target, service.name, folder, port or free_port(target), client)
    target.accelerate(from_its_start)
    meter = words(*meter_command(variant.group), "-f", server._fifo)
    try:
        command = service.command(server)
        target.run(f"mkfifo {server._fifo}")
        server.start(f"{meter} {command}", server.port)
        yield server
    finally:
        pids = words(*server.pids)
        target.tidy(f"kill {pids}; while {_listening(server.port)}; do sleep 0.05; done")
