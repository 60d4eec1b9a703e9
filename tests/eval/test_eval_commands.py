"""`ubypass demo`, `bench` and `eval` as a user runs them."""

import json
import re
import sys

import pytest

from ub_daemon.cli import main
from ub_eval import experiments
from ub_eval.commands.evaluate import default_names
from ub_eval.evaluation.figures import Figure
from ub_eval.evaluation.results import load
from ub_eval.experiments import choose, registry
from ub_eval.measure.sample import Variant


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("bench getpid", "no figure is named getpid; choose from anycall"),
        ("eval redis apache", "no experiment is named apache"),
        ("eval report", "name one results file"),
        ("eval --server true --port 80", "all of --server, --load and --port"),
        ("eval --server true --load true --port 70000", "1 to 65535"),
        ("eval --client ssh", "--client and --address go together"),
        ("eval --client ssh --address 127.0.0.1", "the lab has no network"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(capsys, monkeypatch, tmp_path, command, message):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.rglob("results.json"))


def test_the_documented_names_are_all_there():
    benchmarks = """getppid guarded-getppid filtered-getppid shared-site indirect-calls switch hook
        redis nginx redis-request redis-hset-request nginx-request deployed prepared choice-loops
        choice-redis choice-nginx discovery silicon translation slice-time compute hand-back
        fork-exec sum losing-servers anycall tools fastcall crossvm"""
    assert set(benchmarks.split()) <= {name for name, each in registry().items() if each.figures}
    assert " ".join(default_names()).startswith("reads uring disk redis nginx workers packets")
    assert {"anycall", "deployed", "paths", "ipc"} <= set(default_names())


@pytest.fixture
def add_file(tmp_path, monkeypatch):
    """Puts a file among the experiments."""
    monkeypatch.setattr(experiments, "__path__", [*experiments.__path__, str(tmp_path)])
    registry.cache_clear()
    yield (tmp_path / "added.py").write_text
    sys.modules.pop("ub_eval.experiments.added", None)
    registry.cache_clear()


ADDED = """
from ub_eval.evaluation.experiment import Experiment
from ub_eval.evaluation.figures import Figure
EXPERIMENTS = [Experiment("{}", [lambda: [Figure("sum", "count", 1 + 2, at_most=2)]])]
"""


def test_a_new_experiment_is_one_new_file(add_file, capsys, tmp_path):
    add_file(ADDED.format("added"))
    assert main(["bench", "added", "--json"]) == 3
    (figure,) = json.loads(capsys.readouterr().out)["figures"]
    assert (figure["name"], figure["value"], figure["met"]) == ("added", 3, False)
    assert main(["eval", "added", "--out", str(tmp_path / "out")]) == 0
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["added.json"]


def test_a_name_cannot_be_taken_twice(add_file):
    add_file(ADDED.format("redis"))
    with pytest.raises(ValueError, match="a second experiment named redis"):
        registry()


def test_names_may_repeat_and_take_any_case():
    assert choose("figure", ["Nginx", "redis", "REDIS"], ["redis", "x", "nginx"]) == [
        "redis",
        "nginx",
    ]


@pytest.mark.parametrize(
    ("value", "bound", "verdict"),
    [
        (220, {"at_most": 220}, "met"),
        (220.1, {"at_most": 220}, "MISSED"),
        (1, {"at_most": 0}, "MISSED"),
        (97, {"at_least": 97}, "met"),
        (96.99, {"at_least": 97}, "MISSED"),
    ],
)
def test_a_figure_is_judged_before_it_is_rounded(value, bound, verdict):
    assert verdict in Figure("x", "count", value, **bound).cells()


@pytest.mark.soak
def test_bench_measures_one_figure_by_name(guest_slot, capsys):
    guest_slot.empty()
    status = main(["bench", "getppid", "--json"])
    figures = json.loads(capsys.readouterr().out)["figures"]
    assert [(f["name"], f["kind"], f["at_least"]) for f in figures] == 2 * [
        ("getppid", "instructions", 140)
    ]
    assert float(re.search(r"([\d.]+)% bypassed", figures[0]["note"])[1]) > 99
    assert status == (0 if all(f["value"] >= 140 for f in figures) else 3)


@pytest.mark.soak
def test_the_demo_accelerates_dd_redis_and_nginx(guest_slot, capsys):
    guest_slot.empty()
    assert main(["demo"]) == 0
    output = capsys.readouterr().out
    assert "priced as on a KPTI machine" in output
    dd, *servers = map(float, re.findall(r"syscalls \(([\d.]+)%\)", output))
    gains = list(map(float, re.findall(r"\[projected\]: ([-+][\d.]+)%", output)))
    assert dd >= 80 and len(gains) == 3 and min(gains) > 0
    assert len(servers) == 2 and min(servers) >= 90


@pytest.mark.soak
def test_a_quick_evaluation_covers_every_experiment(guest_slot, tmp_path):
    guest_slot.empty()
    assert main(["eval", "--quick", "--out", str(tmp_path)]) == 0
    results = load(tmp_path / "results.json")
    assert {row.experiment for row in results.rows} == set(default_names()) - {"paths", "ipc"}
    assert results.path_lengths
    assert results.ipc is not None
    assert {row.pti for row in results.rows} == {True, False}
    assert all(s.share_bypassed > 0.5 for row in results.rows for s in row.of(Variant.EAGER))


@pytest.mark.soak
def test_a_users_own_server_is_compared(guest_slot, tmp_path):
    guest_slot.empty()
    server = ["--server", "exec redis-server --bind 127.0.0.1 --save ''", "--port", "6379"]
    own = [*server, "--load", "redis-benchmark -t ping_inline -n 2000"]
    assert main(["eval", "--quick", "--out", str(tmp_path), *own]) == 0
    rows = load(tmp_path / "results.json").rows
    assert {row.experiment for row in rows} == {"own"}
    assert all(sample.bypassed > 2000 for row in rows for sample in row.of(Variant.EAGER))


@pytest.mark.soak
@pytest.mark.parametrize("guest", ["6.12"], indirect=True)
def test_a_host_with_the_module_is_measured_in_place(guest):
    """The guest stands in for that host, so its times must not be called hardware by default."""
    command = f"{sys.executable} -m ub_daemon eval --quick anycall --out /tmp/in-place"
    guest.run(command, timeout=1200, check=True)
    stored = json.loads(guest.run("cat /tmp/in-place/results.json").stdout)
    (machine,) = stored["machines"]
    assert machine["system"]["kind"] == ("hardware" if guest.config.uses_kvm else "emulated")
    assert len(stored["rows"]) == 3
    assert guest.run("cat /sys/kernel/ubypass/enabled").stdout == "1\n"
