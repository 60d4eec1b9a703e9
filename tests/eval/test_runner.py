"""Interleaving, saving and resuming, and the experiments that run on the host."""

import os
import signal
import threading
from contextlib import contextmanager
from dataclasses import replace
from statistics import median

import pytest

from ub_daemon.errors import UserError
from ub_eval.evaluation import host_timing, on_host, runner
from ub_eval.evaluation.experiments import EXPERIMENTS, Case, Measured, Plan
from ub_eval.evaluation.host_timing import HostPlan
from ub_eval.evaluation.plots import ipc_plot
from ub_eval.evaluation.results import Options, load
from ub_eval.measure.sample import Variant
from ub_eval.measure.server import Client

OPTIONS = Options(quick=True, kernel="6.1", client=Client(), disk="/var/tmp", own_server=None)


def test_each_repeat_starts_with_another_variant(native):
    samplers = [lambda letter=letter: letter for letter in "abc"]
    assert "".join(Plan(OPTIONS, native, None).interleave(samplers)) == "abcbcacab"


def test_an_interrupted_run_resumes_where_it_stopped(native, monkeypatch, tmp_path):
    measured, interrupt_at = [], [(True, "b")]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # z3 leaves it with SA_RESTART

    def measure(plan, cases):
        for case in cases:
            step = (plan.target.system.pti, case.label)
            if step in interrupt_at:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                threading.Event().wait()  # as a guest would run on until the process ends
            measured.append(step)
            yield Measured(plan.interleave([plan.workload(Variant.STOCK, "compute", [1], 9)]), [])

    @contextmanager
    def lab(config, translations):
        native.system = replace(native.system, pti=config.pti)
        yield native

    cases = [Case("", "a"), Case("", "b")]
    experiment = replace(EXPERIMENTS["reads"], cases=lambda plan: cases, measure=measure)
    monkeypatch.setitem(EXPERIMENTS, "reads", experiment)
    monkeypatch.setattr(runner, "lab", lab)
    monkeypatch.setattr(HostPlan, "can_time", lambda self, name: False)
    monkeypatch.setattr(runner, "_commit", lambda: "one")
    monkeypatch.setattr(native, "read", lambda name: "200")
    path = tmp_path / "results.json"

    with pytest.raises(KeyboardInterrupt):
        runner.Runner(path, OPTIONS, ["reads"]).run()
    (kept,) = load(path).rows
    interrupt_at.clear()
    results = runner.Runner(path, OPTIONS, ["reads"]).run()
    assert measured == [(True, "a"), (True, "b"), (False, "a"), (False, "b")]
    assert results.rows[0] == kept
    assert load(path) == results

    with pytest.raises(UserError, match="other options"):
        runner.Runner(path, replace(OPTIONS, quick=False), ["reads"]).run()
    monkeypatch.setattr(runner, "_commit", lambda: "two")
    with pytest.raises(UserError, match="another commit"):
        runner.Runner(path, OPTIONS, ["reads"]).run()
    assert load(path) == results


@pytest.mark.parametrize("name", ["reads", "redis"])
def test_stock_runs_are_timed_on_the_host(native, monkeypatch, name):
    monkeypatch.setattr(host_timing, "_REPEATS", 2)
    plan = HostPlan(OPTIONS, native, None)
    case = EXPERIMENTS[name].cases(plan)[0]
    (timing,) = plan.time(name, [case])
    assert (timing.experiment, timing.series, timing.label) == (name, *case[:2])
    assert len(timing.stock_ns) == 2
    assert len(timing.transition_ns) == len(timing.run_loop_ns) == 2
    assert (timing.user_share > 0) == (name == "redis")


def test_nginxs_paths_are_long_only_where_it_parses_and_formats(native):
    lengths = {name: median(values) for name, values in on_host.path_lengths(native).items()}
    assert min(lengths["recvfrom"], lengths["fstat"]) > 1000
    assert max(lengths["openat"], lengths["setsockopt"], lengths["setsockopt (2)"]) < 1000


@pytest.fixture
def perf(tmp_path, monkeypatch):
    """Stands in for perf, since a test machine may or may not have counters."""

    def install(instructions, cycles):
        lines = f"# started\n\n{instructions},,instructions:u,1,100.00,,\n{cycles},,cycles:u,1,,,"
        (tmp_path / "perf").write_text(f"#!/bin/sh\necho '{lines}' >$4\n")
        (tmp_path / "perf").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    return install


def test_no_counters_give_no_points(native, perf):
    perf("<not supported>", "<not supported>")
    assert on_host.ipc_after_syscall(native) == []


def test_counters_give_a_line_for_each_syscall(native, perf):
    perf(3_000_000, 2_000_000)
    points = on_host.ipc_after_syscall(native)
    assert {point.ipc for point in points} == {1.5}
    assert len(ipc_plot(points).axes[0].lines) == 3
