"""measure the figures that ubypass is held to, and print them beside their targets"""

from argparse import ArgumentParser, Namespace

from ub_daemon.errors import NOT_IN_ORDER
from ub_daemon.output import add_json_flag, notice, print_json
from ub_eval.evaluation.figures import Figure, figure_table
from ub_eval.experiments import choose, registry


def _names() -> list[str]:
    return [name for name, experiment in registry().items() if experiment.figures]


def configure(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Each figure starts from an empty translation cache, in a new 6.1 guest with PTI on. "
        f"The exit status is {NOT_IN_ORDER} if a target is missed."
    )
    names = ", ".join(_names())
    parser.add_argument("figures", nargs="*", metavar="FIGURE", help=f"default: all of {names}")
    add_json_flag(parser)


def run(args: Namespace) -> int:
    names = choose("figure", args.figures, _names())
    measured: list[tuple[str, Figure]] = []
    try:
        for number, name in enumerate(names, 1):
            notice(f"[{number}/{len(names)}] measuring {name}")
            for figure in registry()[name].measure():
                measured.append((name, figure))
    finally:  # a failure does not cost the figures before it
        if measured and not args.json:
            print(*figure_table(figure for _, figure in measured), sep="\n", flush=True)
    if args.json:
        print_json({"figures": [{"name": name} | figure.as_json() for name, figure in measured]})
    return 0 if all(figure.met for _, figure in measured) else NOT_IN_ORDER
