"""Debian's Redis under redis-benchmark."""

import csv
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

from ub_eval.evaluation.experiment import KIB, Case, Comparison, Experiment, Plan, size_label
from ub_eval.evaluation.figures import LAB, eager_shares, in_lab
from ub_eval.measure.programs import server_file
from ub_eval.measure.sample import WrongRun
from ub_eval.measure.server import (
    Load,
    Served,
    Server,
    Service,
    UnderLoad,
)
from ub_eval.measure.target import words
from ub_eval.silicon.subjects import Check, Rig, Subject

# Without -r, redis-benchmark uses these names as they stand.
_KEY, _LIST, _HASH, _FIELD = "key:__rand_int__", "mylist", "myhash", "element:__rand_int__"
_KEYS = 10_000
# The connections, the keys and the size of a value.
_STREAMS = ((20, 1000, 64), (35, 4000, 120), (50, _KEYS, 100))


class Redis(Service):
    name = "Redis"

    def command(self, server: Server) -> str:
        config = server.folder / "redis.conf"
        password = f'requirepass "{server.password}"\n'
        server.target.write_file(config, server_file("redis.conf") + password)
        options = ["--bind", server.client.address, "--port", server.port, "--dir", server.folder]
        if server.target.system.kind == "instructions":
            # This clock leaps between two commands of the host, and each leap fires timers.
            options += ["--hz", 1]
        return words("redis-server", config, *options)


def _bulk(text: str) -> str:
    return f"${len(text)}\r\n{text}\r\n"


def _request(*parts: str) -> str:
    return f"*{len(parts)}\r\n" + "".join(map(_bulk, parts))


def _expect(server: Server, *dialogue: tuple[list[str], str]) -> None:
    """Sends the commands and compares the replies byte for byte."""
    greeting, farewell = (["AUTH", server.password], "+OK\r\n"), (["QUIT"], "+OK\r\n")
    commands, replies = zip(greeting, *dialogue, farewell, strict=True)
    request = "".join(_request(*parts) for parts in commands)
    # The host's shell gives text with universal newlines and a guest's does not.
    reply, expected = server.exchange(request).splitlines(), "".join(replies).splitlines()
    if reply != expected:
        raise WrongRun(f"Redis replied {reply!r:.200}, not {expected!r:.200}")


@dataclass(frozen=True)
class RedisLoad(Load):
    """redis-benchmark stops at an error but ignores values, so each run ends with a read-back."""

    command: str  # GET, SET, LPUSH or HSET
    size: int
    requests: int

    @property
    def _value(self) -> str:
        return ("abcdefghijklmnopqrstuvw" * self.size)[: self.size]

    def prepare(self, server: Server) -> None:
        if self.command == "GET":
            _expect(server, (["SET", _KEY, self._value], "+OK\r\n"))
        else:
            # Outside a transaction Redis 8 replies later, and not to a client that has sent EOF.
            executed = (["EXEC"], "*1\r\n+OK\r\n")
            _expect(server, (["MULTI"], "+OK\r\n"), (["FLUSHALL"], "+QUEUED\r\n"), executed)

    def script(self, server: Server) -> str:
        return words(
            *("redis-benchmark", "--csv", "-h", server.client.address, "-p", server.port),
            *("-a", server.password, "-t", self.command, "-d", self.size, "-n", self.requests),
        )

    def check(self, server: Server, output: str, elapsed_ns: int) -> Served:
        left_behind = {
            "GET": (["GET", _KEY], _bulk(self._value)),
            "SET": (["STRLEN", _KEY], f":{self.size}\r\n"),
            "LPUSH": (["LLEN", _LIST], f":{self.requests}\r\n"),
            "HSET": (["HSTRLEN", _HASH, _FIELD], f":{self.size}\r\n"),
        }
        value = self._value[::-1]
        _expect(
            server,
            left_behind[self.command],
            (["SET", _KEY, value], "+OK\r\n"),
            (["GET", _KEY], _bulk(value)),
        )
        (row,) = csv.DictReader(output.splitlines())
        return Served(
            operations=self.requests,
            elapsed_ns=round(self.requests * 1e9 / float(row["rps"])),
            p50_us=1000 * float(row["p50_latency_ms"]),
            p99_us=1000 * float(row["p99_latency_ms"]),
        )


def _cases(plan: Plan) -> Iterator[Case]:
    redis, sizes = Redis(), plan.pick((1,), (1, 64, KIB, 4 * KIB, 16 * KIB))
    for command, size in product(("GET", "SET"), sizes):
        load = RedisLoad(command, size, plan.requests(size))
        yield Case(command, size_label(size), UnderLoad(redis, load))


def on_silicon(command: str, rig: Rig, first_load: Sequence[str] = ()) -> Subject:
    """Random keys, of which half exist, each with a value of up to 200 bytes."""
    fill = [word for n in range(0, _KEYS, 2) for word in (f"key:{n:012}", "v" * (n * 7 % 200 + 1))]
    request, reply = {
        "get": (_request("GET", "checked"), _bulk("xyz")),
        "set": (_request("SET", "checked", "xyz"), "+OK\r\n"),
    }[command]
    texts = (request, re.escape(reply), _request("MSET", "checked", "xyz", *fill))
    rig.launch(shlex.split(Redis().command(rig.server)))
    client = ["redis-benchmark", "--csv", "-p", rig.server.port, "-t", command, "-n", 2 * 10**9]
    first, *later = ([*client, "-c", c, "-r", keys, "-d", size] for c, keys, size in _STREAMS)
    return rig.serve([[*first, *first_load], *later], Check(*map(str.encode, texts)), 2000, 100)


_REDIS = Comparison(
    title="Redis (Figure 7, Table 4)",
    section="6.2",
    operation="request",
    axis="command and value size",
    method="redis-benchmark with 50 connections and no pipelining.",
    cases=_cases,
    silicon_subject="redis-get",
)
_LOADS = {f"Redis {name}": RedisLoad(name, 64, 5000) for name in ("GET", "SET", "LPUSH", "HSET")}
EXPERIMENTS = [
    Experiment("redis", [in_lab(LAB, eager_shares, Redis(), _LOADS)], comparison=_REDIS),
    Experiment("redis-get", silicon=partial(on_silicon, "get")),
    Experiment("redis-set", silicon=partial(on_silicon, "set")),
]
