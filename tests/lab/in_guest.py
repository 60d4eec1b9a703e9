"""Reads the module's counters in a guest and runs commands there, without starting Python."""

import re
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

SYSFS = "/sys/kernel/ubypass"
PROGRAMS = Path(__file__).parent / "programs"
NOBODY = 65534
HANG_SECONDS = 600  # far more than a guest needs, even beside another on two cores
PATIENCE_SECONDS = 900  # beside other guests, translating a server takes the emulator minutes
# Only builtins, because a program started now would join the group.
_READ_TOTALS = f'totals=; while read -r line; do totals="$totals$line;"; done <{SYSFS}/watch'
_MARK = "\n-- totals --\n"


class Run(NamedTuple):
    status: int
    output: str
    errors: str
    counts: Counter

    @property
    def share(self):
        return self.counts["bypassed"] / self.counts["syscalls"]


class Space(NamedTuple):
    id: int
    images: int
    code_bytes: int
    optimised: int
    denied: int
    pending: int


def build_caller(compile_c, salt=1):
    """programs/caller.c. Each salt gives different code."""
    return compile_c(PROGRAMS / "caller.c", "-static", "-nostdlib", f"-DSALT={salt}")


def shell(guest, command, **options):
    return guest.run(command, check=True, **options).stdout


def as_user(uid):
    return f"setpriv --reuid {uid} --regid {uid} --clear-groups"


def stats(guest):
    lines = shell(guest, f"cd {SYSFS}/stats && grep . *").splitlines()
    return {name: int(value) for name, value in (line.split(":") for line in lines)}


def process_records(guest, pid, kind):
    text = shell(guest, f"dd if={SYSFS}/process bs=4096 skip={pid} count=1 status=none")
    return [line.split("\t")[1:] for line in text.splitlines() if line.startswith(f"{kind}\t")]


def space_of(guest, pid):
    records = process_records(guest, pid, "space")
    return Space(*map(int, records[0])) if records else None


def wait_for_calls(guest, pid, calls, seconds=60):
    """Waits until the process has made so many syscalls, and gives its counts."""
    wait_until(lambda: process_counts(guest, pid)["syscalls"] >= calls, f"{calls} calls", seconds)
    return process_counts(guest, pid)


def process_counts(guest, pid):
    threads = process_records(guest, pid, "thread")
    return Counter(
        syscalls=sum(int(thread[2]) for thread in threads),
        bypassed=sum(int(thread[3]) for thread in threads),
    )


def daemon_pid(guest):
    return int(shell(guest, "cat /run/ubypass/daemon.pid"))


def run_watched(guest, command, mode="eager", **options):
    """Runs shell text with the programs that it starts in a watched group."""
    # In one write and between two marks, because a child that is left behind may write too.
    script = (
        f"echo {mode} >{SYSFS}/watch\n{command}\n"
        f'status=$?; {_READ_TOTALS}; printf %s "{_MARK}$totals{_MARK}"; exit $status'
    )
    result = guest.run(script, **options)
    assert result.stdout.count(_MARK) == 2, result.stdout + result.stderr
    output, totals, late_output = result.stdout.split(_MARK)
    counts = Counter({name: int(count) for name, count in re.findall(r"(\S+) (\d+);", totals)})
    return Run(result.returncode, output + late_output, result.stderr, counts)


def start(guest, command, mode=None, log="/dev/null"):
    """Leaves one program running, and gives its process ID."""
    watch = f"echo {mode} >{SYSFS}/watch; " if mode else ""
    return int(shell(guest, f"{watch}{command} </dev/null >{log} 2>&1 & echo $!"))


def send_nmi_to_cpu_1(guest):
    """The kernel prints where each CPU was, which may be in a module of ours or in the daemon.

    A real warning ends the guest anyway.
    """
    backtrace = r"NMI backtrace|Call Trace|Comm: |\[ubypass\w*\]"
    shell(guest, "taskset 1 sh -c 'echo l >/proc/sysrq-trigger'", allow_log=backtrace)


def has_ended(guest, pid):
    return guest.run(f"grep -qv ') Z ' /proc/{pid}/stat").returncode != 0


def end(guest, *pids, signal="KILL"):
    if guest.alive:
        guest.run(f"kill -{signal} {' '.join(map(str, pids))}")
        wait_until(lambda: all(has_ended(guest, pid) for pid in pids), "the programs to end")


@contextmanager
def running(guest, command, mode=None, log="/dev/null"):
    pid = start(guest, command, mode, log)
    try:
        yield pid
    finally:
        end(guest, pid)


@contextmanager
def switched_off(guest):
    shell(guest, f"echo 0 >{SYSFS}/enabled")
    try:
        yield
    finally:
        if guest.alive:
            shell(guest, f"echo 1 >{SYSFS}/enabled")


@contextmanager
def daemon_paused(guest):
    shell(guest, f"kill -STOP {daemon_pid(guest)}")
    try:
        yield
    finally:
        shell(guest, f"kill -CONT {daemon_pid(guest)}")


def new_folder(guest):
    return Path(shell(guest, 'folder=$(mktemp -d) && chmod 777 "$folder" && echo "$folder"')[:-1])


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.2)
    return result
