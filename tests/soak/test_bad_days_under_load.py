"""Redis, nginx and PostgreSQL answer rightly through one bad day after another, two at a time.

After each, all three must be accelerated again, and new code translated, with no help.
"""

import random
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import pytest
from in_guest import (
    NOBODY,
    PATIENCE_SECONDS,
    PROGRAMS,
    SYSFS,
    as_user,
    build_caller,
    daemon_pid,
    run_watched,
    running,
    shell,
    start,
    stats,
    switched_off,
    wait_until,
)
from servers import GIVING_WAY, HERE, PORTS, STRESS_SECONDS, Jobs, start_servers

pytestmark = pytest.mark.soak

CACHE = "/mnt"
GROUP = "/sys/fs/cgroup/servers"
POSTGRES = "$(ls -d /usr/lib/postgresql/*/bin | tail -n 1)"
NAMES = {"redis": "redis-server", "nginx": "nginx", "postgres": "postgres"}
ALL_PORTS = PORTS | {"postgres": 5432}
TROUBLE_SECONDS = 10


class Troubles:
    """Each is in force for the length of its `with`."""

    def __init__(self, guest, crowd):
        self._guest = guest
        self._crowd = crowd
        self._run = partial(shell, guest, timeout=PATIENCE_SECONDS)

    @contextmanager
    def _between(self, begin, end):
        self._run(begin)
        yield
        self._run(end)

    def cache_read_only(self):
        remount = f"until mount -o remount,ro {CACHE}; do sleep 1; done"
        return self._between(remount, f"mount -o remount,rw {CACHE}")

    def cache_full(self):
        return self._between(f"! cat /dev/zero >{CACHE}/filler", f"rm {CACHE}/filler")

    def cache_deleted(self):
        return self._between(f"rm -rf {CACHE}/cache; true", ":")

    def run_full(self):
        return self._between("! cat /dev/zero >/run/ubypass/filler", "rm /run/ubypass/filler")

    def reloads(self):
        return self._between(
            f"for _ in $(seq 200); do kill -HUP {daemon_pid(self._guest)}; done", ":"
        )

    def worker_kills(self):
        script = "while sleep 2; do kill -KILL $(busybox pidof ubypass-worker); done"
        return running(self._guest, f"sh -c '{script}'")

    def daemon_stopped(self):
        daemon = daemon_pid(self._guest)
        return self._between(f"kill -STOP {daemon}", f"kill -CONT {daemon}")

    def memory_limit(self):
        limit = f"echo $(($(cat {GROUP}/memory.current) + 16 * 1048576)) >{GROUP}/memory.max"
        return self._between(limit, f"echo max >{GROUP}/memory.max")

    def memory_short(self):
        spare = "$(awk '/^MemAvailable/ { print $2 - 200000 }' /proc/meminfo)"
        fill = f"mount -t tmpfs -o size=100% none /srv; fallocate -l {spare}K /srv/filler"
        return self._between(fill, "umount /srv")

    def real_time(self):
        change = "chrt --all-tasks {} $(busybox pidof redis-server)".format
        return self._between(change("--rr --pid 1"), change("--other --pid 0"))

    def crowd(self):
        return running(self._guest, f"{GIVING_WAY} {self._crowd} 20 10 3000", "eager")

    def stop_and_start(self):
        start_again = f"ubypass start --cache-directory {CACHE}/cache"
        return self._between("ubypass stop --wait 1 || [ $? = 3 ]", start_again)


# The two of a pair must be able to begin and end in each other's presence.
OF_THE_DAEMON = ("reloads", "worker_kills", "daemon_stopped", "stop_and_start", "run_full", "crowd")
OF_THE_MACHINE = (
    *("cache_read_only", "cache_full", "cache_deleted"),
    *("memory_limit", "memory_short", "real_time"),
)


def start_postgres(guest, folder):
    run = partial(shell, guest, cwd=folder, timeout=PATIENCE_SECONDS)
    run(f"install -d -o {NOBODY} -m 700 data")
    run(f"{as_user(NOBODY)} {POSTGRES}/initdb --no-sync --no-locale -U soak data")
    options = "-k '' --listen_addresses=127.0.0.1 --fsync=off --shared_buffers=16MB --jit=off"
    options += " --authentication_timeout=600"  # an eager backend waits for its translations
    server = f"{as_user(NOBODY)} {POSTGRES}/postgres -D {folder}/data {options}"
    start(guest, f"echo 0 >{GROUP}/cgroup.procs; {server}", "eager", folder / "postgres.log")
    create = "create table counters (id int primary key, n bigint)"
    psql = f"{POSTGRES}/psql -X -h 127.0.0.1 -U soak postgres -c '{create}'"
    wait_until(lambda: guest.run(psql).returncode == 0, "PostgreSQL", PATIENCE_SECONDS)


