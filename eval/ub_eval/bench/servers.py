"""What a warm request costs when all of it is translated, and where the instructions go."""

from collections.abc import Iterator

from ub_eval.bench.costs import LAB
from ub_eval.bench.figure import Figure, slices_note
from ub_eval.measure.nginx import Nginx, NginxLoad
from ub_eval.measure.redis import Redis, RedisLoad
from ub_eval.measure.sample import Sample, Variant
from ub_eval.measure.server import Client, Load, Service, serving
from ub_eval.measure.target import lab


def _each(sample: Sample, total: int | None) -> float:
    return (total or 0) / sample.operations


def _user_part(plain: Sample, profiled: Sample) -> float:
    """As a share, since the sampler's own interrupts lengthen the run and add samples alike."""
    return plain.cpu_per_operation * (profiled.user_ns or 0) / profiled.cpu_ns


def _warm_request(service: Service, load: Load) -> Iterator[Figure]:
    with lab(LAB) as target, serving(target, service, Variant.EAGER, Client()) as server:
        server.warm_up(load, Variant.EAGER)
        eager = server.measure_warm(load, Variant.EAGER)
        tracing_ns = -int(target.read("stats/tracing_ns"))
        eager_split = server.measure(load, Variant.EAGER, profiled=True)
        tracing_ns += int(target.read("stats/tracing_ns"))
        stock = server.measure(load, Variant.STOCK)
        stock_split = server.measure(load, Variant.STOCK, profiled=True)

    translated = _each(eager_split, eager_split.translated_ns)
    replaced = _user_part(stock, stock_split) - _user_part(eager, eager_split)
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
        f"{eager.share_bypassed:.1%} bypassed; {slices_note(eager)}",
    )
    yield Figure(
        f"warm translated instructions in tracing code, {service.name}",
        "instructions",
        100 * _each(eager_split, tracing_ns) / translated,
        "%",
        at_most=0.5,
        note=f"{_each(eager_split, tracing_ns):,.1f} a request",
    )


def redis() -> Iterator[Figure]:
    return _warm_request(Redis(), RedisLoad("GET", 64, 20_000))


def redis_untuned() -> Iterator[Figure]:
    """No pass was chosen or tuned on this command."""
    return _warm_request(Redis(), RedisLoad("HSET", 64, 20_000))


def nginx() -> Iterator[Figure]:
    return _warm_request(Nginx(workers=2), NginxLoad(4096, 7000))
