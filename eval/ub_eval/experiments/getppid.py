"""What a syscall costs with ubypass, accelerated or not."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ub_eval.evaluation.experiment import Experiment
from ub_eval.evaluation.figures import LAB, Figure, in_lab
from ub_eval.measure.loops import Loop
from ub_eval.measure.programs import program
from ub_eval.measure.sample import Variant, WrongRun, parse_figures
from ub_eval.measure.target import Target, start_ubypass, words

_CALLS = 100_000
# The path that most real CPUs take, and the emulated one only when it is made to.
_GUARDED = replace(LAB, kernel="6.12", append="retbleed=unret,force")
_GETPPID = Loop("getppid_loop", _CALLS)


def _saving(target: Target, label: str, loop: Loop, at_least: int) -> Iterator[Figure]:
    """For each turn of a loop that makes one syscall in each."""
    stock = loop.measure(target, Variant.STOCK).cpu_per_operation
    for variant in (Variant.EAGER, Variant.AUTOMATIC):
        sample = loop.measure(target, variant)
        yield Figure(
            f"saved by {label}, {variant}",
            "instructions",
            stock - sample.cpu_per_operation,
            at_least=at_least,
            note=f"{sample.cpu_per_operation:.0f} against {stock:.0f}; "
            f"{sample.share_bypassed:.1%} bypassed; {sample.slices_note}",
        )


def _guarded(target: Target) -> Iterator[Figure]:
    return _saving(target, "a getppid with the predictor guards, on 6.12", _GETPPID, 121)


def _filtered(target: Target) -> Iterator[Figure]:
    loop = replace(_GETPPID, prefix=words(program("tools/filtered"), "deny", "reboot"))
    return _saving(target, "a getppid under seccomp", loop, 100)


def _shared_site(target: Target) -> Iterator[Figure]:
    return _saving(target, "each of three syscalls from one site", Loop("shared_site", _CALLS), 100)


def _indirect_calls(target: Target, functions: int) -> Iterator[Figure]:
    label = f"a getppid and 8 calls to any of {functions} functions"
    return _saving(target, label, Loop("indirect_calls", _CALLS, [functions]), -60)


def _switch(target: Target) -> Iterator[Figure]:
    """A syscall that sleeps leaves the fast loop, and comes back to it through C."""
    loop = Loop("ping_pong", 10_000, prefix=target.taking_turns)
    stock, eager = (loop.measure(target, variant) for variant in (Variant.STOCK, Variant.EAGER))
    yield Figure(
        "added to a write and a read that sleeps, eager",
        "instructions",
        eager.cpu_per_operation - stock.cpu_per_operation,
        note=f"stock {stock.cpu_per_operation:,.0f}; {eager.share_bypassed:.1%} bypassed",
    )


def _round(target: Target, rounds: int, steps: int) -> float:
    """Instructions per round of a loop that makes one syscall in each."""
    command = words(program("compute"), "-n", rounds, "-w", 1, steps)
    runs = [parse_figures(target.run(command)) for _ in range(3)]
    return min(run["cpu_ns"] / run["operations"] for run in runs)


def _hook(target: Target) -> Iterator[Figure]:
    # Sparse syscalls are never hot. Dense ones drown the timer's ticks, and so measure finer.
    sparse, dense = partial(_round, target, 10_000, 5000), partial(_round, target, 200_000, 1)
    sparse_unloaded, dense_unloaded = sparse(), dense()
    start_ubypass(target)
    bypassed = target.read("stats/bypassed")
    hooked = sparse() - sparse_unloaded
    if target.read("stats/bypassed") != bypassed:
        raise WrongRun("the loop that should stay native was accelerated")
    target.accelerate(False)
    off = dense() - dense_unloaded
    label = "added to a syscall that is not accelerated"
    yield Figure(label, "instructions", round(hooked), at_most=25)
    yield Figure(f"{label}, switched off", "instructions", round(off), at_most=0)


EXPERIMENTS = [
    Experiment("getppid", [in_lab(LAB, _saving, "a getppid through libc", _GETPPID, 140)]),
    Experiment("guarded-getppid", [in_lab(_GUARDED, _guarded)]),
    Experiment("filtered-getppid", [in_lab(LAB, _filtered)]),
    Experiment("shared-site", [in_lab(LAB, _shared_site)]),
    Experiment("indirect-calls", [in_lab(LAB, _indirect_calls, count) for count in (16, 64)]),
    Experiment("switch", [in_lab(LAB, _switch)]),
    Experiment("hook", [in_lab(replace(LAB, start=False), _hook)]),
]
