"""The experiments that compare variants, case by case."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ub_eval.evaluation.results import Options
from ub_eval.measure.custom import CustomLoad, CustomService
from ub_eval.measure.deployed import GoServer, Haproxy, PackagedRedis
from ub_eval.measure.loops import make_tree, run_workload, veth_prefix
from ub_eval.measure.nginx import Nginx, NginxLoad
from ub_eval.measure.programs import program
from ub_eval.measure.redis import Redis, RedisLoad
from ub_eval.measure.sample import Sample, Variant
from ub_eval.measure.server import Load, Service, serving
from ub_eval.measure.target import Target, words

ACCELERATED = (Variant.AUTOMATIC, Variant.EAGER)
_KIB = 1024
_RING_DEPTH = 128  # where the paper found io_uring to level off
_TREE_FILES = 1000
_HARDWARE_SPEED_UP = 50  # over the emulator, roughly; it sizes the runs

Sampler = Callable[[], Sample]


class Case(NamedTuple):
    series: str
    label: str
    value: int = 0


class Measured(NamedTuple):
    samples: list[Sample]
    profiles: list[Sample]


Measurements = Generator[Measured, None, None]  # one for each case asked for


@dataclass(frozen=True)
class Plan:
    """How much to measure, and where."""

    options: Options
    target: Target
    disk_device: str | None  # a blank disk that may be formatted

    @property
    def compared(self) -> list[Variant]:
        return [Variant.STOCK, *([Variant.EAGER] if self.options.eager_only else ACCELERATED)]

    def pick(self, quick: Sequence[int], full: Sequence[int]) -> Sequence[int]:
        """A quick run in the lab has time for only the first size once PTI is off."""
        if not self.options.quick:
            return full
        system = self.target.system
        return quick[:1] if system.kind == "instructions" and not system.pti else quick

    def operations(self, quick_in_the_lab: int) -> int:
        on_hardware = self.target.system.kind == "hardware"
        scale = (1 if self.options.quick else 2) * (_HARDWARE_SPEED_UP if on_hardware else 1)
        return quick_in_the_lab * scale

    def interleave(self, samplers: Sequence[Sampler]) -> list[Sample]:
        """Each repeat starts with another variant, so that drift favours none."""
        noisy = self.target.system.kind != "instructions"
        repeats = 10 if noisy and not self.options.quick else 3
        count = len(samplers)
        return [samplers[(first + n) % count]() for first in range(repeats) for n in range(count)]

    def workload(
        self, variant: Variant, name: str, arguments: Sequence[object], count: int, prefix: str = ""
    ) -> Sampler:
        run = partial(run_workload, self.target, variant, name, arguments)
        return partial(run, operations=self.operations(count), prefix=prefix)

    def compare(
        self, name: str, arguments: Sequence[object], count: int, *peers: Sampler, prefix: str = ""
    ) -> Measured:
        ours = [self.workload(variant, name, arguments, count, prefix) for variant in self.compared]
        return Measured(self.interleave([*ours, *peers]), [])

    def serve(self, service: Service, loads: Sequence[Load]) -> Measurements:
        """Keeps a server for each of ubypass's modes. Stock is the automatic one, switched off."""
        with ExitStack() as stack:
            servers = {
                variant: stack.enter_context(
                    serving(self.target, service, variant, self.options.client)
                )
                for variant in reversed(ACCELERATED)
            }
            servers[Variant.STOCK] = servers[Variant.AUTOMATIC]
            for load in loads:
                for variant in reversed(self.compared[1:]):
                    servers[variant].warm_up(load, variant)
                runs = [
                    partial(servers[variant].measure_warm, load, variant)
                    for variant in self.compared
                ]
                runs[-1]()  # an eager server's first run after a pause still meets new code
                yield Measured(self.interleave(runs), [run(profiled=True) for run in runs])

    @property
    def network_prefix(self) -> str:
        return veth_prefix(self.target)


def _sized(series: str, size: int) -> Case:
    return Case(series, f"{size // _KIB} KiB" if size % _KIB == 0 else f"{size:,} B", size)


def _read_cases(plan: Plan) -> list[Case]:
    return [_sized("", size) for size in plan.pick((64, 4096), (64, 256, 1024, 4096))]


def _reads(plan: Plan, cases: list[Case]) -> Measurements:
    file = plan.target.scratch / "data"
    for _, _, size in cases:
        ring = plan.workload(Variant.IO_URING, "uring_read", [file, size, _RING_DEPTH], 4096)
        yield plan.compare("file_read", [file, size, "plain", "cached"], 8192, ring)


