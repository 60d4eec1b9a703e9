"""Each of the kernel's x86, rseq and seccomp selftests that passes natively passes accelerated."""

import os
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace

import pytest
from in_guest import run_watched

from ub_daemon.cache import cache_folder, locked
from ub_eval.lab import Guest, GuestFailure, debian
from ub_eval.lab.kernels import METAPACKAGES

pytestmark = pytest.mark.soak

SECONDS = 1800
NATIVE_SECONDS = 100
# Some of them do on purpose what the kernel complains of.
EXPECTED_COMPLAINTS = r"^(?!.*(ubypass|BUG|WARNING))"
SELFTESTS = "tools/testing/selftests"
# Fewer repetitions than the defaults, which are made for real hardware.
RSEQ_RUNS = [
    "basic_test",
    "basic_percpu_ops_test",
    *(
        f"param_test -T {kind} -t 4 -r 300 {disturbance}"
        for kind in "slbmi"
        for disturbance in ("-3 2000", "-7 -1 -m 4 -y", "-8 -1 -m 4 -k", "-9 -1 -m 20 -s 1")
    ),
]


def built_selftests(series):
    """Fetches the source of the guest's series and builds its selftests, once."""
    root = cache_folder("selftests") / series
    package = f"linux-source-{series}"
    tree = root / package
    with locked(root):
        if not (root / "built").exists():
            shutil.rmtree(root, ignore_errors=True)
            debian.unpack(METAPACKAGES[series][0], [package], root)
            parts = ["Makefile", "scripts", "tools", "include", "arch/x86", "usr"]
            archive = root / f"usr/src/{package}.tar.xz"
            members = [f"{package}/{part}" for part in parts]
            subprocess.run(["tar", "-xf", archive, "-C", root, *members], check=True)
            shutil.rmtree(root / "usr")
            subprocess.run(["make", "-s", "-C", tree, "headers"], check=True)
            for suite in ("x86", "rseq", "seccomp"):
                make = ["make", "-s", f"-j{os.cpu_count()}", "-C", tree / SELFTESTS / suite]
                subprocess.run([*make, f"KHDR_INCLUDES=-isystem {tree}/usr/include"], check=True)
            (root / "built").touch()
    return tree / SELFTESTS


def commands(suite, folder):
    if suite == "x86":
        return sorted(path.name for bits in (32, 64) for path in folder.glob(f"*_{bits}"))
    return RSEQ_RUNS if suite == "rseq" else ["seccomp_bpf"]


def passes(command, status, output):
    """The names of what passed: the program, and each case that it reports as `ok`."""
    cases = re.findall(r"^ok \d+ ([^#\n]+)$", output, re.MULTILINE)
    return {f"{command}: {case}" for case in cases} | ({command} if status == 0 else set())


def native_passes(config, suite, folder):
    """By command, in a guest of its own: QEMU's own faults let some selftests crash the kernel."""
    passed = {}
    with Guest(replace(config, start=False)) as guest:
        for command in commands(suite, folder):
            limited = f"timeout -s KILL {NATIVE_SECONDS} ./{command}"
            try:
                run = guest.run(limited, cwd=folder, allow_log=EXPECTED_COMPLAINTS)
                passed[command] = passes(command, run.returncode, run.stdout)
            except GuestFailure:
                guest.boot()
    return {command: names for command, names in passed.items() if names}


@pytest.mark.parametrize("suite", ["x86", "rseq", "seccomp"])
def test_native_passes_stay_passes(guest, suite, record_property):
    folder = built_selftests(guest.config.kernel) / suite
    options = {"cwd": folder, "timeout": SECONDS, "allow_log": EXPECTED_COMPLAINTS}
    native, accelerated, counts = set(), set(), Counter()
    for command, passed in native_passes(guest.config, suite, folder).items():
        # A child may write after its parent has ended, and a substitution waits for both.
        script = f'output=$(./{command}); status=$?; printf "%s\\n" "$output"; (exit $status)'
        run = run_watched(guest, script, **options)
        native |= passed
        accelerated |= passes(command, run.status, run.output)
        counts += run.counts
        print(f"{command}: {run.counts['bypassed']} of {run.counts['syscalls']} bypassed")
        if not passed <= accelerated:
            print(run.output, run.errors)

    record_property("share", counts["bypassed"] / counts["syscalls"])
    print(f"{len(native & accelerated)} of {len(native)} native passes; {dict(counts)}")
    assert len(native) >= 10
    assert native - accelerated == set()
    assert counts["bypassed"] >= 100
