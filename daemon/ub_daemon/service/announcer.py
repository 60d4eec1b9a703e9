"""Logs when a service starts and stops being accelerated, and why."""

import logging
from collections.abc import Collection

from ub_daemon.host.units import name_of
from ub_daemon.module.sysfs import Module
from ub_daemon.observe.diagnosis import why_native
from ub_daemon.observe.services import by_service
from ub_daemon.observe.tracked import Tracked, read_all_tracked
from ub_daemon.output import printable

log = logging.getLogger(__name__)


def _why_accelerated(members: Collection[Tracked]) -> str:
    if any(thread.mode == "running" for tracked in members for thread in tracked.threads):
        return "translated code has measured quicker than native"
    return "it was started with --eager"


class Announcer:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._accelerated: set[str] = set()

    def look(self) -> bool:
        """False if there is nothing that could change without a request."""
        if not self._accelerated and not self._module.read_int("stats/images"):
            return False
        services = by_service(read_all_tracked(self._module))
        for service in sorted(self._accelerated | services.keys()):
            members, name = services.get(service, {}), printable(name_of(service))
            running = {pid: one for pid, one in members.items() if one.is_accelerated}
            if running and service not in self._accelerated:
                self._accelerated.add(service)
                why = _why_accelerated(running.values())
                log.info("%s (pid %d) is accelerated: %s", name, min(running), why)
            # A new trial or a burst of new code is no end yet.
            elif service in self._accelerated and not (
                running or any(one.progress for one in members.values())
            ):
                self._accelerated.remove(service)
                busiest = max(members.values(), key=lambda one: one.bypassed, default=None)
                log.info("%s is no longer accelerated: %s", name, why_native(busiest))
        return True
