"""How close automatic mode comes to the better of stock and eager, on each case of `eval`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ub_eval.evaluation.comparing import Servers, each_case
from ub_eval.evaluation.experiment import Case, Experiment, Plan
from ub_eval.evaluation.figures import LAB, Figure, in_lab
from ub_eval.evaluation.published import SKYLAKE_KPTI_CYCLES
from ub_eval.evaluation.results import Options
from ub_eval.experiments import comparisons
from ub_eval.measure.loops import Loop
from ub_eval.measure.sample import ACCELERATED, Sample, Variant
from ub_eval.measure.server import (
    LOCAL,
    Load,
    UnderLoad,
)
from ub_eval.measure.target import Target

# 0 is the lab's own cost. The dearest comes first, so that a server is translated only once.
PRICES = (4000, SKYLAKE_KPTI_CYCLES, 0)
# One native window more or less moves a round of this length by under 1%.
_ROUND_INSTRUCTIONS = 150_000_000
_SCALE = 6
_LAB = replace(LAB, disk_mib=128)
_OPTIONS = Options(quick=False, kernel=str(LAB.kernel), client=LOCAL, disk="", own_server=None)

Runs = dict[Variant, Callable[[], Sample]]


def _loop_runs(target: Target, loop: Loop) -> Runs:
    short = replace(loop, operations=loop.operations // _SCALE).measure(target, Variant.STOCK)
    sized = replace(loop, operations=round(_ROUND_INSTRUCTIONS / short.cpu_per_operation))
    return {variant: partial(sized.measure, target, variant) for variant in Variant}


def _server_runs(target: Target, load: Load, servers: Servers) -> Runs:
    eager, automatic = servers[Variant.EAGER], servers[Variant.AUTOMATIC]
    if not eager.is_warm:
        target.write("transition_ns", PRICES[0])
        for variant, server in servers.items():
            server.warm_up(load, variant)

    def at_a_new_price() -> Sample:
        automatic.measure(load, Variant.AUTOMATIC)  # in which it starts a trial
        return automatic.measure_warm(load, Variant.AUTOMATIC)

    return {
        Variant.STOCK: partial(automatic.measure, load, Variant.STOCK),
        Variant.EAGER: partial(eager.measure_warm, load, Variant.EAGER),
        Variant.AUTOMATIC: at_a_new_price,
    }


def excess_percent(stock: Sample, eager: Sample, automatic: Sample, surcharge: int) -> float:
    """Each syscall that is not bypassed costs `surcharge` more than the clock shows."""

    def priced(sample: Sample, counted: Sample) -> float:
        transitions = (counted.syscalls or 0) - sample.bypassed
        return sample.cpu_per_operation + surcharge * transitions / counted.operations

    best = min(priced(stock, counted=eager), priced(eager, counted=eager))
    return 100 * (priced(automatic, counted=automatic) / best - 1)


def _choice(target: Target, name: str, case: Case, servers: Servers) -> Figure:
    """Measures stock and eager once, since no price changes what they run."""
    if isinstance(case.work, UnderLoad):
        runs = _server_runs(target, case.work.load, servers)
    else:
        assert isinstance(case.work, Loop)
        runs = _loop_runs(target, case.work)
    own = int(target.read("measured_transition_ns"))
    stock, eager, excess, notes = runs[Variant.STOCK](), runs[Variant.EAGER](), [], []
    for price in PRICES:
        target.write("transition_ns", price)
        sample = runs[Variant.AUTOMATIC]()
        excess.append(excess_percent(stock, eager, sample, (price or own) - own))
        notes.append(
            f"at {price or own:,}: {excess[-1]:+.2f}%, {sample.share_bypassed:.0%} bypassed"
        )
    label = " ".join(filter(None, (name, case.series, case.label)))
    label += ": automatic over the better of stock and eager"
    return Figure(label, "instructions", max(excess), "% more", at_most=1.5, note="; ".join(notes))


def _choices(target: Target, *names: str) -> Iterator[Figure]:
    plan = Plan(_OPTIONS, target, "/dev/vda", _SCALE)
    for name in names:
        cases = comparisons()[name].cases(plan)
        yield from each_case(plan, cases, ACCELERATED[::-1], partial(_choice, target, name))


EXPERIMENTS = [
    Experiment("choice-loops", [in_lab(_LAB, _choices, "reads", "disk", "packets", "anycall")]),
    Experiment("choice-redis", [in_lab(_LAB, _choices, "redis")]),
    Experiment("choice-nginx", [in_lab(_LAB, _choices, "nginx", "workers")]),
]
