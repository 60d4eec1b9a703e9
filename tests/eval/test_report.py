"""`ubypass eval report`, on part of a real quick run in format 1."""

import html
import json
import re
from pathlib import Path

import msgspec
import pytest

from ub_daemon.cli import main
from ub_eval.evaluation.results import load
from ub_eval.report import plots, tables

STORED = Path(__file__).with_name("results-format-1.json")
RUN = ["reads", "uring", "disk", "redis", "nginx"]


@pytest.fixture
def document():
    return json.loads(STORED.read_text())


def test_format_1_still_opens(tmp_path, capsys):
    assert main(["eval", "report", str(STORED), "--out", str(tmp_path)]) == 0
    page = (tmp_path / "report.html").read_text()
    assert {plot.stem for plot in tmp_path.glob("*.png")} == {"summary", *RUN}
    for part in [*(f"Figure {n}" for n in (2, 5, 6, 7, 8)), *(f"Table {n}" for n in "2345")]:
        assert part in page
    assert "no hardware counters" in page
    assert 'class="loss"' in page
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}
    printed = capsys.readouterr().out
    assert "saved = b * T" in printed
    assert "nothing was timed on it" in printed
    assert re.search(r"reads 64 B +\+[\d.]+% \(\+\d+ to \+\d+\) +\+88.3% +\S+ points", printed)


def test_format_1_opens_whole(document):
    def holds(read, stored):
        if isinstance(stored, dict):
            return all(holds(read[key], value) for key, value in stored.items())
        if isinstance(stored, list):
            return len(read) == len(stored) and all(map(holds, read, stored))
        return read == stored

    assert holds(msgspec.to_builtins(load(STORED)), document)


def test_timings_on_the_host_add_its_column(document, tmp_path, capsys):
    case = {"experiment": "reads", "series": "", "label": "64 B", "user_share": 0}
    case |= {"transition_ns": [350, 352], "run_loop_ns": [50, 52]}
    document["host_timings"] = [case | {"stock_ns": [900, 910], "getppid_ns": [400, 402]}]
    (tmp_path / "results.json").write_text(json.dumps(document))
    assert main(["eval", "report", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert re.search(r"reads 64 B( +\+[\d.]+% \(\+\d+ to \+\d+\)){2}", printed)
    assert document["host"]["system"]["cpu"] in printed
    assert "spectre_v2: Mitigation" in printed


@pytest.mark.parametrize("name", RUN)
def test_every_panel_names_its_axes_and_its_kind(name):
    for axes in plots.experiment_plot(load(STORED), name).axes:
        assert axes.get_xlabel() and axes.get_ylabel()
        assert re.search(r"\[(instructions|projected, .+)\]", axes.get_title())


def test_one_case_gives_one_gain_and_not_a_range():
    rows = tables.ranges(load(STORED), pti=True).rows
    first_gain = {row[0]: row[2] for row in rows}
    assert re.fullmatch(r"[-+][\d.]+%", first_gain["nginx"])
    assert re.fullmatch(r"[-+][\d.]+% to [-+][\d.]+%", first_gain["reads"])


def test_emulated_times_never_stand_beside_the_papers(document, tmp_path, capsys):
    for machine in document["machines"]:
        machine["system"]["kind"] = "emulated"
    (tmp_path / "results.json").write_text(json.dumps(document))
    assert main(["eval", "report", str(tmp_path)]) == 0
    for text in (capsys.readouterr().out, (tmp_path / "report.html").read_text()):
        assert "gain [emulated]" in text and "the paper's, VM" not in html.unescape(text)


def test_stored_text_stays_text(document, tmp_path, capsys):
    text = "<script>$\\nosuch$\x1b[2J"
    document["rows"] = document["rows"][:1]
    document["commit"] = document["rows"][0]["label"] = document["host"]["system"]["cpu"] = text
    (tmp_path / "results.json").write_text(json.dumps(document))
    assert main(["eval", "report", str(tmp_path)]) == 0
    assert "<script>" not in (tmp_path / "report.html").read_text()
    assert "\x1b" not in capsys.readouterr().out


def test_a_run_of_eager_mode_alone_draws(document, tmp_path, capsys):
    document["rows"] = [row for row in document["rows"] if row["experiment"] == "nginx"]
    for row in document["rows"]:
        row["samples"] = [sample for sample in row["samples"] if sample["variant"] != "automatic"]
    (tmp_path / "results.json").write_text(json.dumps(document))
    assert main(["eval", "report", str(tmp_path)]) == 0
    assert re.search(r"nginx +eager .*\+0.4% to \+10.9%", capsys.readouterr().out)


def test_a_run_that_stopped_early_still_draws(document, tmp_path):
    document |= {"rows": [], "machines": [], "ipc": None, "path_lengths": None}
    (tmp_path / "results.json").write_text(json.dumps(document))
    assert main(["eval", "report", str(tmp_path)]) == 0
    assert document["host"]["system"]["kernel"] in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(format=2), "has format 2, and this ubypass reads 1"),
        (lambda d: d.pop("host"), "missing required field `host`"),
        (lambda d: d["rows"][0]["samples"][0].update(cpu_ns="1"), "$.rows[0].samples[0].cpu_ns"),
        (lambda d: d["rows"][0]["samples"][0].update(operations=0), "at least one operation"),
        (lambda d: d["rows"][0]["samples"].pop(), "the same two or more samples"),
        (lambda d: d["machines"].pop(), "no machine"),
    ],
)
def test_damaged_results_are_refused_with_the_cause(document, tmp_path, capsys, damage, message):
    damage(document)
    (tmp_path / "results.json").write_text(json.dumps(document))
    assert main(["eval", "report", str(tmp_path)]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "message"),
    [("/dev/null", "not a results file"), ("/dev/zero", "over 64 MiB"), ("none", "cannot read")],
)
def test_other_files_are_refused(capsys, path, message):
    assert main(["eval", "report", path]) == 1
    assert message in capsys.readouterr().err
