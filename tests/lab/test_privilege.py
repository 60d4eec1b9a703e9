"""Other people's code is decoded without root, and ordinary users learn no address."""

import re

import pytest
from in_guest import (
    SYSFS,
    as_user,
    build_caller,
    daemon_pid,
    running,
    shell,
    wait_for_calls,
)

from ub_daemon.worker.protocol import WORKER_ID

ROOT_ONLY = {
    *("chained_threads", "control", "hot_syscalls", "images", "last_refusal"),
    *("locate", "mitigations", "process", "requests", "trace", "wanted", "watch"),
}
# No counter gets this far in a test, and every kernel or randomised address is beyond it.
SMALLEST_ADDRESS = 1 << 40


@pytest.fixture
def accelerated_process(guest, compile_c):
    with running(guest, f"{build_caller(compile_c)} cp", "eager") as pid:
        assert wait_for_calls(guest, pid, 500)["bypassed"] > 0
        yield pid


def test_only_unprivileged_workers_load_the_decoders(guest, accelerated_process):
    daemon = daemon_pid(guest)
    assert not re.search("iced|capstone|keystone", shell(guest, f"cat /proc/{daemon}/maps"))
    workers = shell(guest, f"cat /proc/{daemon}/task/*/children").split()
    assert workers
    for worker in workers:
        text = shell(guest, "cat status limits maps", cwd=f"/proc/{worker}")
        assert "iced" in text
        assert re.search(
            rf"^Uid:(\t{WORKER_ID}){{4}}\nGid:(\t{WORKER_ID}){{4}}$", text, re.MULTILINE
        )
        assert re.search(r"^CapPrm:\t0+\nCapEff:\t0+$", text, re.MULTILINE)
        assert "\nNoNewPrivs:\t1\nSeccomp:\t2\n" in text
        assert re.search(r"^Max address space +\d+ +\d+ ", text, re.MULTILINE)
        assert re.search(r"^Max processes +0 +0 ", text, re.MULTILINE)


def test_an_ordinary_user_reads_only_counts(guest, accelerated_process):
    def as_ordinary_user(command):
        return shell(guest, f"{as_user(60001)} {command}", cwd=SYSFS).splitlines()

    everything = set(shell(guest, "find . -type f -printf '%P\\n'", cwd=SYSFS).splitlines())
    readable = as_ordinary_user("find . -type f -readable -printf '%P\\n'")
    assert everything - set(readable) == ROOT_ONLY
    assert as_ordinary_user("find . -type f -writable") == []
    assert as_ordinary_user("find /proc/ubypass -type f -readable") == []

    values = as_ordinary_user(f"cat {' '.join(readable)}")
    assert len(values) == len(readable)
    # saved_ns is negative after a loss.
    assert all(abs(int(value)) < SMALLEST_ADDRESS for value in values), values
