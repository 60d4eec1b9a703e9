"""Full disks, lost folders, signals and dying workers cost as little as they can, and show."""

from itertools import count

import pytest
from in_guest import SYSFS, build_caller, run_watched, stats, wait_until

from ub_daemon.worker import sandbox

LOG = "/run/ubypass/daemon.log"
HEALTH = "/run/ubypass/health.json"
CACHE = "/mnt/cache"
WORKER = "$(busybox pidof ubypass-worker)"


@pytest.fixture
def translates_new_code(machine, compile_c):
    salts = count(7000)

    def check():
        program = build_caller(compile_c, next(salts))
        assert run_watched(machine.guest, f"{program} c").share > 0.98, machine.shell(f"cat {LOG}")

    return check


def test_a_cache_in_trouble_costs_only_the_cache(machine, translates_new_code):
    def is_used_again():
        machine.wait_until(f"! grep -q cache {HEALTH}")
        translates_new_code()
        machine.shell(f"! grep -q cache {HEALTH} && ls {CACHE}/translations/*/*")

    machine.shell("mount -t tmpfs -o size=2m,ro none /mnt")
    try:
        machine.ubypass(f"start --cache-directory {CACHE}")
        translates_new_code()
        status = machine.json("status")
        assert status["serving"] and "Read-only file system" in status["troubles"]["cache"]
        machine.shell("mount -o remount,rw /mnt")
        is_used_again()

        machine.shell(f"rm -r {CACHE}")
        translates_new_code()
        is_used_again()

        machine.guest.run("cat /dev/zero >/mnt/filler")
        translates_new_code()
        machine.shell(f"grep -q 'No space left' {HEALTH} && rm /mnt/filler")
        is_used_again()
        assert "Traceback" not in machine.shell(f"cat {LOG}")
    finally:
        machine.guest.run("umount --lazy /mnt")


@pytest.mark.soak
def test_a_full_run_folder_and_a_burst_of_reloads(machine, translates_new_code):
    machine.shell("mkdir -p /run/ubypass; mount -t tmpfs -o size=256k none /run/ubypass")
    try:
        daemon = machine.json("start")["daemon_pid"]
        machine.guest.run(f"cat /dev/zero >>{LOG}")
        machine.shell(f"for _ in $(seq 500); do kill -HUP {daemon}; done")
        assert "has reloaded" in machine.ubypass("reload")
        translates_new_code()
        status = machine.json("status")
        assert (status["daemon_pid"], status["translator"]["translated"] > 0) == (daemon, True)
        assert "No space left" in status["troubles"]["run"]

        machine.shell(f": >{LOG}")
        machine.wait_until(f"! grep -q space {HEALTH}")
        assert "Traceback" not in machine.shell(f"cat {LOG}")
        machine.ubypass("stop")
    finally:
        machine.guest.run("umount --lazy /run/ubypass")


@pytest.mark.soak
def test_a_job_whose_worker_dies_is_retried(machine, compile_c):
    machine.start_warm("--metrics-port 9464 --metrics-address 127.0.0.2")
    metrics = "busybox wget -qO- http://127.0.0.2:9464/metrics"
    machine.shell(f"kill -STOP {WORKER}")
    pid = machine.spawn(f"echo eager >{SYSFS}/watch; nice {build_caller(compile_c, 7100)} e")
    machine.wait_until(f"grep -q translate {SYSFS}/requests")
    # This stands for any reason why a new worker cannot start.
    machine.shell(f"mount --bind /dev/null {sandbox.__file__}")
    try:
        machine.shell(f"kill -KILL {WORKER}")
        machine.wait_until(f"grep -q workers {HEALTH}")
        assert "CANNOT SERVE" in machine.ubypass("status", 3)
        assert "cannot serve" in machine.ubypass("doctor", 3)
        assert "ubypass_serving 0" in machine.shell(metrics)
        (refusal,) = machine.json(f"explain {pid} -d 0.1", 3)["refusals"]
        assert (refusal["reason"], refusal["retrying"]) == ("daemon_failed", True)
        assert stats(machine.guest)["requests"] < 100, "it should back off"
    finally:
        machine.guest.run(f"umount {sandbox.__file__}")

    wait_until(lambda: "ubypass_serving 1" in machine.shell(metrics), "the daemon to serve", 300)
    machine.wait_for_bypass(pid)
    assert machine.shell("cat /proc/ubypass/refusals") == ""
