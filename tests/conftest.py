"""Fixtures for every test: lab guests and a C compiler. A skipped test fails."""

import os
import signal
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from in_guest import HANG_SECONDS

from ub_daemon.errors import UserError
from ub_eval.lab import Guest, LabConfig

pytest_plugins = ["resuming"]

# Between them, the two guests cover both settings of PTI and of the paging depth.
GUESTS = {
    "6.1": LabConfig(kernel="6.1", pti=True, paging=4),
    "6.12": LabConfig(kernel="6.12", pti=False, paging=5),
}
# Only a test that asks for it by name gets this one. As Debian builds it, it would let no program
# patch its own code through /proc/self/mem.
LATEST = LabConfig(kernel="latest", pti=True, paging=5, append="proc_mem.force_override=always")
# Roughly by the time that the soak spends in one file.
LONGEST_FIRST = [
    "lab/test_end_to_end.py",
    "soak/*",
    "distributions/*",
    "operator/*",
    "eval/*",
    "conformance/*",
    "crossvm/*",
    "lab/*",
    "*",
]


def pytest_addoption(parser):
    parser.addoption("--cpu", metavar="MODEL", help="run only the lab's tests, on this QEMU CPU")


def pytest_configure():
    """Children inherit neither the signals that a background job ignores nor make's variables.

    As a sub-make, the kernel's selftests would build into `/`.
    """
    for name in ("MAKELEVEL", "MAKEFLAGS", "MFLAGS"):
        os.environ.pop(name, None)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


class GuestSlot:
    """Holds the one VM that may be alive."""

    def __init__(self, cpu):
        self._cpu = cpu
        self._guest = self._owner = None
        self._boot_failures = {}

    def get(self, config, owner=None):
        """A running guest: the present one if it matches and is alive, or else a new one."""
        config = replace(config, cpu=config.cpu or self._cpu)
        was_owner, self._owner = self._owner == owner, owner
        if was_owner and self._guest and self._guest.alive and self._guest.config == config:
            return self._guest
        if failure := self._boot_failures.get(repr(config)):
            pytest.fail(f"this guest failed to boot earlier: {failure}", pytrace=False)
        self.empty()
        try:
            self._guest = Guest(config)
            self._guest.boot()
        except UserError as error:
            self._boot_failures[repr(config)] = str(error).partition("\n")[0]
            raise
        return self._guest

    def empty(self):
        guest, self._guest = self._guest, None
        if guest:
            guest.shut_down()


@pytest.fixture(scope="session")
def guest_slot(pytestconfig):
    slot = GuestSlot(pytestconfig.option.cpu)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ub_eval.lab.guest.COMMAND_SECONDS", HANG_SECONDS)
        patch.setattr("ub_eval.lab.emulator.Emulator.boot_seconds", HANG_SECONDS)
        yield slot
        slot.empty()


@pytest.fixture(params=GUESTS)
def guest(request, guest_slot):
    """A guest with the module loaded and the daemon up, shared by all tests of its kernel.

    Leave it as you found it, or call `guest.kill()` and the next test gets a new one.
    For one kernel only: `@pytest.mark.parametrize("guest", ["6.1"], indirect=True)`.
    """
    return guest_slot.get({**GUESTS, "latest": LATEST}[request.param])


@pytest.fixture
def boot(guest_slot, request):
    """`boot(**LabConfig fields)` gives a guest of another kind, reused within one file."""
    return lambda **fields: guest_slot.get(LabConfig(**fields), request.path)


@pytest.fixture(scope="session")
def compile_c():
    """`compile_c(source, *gcc_arguments)` gives a program that any user in a guest can run.

    The source is a Path or C text. Each program gets a folder with a new name, because a
    running guest remembers what it has seen of the host's files, missing ones included.
    """
    programs = {}

    def compile_once(source, *arguments, name=None):
        is_file = isinstance(source, Path)
        key = (source, source.read_bytes() if is_file else None, arguments, name)
        if key not in programs:
            folder = Path(tempfile.mkdtemp(dir=top))
            folder.chmod(0o755)
            program = folder / (name or (source.stem if is_file else "program"))
            if not is_file:
                (folder / "program.c").write_text(source)
                source = folder / "program.c"
            flags = ["-O2", "-g", "-Wall", "-Wextra", "-Werror", "-pthread"]
            command = ["gcc", *flags, source, "-o", program, *arguments]
            result = subprocess.run(command, capture_output=True, text=True)
            assert result.returncode == 0, result.stderr
            program.chmod(0o755)
            programs[key] = program
        return programs[key]

    with tempfile.TemporaryDirectory(prefix="ubypass-tests-") as top:
        Path(top).chmod(0o755)
        yield compile_once


def shared_guest_of(item):
    return item.callspec.params.get("guest", "") if hasattr(item, "callspec") else ""


def place_in_the_run(item):
    """Short files come last, so that neither process waits long for the other."""
    if guest := shared_guest_of(item):
        return -1, guest
    return next(place for place, files in enumerate(LONGEST_FIRST) if item.path.match(files)), ""


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Keeps the tests of a shared guest, or else of a file, together and in one process."""
    if config.option.cpu:
        in_guests = (item for item in items if {"guest", "boot"} & set(item.fixturenames))
        items[:] = [item for item in in_guests if not item.get_closest_marker("default_cpu")]
    for item in items:
        if any(shared_guest_of(item) in mark.args for mark in item.iter_markers("soak_on")):
            item.add_marker(pytest.mark.soak)
        if "guest_slot" in item.fixturenames:
            item.add_marker(pytest.mark.vm)
        item.add_marker(pytest.mark.xdist_group(shared_guest_of(item) or item.path.stem))
    yield
    items.sort(key=place_in_the_run)


def fail_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"no test may skip: {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))
