"""The machine that is measured: a lab guest or this host."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ub_daemon import runtime
from ub_daemon.errors import UserError
from ub_daemon.host.clock import Kind, kind_of_clock
from ub_daemon.module.sysfs import ROOT, Module
from ub_eval.lab import Guest, LabConfig
from ub_eval.lab.tools import SYSTEM_PATH
from ub_eval.measure.sample import WrongRun

Shell = Callable[[str], subprocess.CompletedProcess[str]]

COMMAND_SECONDS = 900
BACKEND = "ub-backend"
LOAD_GENERATORS = ("redis-benchmark", "wrk", "busybox", BACKEND)
# Not the default, where a guest would find the host's own translations.
GUEST_CACHE = Path("/var/cache/ubypass-lab")
_READ_THE_WORKERS_FILES = (
    "import ub_daemon.service.clerk, ub_daemon.worker.main as worker; worker.translator_version()"
)
_REVISION = ("cpu family", "model", "stepping", "microcode")
_VULNERABILITIES = "/sys/devices/system/cpu/vulnerabilities"


def words(*arguments: object) -> str:
    return shlex.join(map(str, arguments))


def builtin_cat(path: Path) -> str:
    """Prints a few lines without starting a program, which takes the lab a tenth of a second."""
    return f'while read -r line; do echo "$line"; done <{words(path)}'


@dataclass(frozen=True, kw_only=True)
class System:
    """What a figure was measured on."""

    kind: Kind
    kernel: str
    cpu: str
    mhz: float
    cpus: int
    pti: bool
    mitigations: dict[str, str]
    revision: str = ""  # of the CPU, since a cloud gives one name to many
    virtual: bool | None = None


class Target:
    """Runs shell commands, with a scratch folder in memory."""

    def __init__(self, shell: Shell, *, module: bool = True) -> None:
        self._shell, self.has_module = shell, module
        self.folders: list[Path] = []  # that it has made
        self._accelerating: bool | None = None if module else False
        self.system = self._describe()
        self.scratch = self.new_folder(Path("/dev/shm"))

    def run(self, script: str) -> str:
        result = self._shell(f"set -e\n{script}")
        if result.returncode:
            output = (result.stdout[-1000:] + result.stderr[-2000:]).strip()
            raise WrongRun(f"status {result.returncode} from: {script[:400]}\n{output}")
        return result.stdout

    def tidy(self, script: str) -> None:
        """Never hides the failure being cleaned up after, which may have ended the guest."""
        with suppress(UserError):
            self.run(script)

    def new_folder(self, parent: Path) -> Path:
        """Readable by all, because nginx's workers give up root."""
        script = f'folder=$(mktemp -d {words(parent / "ubypass.XXXXXX")}); chmod 755 "$folder"'
        self.folders.append(Path(self.run(f'{script}; printf %s "$folder"')))
        return self.folders[-1]

    def write_file(self, path: Path, text: str) -> None:
        self.run(f"printf %s {words(text)} >{words(path)}")

    def read(self, name: str) -> str:
        """One of the module's files of one line."""
        return self.run(f'read -r value <{ROOT / name}; echo "$value"').strip()

    def write(self, name: str, value: int | str) -> None:
        self.run(f"echo {value} >{ROOT / name}")

    def accelerate(self, on: bool) -> None:
        """Off removes the hook, which leaves the stock kernel."""
        if on != self._accelerating:
            self.write("enabled", int(on))
            self._accelerating = on

    def answered_requests(self) -> int:
        """Waits until the daemon has nothing to do; gives how many requests it has ever had."""
        self.run(f"while read -r _ <{ROOT}/requests; do sleep 0.1; done")
        return int(self.read("stats/requests"))

    def daemon_ns(self) -> int:
        """The CPU time of the daemon's threads and its workers."""
        script = """
            pid=$(cat /run/ubypass/daemon.pid)
            for process in $pid $(cat /proc/$pid/task/*/children); do
                cat /proc/$process/task/*/schedstat
            done"""
        return sum(int(line.split()[0]) for line in self.run(script).splitlines())

    @property
    def taking_turns(self) -> str:
        """A prefix that makes one CPU behave more like several.

        A server and its client do not preempt each other, so requests come in batches, as they
        do to a saturated server. Both give way to the daemon, as if it had a CPU of its own.
        """
        return "nice -n 19 chrt --batch 0" if self.system.cpus == 1 else ""

    def _describe(self) -> System:
        first_cpu = self.run("sed '/^$/q' /proc/cpuinfo").splitlines()
        cpu = {
            key.strip(): value.strip() for key, _, value in (x.partition(":") for x in first_cpu)
        }
        kernel, cpus, arguments, *mitigations = self.run(
            f"uname -r; nproc; cat /proc/cmdline; cd {_VULNERABILITIES}; grep . *"
        ).splitlines()
        return System(
            kind=kind_of_clock(cpu["model name"], arguments.split()),
            kernel=kernel,
            cpu=cpu["model name"],
            mhz=float(cpu["cpu MHz"]),
            cpus=int(cpus),
            pti="pti" in cpu["flags"].split(),
            revision=", ".join(f"{key} {cpu[key]}" for key in _REVISION if key in cpu),
            virtual="hypervisor" in cpu["flags"].split(),
            mitigations=dict(line.split(":", 1) for line in mitigations),
        )


