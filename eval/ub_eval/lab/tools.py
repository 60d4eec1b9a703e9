"""The host programs that the lab relies on."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from ub_daemon.errors import UserError
from ub_daemon.sources import source_folder

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_PACKAGES = {
    "bochs-bin": "bochs",
    "busybox": "busybox-static",
    "depmod": "kmod",
    "go": "golang-go",
    "memcaslap": "libmemcached-tools",
    "modprobe": "kmod",
    "qemu-system-x86_64": "qemu-system-x86",
    "redis-benchmark": "redis-tools",
    "systemd-analyze": "systemd",
}


def lacking(what: str | Path, package: str) -> UserError:
    """A checkout can install all that the job needs at once, and without starting a service."""
    top = source_folder("lkm").parent
    jobs = top / "scripts/apt-packages.txt"
    job = jobs.exists() and re.search(rf"(?m)^(\w+):.* [+=]?{package}( |$)", jobs.read_text())
    command = f"make -C {top} setup-{job[1]}" if job else f"sudo apt install {package}"
    return UserError(f"this needs {what}: on Debian, run `{command}`")


def find_tool(name: str) -> str:
    """Looks in sbin too, which an ordinary user's PATH leaves out."""
    path = shutil.which(name, path=f"{os.environ.get('PATH', os.defpath)}:{SYSTEM_PATH}")
    if path is None:
        raise lacking(name, _PACKAGES.get(name, name))
    return path


def run_tool(name: str, *args: str | Path, cwd: Path | None = None, input: str = "") -> str:
    result = subprocess.run(
        [find_tool(name), *args],
        cwd=cwd,
        env=os.environ | {"LC_ALL": "C"},
        input=input,
        capture_output=True,
        text=True,
        errors="surrogateescape",
    )
    if result.returncode:
        raise UserError(f"{name} failed:\n{result.stderr.strip()}")
    return result.stdout
