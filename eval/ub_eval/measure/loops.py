"""Runs programs that make their own load: the C workloads and Debian's tools."""

from collections.abc import Sequence
from dataclasses import dataclass

from ub_eval.measure.programs import meter_command, program
from ub_eval.measure.sample import Sample, Variant, parse_figures
from ub_eval.measure.target import Target, words

# Enough syscalls to be sampled, profiled, traced and optimised with the default tunables.
WARM_UP_OPERATIONS = 40_000


def _metered(target: Target, group: str | None, command: str) -> str:
    return f"{words(*meter_command(group), target.scratch / 'report')} {command}"


@dataclass(frozen=True)
class Loop:
    """One round of a C workload, timed by itself once it is warm."""

    name: str
    operations: int
    arguments: Sequence[object] = ()
    prefix: str = ""

    def measure(self, target: Target, variant: Variant) -> Sample:
        target.accelerate(False)
        options = ["-s", "-w", WARM_UP_OPERATIONS] if variant.group else ["-w", 1]
        command = words(program(self.name), "-n", self.operations, *options, *self.arguments)
        output = target.run(f"{self.prefix} {_metered(target, variant.group, command)}")
        figures = parse_figures(output)
        return Sample(
            variant=variant,
            operations=figures["operations"],
            cpu_ns=figures["cpu_ns"],
            elapsed_ns=figures["elapsed_ns"],
            syscalls=figures["syscalls"] if variant.group else figures.get("own_syscalls"),
            bypassed=figures["bypassed"],
            slices=figures["all_slices"] if variant.group else None,
        ).checked(self.name)

    def once(self) -> str:
        """The command with no warm-up, to be measured from its start."""
        return words(program(self.name), "-n", self.operations, "-w", 0, *self.arguments)


def run_whole(target: Target, command: str, group: str | None = None) -> dict[str, int]:
    """The meter's figures for a command from its start to its exit. It writes to scratch/output."""
    report = target.scratch / "report"
    script = f"{_metered(target, group, command)} >{target.scratch}/output; cat {report}"
    return parse_figures(target.run(script))
