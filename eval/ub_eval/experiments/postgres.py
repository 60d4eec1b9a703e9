"""One PostgreSQL backend serves `pgbench -S` at scale 1, on a socket in a throw-away folder."""

import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

from ub_daemon.errors import UserError
from ub_eval.evaluation.experiment import Experiment
from ub_eval.silicon.process import RunnerError, without_root
from ub_eval.silicon.subjects import Rig, Subject

_PATIENCE_SECONDS = 60
_SETTINGS = ("listen_addresses=", "fsync=off", "autovacuum=off", "dynamic_shared_memory_type=mmap")
_BUSY_BACKEND = "select pid from pg_stat_activity where query like 'SELECT abalance%'"


def _program(name: str) -> str:
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    if not found:
        raise UserError("this needs PostgreSQL: install the Debian package postgresql")
    return str(found[-1].with_name(name))


def _run(command: list[str], **options: Any) -> None:
    result = subprocess.run(command, capture_output=True, text=True, **options)
    if result.returncode:
        raise RunnerError(f"{command[0]} failed: {result.stderr.strip()}")


def _ask(psql: list[str]) -> int:
    """Waits for an answer that is not empty."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (result := subprocess.run(psql, capture_output=True, text=True)).stdout.strip():
        if time.monotonic() > deadline:
            raise RunnerError(f"PostgreSQL did not answer: {result.stderr.strip()}")
        time.sleep(0.05)
    return int(result.stdout)


def _on_silicon(rig: Rig) -> Subject:
    """Another client would get another backend, so this one's later queries are the timed stream.

    Their accounts are random.
    """
    folder, owner = str(rig.folder), without_root()

    def client(name: str, *arguments: str) -> list[str]:
        return [_program(name), "-h", folder, "-U", "bench", *arguments, "postgres"]

    def start() -> int:
        _ask(client("psql", "-XAtc", "select 1"))
        _run(client("pgbench", "-i"))
        rig.start_client(client("pgbench", "-S", "-n", "-T", "3600"))
        return _ask(client("psql", "-XAtc", _BUSY_BACKEND))

    os.chown(folder, owner.get("user", -1), -1)
    _run([_program("initdb"), "--no-sync", "--no-locale", "-U", "bench", folder], **owner)
    server = [_program("postgres"), "-D", folder, "-k", folder, *(f"--{s}" for s in _SETTINGS)]
    # Killed outright, it would leave its shared memory behind.
    paths = rig.launch(server, unprivileged=True, stop_signal=signal.SIGQUIT)
    rig.follow(start)
    return Subject(paths, 500, 24, later_streams=[lambda: None])


EXPERIMENTS = [Experiment("postgres", silicon=_on_silicon)]
