"""run the paper's experiments; write results.json, report.html and the plots"""

import json
import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from ipaddress import IPv4Address
from pathlib import Path

from ub_daemon.arguments import within
from ub_daemon.errors import UsageError, UserError
from ub_daemon.module.sysfs import Module
from ub_daemon.output import printable, table
from ub_eval.evaluation import results as stored
from ub_eval.evaluation.experiment import Experiment
from ub_eval.evaluation.figures import figure_table
from ub_eval.evaluation.results import Options, OwnServer, Results
from ub_eval.evaluation.runner import Runner
from ub_eval.experiments import choose, comparisons, registry
from ub_eval.measure.server import Client
from ub_eval.measure.target import accelerated_host
from ub_eval.report import tables
from ub_eval.report.projection import FORMULA

_DEFAULT_FOLDER = Path("ubypass-results")


def default_names() -> list[str]:
    compared = [name for name in comparisons() if name != "own"]
    return [*compared, *(name for name, each in registry().items() if each.on_host)]


def configure(parser: ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s [OPTION...] [EXPERIMENT...]\n       %(prog)s report RESULTS [--out DIR]"
    )
    parser.epilog = (
        "With the module loaded, it measures this host; otherwise it runs in the lab. The same "
        "command resumes an interrupted run. `report` redraws from stored results."
    )
    add = parser.add_argument
    choices = (
        f"default: {', '.join(default_names())}; or one of `bench`, such as fastcall or crossvm"
    )
    add("names", nargs="*", metavar="EXPERIMENT", help=choices)
    add("--quick", action="store_true", help="fewer sizes and repeats")
    add("--out", type=Path, metavar="DIR", help=f"default: {_DEFAULT_FOLDER}")
    add("--kernel", default="6.1", help="the lab's kernel (default: %(default)s)")
    add("--pti", choices=("on", "off"), help="in the lab, only that setting (default: both)")
    add("--eager-only", action="store_true", help="leave out automatic mode")
    add("--guests", type=int, choices=(1, 2), default=2, help="the most at once (%(default)s)")
    add = parser.add_argument_group("on a host with the module loaded").add_argument
    add("--disk", default="/var/tmp", metavar="DIR", help="on the disk to read (%(default)s)")
    add("--client", metavar="PREFIX", help="runs the load generator elsewhere, as in 'ssh HOST'")
    add("--address", type=IPv4Address, help="this host's, on which the servers then listen")
    add = parser.add_argument_group("your own server, in place of the default").add_argument
    add("--server", metavar="CMD", help="a shell command that stays in the foreground")
    add("--port", type=int, action=within(1, 65535), help="its TCP port, open once it is ready")
    add("--load", metavar="CMD", help="does a fixed amount of work, and fails on a wrong reply")


def _options(args: Namespace) -> Options:
    own = (args.server, args.load, args.port)
    if any(part is not None for part in own) and not (args.server and args.load and args.port):
        raise UsageError("your own server needs all of --server, --load and --port")
    if bool(args.client) != bool(args.address):
        raise UsageError("--client and --address go together")
    return Options(
        quick=args.quick,
        kernel=args.kernel,
        client=Client(str(args.address), args.client) if args.client else Client(),
        disk=args.disk,
        own_server=OwnServer(*own) if args.server else None,
        eager_only=args.eager_only,
    )


def _print_summary(results: Results) -> None:
    """On a wall clock the cases are the answer, so each is shown with its interval."""
    shown = []
    for system in (machine.system for machine in results.machines):
        names = ["own"] if system.kind == "instructions" else comparisons()
        measured = [name for name in names if results.select(name, system.pti)]
        shown += [tables.comparison(results, name, system.pti) for name in measured]
        shown.append(tables.ranges(results, system.pti))
    projected = any(machine.system.kind == "instructions" for machine in results.machines)
    if projected and any(each.rows for each in shown):
        print(*FORMULA, "", sep="\n")
        inputs = [tables.projection_inputs(results), tables.host_timings(results)]
        shown = [*inputs, *shown, tables.model_check(results)]
    for each in [tables.machines(results), *shown]:
        if each.rows:
            print(each.caption, *table(each.header, each.rows), "", sep="\n")


def _write_figures(experiment: Experiment, file: Path) -> None:
    if experiment.hardware_figures and Module().loaded:
        with accelerated_host() as target:
            figures = list(experiment.hardware_figures(target))
    else:
        figures = list(experiment.measure())
    file.write_text(json.dumps({"figures": [figure.as_json() for figure in figures]}, indent=1))
    print(*figure_table(figures), f"\nThe figures are in {printable(str(file))}", sep="\n")


def _measure(args: Namespace, folder: Path) -> Results | None:
    """An experiment that has only figures gets a file of its own, apart from results.json."""
    options, usual = _options(args), default_names()
    apart = [name for name, each in registry().items() if each.figures and name not in usual]
    names = choose("experiment", args.names, usual + apart) if args.names else []
    names = [*names, "own"] if options.own_server else names or usual
    folder.mkdir(parents=True, exist_ok=True)
    for name in (name for name in names if name in apart):
        _write_figures(registry()[name], folder / f"{name}.json")
    pti = [args.pti == "on"] if args.pti else [True, False]
    runner = Runner(folder / stored.FILE_NAME, options, registry(), pti, args.guests)
    names = [name for name in names if name not in apart]
    return runner.run(names) if names else None


def run(args: Namespace) -> int:
    if sys.prefix != sys.base_prefix and not find_spec("matplotlib"):
        raise UserError("this needs matplotlib: run `make setup-eval`, or have pip install it")
    # matplotlib takes a second to import, which `ubypass --help` should not pay.
    from ub_eval.report.page import write_report

    if args.names[:1] == ["report"]:
        if len(args.names) != 2:
            raise UsageError("name one results file or folder: `ubypass eval report RESULTS`")
        path = Path(args.names[1])
        path = path / stored.FILE_NAME if path.is_dir() else path
        results: Results | None = stored.load(path)
        folder = args.out or path.parent
    else:
        folder = args.out or _DEFAULT_FOLDER
        results = _measure(args, folder)
    if results:
        folder.mkdir(parents=True, exist_ok=True)
        page = write_report(results, folder)
        _print_summary(results)
        print(f"The report is {printable(str(page))}")
    return 0
