"""Debian's Redis under redis-benchmark."""

import csv
from dataclasses import dataclass

from ub_eval.measure.programs import server_file
from ub_eval.measure.sample import WrongRun
from ub_eval.measure.server import Load, Served, Server, Service
from ub_eval.measure.target import words

# Without -r, redis-benchmark uses these names as they stand.
_KEY, _LIST, _HASH, _FIELD = "key:__rand_int__", "mylist", "myhash", "element:__rand_int__"


class Redis(Service):
    name = "Redis"

    def command(self, server: Server) -> str:
        config = server.folder / "redis.conf"
        server.target.write_file(
            config, f"{server_file('redis.conf')}requirepass {server.password}\n"
        )
        options = ["--bind", server.client.address, "--port", server.port]
        if server.target.system.kind == "instructions":
            # This clock leaps while the client is read from the host, and each leap fires timers.
            options += ["--hz", 1]
        return words("redis-server", config, *options)


def _bulk(text: str) -> str:
    return f"${len(text)}\r\n{text}\r\n"


def _expect(server: Server, *dialogue: tuple[list[str], str]) -> None:
    """Sends the commands and compares the replies byte for byte."""
    greeting, farewell = (["AUTH", server.password], "+OK\r\n"), (["QUIT"], "+OK\r\n")
    commands, replies = zip(greeting, *dialogue, farewell, strict=True)
    request = "".join(f"*{len(parts)}\r\n" + "".join(map(_bulk, parts)) for parts in commands)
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
            _expect(server, (["FLUSHALL"], "+OK\r\n"))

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
