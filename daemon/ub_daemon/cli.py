"""The `ubypass` command. It imports only the chosen command, to start quickly."""

import os
import signal
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from ub_daemon import __version__
from ub_daemon.errors import FAILED, UsageError, UserError
from ub_daemon.output import notice, print_json, printable

# Each name is a module in ub_daemon.commands with `configure(parser)` and `run(args)`.
COMMANDS = {
    "estimate": "say what a program would gain, without loading anything",
    "start": "load the module and start the daemon",
    "stop": "stop the daemon and unload the module",
    "status": "show the counters and the hot syscalls",
    "run": "run a command accelerated",
    "prepare": "translate a program ahead of its first run",
    "switch": "switch one process or service off or on",
    "compare": "measure one process or service both ways",
    "reload": "make the daemon read its settings again",
    "doctor": "check whether this machine can run ubypass, and would gain",
    "top": "watch processes and their hot syscalls",
    "explain": "say why a process is or is not accelerated",
    "inspect": "show original and translated code side by side",
    "fastcalls": "list the processes that have fastcalls",
    "crossvm": "run a program against another VM, or offer this one",
    "perf": "map perf's samples in translated code to the program's symbols",
}
ENTRY_POINT_GROUP = "ubypass.commands"
_VERSION = f"ubypass {__version__}"


class _CommandParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")


def _plugin_modules() -> dict[str, str]:
    """Commands from other packages. The first line of a module's docstring is its help."""
    from importlib.metadata import entry_points  # slow to import and to search

    return {entry.name: entry.module for entry in entry_points(group=ENTRY_POINT_GROUP)}


def _command_module(name: str) -> str | None:
    if name in COMMANDS:
        return f"ub_daemon.commands.{name}"
    return _plugin_modules().get(name)


def _main_parser() -> ArgumentParser:
    summaries = dict(COMMANDS)
    for name, module in sorted(_plugin_modules().items()):
        try:
            summaries[name] = (import_module(module).__doc__ or "").partition("\n")[0]
        except ModuleNotFoundError as error:
            summaries[name] = f"(needs {error.name}, which is not installed)"
    parser = ArgumentParser(
        prog="ubypass",
        description="Make syscall-heavy programs faster without touching them.",
        epilog="commands:\n" + "\n".join(f"  {name:10}{text}" for name, text in summaries.items()),
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=_VERSION)
    parser.add_argument(
        "command", metavar="COMMAND", choices=summaries, help="see `ubypass COMMAND --help`"
    )
    return parser


def _dispatch(argv: Sequence[str]) -> int:
    if list(argv) == ["--version"]:  # answered here, so that it loads no other package
        print(_VERSION)
        return 0
    module_name = _command_module(argv[0]) if argv else None
    if module_name is None:
        main_parser = _main_parser()
        if argv:
            main_parser.parse_args(argv[:1])  # exits with the help, the version or the mistake
        main_parser.print_help(sys.stderr)
        return 2

    return _run(f"ubypass {argv[0]}", module_name, argv[1:])


def _run(prog: str, module_name: str, arguments: Sequence[str]) -> int:
    command = import_module(module_name)
    parser = _CommandParser(prog=prog, description=command.__doc__)
    command.configure(parser)
    status: int = command.run(parser.parse_args(arguments))
    sys.stdout.flush()
    return status


def _report_error(message: str, argv: Sequence[str]) -> None:
    own_arguments = argv[: argv.index("--")] if "--" in argv else argv
    if "--json" in own_arguments:
        print_json({"error": message})
    else:
        notice(message)


def main(argv: Sequence[str] | None = None, *, tool: tuple[str, str] | None = None) -> int:
    """`tool` is the name and the module of a command that is started in another way."""
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names need not suit the locale
    try:
        return _run(*tool, argv) if tool else _dispatch(argv)
    except UserError as error:
        _report_error(str(error), argv)
        return error.status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # The reader left, as `| head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        place = f"{printable(str(error.filename))}: " if error.filename else ""
        _report_error(f"{place}{error.strerror or error}", argv)
        return FAILED