def guest_target(guest: Guest) -> Target:
    return Target(lambda script: guest.run(script, timeout=COMMAND_SECONDS))


def start_ubypass(target: Target) -> None:
    """The load generators stay native, so that only the server differs between variants."""
    rules = [f"--deny-executable={name}" for name in LOAD_GENERATORS]
    target.run(words("ubypass", "start", *rules, f"--cache-directory={GUEST_CACHE}"))
    if target.system.kind == "instructions":
        # Or the scheduler would weigh sessions, and ignore the priorities of `taking_turns`.
        target.run("echo 0 >/proc/sys/kernel/sched_autogroup_enabled")
        # Or the daemon's cost would include fetching its own files from the host.
        target.run(words(sys.executable, "-c", _READ_THE_WORKERS_FILES))


@contextmanager
def lab(config: LabConfig, *, translations: Path | None = None) -> Iterator[Target]:
    """A fresh guest. The host folder `translations` carries the daemon's cache to the next."""
    shared = [translations] if translations else []
    with Guest(replace(config, start=False, rw=shared)) as guest:
        target = guest_target(guest)
        # Copied, because a host file costs far more instructions to read than a local one.
        archive = translations and translations / "cache.tar"
        if archive and archive.exists():
            target.run(words("tar", "-xf", archive, "-C", GUEST_CACHE.parent))
        if config.start:
            start_ubypass(target)
        yield target
        if archive:
            target.accelerate(False)
            target.answered_requests()  # or the cache could change under tar
            target.run(words("tar", "-cf", archive, "-C", GUEST_CACHE.parent, GUEST_CACHE.name))


def _host_shell(script: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            ["/bin/sh", "-c", script],
            env=os.environ | {"PATH": os.pathsep.join([*os.get_exec_path(), SYSTEM_PATH])},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            timeout=COMMAND_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise WrongRun(f"no end after {COMMAND_SECONDS} s: {script[:400]}") from None


@contextmanager
def host(*, module: bool = False) -> Iterator[Target]:
    """This machine. Without the module it can only run stock."""
    target = Target(_host_shell, module=module)
    try:
        yield target
    finally:
        target.tidy(words("rm", "-rf", *target.folders))


@contextmanager
def accelerated_host() -> Iterator[Target]:
    """This machine, with its module and daemon. The switches are put back afterwards."""
    runtime.require_root("measuring this host")
    if runtime.daemon_pid() is None:
        raise UserError("the module is loaded but the daemon is not running: `ubypass start` it")
    module = Module()
    switches = {name: module.read_int(name) for name in ("enabled", "timing")}
    try:
        with host(module=True) as target:
            yield target
    finally:
        for name, value in switches.items():
            module.write(name, value)