def _depth_cases(plan: Plan) -> list[Case]:
    depths = plan.pick((1, 32, 1024), [2**power for power in range(11)])
    return [Case("", f"{depth:,}", depth) for depth in depths]


def _depths(plan: Plan, cases: list[Case]) -> Measurements:
    file = plan.target.scratch / "data"
    stock = plan.workload(Variant.STOCK, "file_read", [file, 64, "plain", "cached"], 4096)
    for _, _, depth in cases:
        ring = plan.workload(Variant.IO_URING, "uring_read", [file, 64, depth], 4096)
        yield Measured(plan.interleave([stock, ring]), [])


@contextmanager
def _file_on_disk(plan: Plan) -> Iterator[Path]:
    target, folder = plan.target, Path(plan.options.disk)
    if plan.disk_device:
        folder = target.scratch / "disk"
        target.run(f"mkfs.ext4 -q -E lazy_itable_init=0 {plan.disk_device}")
        target.run(f"mkdir {folder}; mount {plan.disk_device} {folder}")
    file = Path(target.run(words("mktemp", "-p", folder, "ubypass.XXXXXX")).removesuffix("\n"))
    try:
        yield file
    finally:
        target.tidy(words("rm", file))


def _disk(plan: Plan, cases: list[Case]) -> Measurements:
    with _file_on_disk(plan) as file:
        for work, _, size in cases:
            yield plan.compare("file_read", [file, size, work, "uncached"], 4096)


def _packet_cases(plan: Plan) -> list[Case]:
    sizes = plan.pick((128,), (128, 512, 1472))
    return [_sized(work, size) for work in ("plain", "sum") for size in sizes]


def _packets(plan: Plan, cases: list[Case]) -> Measurements:
    veth = plan.network_prefix
    for work, _, size in cases:
        arguments = [program("xdp_counter.bpf"), size, work]
        xdp = plan.workload(Variant.XDP, "xdp_counter", arguments, 2000, veth)
        yield plan.compare("raw_socket", [size, work], 2000, xdp, prefix=veth)


def _anycall(plan: Plan, cases: list[Case]) -> Measurements:
    arguments: dict[str, list[object]] = {
        "getpid_burst": [],
        "open_close": [plan.target.scratch],
        "file_search": [make_tree(plan.target, _TREE_FILES), _TREE_FILES],
    }
    for _, name, count in cases:
        yield plan.compare(name, arguments[name], count)


