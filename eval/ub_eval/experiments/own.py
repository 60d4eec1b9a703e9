"""A user's own server and load command."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ub_eval.evaluation.experiment import Case, Comparison, Experiment, Plan
from ub_eval.evaluation.results import OwnServer
from ub_eval.measure.sample import Sample, Variant
from ub_eval.measure.server import Client, Load, Served, Server, Service, serving
from ub_eval.measure.target import Target, words


@dataclass(frozen=True)
class CustomService(Service):
    shell_command: str
    name = "the server"

    def command(self, server: Server) -> str:
        return words("sh", "-c", self.shell_command)


@dataclass(frozen=True)
class CustomLoad(Load):
    """One run is one operation, so it must do a fixed amount of work. Its status is the check."""

    shell_command: str

    def script(self, server: Server) -> str:
        return f"{words('sh', '-c', self.shell_command)} </dev/null"

    def check(self, server: Server, output: str, elapsed_ns: int) -> Served:
        return Served(operations=1, elapsed_ns=elapsed_ns)


class _Restarted(NamedTuple):
    """It has one port, so each sample gets a server of its own, and a warm-up."""

    own: OwnServer
    client: Client

    def measure(self, target: Target, variant: Variant) -> Sample:
        service, load = CustomService(self.own.server), CustomLoad(self.own.load)
        with serving(target, service, variant, self.client, self.own.port) as server:
            server.warm_up(load, variant)
            return server.measure(load, variant)


def _cases(plan: Plan) -> Iterator[Case]:
    """Never timed on a host without the module: its user expects a throw-away guest."""
    if plan.options.own_server and plan.target.has_module:
        yield Case("", "yours", _Restarted(plan.options.own_server, plan.options.client))


_OWN = Comparison(
    title="Your server",
    operation="run of the load",
    axis="server",
    method="The load command's exit status is the only check of the replies.",
    cases=_cases,
)
EXPERIMENTS = [Experiment("own", comparison=_OWN)]
