"""Short-lived programs: AnyCall's workloads in plain C, and Debian's tools."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ub_daemon.runtime import COUNTERS_FILE
from ub_eval.evaluation.experiment import Case, Comparison, Experiment, Plan
from ub_eval.evaluation.figures import LAB, Figure, in_lab, share_of_whole_run
from ub_eval.measure.loops import Loop, run_whole
from ub_eval.measure.programs import program
from ub_eval.measure.sample import WrongRun
from ub_eval.measure.target import Target, words

_FILES = 5000


def make_tree(target: Target, files: int) -> Path:
    tree = target.scratch / f"tree-{files}"
    target.run(f"[ -d {tree} ] || {words(program('tools/make_tree'), tree, files)}")
    return tree


def _loops(target: Target, files: int, calls: int, others: int) -> list[Loop]:
    return [
        Loop("getpid_burst", calls),
        Loop("open_close", others, [target.scratch]),
        Loop("file_search", others, [make_tree(target, files), files]),
    ]


def _cases(plan: Plan) -> Iterator[Case]:
    for loop in _loops(plan.target, 1000, plan.operations(15_000), plan.operations(2000)):
        yield Case("", loop.name, loop)


def _translated(target: Target) -> int:
    target.answered_requests()
    return int(json.loads(target.run(f"cat {COUNTERS_FILE}"))["translated"])


def _second_run(target: Target, name: str, command: str, same_output: bool) -> Iterator[Figure]:
    output_digest = partial(target.run, f"cksum <{target.scratch}/output")
    target.accelerate(False)
    run_whole(target, command)
    expected = output_digest()
    target.accelerate(True)
    run_whole(target, command, "eager")
    translated = _translated(target)
    totals = run_whole(target, command, "eager")
    translated = _translated(target) - translated
    if same_output and output_digest() != expected:
        raise WrongRun(f"{name} gave other output when accelerated")
    yield share_of_whole_run(f"{name}, second eager run: bypassed", totals, at_least=80)
    yield Figure(f"{name}, second eager run: new translations", "count", translated, at_most=0)


def _anycall(target: Target) -> Iterator[Figure]:
    """These check their own results, and print times that differ from run to run."""
    for loop in _loops(target, _FILES, _FILES, _FILES):
        yield from _second_run(target, loop.name, loop.once(), same_output=False)


def _tools(target: Target) -> Iterator[Figure]:
    tree = make_tree(target, _FILES)
    for command in (f"find {tree} -size -2 -name '*7'", f"du {tree}", f"tar -cf - -C {tree} ."):
        yield from _second_run(target, command.split()[0], command, same_output=True)


_ANYCALL = Comparison(
    title="AnyCall's workloads, unmodified",
    operation="call or file",
    axis="workload",
    method="Plain C on tmpfs: bursts of getpid, a vector of unnamed files opened and closed, "
    "and a search of files for a magic number.",
    cases=_cases,
    in_second_guest=True,
)
EXPERIMENTS = [
    Experiment("anycall", [in_lab(LAB, _anycall)], comparison=_ANYCALL),
    Experiment("tools", [in_lab(LAB, _tools)]),
]
