"""The kernels that the lab can boot."""

import os
from dataclasses import dataclass
from pathlib import Path

from ub_daemon.cache import cache_folder
from ub_daemon.errors import UserError
from ub_eval.lab import debian
from ub_eval.lab.headers import headers_folder, unpack_headers
from ub_eval.lab.tools import run_tool

# Exact versions leave the archive; these names stay.
METAPACKAGES = {
    "6.1": ("bookworm", "linux-image-amd64"),
    "6.12": ("bookworm", "linux-image-6.12-amd64"),
    "latest": ("trixie-backports", "linux-image-amd64"),
}
_DEBIAN_KERNELS = {
    f"{series}{flavour}": (suite, package.replace("-amd64", f"{flavour}-amd64"))
    for series, (suite, package) in METAPACKAGES.items()
    for flavour in ("", "-cloud", "-rt")
}
INSTALLED = "installed"  # the one that this machine runs


@dataclass(frozen=True)
class Kernel:
    release: str
    image: Path
    headers: Path
    root: Path | None  # holds lib/modules; None when the lab's drivers are built in

    @property
    def has_9p(self) -> bool:
        """Without it, as in Debian's cloud flavour, the guest gets its files on a CD."""
        return "\nCONFIG_NET_9P_VIRTIO=" in (self.headers / ".config").read_text()


def find_kernel(name: str | Path) -> Kernel:
    """Takes a Debian series, which is fetched on first use, or the path of a built tree."""
    if name == INSTALLED:
        return installed_kernel()
    if str(name) not in _DEBIAN_KERNELS:
        return _built_kernel(Path(name))
    root = cache_folder("kernels") / name
    release = debian.fetch_once(root, lambda: _fetch(*_DEBIAN_KERNELS[str(name)], root))
    return Kernel(release, root / f"boot/vmlinuz-{release}", headers_folder(root, release), root)


def installed_kernel(root: Path = Path("/"), release: str = os.uname().release) -> Kernel:
    image, headers = root / f"boot/vmlinuz-{release}", root / f"lib/modules/{release}/build"
    if not os.access(image, os.R_OK):
        why = "is for root alone to read: use sudo" if image.exists() else "is missing"
        raise UserError(f"the running kernel's image, {image}, {why}")
    if not (headers / ".config").exists():
        raise UserError(f"there are no headers in {headers}: install linux-headers-{release}")
    return Kernel(release, image, headers, root)


def _built_kernel(tree: Path) -> Kernel:
    image = tree / "arch/x86/boot/bzImage"
    release = tree / "include/config/kernel.release"
    if not (image.is_file() and release.is_file()):
        raise UserError(
            f"unknown kernel {tree}: choose {', '.join([*_DEBIAN_KERNELS, INSTALLED])} "
            "or a built kernel tree that holds arch/x86/boot/bzImage"
        )
    return Kernel(release.read_text().strip(), image.resolve(), tree.resolve(), None)


def _fetch(suite: str, metapackage: str, root: Path) -> str:
    image = debian.dependencies(suite, metapackage, r"linux-image-\d\S+")[0]
    release = image.removeprefix("linux-image-")
    parts = debian.dependencies(suite, image, r"linux-(?:base|binary|modules)-\d\S+")
    debian.unpack(suite, [image, *parts], root)
    unpack_headers(suite, release, root)

    # Debian 12 has the modules in /lib and Debian 13 in /usr/lib, and each kmod looks in its own.
    if (root / "lib").exists():
        (root / "lib/modules").rename(root / "usr/lib/modules")
        (root / "lib").rmdir()
    (root / "lib").symlink_to("usr/lib")
    modules = root / "lib/modules" / release
    if (modules / "vmlinuz").exists():  # which newer packages copy as they are installed
        (root / "boot").mkdir(exist_ok=True)
        (modules / "vmlinuz").rename(root / f"boot/vmlinuz-{release}")
    for link in (modules / "build", modules / "source"):  # the guest mounts this folder elsewhere
        target = root / "usr/src" / link.readlink().name
        link.unlink()
        link.symlink_to(target)
    run_tool("depmod", "--basedir", root, release)
    return release
