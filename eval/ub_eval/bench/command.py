"""measure the figures that ubypass is held to, and print them beside their targets"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator

from ub_daemon.errors import NOT_IN_ORDER
from ub_daemon.output import add_json_flag, notice, print_json, table
from ub_eval.bench import (
    choices,
    costs,
    crossvm,
    deployed,
    fastcalls,
    losers,
    servers,
    shares,
    slice_time,
    translated_code,
)
from ub_eval.bench.figure import HEADER, Figure
from ub_eval.measure.names import choose

FIGURES: dict[str, Callable[[], Iterator[Figure]]] = {
    "getppid": costs.getppid,
    "guarded-getppid": costs.guarded_getppid,
    "filtered-getppid": costs.filtered_getppid,
    "shared-site": costs.shared_site,
    "indirect-calls": costs.indirect_calls,
    "switch": costs.switch,
    "hook": costs.hook,
    "redis": shares.redis,
    "nginx": shares.nginx,
    "redis-request": servers.redis,
    "redis-hset-request": servers.redis_untuned,
    "nginx-request": servers.nginx,
    "deployed": deployed.unaided,
    "prepared": deployed.prepared,
    "choice-loops": choices.loops,
    "choice-redis": choices.redis,
    "choice-nginx": choices.nginx,
    "discovery": shares.discovery,
    "silicon": translated_code.silicon,
    "translation": translated_code.translation,
    "slice-time": slice_time.longest_slices,
    "compute": losers.compute,
    "hand-back": losers.hand_back,
    "fork-exec": losers.fork_exec,
    "sum": losers.summing_reads,
    "losing-servers": losers.servers,
    "anycall": shares.anycall,
    "tools": shares.tools,
    "fastcall": fastcalls.in_lab,
    "crossvm": crossvm.in_lab,
}


def configure(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Each figure starts from an empty translation cache, in a new 6.1 guest with PTI on. "
        f"The exit status is {NOT_IN_ORDER} if a target is missed."
    )
    parser.add_argument(
        "figures", nargs="*", metavar="FIGURE", help=f"default: all of {', '.join(FIGURES)}"
    )
    add_json_flag(parser)


def run(args: Namespace) -> int:
    names = choose("figure", args.figures, FIGURES)
    measured: list[tuple[str, Figure]] = []
    try:
        for number, name in enumerate(names, 1):
            notice(f"[{number}/{len(names)}] measuring {name}")
            for figure in FIGURES[name]():
                measured.append((name, figure))
    finally:  # a failure does not cost the figures before it
        if measured and not args.json:
            print(*table(HEADER, (figure.cells() for _, figure in measured)), sep="\n", flush=True)
    if args.json:
        print_json({"figures": [{"name": name} | figure.as_json() for name, figure in measured]})
    return 0 if all(figure.met for _, figure in measured) else NOT_IN_ORDER
