"""Estimates what a program would gain, by watching it run without the module."""

import json
import os
import pwd
import shutil
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from ub_daemon.arguments import add_command, command_of, find_user, within
from ub_daemon.errors import UsageError, UserError
from ub_daemon.estimate import access, session
from ub_daemon.estimate.answer import Answer
from ub_daemon.estimate.verdict import Verdict
from ub_daemon.host import child, procfs
from ub_daemon.host.checks import Host
from ub_daemon.host.costs import Timer, has_filter
from ub_daemon.output import add_json_flag, notice, print_json, printable

_SECONDS = 30


def configure(parser: ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s [--report FILE] [--json] [--user USER] -- CMD [ARG...]\n"
        "       %(prog)s [--report FILE] [--json] [--seconds N] --pid PID"
    )
    parser.epilog = (
        "Without root the answer is a lower bound. CMD runs once. The answer goes to standard "
        f"error, and the exit status is CMD's, {child.CANNOT_RUN} if it cannot be run, or "
        f"{child.NOT_FOUND} if it is missing."
    )
    add = parser.add_argument
    add("--pid", type=int, help="watch this running process and its descendants")
    longest = f"the longest watch of PID (default: {_SECONDS})"
    add("--seconds", type=float, action=within(0.001, 3600), metavar="N", help=longest)
    add("--report", metavar="FILE", help="also write the answer there as JSON")
    add("--user", help="as root, run CMD as this user, given by name or number")
    add_json_flag(parser)
    add_command(parser)


def _command(args: Namespace) -> list[str]:
    command = command_of(args)
    if bool(command) == (args.pid is not None):
        raise UsageError("name either a command, as in `ubypass estimate -- ls -R`, or a --pid")
    if args.seconds is not None and command:
        raise UsageError("--seconds goes with --pid; a command is watched until it ends")
    if args.pid is not None and args.pid <= 0:
        raise UsageError(f"--pid takes a positive number, not {args.pid}")
    if command and not shutil.which(command[0]):
        exists = os.sep in command[0] and os.path.exists(command[0])
        cause = "it is not an executable file" if exists else "no such command"
        error = UserError(f"cannot run {printable(command[0])}: {cause}")
        error.status = child.CANNOT_RUN if exists else child.NOT_FOUND
        raise error
    return command


def _user(args: Namespace) -> pwd.struct_passwd | None:
    if args.user is None:
        return None
    if args.pid is not None:
        raise UsageError("--user goes with a command, not with --pid")
    if os.geteuid():
        raise UserError("--user needs root: use sudo")
    return find_user(args.user)


def _judge(watched: session.Watched) -> Verdict:
    stretches = watched.observer.ledger.stretches
    return Verdict.of(stretches, filtered=has_filter(), least_calls=watched.transfers)


def run(args: Namespace) -> int:
    command, user, host = _command(args), _user(args), Host()
    access.check_kernel()
    timer, perf = Timer(host), access.try_perf()
    pid = None if command else access.check_process(args.pid)
    name = f"{procfs.process_stat(pid).name} (pid {pid})" if pid else Path(command[0]).name
    if host.text("sys/kernel/ubypass/enabled") == "1":
        notice("ubypass is on, which distorts this; `sudo ubypass top` shows what it gains")

    with ExitStack() as files:
        # Opened first, so that a bad path is found before the command has run.
        report = args.report and files.enter_context(open(args.report, "w"))
        if pid:
            seconds = args.seconds or _SECONDS
            watched = session.watch_process(
                pid, timer, perf.tracepoint, seconds, lambda so_far: _judge(so_far).is_settled
            )
        else:
            watched = session.watch_command(command, user, timer, perf.tracepoint)
        verdict, seconds = _judge(watched), watched.observer.seconds
        try:
            totals = verdict.totals
            if watched.exited_early:
                exited = f"{printable(name)} exited after {seconds:.1f} s"
                if totals.cpu_ns == totals.unseen_ns:
                    raise UserError(f"{exited}, before it could be measured")
                notice(f"{exited}; the estimate is for that time")
            access.check_refusals(watched.observer.family, totals.unseen_ns, totals.cpu_ns)
        except UserError as error:
            if report:
                print(json.dumps({"error": str(error)}), file=report)
            if command:  # it has run, so its status still passes through
                error.status = child.shell_status(watched.status)
            raise
        answer = Answer(
            name=name,
            pid=pid,
            command=command,
            seconds=seconds,
            verdict=verdict,
            host=host,
            perf_obstacle=perf.obstacle,
        )
        if report:
            print(json.dumps(answer.as_json(), indent=2), file=report)
    if args.json:
        print_json(answer.as_json())
    else:
        print(*answer.lines(), sep="\n", file=sys.stdout if pid else sys.stderr, flush=True)
    if watched.status < 0 and command:
        child.die_by(-watched.status)
    return child.shell_status(watched.status)
