"""Reads from a file, beside io_uring."""

from collections.abc import Iterator
from pathlib import Path

from ub_eval.evaluation.experiment import KIB, Case, Comparison, Experiment, Plan, size_label
from ub_eval.measure.loops import Loop
from ub_eval.measure.sample import Variant

_RING_DEPTH = 128  # where the paper found io_uring to level off


def _in_memory(plan: Plan, size: int, count: int) -> Loop:
    arguments = [plan.target.scratch / "data", size, "plain", "cached"]
    return Loop("file_read", plan.operations(count), arguments)


def _ring(plan: Plan, size: int, depth: int) -> dict[Variant, Loop]:
    arguments = [plan.target.scratch / "data", size, depth]
    return {Variant.IO_URING: Loop("uring_read", plan.operations(4096), arguments)}


def _sizes(plan: Plan) -> Iterator[Case]:
    for size in plan.pick((64, 4096), (64, 256, 1024, 4096)):
        yield Case(
            "", size_label(size), _in_memory(plan, size, 8192), _ring(plan, size, _RING_DEPTH)
        )


def _depths(plan: Plan) -> Iterator[Case]:
    stock = _in_memory(plan, 64, 4096)
    for depth in plan.pick((1, 32, 1024), [2**power for power in range(11)]):
        yield Case("", f"{depth:,}", stock, _ring(plan, 64, depth), accelerated=False)


def _on_disk(plan: Plan) -> Iterator[Case]:
    target, folder = plan.target, Path(plan.options.disk)
    if plan.disk_device:
        folder = target.scratch / "disk"
        target.run(f"mkfs.ext4 -q -E lazy_itable_init=0 {plan.disk_device}")
        target.run(f"mkdir {folder}; mount {plan.disk_device} {folder}")
    file = target.new_folder(folder) / "data"
    for work in ("plain", "sum"):
        loop = Loop("file_read", plan.operations(4096), [file, KIB, work, "uncached"])
        yield Case(work, size_label(KIB), loop)


_READS = Comparison(
    title="Reads from a file in memory (Figure 5)",
    section="6.1",
    operation="read",
    axis="read size",
    method=f"Sequential reads from tmpfs; io_uring at depth {_RING_DEPTH}.",
    cases=_sizes,
    in_second_guest=True,
)
_URING = Comparison(
    title="io_uring's queue depth (Figure 6)",
    section="6.1",
    operation="read",
    axis="queue depth",
    method="Reads of 64 B from tmpfs, a full queue to each syscall. Stock is read().",
    cases=_depths,
)
_DISK = Comparison(
    title="Reads from a disk (Table 3)",
    section="6.1",
    operation="read",
    axis="work and read size",
    method="Sequential buffered reads of a file dropped from the page cache before each pass. "
    "Instructions and projections leave out the wait for the device.",
    cases=_on_disk,
)
EXPERIMENTS = [
    Experiment("reads", comparison=_READS),
    Experiment("uring", comparison=_URING),
    Experiment("disk", comparison=_DISK),
]
