"""Translates programs and their libraries into the cache, ahead of their first run.

The module need not be loaded. Each file is decoded by a worker of its own, without root.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from ub_daemon import runtime
from ub_daemon.config import ConfigSource
from ub_daemon.errors import UserError
from ub_daemon.host.places import FileCode
from ub_daemon.observe.snapshot import running_config
from ub_daemon.output import add_json_flag, notice, print_json, printable
from ub_daemon.service.cache_folder import prepared_folder
from ub_daemon.worker.protocol import WORKER_ID, Preparation

_WORKER = [sys.executable, "-P", "-m", "ub_daemon.worker.preparation"]
_LOADER = "/lib64/ld-linux-x86-64.so.2"
_LIBRARY = re.compile(rb"(?m)^\t(?:\S+ => )?(/.*) \(0x[0-9a-f]+\)$")
_KEY = re.compile(rb"[0-9a-f]{32}\n")
_MOST_CODE = 64 << 20
_LISTING_SECONDS = 60


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a program or a shared library")
    add("--no-libraries", action="store_true", help="leave out the libraries that they load")
    add("--cache-directory", type=Path, metavar="DIR", help="default: the daemon's")
    add_json_flag(parser)


def _segments(path: Path) -> list[tuple[int, int, int]]:
    if not path.is_file():
        raise UserError(f"{printable(str(path))}: {'not a' if path.exists() else 'no such'} file")
    code = sorted(FileCode(path).mappings)
    if sum(mapping.end - mapping.start for mapping in code) > _MOST_CODE:
        raise UserError(f"{printable(str(path))}: more than {_MOST_CODE >> 20} MiB of code")
    return [(mapping.start, mapping.end, mapping.offset) for mapping in code]


def _libraries(path: Path) -> list[Path]:
    """The system's loader finds them, and runs none of their code. A static program has none."""
    identity: dict[str, Any] = {"user": WORKER_ID, "group": WORKER_ID, "extra_groups": []}
    listing = subprocess.run(
        [_LOADER, "--list", path],
        capture_output=True,
        timeout=_LISTING_SECONDS,
        **({} if os.geteuid() else identity),
    )
    if b"error while loading" in listing.stderr:
        cause = os.fsdecode(listing.stderr).strip().partition("libraries: ")[2]
        notice(printable(f"warning: cannot find the libraries of {path}: {cause}"))
    return [Path(os.fsdecode(name)).resolve() for name in _LIBRARY.findall(listing.stdout)]


def _prepare(folder: Path, is_quiet: bool, path: Path) -> dict[str, Any]:
    """The worker names the result, so it gets a pipe, and no file of the cache."""
    with path.open("rb") as file, tempfile.NamedTemporaryFile(dir=folder) as draft:
        job = json.dumps(Preparation(file.fileno(), _segments(path))).encode()
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(_WORKER, pass_fds=[file.fileno()], cwd="/", **pipes) as worker:
            assert worker.stdin and worker.stdout
            with worker.stdin:
                worker.stdin.write(job)
            key = worker.stdout.readline(64)
            shutil.copyfileobj(worker.stdout, draft)
        if worker.returncode or not _KEY.fullmatch(key):
            raise UserError(f"{printable(str(path))}: the translator failed")
        draft.flush()
        os.chmod(draft.name, 0o644)
        final = folder / key.decode().strip()
        final.unlink(missing_ok=True)
        os.link(draft.name, final)
        if not is_quiet:
            print(f"prepared {printable(str(path))}: {draft.tell() // 1024:,} KiB", flush=True)
        return {"file": str(path), "bytes": draft.tell()}


def run(args: Namespace) -> int:
    named = [Path(n if os.path.exists(n) else shutil.which(n) or n).resolve() for n in args.files]
    for path in named:
        _segments(path)  # a mistake is found before minutes of work
    needed = [] if args.no_libraries else [one for path in named for one in _libraries(path)]
    is_running = runtime.daemon_pid() and not os.geteuid()
    settings = running_config() if is_running else ConfigSource(None, {}).load()
    folder = prepared_folder(args.cache_directory or settings.cache_directory)
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
    except PermissionError:
        raise UserError(f"cannot write to {printable(str(folder))}: use sudo") from None

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        files = list(pool.map(partial(_prepare, folder, args.json), dict.fromkeys(named + needed)))
    if sum(file["bytes"] for file in files) > settings.cache_bytes // 2:
        notice("warning: that is over half of cache.size_mib, so some of it may soon be removed")
    if args.json:
        print_json({"files": files})
    return 0
