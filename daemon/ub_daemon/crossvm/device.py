"""A guest's way to the broker and to other VMs: /dev/ubypass/crossvm."""

import errno
import fcntl
import math
import mmap
import os
import time
from collections.abc import Sequence
from typing import Any, Self

from ub_daemon.crossvm import wire
from ub_daemon.errors import UserError

_DEVICE = "/dev/ubypass/crossvm"
_READ_ATTEMPTS = 100
_ACCEPTANCE_MS = 30_000  # how long a world may take to accept a session, unless the user says


class View:
    """A channel's incoming half, or one claimed block of it. Channel 0 is the broker's."""

    def __init__(self, channel: int, claim: int | None = None) -> None:
        self.descriptor = os.open(_DEVICE, os.O_RDWR)
        try:
            command = wire.CROSSVM_OPEN if claim is None else wire.CROSSVM_CLAIM
            fcntl.ioctl(self.descriptor, command, wire.PAIR.pack(channel, claim or 0))
            sizes = (
                (wire.HALF_SIZE, wire.BLOCK_SIZE)
                if channel
                else (wire.CONTROL_SIZE, wire.HEAD_SIZE)
            )
            self.bytes = mmap.mmap(self.descriptor, sizes[claim is not None])
        except OSError as error:
            os.close(self.descriptor)
            if error.errno == errno.ENODEV:
                lacking = "to that VM" if channel else "to a broker"
                raise UserError(f"this VM has no channel {lacking}: see docs/crossvm.md") from None
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.bytes.close()
        os.close(self.descriptor)

    @property
    def count(self) -> int:
        """Of the changes that the other end has announced."""
        return int(wire.WORD.unpack_from(self.bytes)[0])

    def wait_past(self, count: int) -> None:
        fcntl.ioctl(self.descriptor, wire.CROSSVM_WAIT, bytearray(wire.PAIR.pack(0, count)))

    def ring(self) -> None:
        fcntl.ioctl(self.descriptor, wire.CROSSVM_RING)


def read_directory() -> dict[str, Any]:
    with View(0) as control:
        for _ in range(_READ_ATTEMPTS):
            if directory := wire.read_directory(control.bytes):
                return directory
            time.sleep(0.01)
    raise UserError("the broker has published no directory")


def attach(
    channel: int, world: int, rules: Sequence[bytes], sends_all: bool, timeout: float | None
) -> None:
    """From here on this thread's files may be the other VM's, so it must import nothing more."""
    text = b"".join(rule + b"\0" for rule in rules)
    if len(text) > wire.TEXT_SIZE:
        raise UserError(f"the prefixes take more than {wire.TEXT_SIZE} bytes")
    milliseconds = math.ceil(1000 * (timeout or 0))
    patience = _ACCEPTANCE_MS if timeout is None else milliseconds
    fields = (channel, milliseconds, world, patience, sends_all, len(rules), text)
    terms = bytearray(wire.ATTACH.pack(*fields))
    with open(_DEVICE, "rb", buffering=0) as device:
        fcntl.ioctl(device, wire.CROSSVM_ATTACH, terms)
