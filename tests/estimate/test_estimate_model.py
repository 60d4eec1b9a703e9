"""The arithmetic of `estimate`, against values worked out by hand, and its tables."""

import re
import sysconfig
from collections import Counter
from pathlib import Path
from random import Random
from statistics import fmean

import pytest

from ub_daemon.estimate import model, native, syscalls
from ub_daemon.estimate.answer import Answer
from ub_daemon.estimate.ledger import Ledger, Stretch, Tally
from ub_daemon.estimate.range import Range
from ub_daemon.estimate.totals import add_up
from ub_daemon.estimate.verdict import Verdict
from ub_daemon.host.checks import Host
from ub_daemon.host.costs import Costs
from ub_daemon.sources import source_folder

COSTS = Costs(transition_ns=900, run_loop_ns=300, getppid_ns=1000)
COUNTING_NS = 200
SECOND = 10**9


def test_the_syscall_numbers_are_the_kernels_and_the_modules():
    header = Path("/usr/include", sysconfig.get_config_var("MULTIARCH"), "asm/unistd_64.h")
    known = {name: int(n) for name, n in re.findall(r"__NR_(\w+) (\d+)", header.read_text())}
    table = (source_folder("lkm") / "chain/syscalls.c").read_text()
    chained = re.findall(r"(?<!define )(?:PLAIN\(|\t\[__NR_)(\w+)", table)
    assert {known[name] for name in chained} == syscalls.CHAINED
    assert {known[name]: name for name in syscalls.NAMES.values()} == syscalls.NAMES


def test_the_run_loop_and_translation_are_subtracted():
    work = model.Work(cpu_ns=10_000, bypassed=Range.around(2), replaced_ns=3000)
    saved = model.saved_ns(work, model.Cpu.timed([COSTS]))
    assert saved == pytest.approx((1800 - 900 - 900, 1800 - 600 - 300, 2700 - 600))
    assert model.gain_percent(10_000, saved).middle == pytest.approx(100 * 900 / 9100)


def test_a_filters_time_is_not_promised():
    cpu = model.Cpu.timed([Costs(1000, 300, 1000)], filtered=True)
    assert cpu.transition_ns[:2] == pytest.approx((500, 700))


def thread(ns_per_call, user_share=0.0, transfer_share=0.0, **fields):
    """A second of undisturbed work, of which perf counts a quarter."""
    calls = SECOND / ns_per_call
    values = {
        "cpu_ns": SECOND + calls / 4 * COUNTING_NS,
        "user_ns": user_share * SECOND + calls * COSTS.transition_ns / 2,
        "system_ns": (1 - user_share) * SECOND,
        "transfers": calls * transfer_share,
        "counted_ns": SECOND / 4 + calls / 4 * COUNTING_NS,
        "counted_calls": calls / 4,
        "counted_transfers": calls / 4 * transfer_share,
        "samples": 100,
    }
    return Tally(**values | fields)


def uncounted(ns_per_call, **fields):
    nothing = dict.fromkeys(["counted_ns", "counted_calls", "counted_transfers", "samples"], 0)
    return thread(ns_per_call, cpu_ns=SECOND, **nothing, **fields)


def stretch(*tallies, family_ns=0):
    return Stretch(1, family_ns, dict(enumerate(tallies)), [COSTS], [COUNTING_NS])


def totals_of(*tallies, **fields):
    return add_up(stretch(*tallies, **fields), filtered=False)


def verdict_of(tallies):
    return Verdict.of(list(map(stretch, tallies)), filtered=False)


@pytest.mark.parametrize("transfer_share", [0, 0.5])
def test_counting_is_not_taken_for_the_programs_time(transfer_share):
    totals = totals_of(thread(2000, transfer_share=transfer_share))
    assert (totals.cpu_ns, totals.calls) == pytest.approx((SECOND, 500_000))
    assert totals.gain.middle == pytest.approx(100 * 600 / 1400)


def test_no_measurement_promises_more_than_the_guards_allow():
    """A bare getppid would go from 1,000 ns to 400."""
    random = Random(0)
    for _ in range(200):
        gain = verdict_of(thread(random.uniform(300, 1500)) for _ in range(5)).gain
        assert 0 <= gain.low <= gain.middle <= gain.high <= 150 + 1e-9
    assert verdict_of(5 * [thread(1000)]).gain.middle == pytest.approx(150)


