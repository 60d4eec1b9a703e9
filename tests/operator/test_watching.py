"""doctor, top, explain, inspect and perf, on live processes."""

import re
from collections import Counter

import pytest

TMUX = "tmux -S /run/tmux.socket"


@pytest.mark.default_cpu  # with a quick pext
def test_doctor_in_the_lab(machine):
    report = machine.json("doctor")
    assert [finding for finding in report["findings"] if finding["level"] != "ok"] == []
    assert report["can_run"]


@pytest.mark.soak
def test_an_accelerated_process_in_every_view(machine):
    machine.start_warm()
    pid = machine.spawn(machine.busy)
    machine.wait_for_bypass(pid)

    process = next(p for p in machine.json("top -n 1 -d 0.3")["processes"] if p["pid"] == pid)
    assert process["bypassed_per_second"] > process["calls_per_second"] / 2 > 0
    (site,) = process["sites"]
    assert (site["syscall"], site["state"]) == ("getppid", "active")
    assert re.fullmatch(r"busy_loop\+0x\w+ \(busy\)", site["place"])

    assert process["gain"]["comparisons"] and process["gain"]["kind"] != "instructions"

    explanation = machine.ubypass(f"explain {pid} -d 0.3")
    assert f"busy (pid {pid}) is accelerated" in explanation
    assert re.search(r"CPU time saved: -?[\d.]+% \(.*% to .*%\)", explanation)
    assert machine.json("explain 2 -d 0.1", 3)["verdict"] == "no_code"

    listing = machine.json(f"inspect {pid} --limit 10")
    assert (listing["place"], listing["accepted"]) == (site["place"], True)
    originals = {row["address"]: row["original"] for row in listing["instructions"]}
    assert originals[site["address"]] == "syscall"

    machine.shell(f"{TMUX} new-session -d -x 80 -y 12 'ubypass top; echo status $?; sleep 99'")
    machine.wait_until(f"{TMUX} capture-pane -p | grep -q 'getppid .*% *active *busy_loop+0x'")
    machine.shell(f"{TMUX} resize-window -x 10 -y 2; sleep 0.5; {TMUX} resize-window -x 80 -y 12")
    machine.wait_until(f"{TMUX} capture-pane -p | grep -q busy_loop")
    machine.shell(f"{TMUX} send-keys q")
    machine.wait_until(f"{TMUX} capture-pane -p | grep -q 'status 0'")
    machine.shell(f"{TMUX} kill-server")


@pytest.mark.soak
def test_explain_finds_the_instruction_in_the_way(machine):
    machine.start_warm()
    pid = machine.spawn(f"{machine.busy} cpuid")
    machine.wait_until(f"{machine.record(pid)} | grep -q 'unsupported.[0-9][0-9]'")
    report = machine.json(f"explain {pid} -d 0.3", 3)
    unsupported = next(found for found in report["exits"] if found["reason"] == "unsupported")
    place = unsupported["places"][0]
    assert place["place"].startswith("hindered_loop+")
    assert re.search(r"cpuid .*\| ", machine.ubypass(f"inspect {pid} {place['address']:#x}"))


@pytest.mark.soak
def test_perf_samples_lead_back_to_the_program(machine):
    """The emulator has no counter that can interrupt a slice, so one sampled address is moved."""
    machine.start_warm()
    pid = machine.spawn(machine.busy)
    machine.wait_for_bypass(pid)
    # Or perf would walk all of the host's module files.
    machine.shell("mount -t tmpfs none /lib/modules/$(uname -r)")
    quick = "--no-buildid --no-bpf-event"
    machine.shell(f"perf record {quick} -e cpu-clock:k -F 200 -p {pid} -o /run/perf.data sleep 1")
    sampled = Counter(machine.shell("perf script -i /run/perf.data -F ip").split())
    ((commonest, count),) = sampled.most_common(1)

    machine.shell(
        ["python", "-", commonest, str(pid)],
        input="""
import sys
from pathlib import Path
from ub_daemon.commands.perf import find_arena
from ub_daemon.module.sysfs import Module
module, file = Module(), Path("/run/perf.data")
arena = find_arena(module)
old, pid = int(sys.argv[1], 16), int(sys.argv[2])
new = next(ip for ip in arena[::1024] if (module.locate(ip - arena.start) or [0])[0] == pid)
file.write_bytes(file.read_bytes().replace(old.to_bytes(8, "little"), new.to_bytes(8, "little")))
""",
    )
    report = machine.json("perf -i /run/perf.data")
    assert (report["samples"], report["translated"]) == (sampled.total(), count)
    assert report["symbols"] == [
        {"pid": pid, "file": str(machine.busy), "symbol": "busy_loop", "samples": count}
    ]
    attributed = machine.shell("perf report -i /run/perf.data --stdio --sort symbol")
    machine.shell("umount /lib/modules/$(uname -r)")
    assert re.search(r"\d% +\[k\] ub_arena", attributed), attributed
