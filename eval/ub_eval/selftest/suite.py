"""The programs of workloads/conformance, whose README says what their comments declare."""

import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from ub_daemon.cache import compiled
from ub_daemon.errors import UserError
from ub_daemon.sources import source_folder

FOLDER = source_folder("workloads") / "conformance"
PROGRAMS = sorted([*FOLDER.glob("*/*.c"), *FOLDER.glob("*/*.cc")])
_COMPILER = ("gcc", "-O2", "-pthread")


def name_of(source: Path) -> str:
    return f"{source.parent.name}/{source.stem}"


def declared(source: Path, key: str) -> list[str]:
    return re.findall(rf"^// {key}: (.*)$", source.read_text(), re.MULTILINE)


def build(source: Path, harness: Path, compile_c: Callable[..., Path]) -> Path:
    """`compile_c(source, *arguments)` gives the path of what it has made."""
    flags: list[str | Path] = ["-I", FOLDER, "-Wl,-z,now"]
    companions = re.findall(r"^// Companion (\w+): (.*)$", source.read_text(), re.MULTILINE)
    for name, options in companions:
        companion = compile_c(source, "-I", FOLDER, "-DCOMPANION", *options.split())
        flags.append(f'-D{name}="{companion}"')
    flags += [flag for line in declared(source, "Build") for flag in line.split()]
    return compile_c(source, harness, *flags)


def build_all() -> dict[Path, Path]:
    """Each source's program, unless this machine lacks its compiler or libraries."""
    headers = list(FOLDER.rglob("*.h"))
    built: dict[Path, Path] = {}

    def compile_c(source: Path, *arguments: str | Path) -> Path:
        return compiled(f"conformance/{source.stem}", _COMPILER, [source, *arguments], headers)

    def build_one(source: Path) -> None:
        with suppress(UserError):
            built[source] = build(source, harness, compile_c)

    harness = compile_c(FOLDER / "harness.c", "-c")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(build_one, PROGRAMS))
    return built
