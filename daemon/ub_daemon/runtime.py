"""The files through which the commands find the daemon."""

import fcntl
import os
import select
import signal
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ub_daemon import __version__
from ub_daemon.errors import UserError
from ub_daemon.host import procfs
from ub_daemon.module.sysfs import Module

FOLDER = Path("/run/ubypass")
PID_FILE = FOLDER / "daemon.pid"
LOG_FILE = FOLDER / "daemon.log"
COUNTERS_FILE = FOLDER / "counters.json"
HEALTH_FILE = FOLDER / "health.json"
STATE_FILE = FOLDER / "state.json"  # the settings in force, and how the last reload went
SWITCHES_FILE = FOLDER / "switches.json"
DAEMON_NAME = "ubypassd"
_GRACE_SECONDS = 10
_READ_ATTEMPTS = 3


def require_root(action: str) -> None:
    if os.geteuid():
        raise UserError(f"{action} needs root: use sudo")


def loaded_module() -> Module:
    module = Module()
    if not module.loaded:
        raise UserError("the module is not loaded: run `sudo ubypass start`")
    require_current(module)
    return module


def require_current(module: Module) -> None:
    """A sleeping thread can keep the module of an earlier release loaded across an upgrade."""
    if module.loaded and module.version != __version__:
        raise UserError(
            f"module {module.version} is still loaded, and this is ubypass {__version__}: "
            "run `sudo ubypass stop`, then start"
        )


def lock() -> IO[str]:
    """Keeps other starts and stops waiting until the file is closed. A child does not hold it."""
    if not FOLDER.is_dir():
        FOLDER.mkdir(exist_ok=True)
        FOLDER.chmod(0o755)
    file = os.fdopen(os.open(FOLDER / "lock", os.O_WRONLY | os.O_CREAT, 0o600), "w")
    fcntl.lockf(file, fcntl.LOCK_EX)
    return file


def daemon_pid() -> int | None:
    """A killed daemon leaves its file behind, and another process may since have its number."""
    try:
        pid = int(PID_FILE.read_text())
        status = procfs.status(pid)
    except (OSError, ValueError):
        return None
    is_daemon = status["Name"] == DAEMON_NAME and status["Uid"].split()[0] == "0"
    return pid if is_daemon and not status["State"].startswith("Z") else None


def is_frozen(pid: int) -> bool:
    """Whether a signal or a debugger has stopped the process."""
    with suppress(OSError):
        return procfs.process_stat(pid).state in "Tt"
    return False


def end_daemon() -> None:
    """Returns once the daemon has gone."""
    if pid := daemon_pid():
        with suppress(ProcessLookupError), open(os.pidfd_open(pid), "rb", buffering=0) as process:
            for number in (signal.SIGTERM, signal.SIGKILL):
                signal.pidfd_send_signal(process.fileno(), number)
                if select.select([process], [], [], _GRACE_SECONDS)[0]:
                    break
    for file in (PID_FILE, STATE_FILE, COUNTERS_FILE, HEALTH_FILE):
        file.unlink(missing_ok=True)


def publish(file: Path, text: str, mode: int) -> OSError | None:
    """Readers see the old text or the new, never a part.

    A full file system still lets the old file be overwritten. That is then done, and the error is
    returned.
    """
    draft = file.with_suffix(".new")
    try:
        draft.touch(mode)
        draft.chmod(mode)
        draft.write_text(text)
        draft.replace(file)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        if not file.exists():
            raise OSError(error.errno, error.strerror, str(file)) from None
        with file.open("r+") as old:
            old.write(text.ljust(file.stat().st_size))
        return error
    return None


def read_json(file: Path) -> dict[str, Any]:
    """Empty if the daemon has not written the file."""
    import json  # `run` needs none

    for _ in range(_READ_ATTEMPTS):
        try:
            return dict(json.loads(file.read_bytes()))
        except FileNotFoundError:
            return {}
        except ValueError:  # it is being overwritten
            continue
    raise UserError(f"{file} is damaged: is its file system full?")
