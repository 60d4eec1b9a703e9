"""The state of the module and the daemon, as `status` and the metrics report it."""

from typing import Any

from ub_daemon import runtime
from ub_daemon.config import Config
from ub_daemon.module.gain import Gain
from ub_daemon.module.sysfs import Module
from ub_daemon.observe.health import FAILURES


def take_snapshot(module: Module) -> dict[str, Any]:
    """Holds only what any user may read."""
    loaded = module.loaded
    pid = runtime.daemon_pid()
    counters = runtime.read_json(runtime.COUNTERS_FILE) if pid else {}
    stats = module.read_counters("stats") if loaded else {}
    return {
        "loaded": loaded,
        "enabled": loaded and bool(module.read_int("enabled")),
        "daemon": pid is not None,
        "daemon_pid": pid,
        **daemon_health(pid),
        "transition_ns": _assumed_transition_ns(module) if loaded else None,
        "stats": stats,
        "gain": Gain.of(stats).net_of(stats["daemon_ns"]).report() if loaded else None,
        "exits": module.read_counters("exits") if loaded else {},
        "translator": {"translated": 0, "reused": 0} | counters,
    }


def daemon_health(pid: int | None) -> dict[str, Any]:
    health = runtime.read_json(runtime.HEALTH_FILE) if pid else {}
    troubles = health.get("troubles", {})
    if pid and runtime.is_frozen(pid):
        troubles["stalled"] = f"the daemon has been stopped; `kill -CONT {pid}` lets it go on"
    return {
        "serving": pid is not None and not troubles.keys() & FAILURES,
        "troubles": troubles,
        "failed_jobs": health.get("failed_jobs", 0),
    }


def failures(health: dict[str, Any]) -> list[str]:
    """Why a running daemon cannot serve."""
    return [text for topic, text in health["troubles"].items() if topic in FAILURES]


def warnings(health: dict[str, Any]) -> list[str]:
    return [text for topic, text in health["troubles"].items() if topic not in FAILURES]


def _assumed_transition_ns(module: Module) -> int:
    return module.read_int("transition_ns") or module.read_int("measured_transition_ns")


def running_config() -> Config:
    """The settings that the daemon has in force, or none. Only root may read them."""
    return Config(runtime.read_json(runtime.STATE_FILE).get("settings", {}))
