"""The tracked processes, added up by service."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

from ub_daemon.host.units import name_of, service_of
from ub_daemon.module.gain import Gain, Report
from ub_daemon.observe.tracked import Tracked

# The first that any of its processes is in is the service's.
STATES = ("accelerated", "warming", "switched off", "denied", "native")


@dataclass
class Service:
    """Counts are of its present threads, since they were first tracked."""

    name: str
    cgroup: str
    state: str
    pids: list[int]
    syscalls: int
    bypassed: int
    daemon_ns: int
    gain: Report | None


def state_of(tracked: Tracked) -> str:
    if tracked.switched_off:
        return "switched off"
    if tracked.space.denied:
        return "denied"
    if tracked.is_accelerated:
        return "accelerated"
    return "warming" if tracked.progress else "native"


def by_service(processes: Mapping[int, Tracked]) -> dict[str, dict[int, Tracked]]:
    services: defaultdict[str, dict[int, Tracked]] = defaultdict(dict)
    for pid, tracked in processes.items():
        with suppress(OSError):  # it has just ended
            services[service_of(pid)][pid] = tracked
    return services


def add_up(processes: Mapping[int, Tracked]) -> list[Service]:
    """The busiest first."""
    services = [
        Service(
            name_of(cgroup),
            cgroup,
            min(map(state_of, members.values()), key=STATES.index),
            sorted(members),
            sum(tracked.syscalls for tracked in members.values()),
            sum(tracked.bypassed for tracked in members.values()),
            sum(tracked.daemon_ns for tracked in members.values()),
            reduce(Gain.plus, (tracked.gain for tracked in members.values())).report(),
        )
        for cgroup, members in by_service(processes).items()
    ]
    return sorted(services, key=lambda service: -service.syscalls)
