"""The CD of a guest without 9p: copies of some of the host's files, and what Bochs boots."""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from ub_daemon.errors import UserError
from ub_eval.lab.config import LabConfig
from ub_eval.lab.environment import package_folders
from ub_eval.lab.initramfs import write_initramfs
from ub_eval.lab.kernels import Kernel
from ub_eval.lab.tools import find_tool, lacking, run_tool

MOST_GIB = 2
_LOADER = {
    "isolinux": Path("/usr/lib/ISOLINUX/isolinux.bin"),
    "syslinux-common": Path("/usr/lib/syslinux/modules/bios/ldlinux.c32"),
}
_FOLDERS = ("dev", "isolinux", "proc", "root", "run", "sys", "tmp", "var/cache", "var/tmp")
_SYSTEM_FILES = (
    *("/etc/group", "/etc/ld.so.cache", "/etc/nsswitch.conf", "/etc/os-release", "/etc/passwd"),
    *("/usr/lib/locale/C.utf8", "/usr/lib/x86_64-linux-gnu/libseccomp.so.2"),
    *("/bin/sh", "/usr/bin/awk", "/usr/bin/python3"),
)
_MORE_PACKAGES = ("busybox-static", "kmod", "mount", "procps")


def _with_links(path: Path) -> Iterator[Path]:
    """Each symbolic link on the way to a file, and then the file, all by their real names."""
    here = Path("/")
    for part in path.absolute().parts:
        here = here.parent if part == ".." else here / part
        if here.is_symlink():
            yield here
            *links, here = _with_links(here.parent / here.readlink())
            yield from links
    yield here


def _outermost(paths: Iterable[Path]) -> list[Path]:
    found = {step for path in paths if os.path.exists(path) for step in _with_links(path)}
    return sorted(path for path in found if found.isdisjoint(path.parents))


def _system_programs() -> list[Path]:
    """Those of the packages that every Debian system has, and of a few more."""
    listing = run_tool("dpkg-query", "--show", "--showformat=${Essential} ${binary:Package}\n")
    rows = (line.partition(" ") for line in listing.splitlines())
    packages = [name for essential, _, name in rows if essential == "yes" or name in _MORE_PACKAGES]
    files = run_tool("dpkg-query", "--listfiles", *packages)
    return list(map(Path, re.findall(r"^(?:/usr)?/s?bin/.+", files, re.MULTILINE)))


def _python() -> list[Path]:
    folders = (sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    scripts = Path(sysconfig.get_path("scripts"))
    return [
        *map(Path, (sys.executable, *folders)),
        *(scripts / name for name in ("python", "python3", "ubypass")),
        Path(sys.prefix, "pyvenv.cfg"),
        *package_folders(),
    ]


def _files_in(roots: Iterable[Path]) -> Iterator[Path]:
    """Gives up as soon as they are too large."""
    room = MOST_GIB << 30
    for root in roots:
        inside = [] if root.is_symlink() else os.walk(root)
        for path in (Path(folder, name) for folder, _, names in inside for name in names):
            room -= path.lstat().st_size
            if room < 0:
                raise UserError(
                    f"this guest gets a copy of {root}, which makes over {MOST_GIB} GiB: "
                    "run the lab from a smaller folder"
                )
            yield path
        yield root


def _is_linked(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file() and (".so" in path.name or os.access(path, os.X_OK)):
            with path.open("rb") as file:
                return file.read(4) == b"\x7fELF"
    return False


def _libraries(files: Iterable[Path]) -> list[Path]:
    # ldd fails if any program is static, and still lists the others.
    command = [find_tool("ldd"), *map(str, filter(_is_linked, files))]
    listing = os.fsdecode(subprocess.run(command, capture_output=True).stdout)
    return list(map(Path, re.findall(r"^\t(?:\S+ => )?(/.+) \(0x", listing, re.MULTILINE)))


def host_files(kernel: Kernel, extra: Iterable[Path]) -> list[Path]:
    """What the guest needs to run ubypass and shell scripts, with `extra` and its libraries."""
    wanted = [*extra, *map(Path, _SYSTEM_FILES), *_system_programs(), *_python()]
    if kernel.root:
        wanted.append(kernel.root / "lib/modules" / kernel.release)
    return _outermost([*wanted, *_libraries(_files_in(_outermost(wanted)))])


def _write_skeleton(root: Path) -> None:
    for folder in _FOLDERS:
        (root / folder).mkdir(parents=True)
        (root / folder).chmod(0o1777 if folder.endswith("tmp") else 0o755)
    root.chmod(0o755)


def _write_loader(boot: Path, kernel: Kernel, config: LabConfig, arguments: str) -> None:
    for package, file in _LOADER.items():
        if not file.exists():
            raise lacking(file, package)
        (boot / file.name).write_bytes(file.read_bytes())
    (boot / "linux").write_bytes(kernel.image.read_bytes())
    with (boot / "initrd").open("wb") as initramfs:
        write_initramfs(kernel, config, initramfs)
    (boot / "isolinux.cfg").write_text(f"default linux initrd=initrd {arguments}\n")


def write_disc(
    kernel: Kernel, config: LabConfig, arguments: str, files: Iterable[Path], disc: IO[bytes]
) -> None:
    with tempfile.TemporaryDirectory(prefix="ubypass-lab-") as skeleton:
        _write_skeleton(Path(skeleton))
        if is_booted := config.emulator == "bochs":
            _write_loader(Path(skeleton, "isolinux"), kernel, config, arguments)
        run_tool(
            "xorriso",
            *("-no_rc", "-report_about", "SORRY", "-stdio_sync", "off"),
            *("-outdev", f"stdio:/proc/{os.getpid()}/fd/{disc.fileno()}"),
            *("-map", skeleton, "/"),
            *(word for path in host_files(kernel, files) for word in ("-map", path, path)),
            *(("-boot_image", "isolinux", "dir=/isolinux") if is_booted else ()),
        )
