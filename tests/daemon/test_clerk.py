"""The daemon's side of a worker that dies, overruns or lies."""

import errno
import logging
import os
import sys
from queue import Queue
from unittest.mock import Mock

import pytest

from ub_daemon.module.sysfs import Request
from ub_daemon.service import clerk
from ub_daemon.service.target import Target
from ub_translator.format import HEADER

SPACE = 7
WORKER = """
import os, signal, socket
from ub_daemon.worker.protocol import *
channel = socket.socket(fileno=0)
while receive_job(channel):
    send_reply(channel, {})
"""


def image_for(space):
    return HEADER.pack(0, 0, 0, 0, 0, space, 0, 0, 0, 0, 0, 0)


class Desk:
    def __init__(self):
        self.module, self.cache, self.health = Mock(), Mock(), Mock()
        self.module.read.return_value = "no room for the image"
        self.module.take_wanted.return_value = b""
        self.cache.open_for.return_value = self.cache.open_prepared.return_value = None
        self.clerk = clerk.Clerk(self.module, "domain", self.cache, self.health)

    def ask(self, reply):
        """A worker that is started now answers with that expression."""
        clerk.WORKER_COMMAND[:] = [sys.executable, "-c", WORKER.format(reply)]
        endings, pid = Queue(), os.getpid()
        self.clerk.submit(Request(1, SPACE, pid, 0, "translate", 4096), Target(pid), endings.put)
        return endings.get(timeout=60)


@pytest.fixture
def desk(monkeypatch):
    monkeypatch.setattr(clerk, "WORKER_COMMAND", [])
    desk = Desk()
    yield desk
    desk.clerk.close()


def test_a_job_whose_worker_is_killed_is_tried_again(desk, monkeypatch):
    monkeypatch.setattr(desk.clerk, "_rest_seconds", 0)
    assert desk.ask("os.kill(os.getpid(), signal.SIGKILL)") == "retry"
    assert "Killed" in desk.health.count_failure.call_args.args[0]
    assert desk.ask(f"Reply([{image_for(SPACE)}])") == "done"
    desk.module.upload.assert_called_once_with(image_for(SPACE))


def test_no_worker_is_started_soon_after_one_has_died(desk, monkeypatch):
    monkeypatch.setattr(desk.clerk, "_rest_seconds", 1000)
    assert [desk.ask("os._exit(1)"), desk.ask("Reply([])")] == ["retry", "retry"]
    assert desk.clerk.worker_pid is None


def test_a_job_that_overruns_is_not_tried_again(desk):
    assert desk.ask("os.kill(os.getpid(), signal.SIGPROF)") == "done"


def test_an_image_for_another_process_never_reaches_the_module(desk):
    assert desk.ask(f"Reply([{image_for(SPACE + 1)}])") == "retry"
    desk.module.upload.assert_not_called()


def test_a_full_cache_and_a_full_arena_are_reported(desk, caplog):
    desk.module.upload.side_effect = OSError(errno.ENOSPC, "full")
    reply = f"Reply([{image_for(SPACE)}] * 2, cache_error={errno.EROFS})"
    with caplog.at_level(logging.WARNING):
        assert desk.ask(reply) == "done"
    desk.cache.complain.assert_called_once_with(errno.EROFS)
    assert caplog.text.count("no room for the image") == 1
