"""What a syscall costs with ubypass, accelerated or not."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ub_eval.bench.figure import Figure, slices_note
from ub_eval.lab import LabConfig
from ub_eval.measure.loops import run_workload
from ub_eval.measure.programs import program
from ub_eval.measure.sample import Variant, WrongRun, parse_figures
from ub_eval.measure.target import Target, lab, start_ubypass, words

LAB = LabConfig(clock="instructions")


def _saving(
    config: LabConfig, label: str, name: str, *arguments: object, at_least: int, prefix: str = ""
) -> Iterator[Figure]:
    """For each turn of a loop that makes one syscall in each."""
    with lab(config) as target:
        stock, *accelerated = (
            run_workload(target, variant, name, arguments, operations=100_000, prefix=prefix)
            for variant in (Variant.STOCK, Variant.EAGER, Variant.AUTOMATIC)
        )
    for sample in accelerated:
        yield Figure(
            f"saved by {label}, {sample.variant}",
            "instructions",
            stock.cpu_per_operation - sample.cpu_per_operation,
            at_least=at_least,
            note=f"{sample.cpu_per_operation:.0f} against {stock.cpu_per_operation:.0f}; "
            f"{sample.share_bypassed:.1%} bypassed; {slices_note(sample)}",
        )


def getppid() -> Iterator[Figure]:
    return _saving(LAB, "a getppid through libc", "getppid_loop", at_least=140)


def guarded_getppid() -> Iterator[Figure]:
    """The path that most real CPUs take, and the emulated one only when it is made to."""
    config = replace(LAB, kernel="6.12", append="retbleed=unret,force")
    label = "a getppid with the predictor guards, on 6.12"
    return _saving(config, label, "getppid_loop", at_least=121)


def filtered_getppid() -> Iterator[Figure]:
    prefix = words(program("tools/filtered"), "deny", "reboot")
    return _saving(LAB, "a getppid under seccomp", "getppid_loop", at_least=100, prefix=prefix)


def shared_site() -> Iterator[Figure]:
    return _saving(LAB, "each of three syscalls from one site", "shared_site", at_least=100)


def indirect_calls() -> Iterator[Figure]:
    for targets in (16, 64):
        label = f"a getppid and 8 calls to any of {targets} functions"
        yield from _saving(LAB, label, "indirect_calls", targets, at_least=-60)


def switch() -> Iterator[Figure]:
    """A syscall that sleeps leaves the fast loop, and comes back to it through C."""
    with lab(LAB) as target:
        run = partial(run_workload, target, name="ping_pong", prefix=target.taking_turns)
        stock, eager = (
            run(variant, operations=10_000) for variant in (Variant.STOCK, Variant.EAGER)
        )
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


def hook() -> Iterator[Figure]:
    with lab(replace(LAB, start=False)) as target:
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
