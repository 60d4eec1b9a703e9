"""What a worker can no longer do once it is in its sandbox."""

import subprocess
import sys

import pytest

SCRIPT = """
import os, socket
from ub_daemon.worker import sandbox
sandbox.enter()
try:
    {}
except PermissionError:
    print("refused")
"""


@pytest.mark.parametrize(
    ("action", "said"),
    [
        ("socket.socketpair()", "refused\n"),
        ("os.execv('/bin/true', ['true'])", "refused\n"),
        ("os.kill(os.getpid(), 0)", "refused\n"),
        ("bytearray(1 << 20)", ""),
    ],
)
def test_only_what_translation_needs_is_allowed(action, said):
    assert subprocess.check_output([sys.executable, "-c", SCRIPT.format(action)], text=True) == said
