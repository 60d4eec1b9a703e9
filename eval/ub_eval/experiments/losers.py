"""What automatic mode costs a program that it cannot help, from its start and with an empty cache.

All that the machine runs is counted: the hook, the surveys, the warm-up, the trials, and the
daemon's own work.
"""

from collections.abc import Iterator, Mapping

from ub_eval.evaluation.experiment import Experiment
from ub_eval.evaluation.figures import LAB, Figure, in_lab
from ub_eval.experiments.nginx import Nginx, NginxLoad
from ub_eval.experiments.redis import Redis, RedisLoad
from ub_eval.measure.loops import Loop, run_whole
from ub_eval.measure.programs import program
from ub_eval.measure.sample import Variant, parse_figures
from ub_eval.measure.server import Load, Service, serving
from ub_eval.measure.target import Target, words

_RUN_NS = 10_000_000_000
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


def _loser(target: Target, label: str, sizing: Loop) -> Iterator[Figure]:
    """A short run tells how many operations fill the time."""
    target.run(words("cp", program(sizing.name), target.scratch))

    def command(operations: int) -> str:
        rest = words(f"./{sizing.name}", "-n", operations, "-w", 0, *sizing.arguments)
        return f"env -C {target.scratch} {rest}"

    target.accelerate(False)
    short = parse_figures(target.run(command(sizing.operations)))
    whole = command(round(_RUN_NS * sizing.operations / short["elapsed_ns"]))
    stock = run_whole(target, whole)
    target.accelerate(True)
    yield _figure(target, label, stock, run_whole(target, whole))


def _losing_server(target: Target, service: Service, load: Load) -> Iterator[Figure]:
    """Shorter than the other runs, which only gives the warm-up more weight."""
    with serving(target, service, Variant.AUTOMATIC) as server:
        server.measure(load, Variant.STOCK)  # fills the caches
        stock = server.measure(load, Variant.STOCK)
        before = target.daemon_ns()
        automatic = server.measure(load, Variant.AUTOMATIC)
        target.answered_requests()
        # wrk stops with some requests in flight, so two runs differ a little in length.
        stock_ns = round(stock.cpu_per_operation * automatic.operations)
        busy_ns = automatic.cpu_ns + target.daemon_ns() - before
        yield _figure(
            target,
            f"{service.name} at the lab's own price",
            {"busy_ns": stock_ns, "cpu_ns": stock_ns},
            {"busy_ns": busy_ns, "cpu_ns": automatic.cpu_ns},
        )


_LOOPS = {
    "compute": {"compute-heavy program": Loop("compute", 100, [25_000])},
    "hand-back": {
        "constant hand-backs 4,000 instructions apart": Loop("hand_back", 10_000, [1000]),
        "constant hand-backs with no work between": Loop("hand_back", 100_000, [0]),
    },
    "fork-exec": {"fork-and-exec loop": Loop("fork_exec", 100)},
    "sum": {
        "reads of 1 KiB that are summed": Loop("file_read", 10_000, ["data", 1024, "sum", "cached"])
    },
}
_SERVERS = [
    in_lab(LAB, _losing_server, Redis(), RedisLoad("GET", 64, _SERVER_NS // 18_000)),
    in_lab(LAB, _losing_server, Nginx(workers=2), NginxLoad(4096, _SERVER_NS // 55_000)),
]
EXPERIMENTS = [
    *(
        Experiment(name, [in_lab(LAB, _loser, *one) for one in _LOOPS[name].items()])
        for name in _LOOPS
    ),
    Experiment("losing-servers", _SERVERS),
]
