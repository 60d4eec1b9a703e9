"""Services as they are deployed: under their unit's filter, large, or written in Go.

The two HTTP servers serve and log as nginx does, so they take its load.
"""

import re
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path

from ub_daemon import cli
from ub_daemon.errors import UserError
from ub_eval.evaluation.experiment import KIB, Case, Comparison, Experiment, Plan
from ub_eval.evaluation.figures import LAB, Figure
from ub_eval.experiments.nginx import Config, NginxLoad, nginx_command, page_load
from ub_eval.experiments.redis import Redis, RedisLoad
from ub_eval.lab.tools import find_tool, run_tool
from ub_eval.measure.programs import program, server_file
from ub_eval.measure.sample import Variant, WrongRun
from ub_eval.measure.server import Load, Server, Service, UnderLoad, free_port, serving
from ub_eval.measure.target import BACKEND, GUEST_CACHE, lab, words

_UNITS = Path("/lib/systemd/system")
# An empty syscall has taken 1,400 ns on a Skylake with KPTI, IBRS and buffer clearing.
_TRANSITION_UNDER_KPTI = 4000
_ENOUGH_BYPASSED = 0.9
_MOST_ROUNDS = 25


def _expand(name: str) -> set[str]:
    """A syscall's name, or the names in one of systemd's groups."""
    if not name.startswith("@"):
        return {name}
    _, *members = re.findall(
        r"(?m)^ *([@\w][\w-]*)$", run_tool("systemd-analyze", "syscall-filter", name)
    )
    return set().union(*map(_expand, members))


def filter_of(unit: str) -> str:
    """A prefix that runs a command under the allow-list of a packaged unit."""
    lines = re.findall(r"(?m)^SystemCallFilter=(~?)(.+)$", (_UNITS / unit).read_text())
    if not lines or lines[0][0]:
        raise UserError(f"{unit} has no list of allowed syscalls")
    allowed = _expand("@default")
    for negation, names in lines:
        calls = set().union(*map(_expand, names.split()))
        allowed = allowed - calls if negation else allowed | calls
    return words(program("tools/filtered"), "allow", ",".join(sorted(allowed)))


class PackagedRedis(Redis):
    name = "Redis under its unit's filter"

    def command(self, server: Server) -> str:
        return f"{filter_of('redis-server.service')} {super().command(server)}"


class Haproxy(Service):
    """In front of an nginx, which is neither accelerated nor counted."""

    name = "haproxy"

    def command(self, server: Server) -> str:
        target, folder = server.target, server.folder
        port = free_port(target, server.port + 1)
        target.run(words("ln", "-s", find_tool("nginx"), folder / BACKEND))
        backend = nginx_command(target, folder, "127.0.0.1", port, 1, folder / BACKEND)
        server.start(backend, port)
        text = Config(server_file("haproxy.cfg")).substitute(
            ADDRESS=server.client.address, PORT=server.port, BACKEND_PORT=port
        )
        target.write_file(folder / "haproxy.cfg", text)
        return words("haproxy", "-db", "-f", folder / "haproxy.cfg")


class GoServer(Service):
    name = "a Go server"

    def command(self, server: Server) -> str:
        address = f"{server.client.address}:{server.port}"
        return words(program("servers/file_server"), address, server.folder)


def _cases(plan: Plan) -> Iterator[Case]:
    yield Case("", "Redis", UnderLoad(PackagedRedis(), RedisLoad("GET", 64, plan.requests(64))))
    yield Case("", "haproxy", UnderLoad(Haproxy(), page_load(plan, KIB)))
    yield Case("", "Go", UnderLoad(GoServer(), page_load(plan, KIB)))


def _warm_up(service: Service, load: Load, translations: Path | None = None) -> Iterator[Figure]:
    """Rounds of load, until one is mostly bypassed after the policy has decided."""
    with (
        lab(LAB, translations=translations) as target,
        serving(target, service, Variant.AUTOMATIC) as server,
    ):
        target.write("transition_ns", _TRANSITION_UNDER_KPTI)
        stock = server.measure(load, Variant.STOCK)
        before, busy_ns = target.daemon_ns(), 0
        for _ in range(_MOST_ROUNDS):
            sample = server.measure(load, Variant.AUTOMATIC)
            requests, busy_ns = server.requests(), busy_ns + sample.cpu_ns
            if sample.share_bypassed >= _ENOUGH_BYPASSED:
                break
        daemon_ns = target.daemon_ns() - before
    name = f"{service.name}, {'after prepare' if translations else 'from an empty cache'}"
    yield Figure(
        f"bypassed, {name}",
        "count",
        100 * sample.share_bypassed,
        "%",
        at_least=100 * _ENOUGH_BYPASSED,
        note=f"after {busy_ns / 1e9:.1f} billion of its own instructions; {sample.slices_note}; "
        f"{sample.cpu_per_operation:,.0f} a request against {stock.cpu_per_operation:,.0f}",
    )
    yield Figure(f"requests, {name}", "count", requests, at_most=5 if translations else 40)
    yield Figure(f"the daemon, {name}", "instructions", daemon_ns / 1e6, "million", at_most=3000)


SERVICES = {
    "Redis": UnderLoad(PackagedRedis(), RedisLoad("GET", 64, 15_000)),
    "haproxy": UnderLoad(Haproxy(), NginxLoad(1024, 4000)),
    "Go": UnderLoad(GoServer(), NginxLoad(1024, 3000)),
}


def _prepared() -> Iterator[Figure]:
    """`prepare` needs no module, so it runs on the host."""
    files = ["redis-server", "haproxy", str(program("servers/file_server"))]
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, GUEST_CACHE.name)
        with redirect_stdout(StringIO()):
            if cli.main(["prepare", f"--cache-directory={cache}", *files]):
                raise WrongRun("`ubypass prepare` failed")
        for service, load in SERVICES.values():
            run_tool("tar", "--owner=0", "-cf", Path(folder, "cache.tar"), "-C", folder, cache.name)
            yield from _warm_up(service, load, Path(folder))


_DEPLOYED = Comparison(
    title="Services as they are deployed",
    operation="request",
    axis="service",
    method="Redis under the seccomp filter of Debian's unit, haproxy in front of a native "
    "nginx, and Go's net/http serving a file of 1 KiB.",
    cases=_cases,
)
_UNAIDED = [partial(_warm_up, service, load) for service, load in SERVICES.values()]
EXPERIMENTS = [
    Experiment("deployed", _UNAIDED, comparison=_DEPLOYED),
    Experiment("prepared", [_prepared]),
]
