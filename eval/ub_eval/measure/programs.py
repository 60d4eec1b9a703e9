"""Builds the programs of workloads/."""

import hashlib
import subprocess
import sysconfig
from functools import cache
from pathlib import Path

from ub_daemon.cache import cache_folder, locked
from ub_daemon.errors import UserError
from ub_daemon.sources import source_folder
from ub_eval.lab.tools import find_tool

_FLAGS = ("-O2", "-g", "-Wall", "-Wextra", "-Werror")
_OUTPUT = "OUTPUT"
_EXTRAS = {
    "fork_exec": ("-static",),  # or the lab would mostly time the opening of libc over 9p
    "raw_socket": ("sender.c",),
    "tools/filtered": ("-lseccomp",),
    "tools/relay": ("../lkm/crossvm/calls.c", "-Wno-missing-field-initializers"),
    "uring_read": ("-luring",),
    "xdp_counter": ("sender.c", "-lbpf"),
}


def _compiler_command(name: str) -> list[str]:
    if name.startswith("servers/"):
        return [find_tool("go"), "build", "-o", _OUTPUT, f"{name}.go"]
    if name.endswith(".bpf"):
        headers = f"-I/usr/include/{sysconfig.get_config_var('MULTIARCH')}"
        return [
            find_tool("clang"),
            *_FLAGS,
            "-target",
            "bpf",
            headers,
            "-c",
            f"{name}.c",
            "-o",
            _OUTPUT,
        ]
    harness = [] if name.startswith("tools/") else ["harness.c"]
    sources = [f"{name}.c", *harness, *_EXTRAS.get(name, ())]
    return [find_tool("gcc"), *_FLAGS, "-D_GNU_SOURCE", *sources, "-o", _OUTPUT]


@cache
def program(name: str) -> Path:
    """Builds workloads/NAME once. Other sources give another path, as a running guest needs."""
    sources = source_folder("workloads")
    command = _compiler_command(name)
    digest = hashlib.sha256(repr(command).encode())
    patterns = (
        "*.[ch]",
        "tools/*.c",
        "servers/*.go",
        "../lkm/crossvm/calls.[ch]",
        "../lkm/crossvm/wire.h",
    )
    for source in sorted(path for pattern in patterns for path in sources.glob(pattern)):
        digest.update(source.read_bytes())
    folder = cache_folder("workloads") / digest.hexdigest()[:16]
    built = folder / Path(name).name
    with locked(folder):
        if not built.exists():
            folder.mkdir(exist_ok=True)
            partial = folder / "partial"
            command[command.index(_OUTPUT)] = str(partial)
            result = subprocess.run(command, cwd=sources, capture_output=True, text=True)
            if result.returncode:
                raise UserError(f"cannot build the workload {name}:\n{result.stderr.strip()}")
            partial.rename(built)
    return built


def meter_command(group: str | None) -> list[object]:
    return [program("tools/meter"), *(["-g", group] if group else [])]


def server_file(name: str) -> str:
    return (source_folder("workloads") / "servers" / name).read_text()
