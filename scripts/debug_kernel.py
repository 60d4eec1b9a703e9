"""Builds a small kernel with KASAN, lockdep and kmemleak from Debian's source, and prints its path.

The result is cached. Boot it with `ubypass lab --kernel PATH`.
"""

import hashlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

from ub_daemon.cache import cache_folder, locked
from ub_daemon.errors import UserError
from ub_eval.lab import debian
from ub_eval.lab.tools import run_tool

PACKAGE = "linux-source-6.1"
FRAGMENT = Path(__file__).resolve().with_suffix(".config")
# The other checkers run at every lock and allocation, where KASAN on top of them is too slow.
CHECKERS = ("lockdep", "smp_processor_id", "stacktrace", "trace_preemptirq", "unwind_frame")
MAKE_VARIABLES = [f"KASAN_SANITIZE_{name}.o=n" for name in CHECKERS]


def read_options(config: Path) -> dict[str, str]:
    lines = config.read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if line.startswith("CONFIG_"))


def unpack_source(source: Path) -> None:
    with tempfile.TemporaryDirectory(dir=source.parent) as scratch:
        root = Path(scratch, "package")
        debian.unpack("bookworm", [PACKAGE], root)
        run_tool("tar", "--extract", "--file", root / f"usr/src/{PACKAGE}.tar.xz", "-C", scratch)
        Path(scratch, PACKAGE).rename(source)


def make(source: Path, tree: Path, *arguments: str) -> None:
    jobs = len(os.sched_getaffinity(0))
    run_tool("make", "--silent", f"-j{jobs}", "-C", source, f"O={tree}", *arguments)


def configure(source: Path, tree: Path) -> None:
    """Kconfig silently drops an option whose dependencies are missing, so each is checked."""
    make(source, tree, f"KCONFIG_ALLCONFIG={FRAGMENT}", "allnoconfig")
    actual = read_options(tree / ".config")
    wanted = read_options(FRAGMENT)
    if lost := [name for name, value in wanted.items() if actual.get(name, "n") != value]:
        raise UserError(f"these options of {FRAGMENT.name} had no effect: {', '.join(lost)}")


def build() -> Path:
    """Returns the built tree. After a change of options, make rebuilds only what they touch."""
    folder = cache_folder("debug-kernel")
    source, tree = folder / PACKAGE, folder / "build"
    stamp = tree / "options-built"
    options = hashlib.sha256(repr((read_options(FRAGMENT), MAKE_VARIABLES)).encode()).hexdigest()
    with locked(tree):
        if stamp.exists() and stamp.read_text() == options:
            return tree
        print(f"building the debug kernel in {tree} (once)", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        if not source.exists():
            shutil.rmtree(tree, ignore_errors=True)
            unpack_source(source)
        configure(source, tree)
        make(source, tree, *MAKE_VARIABLES, "bzImage", "modules")
        stamp.write_text(options)
    return tree


if __name__ == "__main__":
    try:
        print(build())
    except UserError as error:
        sys.exit(str(error))
