"""The processes and services that an operator has switched off.

The module pauses those that it knows. The list is for the daemon, which pauses the others when they
first ask. It lasts until `ubypass stop`.
"""

import json
import os
from contextlib import suppress

from ub_daemon import runtime
from ub_daemon.errors import UsageError, UserError
from ub_daemon.host import procfs
from ub_daemon.host.units import is_named, service_of
from ub_daemon.module.sysfs import Module
from ub_daemon.observe.tracked import Tracked, read_all_tracked
from ub_daemon.output import printable

FOR_GOOD_MS = (1 << 64) - 1


def _process_name(pid: int) -> str:
    """With its start time, since a pid is used again."""
    return f"{pid}@{procfs.process_stat(pid).started}"


def target_from(text: str) -> str:
    """The form in which a pid, a unit or a cgroup is kept."""
    text = text.strip()
    if text.isdecimal():
        return _process_name(procfs.process_of(int(text)))
    if not text:
        raise UsageError("name a pid, a unit or a cgroup")
    if text.startswith("/"):
        return os.path.normpath(text.removeprefix(procfs.CGROUP_MOUNT) or "/")
    return text


def covers(target: str, pid: int) -> bool:
    with suppress(OSError):
        return target == _process_name(pid) or is_named(service_of(pid), target)
    return False


def require_running(target: str) -> None:
    if not any(covers(target, pid) for pid in procfs.processes()):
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
