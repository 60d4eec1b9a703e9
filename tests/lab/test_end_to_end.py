"""Debian's dd and Redis, accelerated with no help, and unharmed when acceleration ends."""

import json
import re
import time
from contextlib import contextmanager

import pytest
from in_guest import (
    PATIENCE_SECONDS,
    PROGRAMS,
    SYSFS,
    daemon_pid,
    end,
    has_ended,
    new_folder,
    process_counts,
    running,
    shell,
    switched_off,
    wait_until,
)

PORT = 7101


@pytest.fixture(params=["6.1", "6.12"])
def pti_guest(request, boot):
    """Without PTI an emulated transition is too cheap for Redis to be taken."""
    guest = boot(kernel=request.param, pti=True, start=False)
    # The client would take a third of the emulated translator's time.
    shell(guest, f"test -d {SYSFS} || ubypass start --deny-executable redis_client")
    return guest


@pytest.mark.soak_on("6.1")
def test_dd_bypasses_nearly_every_syscall(guest, record_property):
    folder = new_folder(guest)
    shell(guest, "head -c 1M /dev/urandom >source", cwd=folder)
    shell(guest, "ubypass run --eager --report report -- dd if=source of=copy bs=64", cwd=folder)
    shell(guest, "cmp source copy", cwd=folder)
    report = json.loads(shell(guest, "cat report", cwd=folder))
    record_property("share", report["bypassed"] / report["syscalls"])
    assert report["syscalls"] >= 2 * (1 << 20) // 64
    assert report["bypassed"] >= 0.95 * report["syscalls"], report


class LoadedRedis:
    def __init__(self, guest, server, client, log):
        self.guest, self.server, self.client, self.log = guest, server, client, log

    def check_client(self):
        assert not has_ended(self.guest, self.client), shell(self.guest, f"cat {self.log}")

    def counts_over(self, seconds):
        before = process_counts(self.guest, self.server)
        time.sleep(seconds)
        self.check_client()
        return process_counts(self.guest, self.server) - before

    def share(self, seconds):
        counts = self.counts_over(seconds)
        return counts["bypassed"] / max(counts["syscalls"], 500)

    def wait_until_accelerated(self):
        wait_until(
            lambda: self.counts_over(1)["bypassed"], "Redis to be accelerated", PATIENCE_SECONDS
        )

    def wait_until_serving(self):
        def count():
            return shell(self.guest, f"redis-cli -p {PORT} get a")

        before = count()
        wait_until(lambda: count() != before, "Redis to serve the client")


@contextmanager
def redis_under_load(guest, compile_c):
    """The client checks every reply, and must be content at the end."""
    log = new_folder(guest) / "client.log"
    client_program = compile_c(PROGRAMS / "redis_client.c")
    with (
        running(guest, f"redis-server --bind 127.0.0.1 --port {PORT} --save ''") as server,
        running(guest, f"{client_program} {PORT}", log=log) as client,
    ):
        wait_until(lambda: guest.run(f"redis-cli -p {PORT} get a").stdout.strip(), "Redis")
        yield LoadedRedis(guest, server, client, log)
        end(guest, client, signal="TERM")
        assert re.fullmatch(r"[1-9]\d+ correct replies\n", shell(guest, f"cat {log}"))


@pytest.mark.soak
def test_redis_is_found_unaided(pti_guest, compile_c, record_property):
    """How soon depends on the host. `ubypass bench discovery` holds it to a minute."""
    guest = pti_guest
    with redis_under_load(guest, compile_c) as redis:

        def lasting_share():
            """The emulator's noise can start a new trial, which starts the count again."""
            return redis.share(3) >= 0.4 and (share := redis.share(3)) >= 0.4 and share

        share = wait_until(
            lasting_share, "40% of Redis's syscalls to be bypassed", PATIENCE_SECONDS
        )
        record_property("share", share)
        is_active = f"grep -q '^{redis.server}\t.*\tactive$' {SYSFS}/hot_syscalls"
        wait_until(
            lambda: guest.run(is_active).returncode == 0, "a trial to be won", PATIENCE_SECONDS
        )


def unload_and_load(guest, redis, flags=""):
    # Another program may have fallen asleep inside a chain, as would a shell that waited for this.
    shell(guest, "exec ubypass stop --wait 30")
    assert guest.run(f"test -e {SYSFS}").returncode == 1
    shell(guest, f"ubypass start {flags}")
    redis.wait_until_accelerated()


@pytest.mark.soak
def test_redis_loses_no_request_when_acceleration_ends(pti_guest, compile_c):
    guest = pti_guest
    with redis_under_load(guest, compile_c) as redis:
        redis.wait_until_accelerated()
        with switched_off(guest):
            redis.wait_until_serving()
            assert redis.counts_over(0.3)["bypassed"] == 0
        redis.wait_until_accelerated()

        end(guest, daemon_pid(guest))
        redis.wait_until_serving()
        shell(guest, "ubypass start")
        redis.wait_until_accelerated()

        unload_and_load(guest, redis)


@pytest.mark.soak
def test_redis_loses_no_request_in_100_load_cycles(pti_guest, compile_c):
    guest = pti_guest
    with redis_under_load(guest, compile_c) as redis:
        # The load must leave the emulator time for Python, and be taken however slowly it runs.
        shell(
            guest,
            "cd /sys/fs/cgroup; echo +cpu >cgroup.subtree_control; mkdir -p load; "
            "echo 3000 10000 >load/cpu.max; "
            f"for pid in {redis.server} {redis.client}; do echo $pid >load/cgroup.procs; done",
        )
        flags = "--transition-ns 1000000 --sample-period 32 --allow-executable redis-server"
        for cycle in range(100):
            unload_and_load(guest, redis, flags)
            print(f"{time.strftime('%T')} cycle {cycle + 1}", flush=True)
    guest.kill()
