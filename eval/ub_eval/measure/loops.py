"""Runs programs that make their own load: the C workloads and Debian's tools."""

from collections.abc import Sequence
from pathlib import Path

from ub_eval.measure.programs import meter_command, program
from ub_eval.measure.sample import Sample, Variant, parse_figures
from ub_eval.measure.target import Target, words

# Enough syscalls to be sampled, profiled, traced and optimised with the default tunables.
WARM_UP_OPERATIONS = 40_000

# A private network with one veth pair, which goes away with the command.
_VETH_PAIR = (
    "ip link add ubsend type veth peer name ubcount && "
    'ip link set ubsend up && ip link set ubcount up && exec "$@"'
)


def veth_prefix(target: Target) -> str:
    return f"{target.taking_turns} {words('unshare', '--net', 'sh', '-c', _VETH_PAIR, 'sh')}"


def _metered(target: Target, group: str | None, command: str) -> str:
    return f"{words(*meter_command(group), target.scratch / 'report')} {command}"


def run_workload(
    target: Target,
    variant: Variant,
    name: str,
    arguments: Sequence[object] = (),
    *,
    operations: int,
    prefix: str = "",
) -> Sample:
    """One round of a C workload, timed by itself once it is warm."""
    target.accelerate(False)
    options = ["-s", "-w", WARM_UP_OPERATIONS] if variant.group else ["-w", 1]
    command = words(program(name), "-n", operations, *options, *arguments)
    figures = parse_figures(target.run(f"{prefix} {_metered(target, variant.group, command)}"))
    return Sample(
        variant=variant,
        operations=figures["operations"],
        cpu_ns=figures["cpu_ns"],
        elapsed_ns=figures["elapsed_ns"],
        syscalls=figures["syscalls"] if variant.group else figures.get("own_syscalls"),
        bypassed=figures["bypassed"],
        slices=figures["all_slices"] if variant.group else None,
    ).checked(name)


def run_whole(target: Target, command: str, group: str | None = None) -> dict[str, int]:
    """The meter's figures for a command from its start to its exit. Its output goes to a file."""
    report = target.scratch / "report"
    script = f"{_metered(target, group, command)} >{output_file(target)}; cat {report}"
    return parse_figures(target.run(script))


def output_file(target: Target) -> Path:
    return target.scratch / "output"


def make_tree(target: Target, files: int) -> Path:
    tree = target.scratch / f"tree-{files}"
    target.run(f"[ -d {tree} ] || {words(program('tools/make_tree'), tree, files)}")
    return tree
