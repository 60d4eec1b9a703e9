"""Fastcalls beside the other ways to reach a function, and beside their paper's figures."""

from collections.abc import Iterator

from ub_eval.evaluation.experiment import Experiment
from ub_eval.evaluation.figures import LAB, Figure, in_lab
from ub_eval.measure.loops import Loop
from ub_eval.measure.sample import Variant, WrongRun
from ub_eval.measure.target import Target

_CALLS = 100_000
_FUNCTIONS = {"noop": "no-op", "copy": "copy", "copy-nt": "non-temporal copy"}
# Section 5 of the paper, which times its own machine with the default mitigations.
_PUBLISHED = {
    ("noop", "vDSO"): "1.4 ns",
    ("noop", "fast entry"): "23.9 ns",
    ("noop", "syscall"): "354.7 ns",
    ("noop", "ioctl"): "413.6 ns",
    ("copy", "fast entry"): "12.5 times quicker than a syscall",
    ("copy-nt", "fast entry"): "3.4 times quicker than a syscall",
}
_TARGETS = {("noop", "fast entry"): 30, ("noop", "translated code"): 25}
_MANAGING = (
    ("register", "noop", "registering, with no region", "1.4 µs"),
    ("register", "copy", "registering, with two regions", "up to 2.6 µs"),
    ("deregister", "noop", "deregistering, with no region", "2.4 µs"),
    ("deregister", "copy", "deregistering, with two regions", "up to 4.8 µs"),
    ("fork", "noop", "fork and wait in the parent, with no entry", "a little over stock"),
    ("fork-with-entries", "copy", "the same with 100 entries", "noticeably more"),
)


def _cost(target: Target, way: str, function: str, variant: Variant, count: int) -> float:
    return Loop("fastcall", count, [way, function]).measure(target, variant).cpu_per_operation


def _through_fast_entry(target: Target, function: str) -> float:
    target.write("fastcall_entry", 1)
    before = int(target.read("stats/ordinary_fastcalls"))
    cost = _cost(target, "syscall", function, Variant.STOCK, _CALLS)
    if int(target.read("stats/ordinary_fastcalls")) - before > _CALLS / 100:
        raise WrongRun("the calls did not take the fast entry: is a filter or audit in force?")
    target.write("fastcall_entry", 0)
    return cost


def _ways(target: Target, function: str) -> dict[str, float]:
    costs = {
        "vDSO": _cost(target, "vdso", function, Variant.STOCK, _CALLS),
        "translated code": _cost(target, "syscall", function, Variant.EAGER, _CALLS),
        "syscall": _cost(target, "syscall", function, Variant.STOCK, _CALLS),
        "ioctl": _cost(target, "ioctl", function, Variant.STOCK, _CALLS),
    }
    try:
        target.write("fastcall_entry", 1)
    except WrongRun:  # this machine refuses it
        return costs
    return {"fast entry": _through_fast_entry(target, function)} | costs


def _measure(target: Target) -> Iterator[Figure]:
    """Each call is less the loop around it."""
    kind = target.system.kind
    unit = "" if kind == "instructions" else "ns"
    target.run("ubypass start --provider noop --provider copy")
    was_fast = target.read("fastcall_entry")
    target.write("fastcall_entry", 0)
    try:
        loop = _cost(target, "loop", "noop", Variant.STOCK, _CALLS)
        for function, name in _FUNCTIONS.items():
            for way, cost in _ways(target, function).items():
                published = _PUBLISHED.get((function, way))
                yield Figure(
                    f"{name}: {way}",
                    kind,
                    round(cost - loop, 1),
                    unit,
                    at_most=None if unit else _TARGETS.get((function, way)),
                    note=f"the paper's hardware: {published}" if published else "",
                )
        for way, function, label, published in _MANAGING:
            cost = _cost(target, way, function, Variant.STOCK, 200)
            yield Figure(label, kind, cost, unit, note=f"the paper's hardware: {published}")
    finally:
        target.tidy(f"echo {was_fast} >/sys/kernel/ubypass/fastcall_entry")


EXPERIMENTS = [Experiment("fastcall", [in_lab(LAB, _measure)], hardware_figures=_measure)]
