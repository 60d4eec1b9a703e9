"""One service at a time: its views, its switch, its comparison, and a prepared start."""

import re

import pytest
from in_guest import SYSFS, build_caller, process_counts, space_of, stats, wait_until

LOG = "/run/ubypass/daemon.log"
UNIT = "/sys/fs/cgroup/system.slice/busy.service"


def start_service(machine):
    machine.write("/run/unit.sh", f"mkdir -p {UNIT}; echo $$ >{UNIT}/cgroup.procs; exec $1")
    return machine.spawn(f"sh /run/unit.sh {machine.busy}")


def is_bypassing(machine, pid):
    before = process_counts(machine.guest, pid)["bypassed"]
    machine.shell("sleep 1")
    return process_counts(machine.guest, pid)["bypassed"] > before


def test_a_service_is_shown_switched_and_compared(machine):
    machine.start_warm("--metrics-port 9464")
    pid = start_service(machine)
    machine.wait_for_bypass(pid)
    machine.wait_until(f"grep -q 'busy.service (pid {pid}) is accelerated' {LOG}")
    (service,) = (s for s in machine.json("status")["services"] if s["name"] == "busy.service")
    assert service["pids"] == [pid] and service["bypassed"] > 0 and service["daemon_ns"] > 0
    metrics = machine.shell("busybox wget -qO- http://127.0.0.1:9464/metrics")
    assert re.search(r'service_bypassed_syscalls\{.*unit="busy.service"\} [1-9]', metrics)

    images = space_of(machine.guest, pid).images
    assert machine.json("switch OFF busy")["pids"] == [pid]
    assert not is_bypassing(machine, pid)
    machine.wait_until(f"grep -q 'no longer accelerated: it has been switched off' {LOG}")
    machine.ubypass("switch on busy.service")
    wait_until(lambda: is_bypassing(machine, pid), "it to go on")

    loaded = stats(machine.guest)["images_loaded"]
    machine.ubypass("reload")
    machine.shell("kill -KILL $(cat /run/ubypass/daemon.pid)")
    machine.ubypass("start")
    wait_until(lambda: is_bypassing(machine, pid), "it to go on")
    assert space_of(machine.guest, pid).images == images
    assert stats(machine.guest)["images_loaded"] == loaded

    report = machine.json("compare busy --pairs 6 --window 0.2")
    assert report["pairs"] == 6 and report["bypassed"] > 0
    assert report["kind"] == ("hardware" if machine.guest.config.uses_kvm else "emulated")
    assert 0 < report["off_ns"]["mean"] < report["off_ns"]["high"]


@pytest.mark.soak
def test_a_service_that_is_switched_off_starts_native(machine):
    machine.start_warm()
    first = start_service(machine)
    assert "no process is in a unit" in machine.ubypass("switch off nothing", 1)
    machine.ubypass("switch off busy")
    machine.shell(f"kill {first}")
    pid = start_service(machine)
    machine.wait_until(f"{machine.record(pid)} | grep -q '^warm-up.*\t1$'")
    assert process_counts(machine.guest, pid)["bypassed"] == 0
    assert "switch that on" in machine.ubypass(f"switch on {pid}", 1)
    machine.ubypass("switch on busy")
    machine.wait_for_bypass(pid)


def test_a_prepared_program_needs_no_translating(machine, compile_c):
    caller = build_caller(compile_c, 7200)
    assert machine.json(f"prepare {caller}")["files"][0]["bytes"] > 0
    machine.ubypass("start")
    machine.shell(f"echo eager >{SYSFS}/watch; {caller} c")
    assert stats(machine.guest)["bypassed"] > 490
    machine.wait_until("grep -q '\"reused\": [1-9]' /run/ubypass/*.json")
    assert machine.json("status")["translator"]["translated"] <= 1  # the optimised image
