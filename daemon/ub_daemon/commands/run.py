"""Runs a command accelerated, passing on its input, its signals and its exit status."""

import errno
import os
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from ub_daemon import runtime
from ub_daemon.arguments import add_command, command_of, find_user
from ub_daemon.errors import UsageError, UserError
from ub_daemon.host import child
from ub_daemon.module.gain import in_full
from ub_daemon.module.sysfs import Module, Totals
from ub_daemon.output import notice, share


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION...] -- CMD [ARG...]"
    parser.epilog = (
        f"The exit status is CMD's, {child.CANNOT_RUN} if it cannot be run, "
        f"or {child.NOT_FOUND} if it is not found."
    )
    add = parser.add_argument
    add("--eager", action="store_true", help="treat every syscall as hot; wait for translations")
    add("--report", metavar="FILE", help="write the counts of CMD and its children as JSON")
    add("--summary", action="store_true", help="print the counts to standard error at the end")
    add("--user", help="run CMD as this user, given by name or number")
    add_command(parser)


def _warn_if_idle(module: Module) -> None:
    if not module.read_int("enabled"):
        notice("acceleration is off, so the command runs as usual")
    elif (pid := runtime.daemon_pid()) is None:
        notice("the daemon is not running, so the command runs as usual")
    elif runtime.is_frozen(pid):
        notice("the daemon has been stopped, so nothing new is translated")


def _summary(totals: Totals) -> str:
    leading = sorted(totals.exits.items(), key=lambda item: -item[1])
    exits = ", ".join(f"{reason} {count:,}" for reason, count in leading if count)
    return (
        f"bypassed {totals.bypassed:,} of {totals.syscalls:,} syscalls "
        f"({share(totals.bypassed, totals.syscalls)}); hand-backs: {exits or 'none'}"
    )


def run(args: Namespace) -> int:
    if not (command := command_of(args)):
        raise UsageError("name a command, as in `ubypass run -- dd if=/dev/zero of=/dev/null`")
    user = None if args.user is None else find_user(args.user)
    module = runtime.loaded_module()
    if os.geteuid():
        raise UserError('running needs root: use `sudo ubypass run --user "$USER" -- CMD`')
    _warn_if_idle(module)

    with ExitStack() as files:
        # Opened first, so that a bad path is found before the command has run.
        report = args.report and files.enter_context(open(args.report, "w"))
        try:
            module.write("watch", "eager" if args.eager else "auto")
        except OSError as error:
            if error.errno != errno.ENOMEM or report:
                raise
            notice("memory is short, so the command runs as usual")
            child.replace_process(command, user)
        if not report and not args.summary:
            child.replace_process(command, user)
        status = child.supervise(command, user)
        if not module.loaded:
            raise UserError("the module was unloaded during the run, and the counts with it")
        totals = module.watched_totals()
        gain = module.watched_gain().report()
        if report:
            import json

            print(json.dumps(totals._asdict() | {"gain": gain}, indent=2), file=report)
        if args.summary:
            notice(f"{_summary(totals)}; CPU time saved: {in_full(gain)}")
    if status < 0:
        child.die_by(-status)
    return status
