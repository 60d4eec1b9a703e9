"""Answers the module's requests.

This process is root and decodes nothing. It hands each request to a worker that serves only
processes with the very same credentials, so code chosen by one user never meets another's.
"""

import logging
import os
import select
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ub_daemon.errors import UserError
from ub_daemon.host.policy import Identity, Policy
from ub_daemon.module.sysfs import Module, Request
from ub_daemon.observe.health import Health
from ub_daemon.observe.switches import FOR_GOOD_MS, is_switched_off
from ub_daemon.observe.tracked import identify_tracked
from ub_daemon.service.announcer import Announcer
from ub_daemon.service.cache_folder import CacheFolder, user_of

if TYPE_CHECKING:
    from ub_daemon.service.clerk import Clerk
    from ub_daemon.service.target import Target

MAX_WORKERS = 16
MAX_BUSY_WORKERS_PER_USER = 2
_RETRY_MS = 50
_CHECK_SECONDS = 2
_STALL_SECONDS = 120
_ARENA_WARNING_SECONDS = 600

log = logging.getLogger(__name__)


class Service:
    def __init__(
        self,
        module: Module,
        policy: Callable[[], Policy],
        cache_dir: Path,
        cache_bytes: int,
        counters_file: Path,
        on_judged: Callable[[Identity], None] = lambda process: None,
    ) -> None:
        self._module = module
        self._policy = policy
        self._on_judged = on_judged
        self._clerks: dict[str, Clerk] = {}  # least recently used first
        self._stopping = os.eventfd(0)
        self.health = Health(counters_file)
        self._cache = CacheFolder(cache_dir, cache_bytes, self.health)
        self._announcer = Announcer(module)
        self._next_check = self._next_arena_warning = 0.0
        self._times_full = module.read_int("stats/arena_full")
        self.health.publish()
        module.control("serve")

    def stop(self) -> None:
        os.eventfd_write(self._stopping, 1)

    def serve_forever(self, readers: Mapping[int, Callable[[], None]] | None = None) -> None:
        """Between requests, calls each of `readers` whose descriptor can be read."""
        readers = readers or {}
        requests = self._module.open_requests()
        events = select.poll()
        events.register(requests, select.POLLPRI)
        for fd in (self._stopping, *readers):
            events.register(fd, select.POLLIN)
        taken: set[int] = set()
        try:
            while True:
                waiting = self._module.read_requests(requests)
                taken = {r.serial for r in waiting if r.serial in taken or self._dispatch(r)}
                timeout = 1000 * _CHECK_SECONDS if self._keep_watch() or taken else None
                ready = dict(events.poll(_RETRY_MS if len(taken) < len(waiting) else timeout))
                if self._stopping in ready:
                    return
                for fd in ready.keys() & readers.keys():
                    readers[fd]()
        except OSError as error:
            if self._module.loaded:
                raise
            raise UserError("the module has been removed") from error
        finally:
            os.close(requests)
            for clerk in self._clerks.values():
                clerk.close()

    def _keep_watch(self) -> bool:
        """Looks for troubles that no job reports, and for their end. False if all is quiet."""
        if time.monotonic() < self._next_check:
            return True
        self._next_check = time.monotonic() + _CHECK_SECONDS
        jobs = [clerk.seconds_on_job for clerk in self._clerks.values() if not clerk.is_idle]
        stalled = jobs and min(jobs) > _STALL_SECONDS
        complaint = f"every busy worker has been on its job for over {_STALL_SECONDS} s"
        self.health.set("stalled", complaint if stalled else None)
        if self.health.has("cache"):
            self._cache.check_again()
        if self.health.has("run"):
            self.health.publish()
        self._warn_if_arena_was_full()
        is_changing = self._announcer.look()
        return is_changing or bool(jobs) or self.health.has("cache") or self.health.has("run")

    def _warn_if_arena_was_full(self) -> None:
        times_full = self._module.read_int("stats/arena_full")
        if times_full > self._times_full and time.monotonic() >= self._next_arena_warning:
            log.warning(
                "the arena was full for %d images, so processes have lost their translations; "
                "allow rules can keep it for those that matter",
                times_full - self._times_full,
            )
            self._times_full = times_full
            self._next_arena_warning = time.monotonic() + _ARENA_WARNING_SECONDS

    def _dispatch(self, request: Request) -> bool:
        """False if the request must wait: the workers, or the user's share of them, are busy."""
        try:
            return self._submit(request)
        except (ProcessLookupError, FileNotFoundError):
            self._command("defer", request)  # the thread has exited, but not always its process
        except (OSError, RuntimeError) as error:  # out of descriptors, memory or threads
            self.health.count_failure(getattr(error, "strerror", None) or str(error))
            self._command("retry", request)
        return True

    def _submit(self, request: Request) -> bool:
        from ub_daemon.service.target import Target  # keeps the daemon's start quick

        target = Target(request.tid)
        clerk = None
        try:
            is_worker = any(clerk.worker_pid == request.tid for clerk in self._clerks.values())
            policy = self._policy()
            process = identify_tracked(self._module, request.tid)
            self._on_judged(process)
            if is_worker or policy.objection(process):
                self._command("deny", request)
                return True
            # Fails unless that was the thread that asked, as it was then: thread ids are reused.
            self._module.control(f"allow {request.space}")
            if is_switched_off(process.pid):
                self._module.control(f"pause {request.space} {FOR_GOOD_MS}")
                self._command("defer", request)
                return True
            if request.kind == "judge":
                self._command("done", request)
                return True
            if clerk := self._clerk_for(target):
                clerk.submit(request, target, partial(self._end_job, request, process))
            return clerk is not None
        finally:
            if clerk is None:
                target.close()

    def _end_job(self, request: Request, process: Identity, command: str) -> None:
        """A reload during the job could not undo what the job went on to upload."""
        with suppress(OSError):  # the module may have been removed
            self._command("deny" if self._policy().objection(process) else command, request)

    def _command(self, command: str, request: Request) -> None:
        with suppress(ProcessLookupError):
            self._module.control(f"{command} {request.space}")

    def _clerk_for(self, target: "Target") -> "Clerk | None":
        from ub_daemon.service.clerk import Clerk

        domain, user = target.domain, user_of(target.domain)
        busy = [name for name, one in self._clerks.items() if not one.is_idle and name != domain]
        if user != "0" and list(map(user_of, busy)).count(user) >= MAX_BUSY_WORKERS_PER_USER:
            return None
        clerk = self._clerks.pop(domain, None)
        if clerk is None:
            if len(self._clerks) == MAX_WORKERS:
                idle = next((name for name, old in self._clerks.items() if old.is_idle), None)
                if idle is None:
                    return None
                self._clerks.pop(idle).close()
            clerk = Clerk(self._module, domain, self._cache, self.health)
        self._clerks[domain] = clerk
        return clerk
