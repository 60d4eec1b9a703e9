"""The per-user cache of things that are slow to fetch or build."""

import fcntl
import hashlib
import os
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ub_daemon.errors import UserError

GCC = ("gcc", "-O2", "-Wall", "-Wextra", "-Werror")


def cache_folder(name: str) -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(base, "ubypass", name).resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"cannot create {folder}: {error.strerror}; set XDG_CACHE_HOME") from error
    return folder


@contextmanager
def locked(entry: Path) -> Iterator[None]:
    """Lets one process at a time work on a cache entry."""
    with open(f"{entry}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def compiled(
    name: str,
    compiler: Sequence[str],
    arguments: Sequence[str | Path],
    headers: Iterable[Path] = (),
) -> Path:
    """Builds FOLDER/FILE unless it is cached. Other sources give another path, as a guest needs.

    A Path counts by its contents and not by its place, so copies of the sources share a build.
    """
    digest = hashlib.sha256()
    for word in (name, *compiler, *arguments, *sorted(headers)):
        if isinstance(word, str):
            digest.update(os.fsencode(word) + b"\0")
        elif word.is_file():
            digest.update(word.read_bytes())
    folder, _, file = name.partition("/")
    output = cache_folder(folder) / digest.hexdigest()[:16] / file
    if not output.exists():
        with locked(output.parent):
            if not output.exists():
                _compile(compiler, arguments, output)
    return output


def _compile(compiler: Sequence[str], arguments: Sequence[str | Path], output: Path) -> None:
    output.parent.mkdir(exist_ok=True)
    partial = output.with_name("partial")
    command = [*compiler, "-o", partial, *arguments]
    try:
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise UserError(f"building {output.name} needs {compiler[0]}: install it") from None
    if result.returncode:
        raise UserError(f"{output.name} does not build:\n{result.stderr.strip()}")
    partial.replace(output)
