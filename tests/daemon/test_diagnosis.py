"""From the module's records to a verdict."""

import pytest

from ub_daemon.module.sysfs import Module, Refusal
from ub_daemon.observe.diagnosis import ADVICE, Circumstances, judge
from ub_daemon.observe.tracked import Site, Space, Thread, Tracked, WarmUp, read_tracked
from ub_translator.format import ExitReason


def with_sites(*states):
    return Tracked(sites=[Site(0x1000, "read", 10, 0, state, 0, 0) for state in states])


@pytest.mark.parametrize(
    ("around", "tracked", "calls", "bypassed", "code"),
    [
        ({}, with_sites("active"), 10, 9, "accelerated"),
        ({"daemon": False}, with_sites("active"), 10, 9, "accelerated"),
        ({"daemon": False}, with_sites("hot"), 10, 0, "no_daemon"),
        ({"enabled": False}, None, 0, 0, "disabled"),
        ({"has_user_code": False}, None, 0, 0, "no_code"),
        ({"objection": "deny.users has uid 0"}, None, 0, 0, "denied"),
        ({"tracer": 7}, with_sites("active"), 10, 0, "observed"),
        ({}, None, 0, 0, "untracked"),
        ({}, Tracked(Space(denied=True)), 10, 0, "denied"),
        ({}, Tracked(Space(pending=True)), 10, 0, "translating"),
        ({}, with_sites("demoted", "cold"), 0, 0, "no_gain"),
        ({}, with_sites("active"), 0, 0, "idle"),
        ({}, with_sites("demoted", "hot"), 10, 0, "handed_back"),
        ({}, with_sites("cold"), 10, 0, "cold"),
        ({"realtime_threads": 1}, None, 0, 0, "realtime"),
        ({"realtime_threads": 1, "threads": 2}, with_sites("active"), 10, 9, "accelerated"),
        ({"daemon_failure": "workers die"}, with_sites("hot"), 10, 0, "no_daemon"),
        ({"refusals": [Refusal(1, 9, "no_memory", True)]}, with_sites("hot"), 10, 0, "translating"),
    ],
)
def test_verdicts(around, tracked, calls, bypassed, code):
    assert judge(Circumstances(**around), tracked, calls, bypassed).code == code


def test_refused_code_is_not_said_to_be_slow():
    tracked = with_sites("demoted")
    tracked.exits[0x1002, "refused"] = 3
    around = Circumstances(refusals=[Refusal(1, 0x1002, "anonymous", False)])
    assert "huge pages" in judge(around, tracked, 10, 0).text


def test_every_exit_reason_has_advice():
    assert set(ADVICE) == set(ExitReason)


def test_threads_are_added_up(tmp_path):
    records = """space 3 2 900 1 0 0
        thread 1 running 100 90
        site 7f00 read 60 55 active 300 200
        exit 7f40 fault 2
        thread 2 profiling 70 0
        site 7f00 read 70 0 cold 0 0
        exit 7f40 fault 3"""
    page = "".join("\t".join(line.split()) + "\n" for line in records.splitlines())
    (tmp_path / "process").write_bytes(bytes(4096) + page.encode())
    tracked = read_tracked(Module(tmp_path), 1)
    assert tracked.space == Space(2, 900, optimised=True)
    assert tracked.sites == [Site(0x7F00, "read", 130, 55, "active", 300, 200)]
    assert tracked.exits == {(0x7F40, "fault"): 5}
    before = Tracked(threads=[Thread(1, "running", 60, 55), Thread(9, "running", 5000, 5000)])
    assert tracked.growth_since(before) == (110, 35), "a thread that ended takes nothing away"
    assert read_tracked(Module(tmp_path), 2) is None


@pytest.mark.parametrize(
    ("busy_mode", "is_warming"), [("profiling", True), ("running", False), ("resting", False)]
)
def test_a_parked_thread_does_not_prolong_a_warm_up(busy_mode, is_warming):
    threads = [Thread(1, busy_mode, 900_000, 0), Thread(2, "profiling", 7000, 0)]
    tracked = Tracked(Space(images=1, optimised=True), threads, warm_up=WarmUp(requests=50))
    assert (tracked.progress is not None) == is_warming
