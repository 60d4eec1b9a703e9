"""The processes and services that an operator has switched off.

The module pauses those that it knows. The list is for the daemon, which pauses the others when they
first ask. It lasts until `ubypass stop`.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from ub_daemon import runtime
from ub_daemon.errors import UsageError, UserError
from ub_daemon.host.units import is_named, service_of
from ub_daemon.module.sysfs import Module
from ub_daemon.observe.tracked import Tracked, process_status, read_all_tracked
from ub_daemon.output import printable

FOR_GOOD_MS = (1 << 64) - 1
_CGROUP_MOUNT = "/sys/fs/cgroup"
_START_TIME_FIELD = 19  # of /proc/PID/stat, after the name


def _process_name(pid: int) -> str:
    """With its start time, since a pid is used again."""
    fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    return f"{pid}@{int(fields[_START_TIME_FIELD])}"


def target_from(text: str) -> str:
    """The form in which a pid, a unit or a cgroup is kept."""
    text = text.strip()
    if text.isdecimal():
        return _process_name(int(process_status(int(text))["Tgid"]))
    if not text:
        raise UsageError("name a pid, a unit or a cgroup")
    if text.startswith("/"):
        return os.path.normpath(text.removeprefix(_CGROUP_MOUNT) or "/")
    return text


def covers(target: str, pid: int) -> bool:
    with suppress(OSError):
        return target == _process_name(pid) or is_named(service_of(pid), target)
    return False


def require_running(target: str) -> None:
    if not any(covers(target, int(name)) for name in os.listdir("/proc") if name.isdecimal()):
        raise UserError(f"no process is in a unit or cgroup named {printable(target)}")


def members(module: Module, target: str) -> dict[int, Tracked]:
    return {pid: one for pid, one in read_all_tracked(module).items() if covers(target, pid)}


def switched_off() -> list[str]:
    return list(runtime.read_json(runtime.SWITCHES_FILE).get("off", []))


def is_switched_off(pid: int) -> bool:
    return any(covers(target, pid) for target in switched_off())


def store(targets: list[str]) -> None:
    runtime.publish(runtime.SWITCHES_FILE, json.dumps({"off": targets}), 0o600)


def pause(module: Module, tracked: Tracked, milliseconds: int) -> None:
    """For 0, it goes on."""
    if tracked.space_id:
        with suppress(ProcessLookupError):
            module.control(f"pause {tracked.space_id} {milliseconds}")
