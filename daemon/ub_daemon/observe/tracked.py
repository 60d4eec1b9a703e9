"""What the module knows of one process, with its threads' figures added up."""

from collections import Counter
from dataclasses import dataclass, field, replace

from ub_daemon.host.policy import Identity, identify
from ub_daemon.module.gain import Gain
from ub_daemon.module.sysfs import SITE_STATES_BY_PROGRESS, Module

_ASKING = {
    "judge": "the daemon is judging it",
    "translate": "the daemon is translating more",
    "optimise": "the daemon is optimising",
    "extend": "the daemon is adding to the optimised code",
    "retrace": "a new trace is about to start",
}


@dataclass
class Space:
    images: int = 0
    code_bytes: int = 0
    optimised: bool = False
    denied: bool = False
    pending: bool = False


@dataclass
class WarmUp:
    requests: int = 0  # made of the daemon so far
    asking: str | None = None  # the kind of request that is open
    missing: int = 0  # addresses that have ended a path since the last request
    traced_percent: int = 0  # of the trace that the next optimised image is made from


@dataclass
class Thread:
    tid: int
    mode: str
    syscalls: int
    bypassed: int


@dataclass
class Site:
    ip: int
    syscall: str
    calls: int
    bypassed: int
    state: str
    native_ns: int
    translated_ns: int

    def merged(self, other: "Site") -> "Site":
        """The state and the times are those of the thread that has come furthest."""
        lead = max(self, other, key=lambda s: (SITE_STATES_BY_PROGRESS.index(s.state), s.calls))
        calls, bypassed = self.calls + other.calls, self.bypassed + other.bypassed
        return replace(lead, calls=calls, bypassed=bypassed)


@dataclass
class Tracked:
    space: Space = field(default_factory=Space)
    threads: list[Thread] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)  # the busiest first
    exits: Counter[tuple[int, str]] = field(default_factory=Counter)  # by address and reason
    gain: Gain = field(default_factory=Gain)  # net of the daemon's work
    daemon_ns: int = 0
    warm_up: WarmUp = field(default_factory=WarmUp)
    space_id: int | None = None
    switched_off: bool = False
    watched: bool = False
    bars: set[str] = field(default_factory=set)  # the exit reasons that keep threads native

    @property
    def syscalls(self) -> int:
        return sum(thread.syscalls for thread in self.threads)

    @property
    def bypassed(self) -> int:
        return sum(thread.bypassed for thread in self.threads)

    @property
    def is_accelerated(self) -> bool:
        """Whether a thread has settled on translated code."""
        is_allowed = not self.space.denied and not self.switched_off and self.space.images > 0
        return is_allowed and any(thread.mode in ("running", "eager") for thread in self.threads)

    @property
    def progress(self) -> str | None:
        """How far its warm-up has come, while one is going on."""
        space, warm_up = self.space, self.warm_up
        # By syscalls, because a thread that a pool has parked stays undecided until it wakes.
        undecided = sum(thread.syscalls for thread in self.threads if thread.mode == "profiling")
        if not warm_up.asking and not (2 * undecided > self.syscalls and warm_up.requests):
            return None
        if warm_up.asking:
            left = _ASKING[warm_up.asking]
        elif space.optimised:
            left = "left: the trial against native code"
        else:
            left = f"left: {100 - warm_up.traced_percent}% of the trace, optimising and the trial"
        return (
            f"{space.code_bytes // 1024:,} KiB translated in {warm_up.requests:,} requests, "
            f"{warm_up.missing:,} addresses waiting; {left}"
        )

    def growth_since(self, before: "Tracked") -> tuple[int, int]:
        """New syscalls and new bypassed ones. Taken by thread, since threads come and go."""
        earlier = {thread.tid: thread for thread in before.threads}
        pairs = [(now, earlier.get(now.tid, Thread(now.tid, "", 0, 0))) for now in self.threads]
        return (
            sum(max(now.syscalls - then.syscalls, 0) for now, then in pairs),
            sum(max(now.bypassed - then.bypassed, 0) for now, then in pairs),
        )


def read_tracked(module: Module, pid: int) -> Tracked | None:
    records = module.process_records(pid)
    return _add_up(records) if records else None


def read_all_tracked(module: Module) -> dict[int, Tracked]:
    return {pid: _add_up(records) for pid, records in module.all_process_records().items()}


def _add_up(records: list[list[str]]) -> Tracked:
    tracked = Tracked()
    sites: dict[tuple[int, str], Site] = {}
    for record in records:
        match record:
            case ["warm-up", requests, kind, missing, traced, daemon_ns, paused]:
                asking = None if kind == "-" else kind
                tracked.warm_up = WarmUp(int(requests), asking, int(missing), int(traced))
                tracked.daemon_ns, tracked.switched_off = int(daemon_ns), paused == "1"
            case ["watched"]:
                tracked.watched = True
            case ["barred", reason]:
                tracked.bars.add(reason)
            case ["space", number, images, code_bytes, *marks]:
                tracked.space_id = int(number)
                tracked.space = Space(int(images), int(code_bytes), *(m == "1" for m in marks))
            case ["thread", tid, mode, syscalls, bypassed]:
                tracked.threads.append(Thread(int(tid), mode, int(syscalls), int(bypassed)))
            case ["site", ip, syscall, calls, bypassed, state, *times]:
                site = Site(
                    int(ip, 16), syscall, int(calls), int(bypassed), state, *map(int, times)
                )
                key = (site.ip, syscall)
                sites[key] = sites[key].merged(site) if key in sites else site
            case ["gain", *sums]:
                tracked.gain = tracked.gain.plus(Gain(*map(int, sums)))
            case ["exit", ip, reason, count]:
                tracked.exits[int(ip, 16), reason] += int(count)
    tracked.gain = tracked.gain.net_of(tracked.daemon_ns)
    tracked.sites = sorted(sites.values(), key=lambda site: -site.calls)
    return tracked


def identify_tracked(module: Module, tid: int) -> Identity:
    """Raises OSError if the thread has gone."""
    process = identify(tid)
    tracked = read_tracked(module, process.pid)
    return process._replace(is_watched=bool(tracked and tracked.watched))
