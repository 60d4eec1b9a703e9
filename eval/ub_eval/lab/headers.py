"""Unpacks a Debian kernel's headers with their own compiler, so that they build on any host."""

import os
import re
from pathlib import Path

from ub_daemon.cache import cache_folder
from ub_eval.lab import debian

_BUILD_TOOLS = ("pahole", "libelf1", "libssl3")  # what linux-kbuild depends on
_WRAPPER = Path(__file__).with_name("wrapper.sh.in").read_text()


def _wrap_programs(folder: Path, toolchain: Path) -> None:
    """Makes each run on the toolchain's C library, which may be newer than the host's."""
    loader = next(toolchain.glob("**/x86_64-linux-gnu/ld-linux-x86-64.so.2"))
    for path in list(folder.rglob("*")):
        if path.is_symlink() or not path.is_file() or ".so" in path.name:
            continue
        with path.open("rb") as file:
            if b"/lib64/ld-linux-x86-64.so.2\0" not in file.read(4096):
                continue
        path.rename(f"{path}.elf")
        to_top, to_loader = (os.path.relpath(place, path.parent) for place in (toolchain, loader))
        path.write_text(_WRAPPER.format(toolchain=to_top, loader=to_loader, name=path.name))
        path.chmod(0o755)


def _toolchain(suite: str, compiler: str) -> Path:
    root = cache_folder("toolchains") / f"{suite}-{compiler}"

    def fetch() -> str:
        plan = debian.apt(suite, "apt-get", "--simulate", "install", compiler, *_BUILD_TOOLS)
        debian.unpack(suite, re.findall(r"^Inst (\S+)", plan, re.MULTILINE), root)
        _wrap_programs(root, root)
        return suite

    debian.fetch_once(root, fetch)
    return root


def headers_folder(root: Path, release: str) -> Path:
    return root / f"usr/src/linux-headers-{release}"


def unpack_headers(suite: str, release: str, root: Path) -> str:
    """Returns the release. The packages expect to sit at /, and are made to work under `root`."""
    headers = headers_folder(root, release)
    parts = debian.dependencies(suite, headers.name, r"linux-(?:headers|kbuild)-\S+")
    debian.unpack(suite, [headers.name, *parts], root)
    variables = (headers / ".kernelvariables").read_text()
    toolchain = _toolchain(suite, re.findall(r"gcc-\d+", variables)[0])
    _wrap_programs(next(root.glob("usr/lib/linux-kbuild-*")), toolchain)
    (headers / "Makefile").write_text(
        "lab_root := $(realpath $(dir $(realpath $(lastword $(MAKEFILE_LIST))))../../..)\n"
        f"export PATH := $(lab_root)/{os.path.relpath(toolchain, root)}/usr/bin:$(PATH)\n"
        + (headers / "Makefile").read_text().replace("/usr/src/", "$(lab_root)/usr/src/")
    )
    return release
