"""Prometheus metrics. Any local user can fetch them, so they name services but no process."""

from collections.abc import Callable, Iterator
from typing import Any

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ub_daemon import declared
from ub_daemon.errors import UserError
from ub_daemon.module.gain import Report
from ub_daemon.module.sysfs import Module
from ub_daemon.observe.health import TOPICS
from ub_daemon.observe.services import Service, add_up
from ub_daemon.observe.snapshot import take_snapshot
from ub_daemon.observe.tracked import read_all_tracked
from ub_daemon.output import printable

_NANOSECOND = 1e-9


def _by_label(name: str, description: str, label: str, counts: dict[str, int]) -> Metric:
    family = CounterMetricFamily(f"ubypass_{name}", description, labels=[label])
    for value, count in counts.items():
        family.add_metric([value], count)
    return family


def _saved_ratio(gain: Report) -> Metric:
    description = "The share of native CPU time that was saved, with the bounds of its interval"
    family = GaugeMetricFamily("ubypass_saved_cpu_ratio", description, labels=["kind", "value"])
    family.add_metric([gain["kind"], "low"], gain["low_percent"] / 100)
    family.add_metric([gain["kind"], "mean"], gain["saved_percent"] / 100)
    family.add_metric([gain["kind"], "high"], gain["high_percent"] / 100)
    return family


def _health(snapshot: dict[str, Any]) -> Iterator[Metric]:
    yield GaugeMetricFamily("ubypass_serving", "The daemon can translate", int(snapshot["serving"]))
    yield CounterMetricFamily("ubypass_failed_jobs", "Jobs to be retried", snapshot["failed_jobs"])
    troubles = GaugeMetricFamily("ubypass_trouble", "1 while a trouble lasts", labels=["topic"])
    for topic in TOPICS:
        troubles.add_metric([topic], int(topic in snapshot["troubles"]))
    yield troubles


def _by_service(services: list[Service]) -> Iterator[Metric]:
    """Gauges, since a total falls when one of a service's threads ends."""
    figures: dict[str, tuple[str, Callable[[Service], float | None]]] = {
        "accelerated": ("1 while it runs translated code", lambda s: s.state == "accelerated"),
        "syscalls": ("Syscalls of its tracked threads", lambda s: s.syscalls),
        "bypassed_syscalls": ("Those with no ring transition", lambda s: s.bypassed),
        "daemon_cpu_seconds": (
            "CPU time that translating took",
            lambda s: s.daemon_ns * _NANOSECOND,
        ),
        "saved_cpu_seconds": (
            "CPU time saved, net of that",
            lambda s: s.gain["saved_ns"] * _NANOSECOND if s.gain else None,
        ),
    }
    for name, (description, value_of) in figures.items():
        family = GaugeMetricFamily(
            f"ubypass_service_{name}", description, labels=["cgroup", "unit"]
        )
        for service in services:
            if (value := value_of(service)) is not None:
                family.add_metric([printable(service.cgroup), printable(service.name)], value)
        yield family


class _ModuleCollector(Collector):
    def __init__(self, module: Module) -> None:
        self._module = module

    def collect(self) -> Iterator[Metric]:
        snapshot = take_snapshot(self._module)
        yield GaugeMetricFamily("ubypass_enabled", "Acceleration is on", int(snapshot["enabled"]))
        yield from _health(snapshot)
        if not snapshot["loaded"]:
            return
        seconds = snapshot["transition_ns"] * _NANOSECOND
        yield GaugeMetricFamily("ubypass_transition_seconds", "A ring transition's cost", seconds)
        for file, (kind, name, description) in declared.STATS.items():
            family = CounterMetricFamily if kind == "counter" else GaugeMetricFamily
            scale = _NANOSECOND if file.endswith("_ns") else 1
            count = snapshot["stats"].get(file, 0)  # an extension that is not loaded has no files
            yield family(f"ubypass_{name}", description, count * scale)
        if gain := snapshot["gain"]:
            yield _saved_ratio(gain)
        yield _by_label("exits", "Hand-backs to user mode", "reason", snapshot["exits"])
        yield _by_label("daemon_images", "Images by origin", "origin", snapshot["translator"])
        yield from _by_service(add_up(read_all_tracked(self._module)))


class MetricsServer:
    """Serves from a thread of its own."""

    def __init__(self, module: Module, port: int, address: str) -> None:
        self.port = port
        self.address = address
        registry = CollectorRegistry()
        registry.register(_ModuleCollector(module))
        try:
            self._server, _ = start_http_server(port, address, registry)
        except OSError as error:
            raise UserError(
                f"metrics: cannot listen on {address}, port {port}: {error.strerror}"
            ) from error

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
