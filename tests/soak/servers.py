"""Servers in a guest, and the jobs that load and trouble them."""

import os
from functools import partial
from pathlib import Path

import pytest
from in_guest import PATIENCE_SECONDS, SYSFS, shell, wait_until

HERE = Path(__file__).parent
TOP = HERE.parent.parent
STRESS_SECONDS = 60 * float(os.environ.get("UBYPASS_SOAK_MINUTES", "20"))
GIVING_WAY = "nice -n 19"  # to the workers, which have a low priority themselves
PORTS = {"redis": 6379, "nginx": 8080}
WHO_WAITS = (
    "ps axf -o pid,stat,etimes,wchan,args; "
    "for pid in $(pgrep subject); do grep -s . /proc/$pid/task/*/syscall /proc/$pid/task/*/stack; "
    "done; true"
)


class Jobs:
    """Background commands in the guest that end when the file `stop` appears, and print a count."""

    def __init__(self, guest, folder):
        self._run = partial(shell, guest, cwd=folder)
        self._names = []

    def start(self, name, command):
        self._names.append(name)
        job = f"{command} >{name}.out 2>{name}.err; echo $? >{name}.status"
        self._run(f"({job}) </dev/null >/dev/null 2>&1 &")

    def statuses(self):
        lines = self._run("grep -s . *.status /dev/null || true").split()
        return {name: int(status) for name, status in (line.split(".status:") for line in lines)}

    def check(self):
        for name, status in self.statuses().items():
            assert status == 0, f"{name} failed:\n{self._run(f'tail -n 20 {name}.err')}"

    def finish(self):
        self._run("touch stop")
        try:
            wait_until(lambda: set(self._names) <= set(self.statuses()), "them", PATIENCE_SECONDS)
        except AssertionError:
            unfinished = set(self._names) - set(self.statuses())
            pytest.fail(f"{unfinished} did not end:\n{self._run(WHO_WAITS)}")
        self.check()
        counts = {name: int(self._run(f"cat {name}.out")) for name in self._names}
        self._run("rm stop *.status")
        self._names = []
        return counts


def start_servers(guest, folder):
    """Gives the process that answers each server's requests."""
    run = partial(shell, guest, cwd=folder)
    settings = (TOP / "workloads/servers/nginx.conf").read_text()
    for name, value in {"ADDRESS": "127.0.0.1", "PORT": PORTS["nginx"], "WORKERS": 1}.items():
        settings = settings.replace(f"@{name}", str(value))
    run("cat >nginx.conf", input=settings)
    run("mkdir files && cat >files/page", input="0123456789abcde\n" * 256)
    run("echo +memory >/sys/fs/cgroup/cgroup.subtree_control && mkdir -p /sys/fs/cgroup/servers")

    def start(command):
        join = "echo 0 >/sys/fs/cgroup/servers/cgroup.procs"
        return int(run(f"{join}; {command} </dev/null >>servers.log 2>&1 & echo $!"))

    eager = f"echo eager >{SYSFS}/watch;"
    redis = start(f"{eager} redis-server {TOP}/workloads/servers/redis.conf --bind 127.0.0.1")
    nginx = start(f"{eager} nginx -e stderr -p {folder} -c nginx.conf")

    def is_listening():
        sockets = run("cat /proc/net/tcp")
        return all(f":{port:04X} 00000000:0000 0A" in sockets for port in PORTS.values())

    def nginx_worker():
        return guest.run(f"pgrep -P {nginx}").stdout

    wait_until(is_listening, "the servers", PATIENCE_SECONDS)
    return {"redis": redis, "nginx": int(wait_until(nginx_worker, "a worker", PATIENCE_SECONDS))}
