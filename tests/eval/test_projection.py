"""The arithmetic of gains, against values worked out by hand."""

import pytest

from ub_daemon.estimate import model
from ub_daemon.estimate.range import Range
from ub_eval.evaluation import published
from ub_eval.evaluation.results import HostTiming, Machine, Options, Results, Row
from ub_eval.measure.sample import Sample, Variant
from ub_eval.measure.server import Client
from ub_eval.measure.target import System
from ub_eval.report import projection, tables
from ub_eval.report.projection import (
    PAPERS_MACHINE,
    cpus_for,
    host_name,
    papers_cycles_per_instruction,
    project,
    projected_gain,
)
from ub_eval.report.tables import measured_gain

STOCK, EAGER = Variant.STOCK, Variant.EAGER


@pytest.fixture(autouse=True)
def round_constants(monkeypatch):
    """On the paper's machine, an instruction then takes half a cycle."""
    monkeypatch.setattr(published, "STOCK_TIMINGS", {"x": (1992 / published.GHZ, 1, 2000)})
    monkeypatch.setattr(projection, "RUN_LOOP_INSTRUCTIONS", 100)
    monkeypatch.setattr(model, "SLOWDOWN", Range.around(1.25))


def percent(stock, saved):
    return 100 * saved / (stock - saved)


def machine(kind, pti, transition_ns):
    system = System(kind=kind, kernel="6.1", cpu="X", mhz=2000, cpus=1, pti=pti, mitigations={})
    return Machine(system, transition_ns)


def results_of(row, kind="instructions"):
    return Results(
        format=1,
        started="",
        commit="",
        options=Options(quick=True, kernel="6.1", client=Client(), disk="", own_server=None),
        host=machine("hardware", False, 100),
        machines=[machine(kind, True, 192)],
        rows=[row],
        silicon={"redis-get": 1.25},
    )


def sample(variant, cpu_ns, **fields):
    return Sample(variant=variant, operations=1, cpu_ns=cpu_ns, **fields)


def test_the_interval_is_students():
    assert Range.of_mean([1, 2, 3]) == pytest.approx(Range.around(2, 4.303 / 3**0.5))


def test_only_bypassed_transitions_are_saved():
    stock, eager = sample(STOCK, 2768), sample(EAGER, 2592, syscalls=4, bypassed=3)
    row = Row("reads", True, "", "64 B", 2 * [stock, eager])
    results = results_of(row)
    assert measured_gain(results, row, EAGER).middle == pytest.approx(percent(2768, 176))
    # 2,000 instructions and 4 transitions; 3 of those give way to 400 instructions.
    gain = projected_gain(results, row, EAGER, PAPERS_MACHINE)
    expected = [percent(1000 + 4 * 992, 3 * 992 - 400 * cycles) for cycles in (2, 1, 0.5)]
    assert gain == pytest.approx(expected)
    assert project(stock, eager, 192) == gain
    assert tables.model_check(results).rows == [
        [
            "reads 64 B",
            "",
            "+107.7% (+78 to +127)",
            "+88.3%",
            "+19.4 points",
            "+112.9%",
            "-5.2 points",
            "",
            "",
        ]
    ]


@pytest.fixture
def server_row():
    """4,000 user instructions become 8,000 translated ones, and the kernel gains 384."""
    samples = 2 * [sample(STOCK, 10_000), sample(EAGER, 14_000, syscalls=2, bypassed=2)]
    profiles = [
        sample(STOCK, 11_000, user_ns=4510, translated_ns=0),
        sample(EAGER, 15_400, user_ns=110, translated_ns=8000),
    ]
    return Row("redis", True, "GET", "1 B", samples, profiles)


