"""Interleaving, saving and resuming, and the experiments that run on the host."""

import html
import json
import os
import re
import signal
import threading
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import cycle
from statistics import median
from types import SimpleNamespace

import pytest

from ub_daemon.cli import main
from ub_daemon.errors import UserError
from ub_daemon.host.checks import Host
from ub_eval.evaluation import comparing, runner
from ub_eval.evaluation.experiment import Case, Plan
from ub_eval.evaluation.results import Options, load
from ub_eval.experiments import comparisons, ipc, paths, registry
from ub_eval.lab import LabConfig
from ub_eval.measure.loops import Loop
from ub_eval.measure.sample import Sample, Variant
from ub_eval.measure.server import Client
from ub_eval.report.plots import ipc_plot

OPTIONS = Options(quick=True, kernel="6.1", client=Client(), disk="/var/tmp", own_server=None)


def test_each_repeat_starts_with_another_variant():
    samplers = [lambda letter=letter: letter for letter in "abc"]
    assert "".join(comparing.interleave(samplers, 3)) == "abcbcacab"


@pytest.fixture
def guests(native, monkeypatch):
    """This machine stands in for each guest, as if under KVM. Gives their configurations."""
    booted = []

    @contextmanager
    def lab(config, translations):
        booted.append(config)
        native.system = replace(native.system, kind="hardware", pti=config.pti)
        yield native

    monkeypatch.setattr(LabConfig, "uses_kvm", True)
    monkeypatch.setattr(runner, "lab", lab)
    monkeypatch.setattr(native, "read", lambda name: "200")
    return booted


def replace_reads(monkeypatch, **measures):
    """By one case for each function."""
    cases = [Case("", label, SimpleNamespace(measure=each)) for label, each in measures.items()]
    comparison = replace(comparisons()["reads"], cases=lambda plan: cases)
    monkeypatch.setitem(registry(), "reads", replace(registry()["reads"], comparison=comparison))


def test_under_kvm_runs_alternate_and_the_cpu_is_recorded(
    guests, native, monkeypatch, tmp_path, capsys
):
    order = []
    times = {Variant.STOCK: cycle([110, 130]), Variant.EAGER: cycle([100])}

    def measure(target, variant):
        order.append(variant[0])
        return Sample(variant=variant, operations=1, cpu_ns=1, elapsed_ns=next(times[variant]))

    replace_reads(monkeypatch, a=measure)
    native.system = replace(native.system, mitigations={"meltdown": "Mitigation: <PTI>"})
    command = ["eval", "reads", "--eager-only", "--pti=on", f"--out={tmp_path}"]
    assert main(command) == 0
    assert [(each.clock, each.cpus) for each in guests] == [("wall", min(native.system.cpus, 16))]
    assert "".join(order) == 5 * "sees"

    stored = json.loads((tmp_path / "results.json").read_text())
    (guest,), host = (machine["system"] for machine in stored["machines"]), stored["host"]["system"]
    assert guest["mitigations"] == {"meltdown": "Mitigation: <PTI>"}
    assert host["mitigations"] == Host().vulnerabilities and host["cpu"] == Host().cpu["model name"]
    assert re.match(r"cpu family \d+, model \d+, stepping", host["revision"])
    printed, page = capsys.readouterr().out, (tmp_path / "report.html").read_text()
    for text in (printed, html.unescape(page)):
        # Pairs of +10% and +30%: 2.262 standard errors of 10/3.
        for part in ("gain [hardware]", "+20.0% ± 7.5", "meltdown: Mitigation: <PTI>"):
            assert part in text
        assert host["cpu"] in text and host["revision"] in text
        assert "[projected" not in text

    native.system = replace(native.system, mitigations={"meltdown": "Vulnerable"})
    assert main(command) == 1
    assert "other mitigations" in capsys.readouterr().err


def test_an_interrupted_run_resumes_where_it_stopped(guests, monkeypatch, tmp_path):
    measured, interrupt_at = [], [(True, "b")]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # z3 leaves it with SA_RESTART

    def measure(label, target, variant):
        step = (target.system.pti, label)
        if step in interrupt_at:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            threading.Event().wait()  # as a guest would run on until the process ends
        measured.append(step)
        return replace(Loop("compute", 9, [1]).measure(target, Variant.STOCK), variant=variant)

    def run(options=OPTIONS):
        return runner.Runner(path, options, registry()).run(["reads"])

    replace_reads(monkeypatch, a=partial(measure, "a"), b=partial(measure, "b"))
    monkeypatch.setattr(runner, "_commit", lambda: "one")
    path = tmp_path / "results.json"

    with pytest.raises(KeyboardInterrupt):
        run()
    (kept,) = load(path).rows
    interrupt_at.clear()
    results = run()
    assert measured == [(pti, label) for pti in (True, False) for label in "ab" for _ in range(9)]
    assert results.rows[0] == kept
    assert load(path) == results

    with pytest.raises(UserError, match="other options"):
        run(replace(OPTIONS, quick=False))
    monkeypatch.setattr(runner, "_commit", lambda: "two")
    with pytest.raises(UserError, match="another commit"):
        run()
    assert load(path) == results


@pytest.mark.parametrize("name", ["reads", "disk", "anycall", "redis"])
def test_stock_runs_are_timed_on_the_host(native, monkeypatch, name):
    monkeypatch.setattr(comparing, "REPEATS", 2)
    plan = Plan(OPTIONS, native)
    case, *_ = comparisons()[name].cases(plan)
    (timing,) = comparing.time_stock(plan, name, [case])
    assert (timing.experiment, timing.series, timing.label) == (name, *case[:2])
    assert len(timing.stock_ns) == 2
    assert len(timing.transition_ns) == len(timing.run_loop_ns) == 2
    assert (timing.user_share > 0) == (name == "redis")


def test_nginxs_paths_are_long_only_where_it_parses_and_formats(native):
    lengths = {name: median(values) for name, values in paths.path_lengths(native).items()}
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
    assert ipc.ipc_after_syscall(native) == []


def test_counters_give_a_line_for_each_syscall(native, perf):
    perf(3_000_000, 2_000_000)
    points = ipc.ipc_after_syscall(native)
    assert {point.ipc for point in points} == {1.5}
    assert len(ipc_plot(points).axes[0].lines) == 3
