"""`--resume FOLDER` records each pass there, and leaves out what has passed on the same code."""

import hashlib
import os
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest
from working_tree import files_in


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()


class Tree:
    """A test depends on all but the manual, and the files of tests that it does not import."""

    def __init__(self, top):
        files = {top / name: name for name in files_in(top)}
        self._tests = {path: path.read_text() for path in files if path.match("test_*.py")}
        shared = (path for path in files if path not in self._tests and path.suffix != ".md")
        self._shared = digest(*((files[path], path.read_bytes()) for path in shared))

    def version_of(self, test_file, runs_all_tests):
        needed = list(self._tests) if runs_all_tests else [test_file]
        for path in needed:
            imported = re.findall(r"(?m)^(?:from|import) (test_\w+)", self._tests[path])
            needed += [p for p in self._tests if p.stem in imported and p not in needed]
        return digest(self._shared, *(self._tests[path] for path in needed))


class Record:
    def __init__(self, folder):
        self._folder = folder
        self._marks = {}
        self._failed = set()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config, items):
        """The tests of a class build on each other, so all run again unless all have passed."""
        yield
        version_of, units = cache(Tree(config.rootpath).version_of), defaultdict(list)
        settings = (config.getoption("cpu", None), os.environ.get("UBYPASS_SOAK_MINUTES"))
        for item in items:
            version = version_of(item.path, bool(item.get_closest_marker("runs_all_tests")))
            name = digest(version, settings, item.parent.nodeid, item.name)
            self._marks[item.nodeid] = self._folder / name
            units[item.cls or item].append(item)
        for unit in units.values():
            marks = [self._marks[item.nodeid] for item in unit]
            if all(map(Path.exists, marks)):
                config.hook.pytest_deselected(items=unit)
                items[:] = [item for item in items if item not in unit]

    def pytest_runtest_logreport(self, report):
        if mark := self._marks.get(report.nodeid):  # with several processes, one only listens
            if not report.passed:
                self._failed.add(mark)
                mark.unlink(missing_ok=True)
            elif report.when == "teardown" and mark not in self._failed:
                mark.write_text(f"{report.nodeid}\n")

    def pytest_sessionfinish(self, session, exitstatus):
        if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and any(self._folder.iterdir()):
            session.exitstatus = pytest.ExitCode.OK


def pytest_addoption(parser):
    parser.addoption("--resume", metavar="FOLDER", type=Path, help="go on where a run ended")


def pytest_configure(config):
    config.addinivalue_line("markers", "runs_all_tests: a change to any test voids its pass")
    if folder := config.option.resume:
        folder.mkdir(exist_ok=True)
        config.pluginmanager.register(Record(folder.absolute()))
