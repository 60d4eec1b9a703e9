"""What automatic mode costs a program that it cannot help, from its start and with an empty cache.

All that the machine runs is counted: the hook, the surveys, the warm-up, the trials, and the
daemon's own work.
"""

from collections.abc import Iterator, Mapping

from ub_eval.bench.costs import LAB
from ub_eval.bench.figure import Figure
from ub_eval.measure.loops import run_whole
from ub_eval.measure.nginx import Nginx, NginxLoad
from ub_eval.measure.programs import program
from ub_eval.measure.redis import Redis, RedisLoad
from ub_eval.measure.sample import Variant, parse_figures
from ub_eval.measure.server import Client, Load, Service, serving
from ub_eval.measure.target import Target, lab, words

_RUN_NS = 10_000_000_000
_SIZING_OPERATIONS = 100
_SERVER_NS = 1_000_000_000


def _figure(
    target: Target, label: str, stock: Mapping[str, int], ours: Mapping[str, int]
) -> Figure:
    """`busy_ns` is all that counts, and `cpu_ns` the program's own part."""
    whole, own = (100 * (ours[name] / stock[name] - 1) for name in ("busy_ns", "cpu_ns"))
    note = (
        f"over {stock['busy_ns'] / 1e9:.1f} s; the program itself {own:+.2f}%; "
        f"{target.answered_requests()} requests to the daemon"
    )
    return Figure(f"{label}, automatic", "instructions", whole, "% more", at_most=1, note=note)


def _loser(label: str, name: str, *arguments: object, sizing: int = _SIZING_OPERATIONS) -> Figure:
    with lab(LAB) as target:
        target.run(words("cp", program(name), target.scratch))

        def command(operations: int) -> str:
            rest = words(f"./{name}", "-n", operations, "-w", 0, *arguments)
            return f"env -C {target.scratch} {rest}"

        target.accelerate(False)
        short = parse_figures(target.run(command(sizing)))
        whole = command(round(_RUN_NS * sizing / short["elapsed_ns"]))
        stock = run_whole(target, whole)
        target.accelerate(True)
        return _figure(target, label, stock, run_whole(target, whole))


def compute() -> Iterator[Figure]:
    yield _loser("compute-heavy program", "compute", 25_000)


def hand_back() -> Iterator[Figure]:
    yield _loser("constant hand-backs 4,000 instructions apart", "hand_back", 1000, sizing=10_000)
    yield _loser("constant hand-backs with no work between", "hand_back", 0, sizing=100_000)


def fork_exec() -> Iterator[Figure]:
    yield _loser("fork-and-exec loop", "fork_exec")


def summing_reads() -> Iterator[Figure]:
    arguments = ("data", 1024, "sum", "cached")
    yield _loser("reads of 1 KiB that are summed", "file_read", *arguments, sizing=10_000)


def _losing_server(service: Service, load: Load) -> Figure:
    """Shorter than the other runs, which only gives the warm-up more weight."""
    with lab(LAB) as target, serving(target, service, Variant.AUTOMATIC, Client()) as server:
        server.measure(load, Variant.STOCK)  # fills the caches
        stock = server.measure(load, Variant.STOCK)
        before = target.daemon_ns()
        automatic = server.measure(load, Variant.AUTOMATIC)
        target.answered_requests()
        # wrk stops with some requests in flight, so two runs differ a little in length.
        stock_ns = round(stock.cpu_per_operation * automatic.operations)
        busy_ns = automatic.cpu_ns + target.daemon_ns() - before
        return _figure(
            target,
            f"{service.name} at the lab's own price",
            {"busy_ns": stock_ns, "cpu_ns": stock_ns},
            {"busy_ns": busy_ns, "cpu_ns": automatic.cpu_ns},
        )


def servers() -> Iterator[Figure]:
    yield _losing_server(Redis(), RedisLoad("GET", 64, _SERVER_NS // 18_000))
    yield _losing_server(Nginx(workers=2), NginxLoad(4096, _SERVER_NS // 55_000))
