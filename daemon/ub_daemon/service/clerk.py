"""The daemon's side of one worker: a thread that sends it jobs and uploads what it makes.

A process can make its own code slow to read, so all that may block on one is done here, where
it holds up only processes with the same credentials.
"""

import errno
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from queue import Queue

from ub_daemon.host import procfs
from ub_daemon.module.sysfs import Module, Request
from ub_daemon.observe.health import Health
from ub_daemon.service.cache_folder import CacheFolder
from ub_daemon.service.target import Target
from ub_daemon.worker import protocol
from ub_daemon.worker.protocol import NICENESS, Job, Reply
from ub_translator.format import HEADER

WORKER_COMMAND = [sys.executable, "-P", "-m", "ub_daemon.worker.main"]
# The worker limits its own CPU time for each job. This is for one that is stuck or subverted.
_JOB_TIMEOUT_SECONDS = 600
_EXIT_SECONDS = 5
_FIRST_REST_SECONDS, _LONGEST_REST_SECONDS = 0.125, 16
_SPACE_FIELD = 5
_WORTH_A_WARNING = (errno.EINVAL, errno.ENOSPC, errno.ENOMEM)

log = logging.getLogger(__name__)


class _WorkerError(Exception):
    """The job may well succeed another time."""


class Clerk:
    def __init__(self, module: Module, domain: str, cache: CacheFolder, health: Health) -> None:
        self._module = module
        self._domain = domain
        self._cache = cache
        self._health = health
        self._jobs: Queue[tuple[Request, Target, Callable[[str], None]] | None] = Queue()
        self._worker: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._worker_has_cache = False
        self._closed = False
        # However many processes ask, a worker that keeps dying is started ever more rarely.
        self._rest_seconds = _FIRST_REST_SECONDS
        self._rest_until = 0.0
        self._busy_since: float | None = None
        self._last_warning = ""
        self._own_ns = self._worker_ns = 0
        threading.Thread(target=self._serve, daemon=True).start()

    @property
    def is_idle(self) -> bool:
        return not self._jobs.unfinished_tasks

    @property
    def seconds_on_job(self) -> float:
        since = self._busy_since
        return 0 if since is None else time.monotonic() - since

    @property
    def worker_pid(self) -> int | None:
        worker = self._worker
        return worker[0].pid if worker else None

    def submit(self, request: Request, target: Target, on_end: Callable[[str], None]) -> None:
        """`on_end` gets the module's command that closes the request."""
        self._jobs.put((request, target, on_end))

    def close(self) -> None:
        self._closed = True
        self._jobs.put(None)
        if worker := self._worker:
            worker[0].kill()

    def _serve(self) -> None:
        # Verifying and linking an image is this thread's time too.
        os.setpriority(os.PRIO_PROCESS, 0, max(os.getpriority(os.PRIO_PROCESS, 0), NICENESS))
        while job := self._jobs.get():
            request, target, on_end = job
            self._busy_since = time.monotonic()
            resting = self._closed or self._busy_since < self._rest_until
            command = "retry" if resting else self._attempt(request, target)
            self._bill(request)
            self._busy_since = None
            target.close()
            on_end(command)
            self._jobs.task_done()
        self._stop_worker()

    def _bill(self, request: Request) -> None:
        """Charges the process for this thread's and the worker's CPU time since the last job."""
        with suppress(OSError):  # the process, the worker or the module may have gone
            own, self._own_ns = time.thread_time_ns() - self._own_ns, time.thread_time_ns()
            if pid := self.worker_pid:
                now = procfs.cpu_ns(pid)
                own, self._worker_ns = own + now - self._worker_ns, now
            self._module.control(f"bill {request.space} {own}")

    def _attempt(self, request: Request, target: Target) -> str:
        try:
            deferred = self._answer(request, target).deferred
        except (ProcessLookupError, FileNotFoundError):
            return "defer"  # the thread has exited, but others of its process may ask again
        except Exception as error:
            if not self._closed:
                expected = isinstance(error, _WorkerError | OSError)
                log.warning(
                    "could not serve thread %d, and will retry: %s",
                    *(request.tid, error),
                    exc_info=not expected,
                )
                self._health.count_failure(str(error))
            self._rest_until = time.monotonic() + self._rest_seconds
            self._rest_seconds = min(2 * self._rest_seconds, _LONGEST_REST_SECONDS)
            return "retry"
        self._rest_seconds = _FIRST_REST_SECONDS
        return "defer" if deferred else "done"

    def _answer(self, request: Request, target: Target) -> Reply:
        has_trace = request.kind in ("optimise", "extend")
        trace = self._module.read_trace(request.space) if has_trace else b""
        maps = target.read_maps()
        if not maps:
            raise ProcessLookupError
        wanted = self._module.take_wanted(request.space) if request.kind == "translate" else b""
        memory = target.open_memory()
        job = Job(request.kind, request.space, request.ip, maps, trace, memory, wanted=wanted)
        try:
            reply = self._ask(job)
        finally:
            os.close(memory)
        log.debug(
            "thread %d, %s %#x: %d translated, %d reused",
            *(request.tid, request.kind, request.ip, reply.translated, reply.reused),
        )
        self._health.count_answer(reply.translated, reply.reused)
        self._cache.count(reply.stored_bytes)
        if reply.cache_error:
            self._cache.complain(reply.cache_error)
            self._worker_has_cache = False
        if request.kind == "retrace" and not reply.deferred:
            self._module.control(f"trace {request.space}")
        for image in reply.images:
            self._upload(image, request)
        return reply

    def _ask(self, job: Job) -> Reply:
        if self._worker and self._worker[0].poll() is not None:
            self._stop_worker()
        process, channel = self._worker = self._worker or self._start_worker()
        with ExitStack() as descriptors:
            folder = None if self._worker_has_cache else self._cache.open_for(self._domain)
            if folder is not None:
                descriptors.callback(os.close, folder)
                self._worker_has_cache = True
            prepared = self._cache.open_prepared()
            if prepared is not None:
                descriptors.callback(os.close, prepared)
            job = job._replace(cache_folder=folder, prepared_folder=prepared)
            try:
                protocol.send_job(channel, job)
                return protocol.receive_reply(channel)
            except OSError as error:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_EXIT_SECONDS)
                status = process.returncode
                self._stop_worker()
                if status == -signal.SIGPROF:  # another try would take as long
                    log.warning("gave up on %#x, which takes too long to translate", job.ip)
                    return Reply([])
                raise _WorkerError(_describe_end(status, error)) from error

    def _upload(self, image: bytes, request: Request) -> None:
        if len(image) < HEADER.size or HEADER.unpack_from(image)[_SPACE_FIELD] != request.space:
            raise _WorkerError("the worker sent an image for another process")
        try:
            self._module.upload(image)
        except OSError as error:
            reason = self._module.read("last_refusal").strip()
            warning = f"{request.space} {reason}"
            is_news = error.errno in _WORTH_A_WARNING and warning != self._last_warning
            if is_news:
                self._last_warning = warning
            level = logging.WARNING if is_news else logging.DEBUG
            log.log(level, "thread %d, address %#x: %s", request.tid, request.ip, reason)

    def _start_worker(self) -> tuple[subprocess.Popen[bytes], socket.socket]:
        self._worker_has_cache, self._worker_ns = False, 0
        ours, theirs = socket.socketpair()
        ours.settimeout(_JOB_TIMEOUT_SECONDS)
        with theirs:
            try:
                process = subprocess.Popen(
                    WORKER_COMMAND, stdin=theirs.fileno(), cwd="/", start_new_session=True
                )
            except OSError as error:
                ours.close()
                raise _WorkerError(f"cannot start a worker: {error.strerror}") from error
        return process, ours

    def _stop_worker(self) -> None:
        if self._worker:
            (process, channel), self._worker = self._worker, None
            channel.close()
            process.kill()
            process.wait()


def _describe_end(status: int | None, error: OSError) -> str:
    if status is None:
        return f"the worker did not answer: {error}"
    if status < 0:
        return f"the worker was ended by a signal: {signal.strsignal(-status)}"
    return f"the worker exited with status {status}"
