"""The rates that `top` shows: what changed between two readings of the module."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass

from ub_daemon.host import procfs
from ub_daemon.host.places import ProcessCode
from ub_daemon.host.units import service_of
from ub_daemon.module.gain import Report
from ub_daemon.module.sysfs import Module
from ub_daemon.observe.services import Service, add_up
from ub_daemon.observe.tracked import Tracked, read_all_tracked, read_tracked


@dataclass
class SiteActivity:
    syscall: str
    calls_per_second: float
    bypassed_per_second: float
    state: str
    address: int
    place: str


@dataclass
class ProcessActivity:
    pid: int
    name: str
    calls_per_second: float
    bypassed_per_second: float
    state: str
    sites: list[SiteActivity]
    gain: Report | None  # of its present threads, since they were first tracked
    cgroup: str  # of its service
    progress: str | None  # of its warm-up


def _process_state(tracked: Tracked) -> str:
    if tracked.switched_off:
        return "off"
    if tracked.space.denied:
        return "denied"
    if tracked.space.images:
        return "optimised" if tracked.space.optimised else "tracing"
    return "waiting" if tracked.space.pending else "native"


def _activity(pid: int, now: Tracked, before: Tracked, seconds: float) -> ProcessActivity:
    code = ProcessCode(pid)
    earlier = {(site.ip, site.syscall): (site.calls, site.bypassed) for site in before.sites}
    sites = []
    for site in now.sites:
        calls, bypassed = earlier.get((site.ip, site.syscall), (0, 0))
        # Totals fall when a thread ends or is profiled afresh.
        rates = (max(site.calls - calls, 0) / seconds, max(site.bypassed - bypassed, 0) / seconds)
        place = str(code.place(site.ip))
        sites.append(SiteActivity(site.syscall, *rates, site.state, site.ip, place))
    calls, bypassed = now.growth_since(before)
    return ProcessActivity(
        pid,
        procfs.status(pid)["Name"],
        calls / seconds,
        bypassed / seconds,
        _process_state(now),
        sorted(sites, key=lambda site: -site.calls_per_second),
        now.gain.report(),
        service_of(pid),
        now.progress,
    )


class Monitor:
    def __init__(self, module: Module, pids: list[int]) -> None:
        """Watches every process unless some are named."""
        self._module = module
        self._pids = pids
        self._time, self._last = time.monotonic(), self._read()

    def _read(self) -> dict[int, Tracked]:
        if self._pids:
            readings = {pid: read_tracked(self._module, pid) for pid in self._pids}
        else:
            readings = dict(read_all_tracked(self._module))
        return {pid: tracked for pid, tracked in readings.items() if tracked and pid != os.getpid()}

    def services(self) -> list[Service]:
        """As of the last call of `advance`."""
        return add_up(self._last)

    def advance(self) -> list[ProcessActivity]:
        """What happened since the last call, the busiest process first."""
        then, before = self._time, self._last
        self._time, self._last = time.monotonic(), self._read()
        processes = []
        for pid, now in self._last.items():
            with suppress(OSError):  # it has just ended
                processes.append(_activity(pid, now, before.get(pid, Tracked()), self._time - then))
        return sorted(processes, key=lambda process: -process.calls_per_second)
