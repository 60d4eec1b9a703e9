"""Writes what is derived from the commands into a folder: help, completions and entry points."""

import sys
import tomllib
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

import shtab
from argparse_manpage.manpage import Manpage

from ub_daemon import __version__
from ub_daemon.cli import COMMANDS, ENTRY_POINT_GROUP

HERE = Path(__file__).resolve().parent
DEVELOPER_COMMANDS = ("bench", "demo", "lab")


def plugin_commands() -> dict[str, str]:
    project = tomllib.loads((HERE.parent / "pyproject.toml").read_text())["project"]
    plugins = project["entry-points"][ENTRY_POINT_GROUP]
    return {name: module for name, module in plugins.items() if name not in DEVELOPER_COMMANDS}


def whole_parser() -> ArgumentParser:
    """All the commands in one parser, as the generators want them."""
    description = (
        "A kernel module finds hot syscalls. A daemon translates the code between them into "
        "sandboxed code, which the module verifies and runs without returning to user mode."
    )
    parser = ArgumentParser(prog="ubypass", description=description)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    modules = {name: f"ub_daemon.commands.{name}" for name in COMMANDS} | plugin_commands()
    for name, module_name in modules.items():
        module = import_module(module_name)
        summary = COMMANDS.get(name) or (module.__doc__ or "").partition("\n")[0]
        module.configure(commands.add_parser(name, help=summary, description=module.__doc__))
    return parser


def manual() -> str:
    fields = {
        "project_name": "ubypass",
        "description": "make syscall-heavy programs faster without touching them",
        "version": __version__,
        "manual_title": "ubypass manual",
        "include": str(HERE / "manual-sections.man"),
    }
    return str(Manpage(whole_parser(), _data=fields, format="single-commands-section"))


def main(folder: Path) -> None:
    about = f"ubypass-{__version__}.dist-info"
    plugins = "".join(f"{name} = {module}\n" for name, module in plugin_commands().items())
    files = {
        "ubypass.1": manual(),
        "bash/ubypass": shtab.complete(whole_parser(), "bash"),
        "zsh/_ubypass": shtab.complete(whole_parser(), "zsh"),
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: ubypass\nVersion: {__version__}\n",
        f"{about}/entry_points.txt": f"[{ENTRY_POINT_GROUP}]\n{plugins}",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
