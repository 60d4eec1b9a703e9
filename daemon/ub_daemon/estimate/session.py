"""The two ways to watch: a command from its start to its end, or a running process for a time."""

import os
import pwd
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from ub_daemon.estimate.observer import Observer
from ub_daemon.host import child, procfs
from ub_daemon.host.costs import Timer

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_FEWEST_SECONDS = 5  # a shorter watch can look steady by luck


@dataclass(frozen=True, kw_only=True)
class Watched:
    observer: Observer
    transfers: int = 0  # of a command and all that it waited for, however brief
    status: int = 0  # the command's, or minus the signal that ended it or the watch
    exited_early: bool = False


def watch_command(
    command: list[str], user: pwd.struct_passwd | None, timer: Timer, tracepoint: int | None
) -> Watched:
    reader, writer = os.pipe()
    pid = child.start(command, user)
    os.close(writer)
    os.read(reader, 1)  # until the exec
    os.close(reader)

    def wait(seconds: float) -> bool:
        end = time.monotonic() + seconds
        # It is left a zombie, which still shows its time.
        while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            received = signal.sigtimedwait(child.RELAYED, max(end - time.monotonic(), 0))
            if received is None:
                return True
            if received.si_signo != signal.SIGCHLD:
                child.relay(received, pid)
        return False

    observer = Observer(pid, timer, tracepoint, is_new=True)
    while observer.watch_round(wait):
        pass
    before = procfs.family_transfers(os.getpid())
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    transfers = procfs.family_transfers(os.getpid()) - before
    return Watched(observer=observer, transfers=transfers, status=status)


def _is_running(pid: int) -> bool:
    with suppress(*procfs.GONE):
        return procfs.process_stat(pid).state != "Z" or len(procfs.threads(pid)) > 1
    return False


def watch_process(
    pid: int,
    timer: Timer,
    tracepoint: int | None,
    most_seconds: float,
    is_settled: Callable[[Watched], bool],
) -> Watched:
    """Ctrl-C ends the watch early."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
    observer = Observer(pid, timer, tracepoint, is_new=False)
    deadline, ending = time.monotonic() + most_seconds, None

    def wait(seconds: float) -> bool:
        nonlocal ending
        left = max(deadline - time.monotonic(), 0)
        ending = signal.sigtimedwait(_ENDINGS, min(seconds, left))
        return not ending and seconds < left and _is_running(pid)

    while observer.watch_round(wait):
        if observer.seconds >= _FEWEST_SECONDS and is_settled(Watched(observer=observer)):
            break
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    status = -ending.si_signo if ending else 0
    return Watched(observer=observer, status=status, exited_early=not _is_running(pid))