def test_a_servers_translated_code_is_priced_from_silicon(server_row):
    row, results = server_row, results_of(server_row)
    assert row.split(EAGER) == (5900, 8000, 100)
    stock = 9616 / 2 + 2 * 992
    gain = projected_gain(results, row, EAGER, PAPERS_MACHINE)
    assert gain.middle == pytest.approx(percent(stock, 2 * 992 - 384 - 0.25 * 2000))
    assert project(*row.samples[:2], 192, row.profiles).middle == pytest.approx(gain.middle)
    results.silicon["redis-get"] = 0.5  # only the upper bound credits translation with a speed-up
    gain = projected_gain(results, row, EAGER, PAPERS_MACHINE)
    assert gain.middle == pytest.approx(percent(stock, 2 * 992 - 384))
    assert gain.high == pytest.approx(percent(stock, 2 * 992 - 192 + 0.5 * 2000))


def test_a_slow_pext_on_the_host_is_not_charged_to_the_papers_machine(server_row):
    results = results_of(server_row)
    usual = projected_gain(results, server_row, EAGER, PAPERS_MACHINE)
    results.silicon["redis-get"], results.slow_pext = 5, True
    assert projected_gain(results, server_row, EAGER, PAPERS_MACHINE) == usual


def test_the_hosts_projection_stands_on_its_own_times(server_row):
    results = results_of(server_row)
    papers, host = PAPERS_MACHINE, host_name(results)
    assert cpus_for(results, pti=True) == [papers]
    case = {"experiment": "redis", "series": "GET", "label": "1 B"}
    case |= {"stock_ns": [8000, 8000], "getppid_ns": [400, 600], "user_share": 0.5625}
    results.host_timings = [HostTiming(**case)]
    assert cpus_for(results, pti=True) == [papers]  # without the guards it would promise too much
    results.host_timings = [HostTiming(**case, transition_ns=[300, 500], run_loop_ns=[100, 140])]
    assert cpus_for(results, pti=True) == [host, papers]
    # Of the server's own 4,100 ns, 4,000 are translated. 184 further instructions run at 2 GHz.
    gain = projected_gain(results, server_row, EAGER, host)
    assert gain.middle == pytest.approx(percent(8000, 2 * (400 - 120) - 184 / 2 - 0.25 * 4000))
    assert gain.low == pytest.approx(percent(8000, 2 * (300 - 150) - 184 - 0.25 * 4000))


def test_a_case_that_waits_for_memory_shows_in_its_own_pace():
    """Its 2,000 instructions take 3,000 cycles on the host, and not the paper's 1,000."""
    runs = [sample(STOCK, 2192), sample(EAGER, 2100, syscalls=1, bypassed=1)]
    row = Row("packets", True, "plain", "128 B", 2 * runs)
    results = results_of(row)
    times = {"stock_ns": 1600, "transition_ns": 100, "run_loop_ns": 50, "getppid_ns": 130}
    case = {"experiment": "packets", "series": "plain", "label": "128 B", "user_share": 0}
    results.host_timings = [HostTiming(**case, **{key: [ns, ns] for key, ns in times.items()})]
    pace, gain = projection.at_the_hosts_pace(results, row)
    assert (pace.middle, gain.middle) == pytest.approx((1.5, percent(3000 + 992, 992 - 100)))


def test_the_demos_price_is_the_papers_in_the_labs_unit():
    assert projection.papers_transition_in_the_lab() == 2 * 992


def test_the_papers_gains_are_no_input(server_row, monkeypatch):
    monkeypatch.undo()
    assert papers_cycles_per_instruction() == pytest.approx((0.547, 0.591, 0.648), abs=0.001)
    results = results_of(server_row)
    gain = projected_gain(results, server_row, EAGER, PAPERS_MACHINE)
    for name in ("GAINS", "RANGES"):
        monkeypatch.delattr(published, name)
    assert projected_gain(results, server_row, EAGER, PAPERS_MACHINE) == gain


def test_hardware_is_judged_by_elapsed_time_and_never_projected():
    samples = [sample(STOCK, 100, elapsed_ns=300), sample(EAGER, 100, elapsed_ns=200, syscalls=1)]
    row = Row("reads", True, "", "64 B", 2 * samples)
    results = results_of(row, "hardware")
    assert measured_gain(results, row, EAGER).middle == pytest.approx(50)
    assert cpus_for(results, pti=True) == []
    assert host_name(results) == "X without KPTI"
