"""The daemon's process: it applies the settings, handles signals and runs the service."""

import errno
import json
import logging
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ub_daemon import __version__, runtime
from ub_daemon.config import DEFAULT_FILE, Config, ConfigSource
from ub_daemon.errors import UserError
from ub_daemon.host.policy import Identity
from ub_daemon.module.sysfs import Module

if TYPE_CHECKING:
    from ub_daemon.observe.metrics import MetricsServer

_PIPE_BYTES = 1 << 16

log = logging.getLogger(__name__)


def enable(module: Module) -> None:
    try:
        module.write("enabled", 1)
    except OSError as error:
        reason = error.strerror
        if error.errno == errno.EBUSY:
            reason = "a livepatch or a BPF program has already hooked x64_sys_call"
        raise UserError(f"cannot hook syscalls: {reason}; see `ubypass doctor`") from error


def _cache_of(config: Config) -> tuple[Path, int]:
    return config.cache_directory, config.cache_bytes


class Daemon:
    def __init__(self, module: Module, source: ConfigSource, config: Config) -> None:
        self._module = module
        self._source = source
        self._config = config
        starter = os.environ.get("SUDO_UID", "")
        self._starter = int(starter) if starter.isdecimal() else None
        self._policy = config.policy._replace(starter=self._starter)
        self._replaced_tunables: dict[str, int] = {}
        self._metrics: MetricsServer | None = None
        self._reloads = 0
        self._reload_error: str | None = None
        self._matched_rules: set[str] = set()

    def run(self, on_ready: Callable[[], None]) -> None:
        """Serves until SIGTERM or SIGINT, then switches acceleration off."""
        from ub_daemon.service.dispatch import Service  # not needed when a daemon already runs

        config = self._config
        logging.getLogger().setLevel(config.log_level.upper())
        Path("/proc/self/comm").write_text(runtime.DAEMON_NAME)
        service = Service(
            module=self._module,
            policy=lambda: self._policy,
            cache_dir=config.cache_directory,
            cache_bytes=config.cache_bytes,
            counters_file=runtime.COUNTERS_FILE,
            on_judged=self._note_matches,
        )
        self._health = service.health
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: service.stop())
        # The handlers run between any two steps of the service, so a reload is left to its loop.
        signals, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        signal.signal(signal.SIGHUP, lambda *_: None)
        try:
            self._apply(config)
            enable(self._module)
            runtime.publish(runtime.STATE_FILE, json.dumps(self._state()), 0o600)
            runtime.publish(runtime.PID_FILE, f"{os.getpid()}\n", 0o644)
            cost = self._module.read_int("measured_transition_ns")
            log.info("ubypass %s is serving; a transition costs %d ns", __version__, cost)
            on_ready()
            service.serve_forever({signals: lambda: self._reload_if_asked(signals)})
        finally:
            with suppress(OSError):  # the module may have been removed
                self._module.write("enabled", 0)
                self._set_tunables({})
        log.info("stopped")

    def _apply(self, config: Config) -> None:
        """Starts with the step that can fail, so that a failure changes nothing."""
        self._serve_metrics(config.metrics_address, config.metrics_port)
        self._set_tunables(config.tunables)
        logging.getLogger().setLevel(config.log_level.upper())
        self._config, self._policy = config, config.policy._replace(starter=self._starter)
        self._module.control("rejudge")  # those that are still allowed keep their images
        for warning in config.warnings:
            log.warning("%s", warning)

    def _serve_metrics(self, address: str, port: int) -> None:
        old = self._metrics
        if (old.address, old.port) == (address, port) if old else not port:
            return
        from ub_daemon.observe.metrics import MetricsServer  # the client is slow to import

        if old:  # first, since the two addresses may overlap
            self._metrics = None
            old.close()
        try:
            self._metrics = MetricsServer(self._module, port, address) if port else None
        except UserError:
            self._metrics = old and MetricsServer(self._module, old.port, old.address)
            raise

    def _set_tunables(self, tunables: dict[str, int]) -> None:
        """One that is no longer set gets back the value that it had."""
        for name in self._replaced_tunables.keys() - tunables.keys():
            self._module.write(name, self._replaced_tunables.pop(name))
        for name, value in tunables.items():
            self._replaced_tunables.setdefault(name, self._module.read_int(name))
            self._module.write(name, value)

    def _reload_if_asked(self, signals: int) -> None:
        """Once for any number of signals."""
        if signal.SIGHUP in os.read(signals, _PIPE_BYTES):
            self._reload()

    def _reload(self) -> None:
        failure = None
        try:
            config = self._source.load()
            if _cache_of(config) != _cache_of(self._config):
                raise UserError("the cache settings change only with a stop and a start")
            self._apply(config)
            log.info("reloaded the settings")
        except (UserError, OSError) as error:
            failure = f"keeping the old settings: {error}"
            log.error("%s", failure)
        self._reloads += 1
        self._reload_error = failure
        self._health.write(runtime.STATE_FILE, self._state(), 0o600)

    def _note_matches(self, process: Identity) -> None:
        if new := set(self._policy.matches(process)) - self._matched_rules:
            self._matched_rules |= new
            self._health.write(runtime.STATE_FILE, self._state(), 0o600)

    def _state(self) -> dict[str, Any]:
        return {
            "file": str(self._source.file or DEFAULT_FILE),
            "settings": self._config.values,
            "starter": self._starter,
            "reloads": self._reloads,
            "error": self._reload_error,
            "matched_rules": sorted(self._matched_rules.intersection(self._policy.rules)),
        }
