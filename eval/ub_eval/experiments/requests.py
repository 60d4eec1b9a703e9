"""What a warm request costs when all of it is translated, and how soon Redis is found."""

import time
from collections.abc import Iterator

from ub_eval.evaluation.experiment import Experiment
from ub_eval.evaluation.figures import LAB, Figure, in_lab
from ub_eval.experiments.nginx import Nginx, NginxLoad
from ub_eval.experiments.redis import Redis, RedisLoad
from ub_eval.lab import LabConfig
from ub_eval.measure.sample import Split, Variant
from ub_eval.measure.server import Load, Service, serving
from ub_eval.measure.target import Target

_FOUND_SHARE = 0.4
_LONGEST_SEARCH_SECONDS = 300


def _warm_request(target: Target, service: Service, load: Load) -> Iterator[Figure]:
    with serving(target, service, Variant.EAGER) as server:
        server.warm_up(load, Variant.EAGER)
        eager = server.measure_warm(load, Variant.EAGER)
        before = int(target.read("stats/tracing_ns"))
        profile = server.measure(load, Variant.EAGER, profiled=True)
        tracing = (int(target.read("stats/tracing_ns")) - before) / profile.operations
        stock = server.measure(load, Variant.STOCK)
        stock_split = Split.of([stock], server.measure(load, Variant.STOCK, profiled=True))

    _, translated, user = Split.of([eager], profile)
    replaced = stock_split.user - user
    yield Figure(
        f"translated over original instructions, {service.name}",
        "instructions",
        translated / replaced,
        "x",
        at_most=1.35,
        note=f"{translated:,.0f} a request for {replaced:,.0f}",
    )
    yield Figure(
        f"a warm eager request over stock, {service.name}",
        "instructions",
        100 * (eager.cpu_per_operation / stock.cpu_per_operation - 1),
        "% more",
        at_most=5,
        note=f"{eager.cpu_per_operation:,.0f} against {stock.cpu_per_operation:,.0f}; "
        f"{eager.share_bypassed:.1%} bypassed; {eager.slices_note}",
    )
    yield Figure(
        f"warm translated instructions in tracing code, {service.name}",
        "instructions",
        100 * tracing / translated,
        "%",
        at_most=0.5,
        note=f"{tracing:,.1f} a request",
    )


def _discovery(target: Target) -> Iterator[Figure]:
    """On the wall clock, since the instruction clock prices a transition too low to take Redis."""
    load = RedisLoad("GET", 64, 5000)
    with serving(target, Redis(), Variant.AUTOMATIC, from_its_start=True) as server:
        started, share, seconds = time.monotonic(), 0.0, 0.0
        while share < _FOUND_SHARE and seconds < _LONGEST_SEARCH_SECONDS:
            share = server.measure(load, Variant.AUTOMATIC).share_bypassed
            seconds = time.monotonic() - started
        label = f"Redis under load until {_FOUND_SHARE:.0%} is bypassed, automatic"
        note = f"{share:.1%} bypassed in the last {load.requests:,} requests"
        yield Figure(label, target.system.kind, seconds, "s", at_most=60, note=note)


_GET, _HSET = (RedisLoad(command, 64, 20_000) for command in ("GET", "HSET"))
EXPERIMENTS = [
    Experiment("redis-request", [in_lab(LAB, _warm_request, Redis(), _GET)]),
    # No pass was chosen or tuned on this command.
    Experiment("redis-hset-request", [in_lab(LAB, _warm_request, Redis(), _HSET)]),
    Experiment("nginx-request", [in_lab(LAB, _warm_request, Nginx(2), NginxLoad(4096, 7000))]),
    Experiment("discovery", [in_lab(LabConfig(), _discovery)]),
]
