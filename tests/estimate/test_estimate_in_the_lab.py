"""What needs root, or the module."""

import json
import shlex

import pytest

from ub_daemon.host.replica import RUN_LOOP_INSTRUCTIONS
from ub_eval.lab import LabConfig
from ub_eval.measure.loops import Loop
from ub_eval.measure.sample import Variant
from ub_eval.measure.target import lab

# One interpreter serves every case, since it is slow to start in a guest.
ESTIMATES = """
import subprocess, sys, time
from ub_daemon.cli import main
for command in sys.argv[1:]:
    with subprocess.Popen(command.split()) as process:
        time.sleep(0.2)
        main(["estimate", "--json", "--seconds=1.5", f"--pid={process.pid}"])
        process.kill()
"""
ESTIMATE = "python -m ub_daemon estimate --json"
AS_NOBODY = "setpriv --reuid=nobody --regid=nogroup --clear-groups"


def estimates(guest, *commands):
    result = guest.run(["python", "-c", ESTIMATES, *commands], check=True)
    return map(json.loads, result.stdout.splitlines())


def native_share(answer, reason):
    return answer["native_syscalls"].get(reason, 0) / answer["syscalls"]


@pytest.mark.soak
def test_perf_shows_which_syscalls_would_stay_native(guest, subject):
    kinds = ("ask", "unchained", "generated")
    plain, unchained, generated = estimates(guest, *(f"{subject} {kind} 0" for kind in kinds))
    assert (plain["lower_bound"], plain["native_syscalls"]) == (False, {})
    assert plain["counted_by"] == {"perf": plain["syscalls"]}
    assert native_share(unchained, "prctl") > 0.9
    assert native_share(generated, "generated code") > 0.9
    assert (unchained["limit"], generated["limit"]) == ("unchained", "generated_code")
    assert (unchained["gain_percent"], generated["gain_percent"]) == (0, 0)


@pytest.mark.soak
def test_a_realtime_thread_gains_nothing(guest, subject):
    (answer,) = estimates(guest, f"chrt --fifo 1 {subject} nap 0")
    assert (answer["limit"], answer["gain_percent"]) == ("realtime", 0)


@pytest.mark.soak
def test_a_user_gets_a_lower_bound_and_the_command_for_the_rest(guest, subject):
    script = f"""
        cd /; cp {subject} /run/subject; chmod 755 /run/subject
        {AS_NOBODY} {ESTIMATE} --pid 1
        {AS_NOBODY} {ESTIMATE} -- /run/subject read 200000
        {ESTIMATE} --user nobody -- sh -c {shlex.quote("[ $(id -un) = nobody ]")}"""
    result = guest.run(script, timeout=600, check=True)
    other, own, as_user = map(json.loads, result.stdout.splitlines())
    assert "another user" in other["error"]
    assert (own["lower_bound"], as_user["lower_bound"]) == (True, False)
    assert own["syscalls"] == pytest.approx(200_000, rel=0.2)


@pytest.mark.soak
def test_the_replica_is_as_long_as_the_modules_run_loop(guest_slot):
    guest_slot.empty()
    with lab(LabConfig(clock="instructions")) as target:
        stock, warm = (
            Loop("getppid_loop", 100_000).measure(target, variant).cpu_per_operation
            for variant in (Variant.STOCK, Variant.EAGER)
        )
        transition = int(target.read("measured_transition_ns"))
        replica = int(target.read("measured_run_loop_ns"))
    counted = round(warm - stock + transition)
    assert counted == pytest.approx(RUN_LOOP_INSTRUCTIONS, abs=5), f"make the constant {counted}"
    assert replica == pytest.approx(counted, abs=10)
