"""How soon a service as it is deployed is accelerated, with no help or after `prepare`."""

import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from ub_daemon import cli
from ub_eval.bench.costs import LAB
from ub_eval.bench.figure import Figure, slices_note
from ub_eval.measure.deployed import GoServer, Haproxy, PackagedRedis
from ub_eval.measure.nginx import NginxLoad
from ub_eval.measure.programs import program
from ub_eval.measure.redis import RedisLoad
from ub_eval.measure.sample import Variant, WrongRun
from ub_eval.measure.server import Client, Load, Service, serving
from ub_eval.measure.target import GUEST_CACHE, lab

# An empty syscall has taken 1,400 ns on a Skylake with KPTI, IBRS and buffer clearing.
_TRANSITION_UNDER_KPTI = 4000
_ENOUGH_BYPASSED = 0.9
_MOST_ROUNDS = 25


def _warm_up(service: Service, load: Load, translations: Path | None) -> Iterator[Figure]:
    """Rounds of load, until one is mostly bypassed after the policy has decided."""
    with (
        lab(LAB, translations=translations) as target,
        serving(target, service, Variant.AUTOMATIC, Client()) as server,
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
        note=f"after {busy_ns / 1e9:.1f} billion of its own instructions; {slices_note(sample)}; "
        f"{sample.cpu_per_operation:,.0f} a request against {stock.cpu_per_operation:,.0f}",
    )
    yield Figure(f"requests, {name}", "count", requests, at_most=5 if translations else 40)
    yield Figure(f"the daemon, {name}", "instructions", daemon_ns / 1e6, "million", at_most=3000)


def _cases() -> list[tuple[Service, Load, str]]:
    return [
        (PackagedRedis(), RedisLoad("GET", 64, 15_000), "redis-server"),
        (Haproxy(), NginxLoad(1024, 4000), "haproxy"),
        (GoServer(), NginxLoad(1024, 3000), str(program("servers/file_server"))),
    ]


def unaided() -> Iterator[Figure]:
    for service, load, _ in _cases():
        yield from _warm_up(service, load, None)


def prepared() -> Iterator[Figure]:
    """`prepare` needs no module, so it runs on the host."""
    with tempfile.TemporaryDirectory() as name:
        folder, cases = Path(name), _cases()
        cache = folder / GUEST_CACHE.name
        with redirect_stdout(StringIO()):
            if cli.main(["prepare", f"--cache-directory={cache}", *(file for *_, file in cases)]):
                raise WrongRun("`ubypass prepare` failed")
        for service, load, _ in cases:
            with tarfile.open(folder / "cache.tar", "w") as archive:
                archive.add(cache, cache.name, filter=lambda one: one.replace(uid=0, uname="root"))
            yield from _warm_up(service, load, folder)
