"""A world: takes the sessions of the VMs that it allows, and keeps a stand-in for each."""

import errno
import os
import pwd
import secrets
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ub_daemon.cache import GCC, compiled
from ub_daemon.crossvm import wire
from ub_daemon.crossvm.device import View, read_directory
from ub_daemon.errors import UserError
from ub_daemon.sources import source_folder

_HERE = Path(__file__).parent
_COMPILER = (*GCC, "-flto", "-D_GNU_SOURCE", "-Wno-missing-field-initializers")
_PAUSE_SECONDS = 0.01  # a VM that rings without end must not take a whole CPU


class Terms(NamedTuple):
    name: str
    allowed: Sequence[str]
    user: pwd.struct_passwd
    root: Path
    read_only: bool


def stand_in_program() -> Path:
    lkm = source_folder("lkm")
    sources = [*sorted(_HERE.glob("*.c")), lkm / "crossvm/calls.c"]
    headers = [*_HERE.glob("*.h"), lkm / "crossvm/calls.h", lkm / "crossvm/wire.h"]
    return compiled("crossvm/ub-stand-in", _COMPILER, ["-iquote", lkm, *sources], headers)


class _Door:
    """The sessions that one VM has with the world."""

    def __init__(self, channel: int, world: int, command: list[str] | None) -> None:
        self._channel, self._world, self._command = channel, world, command
        self._view = View(channel)
        self._sessions: dict[int, tuple[int, subprocess.Popen[bytes]]] = {}

    def keep(self) -> None:
        while True:
            count = self._view.count
            for number in range(wire.SESSIONS):
                self._follow(number)
            self._view.wait_past(count)
            time.sleep(_PAUSE_SECONDS)

    def _follow(self, number: int) -> None:
        memory, at = self._view.bytes, wire.block_at(number)
        _, _, epoch, world, judged = wire.SESSION.unpack_from(memory, at)
        if number in self._sessions and self._sessions[number][0] != epoch:
            _, process = self._sessions.pop(number)
            process.terminate()
            # It outlasts a call that cannot be interrupted, which must hold up no other session.
            threading.Thread(target=process.wait, daemon=True).start()
        if epoch and epoch != judged and world == self._world and number not in self._sessions:
            wire.WORD.pack_into(memory, at + wire.REFUSAL_AT, self._admit(number, epoch))
            memory[at + wire.JUDGED_AT : at + wire.REFUSAL_AT] = epoch.to_bytes(8, "little")
            self._view.ring()

    def _admit(self, number: int, epoch: int) -> int:
        """Returns 0, or the errno of the refusal."""
        if self._command is None:
            return errno.EACCES
        program, *terms = self._command
        try:
            with View(self._channel, claim=number) as block:
                process = subprocess.Popen(
                    [program, str(block.descriptor), *terms],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[block.descriptor],
                    env={},
                    start_new_session=True,
                )
        except OSError as error:
            return error.errno or errno.EIO
        self._sessions[number] = (epoch, process)
        return 0


def _claim_offer() -> View:
    for index in range(wire.OFFERS):
        try:
            return View(0, claim=index)
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
    raise UserError(f"this VM already offers {wire.OFFERS} worlds")


def _ask_broker(offer: View, name: str) -> int:
    number = secrets.randbits(63) + 1
    offer.bytes[8 : wire.OFFER.size] = wire.OFFER.pack(1, 0, name.encode())[8:]
    offer.bytes[8:16] = number.to_bytes(8, "little")
    offer.ring()
    with View(0) as control:
        while True:
            count = control.count
            verdict = read_directory()["verdicts"].get(str(number))
            if isinstance(verdict, int):
                return verdict
            if verdict:
                raise UserError(f"the broker refuses the world: {verdict}")
            control.wait_past(count)


def serve(terms: Terms, on_ready: Callable[[str], None]) -> None:
    """Until a signal ends the process, and with it the offer and the stand-ins."""
    directory, user = read_directory(), terms.user
    if unknown := set(terms.allowed) - directory["channels"].keys():
        known = ", ".join(directory["channels"])
        raise UserError(f"there is no other VM {min(unknown)!r}; the broker knows {known}")
    command = [stand_in_program(), user.pw_uid, user.pw_gid, terms.root]
    command += ["ro" if terms.read_only else "rw", *os.getgrouplist(user.pw_name, user.pw_gid)]
    with _claim_offer() as offer:
        world = _ask_broker(offer, terms.name)
        for vm, channel in directory["channels"].items():
            door = _Door(channel, world, list(map(str, command)) if vm in terms.allowed else None)
            threading.Thread(target=door.keep, daemon=True).start()
        on_ready(f"{directory['vm']}/{terms.name}")
        threading.Event().wait()
