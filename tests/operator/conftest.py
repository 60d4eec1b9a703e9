"""A guest in which each test starts ubypass itself, as an operator would."""

import json
import shlex
from pathlib import Path

import pytest
from in_guest import HANG_SECONDS

HERE = Path(__file__).parent


class Machine:
    def __init__(self, guest, busy, drain):
        self.guest = guest
        self.busy = busy
        self.drain = drain
        self._jobs = []

    def shell(self, script, **options):
        return self.guest.run(script, check=True, **options).stdout

    def ubypass(self, arguments, status=0, **options):
        """Returns all that the command printed."""
        result = self.guest.run(f"ubypass {arguments}", **options)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    def json(self, arguments, status=0):
        return json.loads(self.ubypass(f"{arguments} --json", status))

    def start_warm(self, flags=""):
        """A worker is slow to start in the lab, and slower still beside a spinning program."""
        self.ubypass(f"start {flags}")
        self.ubypass(f"run --eager {self.drain}", input="x", timeout=HANG_SECONDS)

    def spawn(self, command):
        """Starts a job that lasts until the test ends."""
        self._jobs.append(int(self.shell(f"{command} >/dev/null 2>&1 & echo $!")))
        return self._jobs[-1]

    def wait_until(self, condition):
        script = f"until {condition}; do sleep 1; done"
        result = self.guest.run(
            ["timeout", str(HANG_SECONDS), "sh", "-c", script], timeout=2 * HANG_SECONDS
        )
        assert result.returncode == 0, f"never true: {condition}\n{self._evidence()}"

    def record(self, pid):
        """A shell command that prints what the module knows of a process."""
        return f"dd if=/sys/kernel/ubypass/process bs=4096 skip={pid} count=1 status=none"

    def wait_for_bypass(self, pid):
        test = '$1 == "space" { ready = $5 } $6 == "active" && $5 > 1000 { found = 1 }'
        self.wait_until(f"{self.record(pid)} | awk '{test} END {{ exit !(ready && found) }}'")

    def write(self, path, text):
        self.shell(f"cat >{shlex.quote(path)}", input=text)

    def start_systemd(self, units):
        """The lab's agent is process 1, so root's user manager stands in for the system's."""
        self.shell(
            "mkdir -p /run/systemd/system /run/units /sys/fs/cgroup/manager; "
            f"ln -s /lib/systemd/system/{units} /run/units"
        )
        self.spawn("/lib/systemd/systemd-journald")
        self.spawn(
            "XDG_RUNTIME_DIR=/run XDG_CACHE_HOME=/var/cache SYSTEMD_UNIT_PATH=/run/units: "
            "sh -c 'echo $$ >/sys/fs/cgroup/manager/cgroup.procs; exec /lib/systemd/systemd --user'"
        )
        self.wait_until("systemctl is-active default.target")
        self.shell("chmod 777 /run/systemd/notify")  # as the system's is, for units with a User

    def _evidence(self):
        records = "; ".join(map(self.record, self._jobs))
        return self.guest.run(f"tail /run/ubypass/daemon.log; {records}").stdout

    def tidy(self):
        if self.guest.alive:
            self.guest.run(["kill", "-KILL", *map(str, self._jobs)])
            if self.guest.run("[ ! -e /sys/kernel/ubypass ] || ubypass stop").returncode:
                self.guest.kill()


@pytest.fixture
def drain(compile_c):
    return compile_c(HERE / "drain.S", "-static", "-nostdlib")


@pytest.fixture
def kernel():
    return "6.1"


@pytest.fixture
def machine(boot, kernel, compile_c, drain):
    machine = Machine(boot(kernel=kernel, start=False), compile_c(HERE / "busy.c"), drain)
    yield machine
    machine.tidy()
