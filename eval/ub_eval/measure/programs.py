"""Builds the programs of workloads/."""

import sysconfig
from functools import cache
from pathlib import Path

from ub_daemon.cache import GCC, compiled
from ub_daemon.sources import source_folder
from ub_eval.lab.tools import find_tool

_EXTRAS = {
    "fork_exec": ("-static",),  # or the lab would mostly time the opening of libc over 9p
    "raw_socket": ("sender.c",),
    "tools/filtered": ("-lseccomp",),
    "tools/relay": ("../lkm/crossvm/calls.c", "-Wno-missing-field-initializers"),
    "uring_read": ("-luring",),
    "xdp_counter": ("sender.c", "-lbpf"),
}


@cache
def program(name: str) -> Path:
    """Builds workloads/NAME."""
    folder, output = source_folder("workloads"), f"workloads/{Path(name).name}"
    if name.startswith("servers/"):
        return compiled(output, (find_tool("go"), "build"), [folder / f"{name}.go"])
    if name.endswith(".bpf"):
        includes = f"-I/usr/include/{sysconfig.get_config_var('MULTIARCH')}"
        compiler = (find_tool("clang"), *GCC[1:], "-g", "-target", "bpf", includes, "-c")
        return compiled(output, compiler, [folder / f"{name}.c"], folder.glob("*.h"))
    harness = [] if name.startswith("tools/") else ["harness.c"]
    words = [f"{name}.c", *harness, *_EXTRAS.get(name, ())]
    arguments: list[str | Path] = [word if word[0] == "-" else folder / word for word in words]
    headers = [*folder.glob("*.h"), *folder.glob("../lkm/crossvm/*.h")]
    return compiled(output, (*GCC, "-g", "-D_GNU_SOURCE"), arguments, headers)


def meter_command(group: str | None) -> list[object]:
    return [program("tools/meter"), *(["-g", group] if group else [])]


def server_file(name: str) -> str:
    return (source_folder("workloads") / "servers" / name).read_text()
