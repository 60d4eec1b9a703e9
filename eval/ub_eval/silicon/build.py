"""Compiles the runner and its programs into the user's cache."""

import functools
from collections.abc import Sequence
from pathlib import Path

from ub_daemon.cache import GCC, compiled
from ub_daemon.sources import source_folder

_HERE = Path(__file__).parent
RUNNER_SOURCES = ("slice.S", "channel.c", "traps.c", "dispatch.c", "start.c")
# The runner runs between the program's instructions: no vector register, TLS or libc call.
_RUNNER_FLAGS = (
    "-shared",
    "-fPIC",
    "-fvisibility=hidden",
    "-mgeneral-regs-only",
    "-minline-all-stringops",
    "-fno-stack-protector",
)


def _compile(name: str, sources: Sequence[str], flags: Sequence[str]) -> Path:
    lkm = source_folder("lkm")
    arguments: list[str | Path] = ["-iquote", lkm, *(_HERE / source for source in sources)]
    headers = [_HERE / "runner.h", *lkm.rglob("*.h")]
    return compiled(f"silicon/{name}", (*GCC, "-g", *flags), arguments, headers)


@functools.cache
def runner_library() -> Path:
    return _compile("runner.so", RUNNER_SOURCES, _RUNNER_FLAGS)


@functools.cache
def routines_program() -> Path:
    return _compile("routines", ["routines.c"], ["-fno-builtin"])


@functools.cache
def upkeep_library() -> Path:
    """The module's own rules for improving an optimised image."""
    source = source_folder("lkm") / "policy/upkeep.c"
    return _compile("upkeep.so", [str(source)], ["-shared", "-fPIC"])
