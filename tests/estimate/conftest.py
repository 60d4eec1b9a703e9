import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def subject(compile_c):
    return str(compile_c(Path(__file__).with_name("subject.c"), "-static", "-pthread"))


@pytest.fixture(scope="session")
def forbidding(compile_c):
    """`forbidding(action, *syscalls)` gives a program that runs its arguments under that filter."""

    def build(action, *names):
        numbers = ",".join(f"SYS_{name}" for name in names)
        flags = f"-DNUMBERS={numbers}", f"-DACTION=SECCOMP_RET_{action}"
        return str(compile_c(Path(__file__).with_name("forbidding.c"), *flags))

    return build


@pytest.fixture
def spawn():
    """Starts a process that ends with the test."""
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.kill)
            return process

        yield start
