"""Runs each program in workloads/conformance natively and accelerated."""

import re
import sys
from collections import Counter

import pytest

from ub_eval.selftest import suite
from ub_eval.selftest.suite import declared, name_of

SYSFS = "/sys/kernel/ubypass"
PROGRAMS = [source for source in suite.PROGRAMS if "avx512bw" not in declared(source, "Needs")]
KERNELS = ("6.1", "6.12", "latest")
# These lean on what differs most between kernels.
ON_EVERY_KERNEL = ("paging", "threads/rseq", "policy/audit", "policy/tracepoints")
# Between two checkpoints, the harness makes three syscalls, and the last may not be counted yet.
HARNESS_SYSCALLS = 2
# A stray hand-back is tolerated. One in every round is not.
SLACK_PER_ROUND = 0.25


def declared_counts(source, key):
    pairs = (pair.split() for line in declared(source, key) for pair in line.split(","))
    return {name: float(count) for name, count in pairs}


def build(source, compile_c):
    harness = compile_c(suite.FOLDER / "harness.c", "-c", name="harness.o")
    return suite.build(source, harness, compile_c)


def run_both_ways(guest, program, **limit):
    """The harness switches acceleration on again once the second run has started up."""
    enter_new_folder = 'cd "$(mktemp -d)"'
    try:
        native = guest.run(
            f"echo 0 >{SYSFS}/enabled && {enter_new_folder} && exec {program}", **limit
        )
        eager = f"echo eager >{SYSFS}/watch && exec {program} eager"
        return native, guest.run(f"{enter_new_folder} && {eager}", **limit)
    finally:
        if guest.alive:
            guest.run(f"echo 1 >{SYSFS}/enabled", check=True)


class Checkpoint:
    def __init__(self, text):
        counts = re.findall(r"^(?:exit\.)?(\w+) (\d+)$", text, re.MULTILINE)
        self.counts = Counter({name: int(count) for name, count in counts})
        self.optimised = bool(re.search(r"^space\t\d+\t\d+\t\d+\t1\t", text, re.MULTILINE))


def counts_per_round(start, end):
    counts = end.counts - start.counts - Counter(bypassed=HARNESS_SYSCALLS)
    return {name: round(count / start.counts["rounds"], 2) for name, count in counts.items()}


def cases():
    """The kernels take turns, and `make soak` has each program on the others."""
    for number, source in enumerate(PROGRAMS):
        for turn, kernel in enumerate(KERNELS):
            in_ci = number % len(KERNELS) == turn or name_of(source).startswith(ON_EVERY_KERNEL)
            marks = [] if in_ci else [pytest.mark.soak]
            if declared(source, "Default CPU only"):
                marks.append(pytest.mark.default_cpu)
            yield pytest.param(kernel, source, marks=marks, id=f"{kernel}-{name_of(source)}")


@pytest.mark.parametrize(("guest", "source"), list(cases()), indirect=["guest"])
def test_same_as_native(guest, compile_c, source):
    check_same_as_native(guest, source, build(source, compile_c))


def check_same_as_native(guest, source, program, **limit):
    minimums = declared_counts(source, "Each round")
    assert minimums, "the program must declare what it expects to be counted"

    native, accelerated = run_both_ways(guest, program, **limit)
    assert native.returncode == 0, native.stdout[-500:] + native.stderr
    print(accelerated.stderr, file=sys.stderr)
    assert accelerated.stdout.splitlines() == native.stdout.splitlines()
    assert accelerated.returncode == 0

    checkpoints = [Checkpoint(text) for text in accelerated.stderr.split("checkpoint\n")[1:]]
    assert len(checkpoints) == 4
    tiers = {"tracing": checkpoints[:2], "optimised": checkpoints[2:]}
    measured = {tier: counts_per_round(*ends) for tier, ends in tiers.items()}
    print(measured, [checkpoint.optimised for checkpoint in checkpoints])
    for tier, counts in measured.items():
        for name, minimum in minimums.items():
            assert counts.get(name, 0) >= minimum - SLACK_PER_ROUND, (tier, name, counts)
        for name, maximum in declared_counts(source, "At most").items():
            assert counts.get(name, 0) <= maximum, (tier, name, counts)

    expected_tiers = "".join(declared(source, "Tiers")) or "tracing, optimised"
    if "tracing" in expected_tiers:
        assert not tiers["tracing"][0].optimised
    if "optimised" in expected_tiers:
        assert any(checkpoint.optimised for checkpoint in tiers["optimised"])