def _requests(plan: Plan, size: int) -> int:
    """Fewer of the large ones, which take longer."""
    return plan.operations(max(150, 1000 * 8 * _KIB // (size + 8 * _KIB)))


def _redis_cases(plan: Plan) -> list[Case]:
    sizes = plan.pick((1,), (1, 64, _KIB, 4 * _KIB, 16 * _KIB))
    return [_sized(command, size) for command in ("GET", "SET") for size in sizes]


def _redis(plan: Plan, cases: list[Case]) -> Measurements:
    """New servers for each command: each change of workload makes the next slower to be traced."""
    for command, alike in groupby(cases, lambda case: case.series):
        loads = [RedisLoad(command, size, _requests(plan, size)) for _, _, size in alike]
        yield from plan.serve(Redis(), loads)


def _page_load(plan: Plan, size: int) -> NginxLoad:
    return NginxLoad(size, _requests(plan, size) // 2, seconds=1 if plan.options.quick else 4)


def _page_cases(plan: Plan) -> list[Case]:
    return [_sized("", kib * _KIB) for kib in plan.pick((1,), (1, 4, 16, 64, 256))]


def _nginx(plan: Plan, cases: list[Case]) -> Measurements:
    return plan.serve(Nginx(workers=2), [_page_load(plan, size) for _, _, size in cases])


def _worker_cases(plan: Plan) -> list[Case]:
    most = max(1 if plan.options.quick else 2, plan.target.system.cpus)
    return [Case("", str(count), count) for count in (1, 2, 4, 8) if count <= most]


def _workers(plan: Plan, cases: list[Case]) -> Measurements:
    for _, _, count in cases:
        yield from plan.serve(Nginx(workers=count), [_page_load(plan, 4 * _KIB)])


def _deployed(plan: Plan, cases: list[Case]) -> Measurements:
    subjects: dict[str, tuple[Service, Load]] = {
        "Redis": (PackagedRedis(), RedisLoad("GET", 64, _requests(plan, 64))),
        "haproxy": (Haproxy(), _page_load(plan, _KIB)),
        "Go": (GoServer(), _page_load(plan, _KIB)),
    }
    for _, name, _ in cases:
        service, load = subjects[name]
        yield from plan.serve(service, [load])


def _own_server(plan: Plan, cases: list[Case]) -> Measurements:
    """It has one port, so each sample gets a server of its own, and a warm-up."""
    own = plan.options.own_server
    assert own
    service, load = CustomService(own.server), CustomLoad(own.load)

    def sample(variant: Variant) -> Sample:
        with serving(plan.target, service, variant, plan.options.client, own.port) as server:
            server.warm_up(load, variant)
            return server.measure(load, variant)

    yield Measured(plan.interleave([partial(sample, variant) for variant in plan.compared]), [])


@dataclass(frozen=True, kw_only=True)
class Experiment:
    title: str
    operation: str
    axis: str
    method: str
    cases: Callable[[Plan], list[Case]]
    measure: Callable[[Plan, list[Case]], Measurements]
    silicon_subject: str | None = None
    sender_bound: bool = False  # elapsed time is then mostly the load generator's
    in_second_guest: bool = False  # where there are two; these take about half of the time


EXPERIMENTS: Mapping[str, Experiment] = {
    "reads": Experiment(
        title="Reads from a file in memory (Figure 5)",
        operation="read",
        axis="read size",
        method=f"Sequential reads from tmpfs; io_uring at depth {_RING_DEPTH}.",
        cases=_read_cases,
        measure=_reads,
        in_second_guest=True,
    ),
    "uring": Experiment(
        title="io_uring's queue depth (Figure 6)",
        operation="read",
        axis="queue depth",
        method="Reads of 64 B from tmpfs, a full queue to each syscall. Stock is read().",
        cases=_depth_cases,
        measure=_depths,
    ),
    "disk": Experiment(
        title="Reads from a disk (Table 3)",
        operation="read",
        axis="work and read size",
        method="Sequential buffered reads of a file dropped from the page cache before each pass. "
        "Instructions and projections leave out the wait for the device.",
        cases=lambda plan: [_sized(work, _KIB) for work in ("plain", "sum")],
        measure=_disk,
    ),
    "redis": Experiment(
        title="Redis (Figure 7, Table 4)",
        operation="request",
        axis="command and value size",
        method="redis-benchmark with 50 connections and no pipelining.",
        cases=_redis_cases,
        measure=_redis,
        silicon_subject="redis-get",
    ),
    "nginx": Experiment(
        title="nginx by file size (Figure 8)",
        operation="request",
        axis="file size",
        method="Two workers with the access log on, under wrk, which compares every body.",
        cases=_page_cases,
        measure=_nginx,
        in_second_guest=True,
        silicon_subject="nginx",
    ),
    "workers": Experiment(
        title="nginx by number of workers (Figure 9)",
        operation="request",
        axis="workers",
        method="A 4 KiB file, with as many workers as the CPUs allow.",
        cases=_worker_cases,
        measure=_workers,
        in_second_guest=True,
        silicon_subject="nginx",
    ),
    "packets": Experiment(
        title="Raw socket against XDP (Figure 10)",
        operation="packet",
        axis="work and payload size",
        method="UDP over a veth pair. The cost is the counter's own: its process, or the BPF "
        "program's run time. Sending and delivery are in the last column.",
        cases=_packet_cases,
        measure=_packets,
        in_second_guest=True,
        sender_bound=True,
    ),
    "anycall": Experiment(
        title="AnyCall's workloads, unmodified",
        operation="call or file",
        axis="workload",
        method="Plain C on tmpfs: bursts of getpid, a vector of unnamed files opened and closed, "
        "and a search of files for a magic number.",
        cases=lambda plan: [
            Case("", "getpid_burst", 15_000),
            Case("", "open_close", 2000),
            Case("", "file_search", 2000),
        ],
        measure=_anycall,
        in_second_guest=True,
    ),
    "deployed": Experiment(
        title="Services as they are deployed",
        operation="request",
        axis="service",
        method="Redis under the seccomp filter of Debian's unit, haproxy in front of a native "
        "nginx, and Go's net/http serving a file of 1 KiB.",
        cases=lambda plan: [Case("", name) for name in ("Redis", "haproxy", "Go")],
        measure=_deployed,
    ),
    "own": Experiment(
        title="Your server",
        operation="run of the load",
        axis="server",
        method="The load command's exit status is the only check of the replies.",
        cases=lambda plan: [Case("", "yours")],
        measure=_own_server,
    ),
}