def bypassed_by_process(guest):
    totals = Counter()
    for row in shell(guest, "cat /proc/ubypass/sites").splitlines():
        pid, name, *_, bypassed, state = row.split("\t")
        totals[name, pid] += int(bypassed) * (state != "exited")
    return totals


def wait_for_acceleration(guest, jobs):
    before, waiting = bypassed_by_process(guest), set(NAMES.values())

    def has_come_back():
        time.sleep(2)
        jobs.check()
        growth = bypassed_by_process(guest) - before
        waiting.difference_update(name for (name, _), more in growth.items() if more > 200)
        return not waiting

    wait_until(has_come_back, "the servers to be accelerated", PATIENCE_SECONDS)


def weather(guest, compile_c):
    run = partial(shell, guest, timeout=PATIENCE_SECONDS)
    run(f"mount -t tmpfs -o size=64m none {CACHE}")
    run("mkdir -p /run/ubypass; mount -t tmpfs -o size=8m none /run/ubypass")
    run(f"ubypass start --cache-directory {CACHE}/cache")
    folder = Path(run('folder=$(mktemp -d -p /dev/shm); chmod 755 "$folder"; echo "$folder"')[:-1])
    # It keeps the module loaded across a stop, and with it the servers' eager groups.
    sleeper = compile_c(PROGRAMS / "sleepers.c", "-static")
    start(guest, f"sh -c 'sleep 99999 | {sleeper} timed_epoll'", "eager")
    wait_until(lambda: "timed_epoll" in run("cat /proc/ubypass/chained_threads"), "it", 300)
    with switched_off(guest):  # translating their start-up would take minutes
        start_servers(guest, folder)
        start_postgres(guest, folder)
    jobs, client = Jobs(guest, folder), compile_c(HERE / "client.c", "-static")
    for name, port in ALL_PORTS.items():
        jobs.start(name, f"{GIVING_WAY} {client} {name} {port} stop")
    wait_for_acceleration(guest, jobs)

    troubles = Troubles(guest, compile_c(PROGRAMS / "crowd.c", "-static"))
    shuffled, salts, seen = partial(random.Random(12).sample, k=6), count(9000), Counter()
    deadline = time.monotonic() + STRESS_SECONDS
    pairs = (
        pair
        for _ in count()
        for pair in zip(shuffled(OF_THE_MACHINE), shuffled(OF_THE_DAEMON), strict=True)
    )
    while time.monotonic() < deadline or len(seen) < len(OF_THE_DAEMON + OF_THE_MACHINE):
        pair = next(pairs)
        with ExitStack() as stack:
            for name in pair:
                stack.enter_context(getattr(troubles, name)())
            with running(guest, f"{GIVING_WAY} {build_caller(compile_c, next(salts))} e", "eager"):
                time.sleep(TROUBLE_SECONDS)
        ended = time.monotonic()
        wait_for_acceleration(guest, jobs)
        fresh = f"{build_caller(compile_c, next(salts))} c"
        wait_until(
            lambda fresh=fresh: run_watched(guest, fresh, timeout=PATIENCE_SECONDS).share > 0.9,
            "new code to be translated",
            PATIENCE_SECONDS,
        )
        wait_until(lambda: '"troubles": {}' in run("cat /run/ubypass/health.json"), "health", 300)
        seen.update(pair)
        arena = stats(guest)["arena_used"] >> 10
        print(f"{pair}: back in {time.monotonic() - ended:.0f} s; arena {arena} KiB", flush=True)

    requests = jobs.finish()
    print(f"troubles: {dict(seen)}\nrequests: {requests}\n{stats(guest)}")
    assert all(requests.values())
    assert "oom_kill 0" in run("cat /proc/vmstat")
    assert "Traceback" not in run("cat /run/ubypass/daemon.log")
    run(f"test $(cat {SYSFS}/enabled) = 1 && ubypass status")


def test_servers_weather_bad_days(boot, compile_c):
    guest = boot(start=False, pti=False)
    try:
        weather(guest, compile_c)
    except AssertionError:
        print(guest.run("tail -n 20 /dev/shm/*/postgres.log /run/ubypass/daemon.log").stdout)
        raise
    finally:
        guest.kill()
