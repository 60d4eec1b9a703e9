"""Times the experiments' stock runs on the host's own CPU, for the projections."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial

from ub_daemon.host import procfs
from ub_daemon.host.checks import Host
from ub_daemon.host.costs import Costs, Timer
from ub_eval.evaluation.experiments import EXPERIMENTS, Case, Measured, Measurements, Plan, Sampler
from ub_eval.evaluation.results import HostTiming
from ub_eval.measure.sample import Sample, Variant, WrongRun
from ub_eval.measure.server import Load, Server, Service, serving
from ub_eval.measure.target import words

_REPEATS = 10
# A private network's loopback, under the names of both ends of the lab's veth pair.
_LOOPBACK = (
    "ip link set lo name ubcount && ip link property add dev ubcount altname ubsend && "
    'ip link set ubcount up && exec "$@"'
)


def _user_ns(server: Server) -> int:
    names = (name.partition(".") for name in server.totals())
    return sum(procfs.thread_stat(int(tid)).user_ns for kind, _, tid in names if kind == "thread")


@dataclass(frozen=True)
class HostPlan(Plan):
    """Stock alone, by turns with the CPU's costs."""

    timed: list[tuple[list[Costs], float]] = field(default_factory=list)  # with the user share

    @property
    def network_prefix(self) -> str:
        return words("unshare", "--net", "sh", "-c", _LOOPBACK, "sh")

    def can_time(self, name: str) -> bool:
        """Not the user's own server, which they expect to run in a throw-away guest."""
        if name == "packets":
            with suppress(WrongRun):  # a raw socket needs root
                return not self.target.run(f"{self.network_prefix} true")
            return False
        return name not in ("uring", "own")

    def _by_turns(self, stock: Sampler) -> tuple[list[Sample], list[Costs]]:
        timer = Timer(Host())
        pairs = [(stock(), timer.measure()) for _ in range(_REPEATS)]
        return [sample for sample, _ in pairs], [costs for _, costs in pairs]

    def compare(
        self, name: str, arguments: Sequence[object], count: int, *peers: Sampler, prefix: str = ""
    ) -> Measured:
        count //= 4 if prefix else 1  # packets wait for their sender
        samples, costs = self._by_turns(
            self.workload(Variant.STOCK, name, arguments, count, prefix)
        )
        self.timed.append((costs, 0))
        return Measured(samples, [])

    def serve(self, service: Service, loads: Sequence[Load]) -> Measurements:
        with serving(self.target, service, Variant.STOCK, self.options.client) as server:
            for load in loads:
                server.measure(load, Variant.STOCK)
                user_ns = _user_ns(server)
                samples, costs = self._by_turns(partial(server.measure, load, Variant.STOCK))
                share = (_user_ns(server) - user_ns) / sum(sample.cpu_ns for sample in samples)
                self.timed.append((costs, min(share, 1)))
                yield Measured(samples, [])

    def time(self, name: str, cases: list[Case]) -> Iterator[HostTiming]:
        with closing(EXPERIMENTS[name].measure(self, cases)) as measurements:
            for case, (samples, _) in zip(cases, measurements, strict=False):
                costs, user_share = self.timed.pop()
                yield HostTiming(
                    experiment=name,
                    series=case.series,
                    label=case.label,
                    stock_ns=[sample.cpu_per_operation for sample in samples],
                    getppid_ns=[each.getppid_ns for each in costs],
                    transition_ns=[each.transition_ns for each in costs],
                    run_loop_ns=[each.run_loop_ns for each in costs],
                    user_share=user_share,
                )
