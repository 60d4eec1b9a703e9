"""Instructions per cycle after a syscall, from the host's hardware counters."""

import csv

from ub_eval.evaluation.experiment import Experiment
from ub_eval.evaluation.results import IpcPoint, Results
from ub_eval.measure.loops import Loop
from ub_eval.measure.sample import WrongRun
from ub_eval.measure.target import Target

_IPC_STEPS = (25, 100, 400, 1600, 6400)
_IPC_TOTAL_STEPS = 100_000_000


def _user_counts(host: Target, command: str) -> dict[str, int]:
    """Leaves out the events that cannot be counted here."""
    report = host.scratch / "perf"
    perf = f"perf stat -x, -o {report} -e instructions:u,cycles:u"
    rows = csv.reader(host.run(f"{perf} {command} >/dev/null; cat {report}").splitlines())
    return {row[2].partition(":")[0]: int(row[0]) for row in rows if row and row[0].isdecimal()}


def _has_counters(host: Target) -> bool:
    try:
        return _user_counts(host, "true").keys() == {"instructions", "cycles"}
    except WrongRun:  # perf is missing, or this user may not use it
        return False


def ipc_after_syscall(host: Target) -> list[IpcPoint]:
    """Empty where perf has no hardware counters."""
    if not _has_counters(host):
        return []
    points = []
    for syscall in ("none", "getppid", "pwrite"):
        for steps in _IPC_STEPS:
            rounds = min(_IPC_TOTAL_STEPS // steps, 500_000)
            counts = _user_counts(host, Loop("after_syscall", rounds, [syscall, steps]).once())
            instructions = counts["instructions"]
            points.append(IpcPoint(syscall, instructions / rounds, instructions / counts["cycles"]))
    return points


def _add(host: Target, results: Results) -> None:
    results.ipc = results.ipc or ipc_after_syscall(host)


EXPERIMENTS = [Experiment("ipc", on_host=_add)]