def test_each_thread_is_judged_alone_and_native_paths_save_nothing():
    samples = Counter({native.GENERATED: 20, "prctl": 5})
    totals = totals_of(thread(2000, native_samples=samples), thread(100_000, user_share=0.9))
    assert totals.saved_ns.middle == pytest.approx(350_000 * 600)
    assert totals.native == {native.GENERATED: 100_000, "prctl": 50_000}


def test_time_that_was_not_seen_goes_to_the_threads_that_ended_and_then_gains_nothing():
    totals = totals_of(uncounted(2000, transfer_share=1, tail_ns=SECOND / 2), family_ns=2 * SECOND)
    assert (totals.calls, totals.unseen_ns) == pytest.approx((750_000, SECOND / 2))


def test_a_long_watch_keeps_all_its_rounds_in_a_few_even_stretches():
    ledger = Ledger()
    for _ in range(1000):
        ledger.add(stretch(Tally(cpu_ns=1)))
    assert [each.threads[0].cpu_ns for each in ledger.stretches] == 15 * [64] + [40]


def test_the_noise_is_a_95_percent_interval():
    random, truth = Random(0), totals_of(thread(5000)).gain.middle
    verdicts = [
        verdict_of(thread(5000 / random.gauss(1, 0.2)) for _ in range(6)) for _ in range(300)
    ]
    covered = fmean(abs(each.gain.middle - truth) <= each.noise.middle for each in verdicts)
    assert 0.9 < covered < 0.99


@pytest.fixture
def answer(tmp_path):
    def of(tallies, obstacle="", family=25, command=()):
        (tmp_path / "proc").mkdir()
        (tmp_path / "proc/cpuinfo").write_text(
            f"vendor_id: AuthenticAMD\ncpu family: {family}\nflags: lm bmi1 bmi2 adx movbe lahf_lm"
        )
        return Answer(
            name="name\x1b",
            pid=None if command else 7,
            command=list(command),
            seconds=len(tallies),
            verdict=verdict_of(tallies),
            host=Host(tmp_path),
            perf_obstacle=obstacle,
        )

    return of


@pytest.mark.parametrize(
    ("tallies", "advice", "doubt", "is_settled"),
    [
        (8 * [thread(5000, 0.1)], "start", None, True),
        (8 * [thread(100_000, 0.5)], "do_not_load", None, True),
        (8 * [thread(10_000, 0.5)], "inconclusive", "translation", True),
        (4 * [thread(2000), thread(50_000)], "inconclusive", "noise", False),
        (3 * [thread(5000, 0.1)], "inconclusive", "brief", False),
        (8 * [Tally()], "inconclusive", "idle", True),
    ],
)
def test_advice_is_given_only_where_the_interval_decides(
    answer, tallies, advice, doubt, is_settled
):
    given = answer(tallies)
    assert (given.as_json()["advice"], given.as_json()["doubt"]) == (advice, doubt)
    assert any("Inconclusive: " in line for line in given.lines()) == bool(doubt)
    assert given.verdict.is_settled == is_settled


@pytest.mark.parametrize(
    ("tally", "advice"),
    [
        (uncounted(2000, transfer_share=1), "start"),
        (uncounted(2000), "inconclusive"),
        (uncounted(2000, transfer_share=1, beside_generated_ns=SECOND), "inconclusive"),
    ],
)
def test_a_lower_bound_never_rules_out_what_it_did_not_count(answer, tally, advice):
    assert answer(8 * [tally], "no perf").advice == advice


def test_a_suggested_command_is_the_users_own_as_text(answer, monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    given = answer(8 * [uncounted(2000)], "no perf", command=["a b", "$(c)\x1b"])
    assert "`sudo ubypass estimate --user \"$USER\" -- 'a b' '$(c)\\x1b'`" in given.next_step
    assert "\x1b" not in "".join(given.lines())


def test_a_cpu_with_a_slow_pext_is_promised_nothing(answer):
    given = answer(8 * [thread(2000)], family=23)
    assert (given.advice, given.gain, given.limit.key) == ("do_not_load", (0, 0, 0), "cpu")
