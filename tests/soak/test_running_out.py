"""Each resource runs out in turn beside a loaded Redis, whose every reply is checked.

The cause must be reported. Afterwards Redis must be accelerated, and new code translated.
"""

from contextlib import ExitStack, contextmanager
from itertools import count

import pytest
from in_guest import (
    PATIENCE_SECONDS,
    SYSFS,
    build_caller,
    daemon_paused,
    new_folder,
    process_counts,
    run_watched,
    shell,
    space_of,
    start,
    stats,
    switched_off,
    wait_until,
)
from servers import GIVING_WAY, HERE, PORTS, TOP, Jobs
from test_uploads_and_limits import MAX_REQUESTS_PER_USER, UPLOAD, image_for, warm_process

from ub_translator import format as fmt

pytestmark = pytest.mark.soak

CACHE = "/mnt"
LARGE = fmt.MAX_CODE_SIZE - 0x4000
SALTS = count(9500)


def upload(guest, program, pid):
    return guest.run(UPLOAD, input=image_for(program, space_of(guest, pid).id, LARGE, next(SALTS)))


@contextmanager
def images(guest, program):
    with warm_process(guest, program) as hog:
        assert any(upload(guest, program, hog).returncode for _ in range(12))
        assert "at its limit" in shell(guest, f"cat {SYSFS}/last_refusal")
        yield


@contextmanager
def code_memory(guest, program):
    with ExitStack() as stack:
        for _ in range(3):
            hog = stack.enter_context(warm_process(guest, program))
            assert not any(upload(guest, program, hog).returncode for _ in range(6))
        log = "cat /run/ubypass/daemon.log"
        wait_until(lambda: "the arena was full" in shell(guest, log), "a warning")
        yield


@contextmanager
def queue(guest, program):
    log, callers = new_folder(guest) / "log", MAX_REQUESTS_PER_USER + 1
    with daemon_paused(guest):
        dropped = stats(guest)["requests_dropped"]
        starts = [f"({program} 1c; echo $?) >>{log} 2>&1 &"] * callers
        shell(guest, "\n".join([f"echo eager >{SYSFS}/watch", *starts]))
        wait_until(lambda: stats(guest)["requests_dropped"] > dropped, "a request to be dropped")
        yield
    wait_until(lambda: shell(guest, f"cat {log}") == "0\n" * callers, "them", PATIENCE_SECONDS)


@contextmanager
def disk(guest, program):
    shell(guest, f"! cat /dev/zero >{CACHE}/filler")
    assert run_watched(guest, f"{program} c", timeout=PATIENCE_SECONDS).share > 0.9
    wait_until(lambda: "No space" in guest.run("ubypass status").stdout, "the trouble", 120)
    yield
    shell(guest, f"rm {CACHE}/filler")
    health = "cat /run/ubypass/health.json"
    wait_until(lambda: '"troubles": {}' in shell(guest, health), "its end")


def test_a_loaded_server_outlasts_each_shortage(boot, compile_c):
    guest = boot(start=False, pti=False)
    try:
        shell(guest, f"mount -t tmpfs -o size=32m none {CACHE}")
        shell(guest, f"ubypass start --cache-directory {CACHE}/cache")
        with switched_off(guest):  # translating its start-up would take minutes
            server = f"redis-server {TOP}/workloads/servers/redis.conf --bind 127.0.0.1"
            redis = start(guest, server, "eager")
            wait_until(lambda: guest.run("redis-cli ping").stdout == "PONG\n", "Redis")
        jobs, client = Jobs(guest, new_folder(guest)), compile_c(HERE / "client.c", "-static")
        jobs.start("redis", f"{GIVING_WAY} {client} redis {PORTS['redis']} stop")

        def wait_for_acceleration():
            before = process_counts(guest, redis)["bypassed"]
            wait_until(
                lambda: process_counts(guest, redis)["bypassed"] > before + 1000,
                "Redis to be accelerated",
                PATIENCE_SECONDS,
            )

        wait_for_acceleration()
        for shortage in (images, code_memory, queue, disk):
            with shortage(guest, build_caller(compile_c, next(SALTS))):
                jobs.check()
            wait_for_acceleration()
            fresh = f"{build_caller(compile_c, next(SALTS))} c"
            assert run_watched(guest, fresh, timeout=PATIENCE_SECONDS).share > 0.9
        assert jobs.finish()["redis"] > 1000
    finally:
        guest.kill()
