"""Takes the samples of a comparison's cases: beside ubypass, or stock on the host's own CPU."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from typing import TypeVar

from ub_daemon.host import procfs
from ub_daemon.host.checks import Host
from ub_daemon.host.costs import Timer
from ub_eval.evaluation.experiment import Case, Plan
from ub_eval.evaluation.results import HostTiming, Row
from ub_eval.measure.sample import ACCELERATED, Sample, Variant
from ub_eval.measure.server import Server, UnderLoad, serving

REPEATS, QUICK_REPEATS = 10, 3

Servers = dict[Variant, Server]
_Result = TypeVar("_Result")


def each_case(
    plan: Plan,
    cases: Iterable[Case],
    variants: Sequence[Variant],
    measure: Callable[[Case, Servers], _Result],
) -> Iterator[_Result]:
    """Starts a server for each variant, if a case has one.

    Only the cases of one series share them: each change of workload makes the next slower to be
    traced.
    """
    for (_, service), alike in groupby(cases, lambda case: (case.series, case.service)):
        with ExitStack() as stack:
            servers = {
                variant: stack.enter_context(
                    serving(plan.target, service, variant, plan.options.client)
                )
                for variant in variants
                if service
            }
            for case in alike:
                yield measure(case, servers)


def interleave(runs: Sequence[Callable[[], Sample]], repeats: int) -> list[Sample]:
    """Each repeat starts with another variant, so that drift favours none."""
    return [runs[(first + n) % len(runs)]() for first in range(repeats) for n in range(len(runs))]


def compare(plan: Plan, name: str, cases: Iterable[Case]) -> Iterator[Row]:
    """A stock server is the automatic one, switched off."""
    target, options = plan.target, plan.options
    repeats = QUICK_REPEATS if options.quick or target.system.kind == "instructions" else REPEATS
    accelerated = [Variant.EAGER] if options.eager_only else ACCELERATED

    def measure(case: Case, servers: Servers) -> Row:
        work, row = case.work, partial(Row, name, target.system.pti, case.series, case.label)
        variants = [Variant.STOCK, *(accelerated if case.accelerated else ())]
        if not isinstance(work, UnderLoad):
            works = {**dict.fromkeys(variants, work), **case.peers}
            return row(
                interleave([partial(w.measure, target, v) for v, w in works.items()], repeats)
            )
        servers = servers | {Variant.STOCK: servers[Variant.AUTOMATIC]}
        for variant in reversed(accelerated):
            servers[variant].warm_up(work.load, variant)
        runs = [partial(servers[variant].measure_warm, work.load, variant) for variant in variants]
        runs[-1]()  # an eager server's first run after a pause still meets new code
        return row(interleave(runs, repeats), [run(profiled=True) for run in runs])

    return each_case(plan, cases, ACCELERATED[::-1], measure)


def _user_ns(server: Server) -> int:
    names = (name.partition(".") for name in server.totals())
    return sum(procfs.thread_stat(int(tid)).user_ns for kind, _, tid in names if kind == "thread")


def time_stock(plan: Plan, name: str, cases: Iterable[Case]) -> Iterator[HostTiming]:
    """By turns with the CPU's costs, for the projections."""
    timer = Timer(Host())

    def measure(case: Case, servers: Servers) -> HostTiming:
        if isinstance(case.work, UnderLoad):
            run = partial(servers[Variant.STOCK].measure, case.work.load, Variant.STOCK)
            run()  # fills the caches
        else:
            run = partial(case.work.measure, plan.target, Variant.STOCK)
        before = sum(map(_user_ns, servers.values()))
        pairs = [(run(), timer.measure()) for _ in range(REPEATS)]
        user_ns = sum(map(_user_ns, servers.values())) - before
        return HostTiming(
            experiment=name,
            series=case.series,
            label=case.label,
            stock_ns=[sample.cpu_per_operation for sample, _ in pairs],
            getppid_ns=[costs.getppid_ns for _, costs in pairs],
            transition_ns=[costs.transition_ns for _, costs in pairs],
            run_loop_ns=[costs.run_loop_ns for _, costs in pairs],
            user_share=min(user_ns / sum(sample.cpu_ns for sample, _ in pairs), 1),
        )

    return each_case(plan, cases, [Variant.STOCK], measure)
