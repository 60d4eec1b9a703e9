"""Builds the Debian package into a folder (default: dist). Needs neither root nor a network."""

import gzip
import shutil
import subprocess
import sys
import tempfile
import tomllib
from argparse import ArgumentParser
from importlib import import_module, metadata
from pathlib import Path

import shtab
from argparse_manpage.manpage import Manpage

from ub_daemon import __version__
from ub_daemon.cli import COMMANDS, ENTRY_POINT_GROUP

HERE = Path(__file__).resolve().parent
TOP = HERE.parent
LIBRARIES = ("capstone", "iced-x86", "keystone-engine", "prometheus-client", "pyelftools")
ONE_PYTHON_LIBRARIES = ("msgspec",)  # built for a single version of Python
PACKAGES = ("daemon/ub_daemon", "translator/ub_translator", "eval/ub_eval")
DEVELOPER_COMMANDS = ("bench", "demo", "lab")
MODULE_SOURCE = f"usr/src/ubypass-{__version__}"
PRIVATE = "usr/lib/ubypass"
UNWANTED = shutil.ignore_patterns("__pycache__", ".*")


def plugin_commands() -> dict[str, str]:
    project = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]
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


def write(path: Path, content: str | bytes, *, executable: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(0o755 if executable else 0o644)


def template(name: str, **fields: str) -> str:
    text = (HERE / name).read_text()
    for field, value in {"VERSION": __version__, **fields}.items():
        text = text.replace(f"@{field}@", value)
    return text


def add_module(root: Path) -> None:
    source = root / MODULE_SOURCE
    for folder in ("lkm", "kernel-hooks", "workloads"):
        shutil.copytree(TOP / folder, source / folder, ignore=UNWANTED)
    shutil.copy(TOP / "lkm/Kbuild", source)
    header = TOP / "lkm/fastcall/ubypass_fastcall.h"
    write(root / "usr/include" / header.name, header.read_bytes())
    write(source / "dkms.conf", template("dkms.conf"))


def add_python(root: Path) -> None:
    """The libraries are copied from this environment, so they are the ones that were tested."""
    private = root / PRIVATE
    for package in map(Path, PACKAGES):
        shutil.copytree(TOP / package, private / package.name, ignore=UNWANTED)
    (private / "ub_daemon/data").symlink_to(f"../../../../{MODULE_SOURCE}")
    for library in LIBRARIES + ONE_PYTHON_LIBRARIES:
        folder = private if library in LIBRARIES else private / sys.implementation.cache_tag
        for file in metadata.files(library) or ():
            if file.parts[0] != ".." and file.suffix not in (".pyc", ".a", ".h"):
                write(folder / file, file.read_binary())
    about = private / f"ubypass-{__version__}.dist-info"
    write(about / "METADATA", f"Metadata-Version: 2.1\nName: ubypass\nVersion: {__version__}\n")
    plugins = "".join(f"{name} = {module}\n" for name, module in plugin_commands().items())
    write(about / "entry_points.txt", f"[{ENTRY_POINT_GROUP}]\n{plugins}")
    write(root / "usr/bin/ubypass", template("launcher"), executable=True)


def add_service(root: Path) -> None:
    for unit in ("ubypass.service", "ubypass-module.service"):
        write(root / "lib/systemd/system" / unit, template(unit))
    write(root / "etc/ubypass/ubypass.toml", template("ubypass.toml"))


def add_help(root: Path) -> None:
    share = root / "usr/share"
    fields = {
        "project_name": "ubypass",
        "description": "make syscall-heavy programs faster without touching them",
        "version": __version__,
        "manual_title": "ubypass manual",
        "include": str(HERE / "manual-sections.man"),
    }
    manual = str(Manpage(whole_parser(), _data=fields, format="single-commands-section"))
    write(share / "man/man1/ubypass.1.gz", gzip.compress(manual.encode(), mtime=0))
    write(share / "bash-completion/completions/ubypass", shtab.complete(whole_parser(), "bash"))
    write(share / "zsh/vendor-completions/_ubypass", shtab.complete(whole_parser(), "zsh"))
    shutil.copytree(TOP / "docs", share / "doc/ubypass", ignore=UNWANTED)
    versions = "\n".join(
        f"{name} {metadata.version(name)}" for name in LIBRARIES + ONE_PYTHON_LIBRARIES
    )
    write(share / "doc/ubypass/copyright", template("debian/copyright", LIBRARIES=versions))


def add_control(root: Path) -> None:
    kibibytes = sum(path.lstat().st_size for path in root.rglob("*")) // 1024
    write(root / "DEBIAN/control", template("debian/control", SIZE=str(kibibytes)))
    write(root / "DEBIAN/conffiles", template("debian/conffiles"))
    for script in ("postinst", "prerm", "postrm"):
        write(root / "DEBIAN" / script, template(f"debian/{script}"), executable=True)


def build(folder: Path) -> Path:
    package = folder / f"ubypass_{__version__}_amd64.deb"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as stage:
        for add in (add_module, add_python, add_service, add_help, add_control):
            add(Path(stage))
        subprocess.run(["chmod", "-R", "u+w,go-ws,a+rX", stage], check=True)
        command = ["dpkg-deb", "--root-owner-group", "-Zgzip", "--build", stage, str(package)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return package


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if len(sys.argv) > 1 else TOP / "dist"))
