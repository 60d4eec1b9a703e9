"""A resumed run leaves out only what has passed on the same code."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PLAIN = "def test_plain(): pass\n"
IMPORTER = "import test_plain\ndef test_importer(): pass\n"
FICKLE = """
import os, pytest
@pytest.fixture
def tidy():
    yield
    assert os.environ["FAIL"] != "teardown"
def test_fickle(tidy): assert os.environ["FAIL"] != "call"
@pytest.mark.runs_all_tests
def test_suite(): pass
class TestTogether:
    def test_first(self): pass
    def test_second(self): assert os.environ["FAIL"] != "class"
"""
ALL = {"plain", "importer", "fickle", "suite", "first", "second"}


@pytest.fixture
def run(tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    files = {"test_plain.py": PLAIN, "test_importer.py": IMPORTER, "test_fickle.py": FICKLE}
    files |= {"product.c": "", "manual.md": "", "pytest.ini": "", ".gitignore": "__*\nrecord\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def run(*options, fail=""):
        command = [sys.executable, "-m", "pytest", "-v", "-p", "resuming", "--resume=record"]
        env = os.environ | {"PYTHONPATH": str(Path(__file__).parent), "FAIL": fail}
        result = subprocess.run(
            [*command, *options], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert result.returncode == bool(fail), result.stdout + result.stderr
        return set(re.findall(r"::test_(\w+)", result.stdout))

    return run


def test_a_change_voids_the_passes_that_depend_on_it(run, tmp_path):
    assert run("--numprocesses=2", "--dist=loadgroup") == ALL
    for name, again in {
        "manual.md": set(),
        "test_importer.py": {"importer", "suite"},
        "test_plain.py": {"plain", "importer", "suite"},
        "product.c": ALL,
    }.items():
        with (tmp_path / name).open("a") as file:
            file.write("\n")
        assert run() == again, name


@pytest.mark.parametrize(
    ("fail", "again"),
    [("call", {"fickle"}), ("teardown", {"fickle"}), ("class", {"first", "second"})],
)
def test_what_failed_runs_again(run, fail, again):
    assert run(fail=fail) == ALL
    assert run() == again
