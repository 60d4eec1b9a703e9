"""Runs a command so that its caller can hardly tell that something stands in between."""

import os
import pwd
import resource
import signal
from typing import NoReturn

from ub_daemon.output import notice, printable

CANNOT_RUN = 126
NOT_FOUND = 127
# Job control keeps its effect on this process, so that the shell sees the job stop.
_LEFT_ALONE = {signal.SIGKILL, signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
RELAYED = signal.valid_signals() - _LEFT_ALONE


def _original_environment() -> dict[bytes, bytes]:
    """Python adds LC_CTYPE to its own in the C locale."""
    with open("/proc/self/environ", "rb") as file:
        entries = (entry.partition(b"=") for entry in file.read().split(b"\0"))
        return {name: value for name, _, value in entries if name}


def replace_process(command: list[str], user: pwd.struct_passwd | None) -> NoReturn:
    """Becomes the command, or exits as a shell would."""
    status = CANNOT_RUN
    try:
        environment = _original_environment()
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        if user:
            os.initgroups(user.pw_name, user.pw_gid)
            os.setgid(user.pw_gid)
            os.setuid(user.pw_uid)
            name, home = os.fsencode(user.pw_name), os.fsencode(user.pw_dir)
            environment |= {b"USER": name, b"LOGNAME": name, b"HOME": home}
        os.execvpe(command[0], command, environment)
    except OSError as error:
        status = NOT_FOUND if isinstance(error, FileNotFoundError) else CANNOT_RUN
        notice(f"cannot run {printable(command[0])}: {error.strerror}")
    finally:
        os._exit(status)


def start(command: list[str], user: pwd.struct_passwd | None) -> int:
    """Returns its pid. RELAYED stays blocked in this process, for the caller to wait for."""
    old_mask = signal.pthread_sigmask(signal.SIG_BLOCK, RELAYED)
    old_handler = signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    pid = os.fork()
    if pid == 0:
        signal.signal(signal.SIGCHLD, old_handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, old_mask)
        replace_process(command, user)
    return pid


def supervise(command: list[str], user: pwd.struct_passwd | None) -> int:
    """Passes signals on until the command ends. Returns its status, or minus its fatal signal."""
    pid = start(command, user)
    while True:
        received = signal.sigwaitinfo(RELAYED)
        if received.si_signo == signal.SIGCHLD:
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
        else:
            relay(received, pid)


def relay(received: signal.struct_siginfo, child: int) -> None:
    if _missed_by_child(received, child):
        os.kill(child, received.si_signo)


def _missed_by_child(received: signal.struct_siginfo, child: int) -> bool:
    """A terminal signals the whole job, except that it hangs up on the session's leader alone."""
    from_kernel = received.si_code > 0
    if from_kernel:
        return received.si_signo == signal.SIGHUP and os.getsid(0) == os.getpid()
    return received.si_pid != child


def shell_status(status: int) -> int:
    """From a status, or minus a fatal signal."""
    return status if status >= 0 else 128 - status


def die_by(number: int) -> NoReturn:
    """Ends as the command did, but leaves no core file of its own."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number in RELAYED:
        signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    os.kill(os.getpid(), number)
    os._exit(128 + number)
