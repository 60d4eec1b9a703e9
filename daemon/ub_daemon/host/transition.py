"""This machine's costs at its best, in the whole nanoseconds that the module takes."""

from ub_daemon.host.checks import Host
from ub_daemon.host.costs import Timer, has_filter

_MOST_NS = 1_000_000  # the module takes no more


def measure_settings() -> dict[str, int]:
    """By their names in sysfs. Noise only ever adds time, so the quickest batch is the truest."""
    costs = Timer(Host()).measure(min)
    times = {
        "measured_transition_ns": costs.transition_ns,
        "measured_run_loop_ns": costs.run_loop_ns,
    }
    return {name: min(max(round(ns), 1), _MOST_NS) for name, ns in times.items()}


def measure_transition_ns() -> int:
    return measure_settings()["measured_transition_ns"]


def is_measurable() -> bool:
    """A seccomp filter on this process would be timed as part of the transition."""
    return not has_filter()
