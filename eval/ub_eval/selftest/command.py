"""check that programs behave the same accelerated on this kernel and CPU, and time three loops"""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ub_daemon.arguments import within
from ub_daemon.cache import cache_folder
from ub_daemon.errors import NOT_IN_ORDER, UsageError, UserError
from ub_daemon.output import add_json_flag, notice, print_json, table
from ub_eval.lab import Guest, LabConfig
from ub_eval.lab.kernels import INSTALLED
from ub_eval.selftest import session, suite

_SECONDS = 90
_REPORT = "ubypass-selftest.json"


def configure(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Without --lab it loads the module, and switches a running ubypass off and on as it goes. "
        f"The exit status is {NOT_IN_ORDER} if a program differs or none was accelerated."
    )
    add = parser.add_argument
    add("programs", nargs="*", metavar="PROGRAM", help="a topic or a name (default: all)")
    add("--lab", action="store_true", help="run on a copy of this kernel in a VM; needs no root")
    add("--kernel", metavar="NAME", help="with --lab, one of the lab's kernels instead")
    limit = f"start no program after this long; 0 never stops (default: {_SECONDS}; 0 with --lab)"
    add("--seconds", type=float, action=within(0, 10**6), metavar="N", help=limit)
    add("--report", type=Path, default=_REPORT, metavar="FILE", help="default: %(default)s")
    add_json_flag(parser)


def _choose(words: list[str]) -> list[Path]:
    names = {s: {s.parent.name, s.stem, suite.name_of(s)} for s in suite.PROGRAMS}
    wanted = {word.lower() for word in words}
    if unknown := wanted.difference(*names.values()):
        topics = ", ".join(sorted({source.parent.name for source in names}))
        raise UsageError(f"there is no program or topic {min(unknown)!r}; the topics are {topics}")
    return [source for source in names if not wanted or wanted & names[source]]


def _run_in_lab(args: Namespace) -> dict[str, Any]:
    session.build()  # far quicker here than in the guest
    seconds = f"--seconds={args.seconds or 0}"
    notice("testing in a VM, which takes about ten minutes if it is emulated")
    built = [cache_folder("conformance"), cache_folder("workloads"), suite.FOLDER.parent]
    with Guest(LabConfig(kernel=args.kernel or INSTALLED, copies=built, start=False)) as guest:
        command = ["ubypass", "selftest", "--json", "--report=/dev/null", seconds, *args.programs]
        result = guest.run(command, timeout=None)
    report: dict[str, Any] = json.loads(result.stdout or "{}")
    if "programs" not in report:
        raise UserError(f"in the VM: {report.get('error', result.stderr.strip())}")
    return report


def _has_passed(report: dict[str, Any]) -> bool:
    verdicts = {outcome["verdict"] for outcome in report["programs"].values()}
    return "same" in verdicts and "DIFFERENT" not in verdicts


def _lines(report: dict[str, Any]) -> Iterator[str]:
    outcomes = report["programs"]
    for name, outcome in outcomes.items():
        if outcome["verdict"] not in ("same", "not run"):
            yield f"{name}: {outcome['verdict']}{outcome['detail'] and ': '}{outcome['detail']}"
    counts = Counter(outcome["verdict"] for outcome in outcomes.values())
    summary = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    yield f"Programs on Linux {report['system']['kernel']}: {summary}.\n"
    rows = (
        (name, f"{x['native_ns']:,.0f}", f"{x['accelerated_ns']:,.0f}", report["system"]["kind"])
        for name, x in report["loops"].items()
    )
    yield from table(("LOOP", ">NATIVE NS", ">ACCELERATED NS", "KIND"), rows)


def run(args: Namespace) -> int:
    sources = _choose(args.programs)
    if args.kernel and not args.lab:
        raise UsageError("--kernel needs --lab")
    if not args.report.absolute().parent.is_dir():
        raise UserError("the folder for --report does not exist")
    seconds = _SECONDS if args.seconds is None else args.seconds
    report = _run_in_lab(args) if args.lab else session.run_here(sources, seconds)
    report["passed"] = _has_passed(report)
    args.report.write_text(json.dumps(report, indent=1) + "\n")
    if args.json:
        print_json(report)
    else:
        print(*_lines(report), sep="\n")
        verdict = "passed" if report["passed"] else "FAILED"
        print(f"\nThe self-test {verdict}. {args.report} is fit to attach to a bug report.")
        if args.lab and report["passed"]:
            print("Next, on this machine itself: sudo ubypass selftest")
    return 0 if report["passed"] else NOT_IN_ORDER
