"""run a command as root in a throw-away VM that sees this machine's files"""

import os
import shutil
import sys
import threading
import time
from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from ub_daemon.errors import UserError
from ub_eval.lab.config import LabConfig
from ub_eval.lab.errors import GuestFailure
from ub_eval.lab.guest import Guest
from ub_eval.lab.kernels import INSTALLED, METAPACKAGES
from ub_eval.lab.peers import Peers, peers

GUEST_FAILURE_STATUS = 125
_LONGEST_TIMEOUT = 10**7
_OFFER_SECONDS = 30
# Options that are fields of LabConfig as they stand, and take its defaults.
_PLAIN_FIELDS = ("emulator", "cpu", "paging", "clock", "cpus", "memory_mib", "disk_mib")


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION...] -- CMD [ARG...]"
    parser.epilog = (
        f"The exit status is CMD's, or {GUEST_FAILURE_STATUS} after a kernel warning, "
        "a crash or a timeout."
    )
    add = parser.add_argument
    kernels = ", ".join([*METAPACKAGES, "6.1-cloud", INSTALLED])
    add("--kernel", help=f"{kernels}, ... or a built tree (default: 6.1, or 6.12 in Bochs)")
    add("--emulator", choices=["qemu", "bochs"], help="Bochs is slow, but has AVX-512, IBT and VMX")
    add("--cpu", metavar="MODEL", help="QEMU's Skylake-Server or EPYC, Bochs's tigerlake, ...")
    add("--pti", choices=["on", "off"], default="on", help="page-table isolation (default: on)")
    add("--paging", type=int, choices=[4, 5], help="page-table levels (default: %(default)s)")
    add("--clock", choices=["wall", "instructions"], help="the second runs 1 ns an instruction")
    add("--cpus", type=int, metavar="N", help="default: 2, or 1 on the instruction clock or Bochs")
    add("--memory", type=int, dest="memory_mib", metavar="MIB", help="default: %(default)s")
    disk = "add a blank scratch disk, /dev/vda (default size: %(const)s)"
    add("--disk", type=int, nargs="?", const=1024, dest="disk_mib", metavar="MIB", help=disk)
    parser.set_defaults(**{name: getattr(LabConfig, name) for name in _PLAIN_FIELDS})
    add_many = partial(parser.add_argument_group("repeatable").add_argument, action="append")
    add_many("--append", default=[], metavar="ARGS", help="more kernel arguments")
    add_many("--rw", type=Path, default=[], metavar="DIR", help="keep the guest's writes under DIR")
    add_many("--copy", type=Path, default=[], metavar="PATH", help="for a guest that gets copies")
    add("--peer", metavar="SHELL", help="boot a second guest, which runs this in the background")
    add("--no-start", action="store_true", help="do not load the module or start the daemon")
    limit = "fail if CMD takes longer; 0 for no limit (default: %(default)s)"
    add("--timeout", type=float, default=900, metavar="SECONDS", help=limit)
    add("command", nargs=REMAINDER, metavar="CMD", help="the command and its arguments")


def _write(stream: BinaryIO, data: bytes) -> None:
    stream.write(data)
    stream.flush()


def _run_in_peer(both: Peers, script: str) -> None:
    """Its output goes to standard error. A peer that dies is left for the main guest to notice."""
    show = partial(_write, sys.stderr.buffer)
    try:
        with open(os.devnull) as nothing:
            both.peer.stream(script, stdin=nothing.fileno(), stdout=show, stderr=show, timeout=None)
    except (GuestFailure, OSError, ValueError):
        with suppress(ValueError, OSError):  # the lab is closing
            both.broker.forget("peer")


def _await_worlds(both: Peers, count: int) -> None:
    deadline = time.monotonic() + _OFFER_SECONDS
    while both.broker.count_worlds("peer") < count and time.monotonic() < deadline:
        time.sleep(0.1)


@contextmanager
def _boot(config: LabConfig, peer_script: str | None) -> Iterator[Guest]:
    if peer_script is None:
        with Guest(config) as guest:
            yield guest
        return
    with peers(config) as both:
        threading.Thread(target=_run_in_peer, args=(both, peer_script), daemon=True).start()
        try:
            _await_worlds(both, peer_script.count("crossvm serve"))
            yield both.main
            trouble = [record for record in both.peer.kernel_log if record.is_splat]
        finally:
            both.peer.kill()
        if trouble:
            raise GuestFailure(f"the peer's kernel warned: {trouble[0].text}")


def run(args: Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise UserError("name a command to run, as in `ubypass lab -- uname -r`")
    if not 0 <= args.timeout <= _LONGEST_TIMEOUT:
        raise UserError(f"--timeout takes 0 to {_LONGEST_TIMEOUT} seconds, not {args.timeout:g}")
    if any("selftest" in word for word in command):
        from ub_eval.selftest.session import build

        build()  # the guest would take minutes to compile its programs
    program = shutil.which(command[0])
    config = LabConfig(
        kernel=args.kernel or ("6.12" if args.emulator == "bochs" else LabConfig.kernel),
        pti=args.pti == "on",
        append=" ".join(args.append),
        rw=args.rw,
        copies=[*args.copy, *([Path(program)] if program else [])],
        start=not args.no_start,
        **{name: getattr(args, name) for name in _PLAIN_FIELDS},
    )
    try:
        with _boot(config, args.peer) as guest:
            status = guest.stream(
                command,
                stdin=sys.stdin.fileno(),
                stdout=partial(_write, sys.stdout.buffer),
                stderr=partial(_write, sys.stderr.buffer),
                timeout=args.timeout or None,
            )
    except GuestFailure as failure:
        print(f"ubypass: {failure}", file=sys.stderr)
        return GUEST_FAILURE_STATUS
    return status if status >= 0 else 128 - status
