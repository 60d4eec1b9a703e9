"""The runner inside real programs. Speed is the benchmark's business, not this file's."""

import itertools
import json
import subprocess
import sys
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
from differential import CODE, DATA, assemble, random_state, snapshot_of

from ub_daemon.worker import engine
from ub_eval.experiments import silicon_subjects, translation
from ub_eval.silicon import repeats
from ub_eval.silicon.layout import Mode
from ub_eval.silicon.paths import Sample
from ub_eval.silicon.process import RunnerError
from ub_eval.silicon.subjects import Rig, Subject
from ub_eval.silicon.timing import Batch, Side, summarise
from ub_translator.tracing import translate


@pytest.mark.parametrize("name", silicon_subjects())
def test_subject_gives_right_answers_in_the_optimised_image(name):
    timing = repeats.measure_subject(silicon_subjects()[name], rounds=2)
    assert timing.completed_share > 0.95
    assert sum(path.share for path in timing.paths) > 0.95


def rounds_with(translated, switches=0):
    """Three rounds of paths of 100 ticks, and an overhead of 50. One translated batch differs."""

    def batch(ticks, switches=0):
        cold = len(ticks) // 4 * [9999]
        return Batch([Sample(1, 2, 50 + each, 0, 0, 99, 0) for each in cold + ticks], switches)

    plain = {side: batch(100 * [0 if "EMPTY" in side.name else 100]) for side in Side}
    return [plain, plain | {Side.TRANSLATED: batch(translated, switches)}, plain]


@pytest.mark.parametrize(
    ("slowest", "switches", "ratio"),
    [(3100, 0, 1.1), (3100, 5, 1.1), (3_000_100, 0, 101), (3_000_100, 5, 1)],
)
def test_a_slow_path_counts_unless_the_thread_lost_its_cpu(slowest, switches, ratio):
    timing = summarise(rounds_with([*99 * [100], slowest], switches), str)
    assert (timing.ratio, timing.control) == pytest.approx((ratio, 1))
    assert (timing.switched_share > 0) == (ratio == 1)


def test_the_timed_stream_trains_nothing():
    events = []
    tiers = SimpleNamespace(trace=lambda: [1], extend=lambda: events.append("train"))
    paths = SimpleNamespace(warm_up=lambda: events.append("train"), run=lambda *_: 0, tiers=tiers)
    Subject(paths, 1, 1, [partial(events.append, name) for name in ("second", "timed")]).train()
    assert events == ["train", "second", "train", "timed"]


def test_a_control_that_is_not_1_is_reported():
    timings = [SimpleNamespace(ratio=1, control=control) for control in 3 * [1.1, 1.11]]
    repeated = repeats.Repeated(timings)
    assert not repeated.precise
    assert repeated.describe_interval().endswith("control 1.10 ±0.5%, which is not 1")


def test_repeats_take_turns_and_stop_at_the_precision_or_the_cap(monkeypatch):
    ratios = {"steady": itertools.cycle([1.0, 1.01]), "wild": itertools.cycle([1.0, 2.0])}
    order = []

    def measure(name):
        order.append(name)
        return SimpleNamespace(ratio=next(ratios[name]), control=1)

    monkeypatch.setattr(repeats, "time", SimpleNamespace(monotonic=lambda: len(order)))
    steady, wild = repeats.repeat(ratios, measure, seconds=8).values()
    assert order == ["steady", "wild"] * 6 + ["wild"] * 2
    assert steady.describe_interval() == "±0.6% over 6 processes; control 1.00 ±0.0%"
    assert wild.describe_interval().startswith("±36.3% over 8 processes, stopped by the time cap")
    assert wild.ratio == pytest.approx(2**0.5)


def test_wrong_result_stops_the_measurement(monkeypatch):
    """The translator is shown `popcnt eax, eax` wherever libc has `tzcnt eax, eax`."""
    # The EVEX routines would then crash, and not give a wrong length.
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX512VL,-AVX512F")
    with Rig() as rig:
        subject = silicon_subjects()["strlen"](rig)
        snapshot = subject.paths.tiers.snapshot
        for mapping, code in snapshot.code.items():
            snapshot.code[mapping] = code.replace(b"\xf3\x0f\xbc\xc0", b"\xf3\x0f\xb8\xc0")
        with pytest.raises(RunnerError, match="ended with status 1"):
            subject.run_batch(Mode.TRANSLATED)


@pytest.mark.parametrize(("script", "report"), [("echo bad; exit 1", None), ("echo bad", "good")])
def test_a_client_that_met_a_wrong_reply_stops_the_measurement(script, report):
    with Rig() as rig:
        rig.launch(["true"])
        rig.good_report = report
        rig.start_client(["sh", "-c", script])
        rig._client.wait()
        with pytest.raises(RunnerError, match="failed: bad"):
            rig.end_client()


def test_image_that_the_verifier_refuses_never_runs(differential, monkeypatch):
    def without_checks(*arguments):
        image = translate(*arguments)
        return replace(
            image, code=image.code.replace(assemble("mov rax, [rbx]"), assemble("mov rax, [rdx]"))
        )

    monkeypatch.setattr(engine, "translate", without_checks)
    with pytest.raises(RunnerError, match="the verifier refused"):
        differential.check("mov rax, [rbx]; syscall", [random_state(0, rbx=DATA)])


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ("xor r9, r10; movaps xmm0, xmm1; mov [rsp], rbx; stc", "r9 is"),
        ("add r9, r10; movaps xmm0, xmm2; mov [rsp], rbx; stc", "vector state"),
        ("add r9, r10; movaps xmm0, xmm1; mov [rsp], rdx; stc", "memory differs"),
        ("add r9, r10; movaps xmm0, xmm1; mov [rsp], rbx; clc", "flags is"),
    ],
)
@pytest.mark.parametrize("end", ["syscall", "ud2"])
def test_comparison_notices_a_wrong_translation(differential, monkeypatch, wrong, message, end):
    program = snapshot_of(assemble(f"{wrong}; {end}")).program()
    monkeypatch.setattr(engine, "translate", lambda *_: translate(program, CODE))
    right = f"add r9, r10; movaps xmm0, xmm1; mov [rsp], rbx; stc; {end}"
    with pytest.raises(AssertionError, match=message):
        differential.check(right, [random_state(0, r9=3, r10=1, rbx=1, rdx=2)])


def run_command(*arguments):
    command = [sys.executable, "-m", "ub_eval.silicon", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_command_writes_figures_and_a_listing(tmp_path):
    result = run_command("memset", "--rounds=2", "--seconds=0", "--json", f"--listings={tmp_path}")
    figures = json.loads(result.stdout)
    assert figures["geometric_mean"] == pytest.approx(figures["timings"]["memset"]["ratio"])
    lines = (tmp_path / "memset.txt").read_text().splitlines()
    assert [line.split()[0] for line in lines if "jmp syscall" in line].count("1.000") == 1


def test_command_names_an_unknown_subject():
    result = run_command("memfrob")
    assert result.returncode == 2
    assert "no subject is named memfrob" in result.stderr


@pytest.mark.soak
def test_translation_figures():
    hot_path, tenth = translation.measure(repeats=1)
    assert hot_path.distinct_instructions > 8000
    scale = hot_path.distinct_instructions / tenth.distinct_instructions
    assert scale == pytest.approx(10, abs=0.5)
