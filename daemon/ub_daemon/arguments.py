"""Kinds of argument that several commands take."""

import pwd
from argparse import REMAINDER, Action, ArgumentParser, Namespace
from typing import Any

from ub_daemon.errors import UsageError, UserError
from ub_daemon.output import printable


def within(least: float, most: float) -> type[Action]:
    """The action of an option that takes a number."""

    class Within(Action):
        def __call__(self, parser: Any, args: Any, value: Any, option_string: Any = None) -> None:
            if not least <= value <= most:
                raise UsageError(f"{self.option_strings[-1]} takes {least} to {most}, not {value}")
            setattr(args, self.dest, value)

    return Within


def add_command(parser: ArgumentParser) -> None:
    parser.add_argument("command", nargs=REMAINDER, metavar="CMD", help="with its arguments")


def command_of(args: Namespace) -> list[str]:
    """Empty if none is named."""
    command: list[str] = args.command[1:] if args.command[:1] == ["--"] else args.command
    return command if command and command[0] else []


def find_user(name: str) -> pwd.struct_passwd:
    try:
        return pwd.getpwuid(int(name)) if name.isdecimal() else pwd.getpwnam(name)
    except KeyError:
        raise UserError(f"there is no user {printable(name)}") from None


def add_interval(parser: ArgumentParser, least: float, meaning: str) -> None:
    add, seconds, text = parser.add_argument, within(least, 3600), f"{meaning} (default: 1)"
    add("-d", "--interval", type=float, action=seconds, default=1, metavar="SECONDS", help=text)
