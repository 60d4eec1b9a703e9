"""Services, as an operator names them: by systemd's unit, or else by cgroup."""

from pathlib import PurePosixPath

from ub_daemon.host import procfs

_UNIT_SUFFIXES = (".service", ".scope")


def service_of(pid: int) -> str:
    """The path of the process's unit, which takes in the cgroups below it. Raises OSError."""
    by_controller = procfs.cgroups(pid)
    path = PurePosixPath(by_controller.get("name=systemd") or by_controller.get("", "/"))
    return str(next((at for at in (path, *path.parents) if at.suffix in _UNIT_SUFFIXES), path))


def name_of(service: str) -> str:
    path = PurePosixPath(service)
    return path.name if path.suffix in _UNIT_SUFFIXES else service


def is_named(service: str, name: str) -> bool:
    """By a path at or above it, or by the name of a unit or slice; `.service` may be left out."""
    path = PurePosixPath(service)
    levels = (path, *path.parents)
    if name.startswith("/"):
        return PurePosixPath(name) in levels
    return any(level.name in (name, f"{name}.service") for level in levels)
