"""Builds the guest's initramfs: busybox, the drivers that reach the host's files, and the agent."""

import hashlib
import lzma
import math
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import IO

from ub_daemon.cache import GCC, compiled
from ub_daemon.module.kbuild import build_one_file
from ub_eval.lab.config import LabConfig
from ub_eval.lab.kernels import Kernel
from ub_eval.lab.tools import find_tool, run_tool

_HERE = Path(__file__).parent
STALE_BREAKPOINTS = _HERE / "stale_breakpoints.c"
STEADY_CLOCK = _HERE / "steady_clock.c"
_DISC_DRIVERS = ("ata_piix", "sr_mod", "isofs")
_FOLDERS = ("bin", "changes", "dev", "drivers", "host", "proc", "root", "sys")


def write_initramfs(kernel: Kernel, config: LabConfig, archive: IO[bytes]) -> str:
    """Returns a digest of the files in the archive."""
    with tempfile.TemporaryDirectory(prefix="ubypass-lab-") as scratch:
        root = Path(scratch, "root")
        for folder in _FOLDERS:
            (root / folder).mkdir(parents=True)
        shutil.copy(find_tool("busybox"), root / "bin/busybox")
        shutil.copy(
            compiled("agents/agent", (*GCC, "-static", "-s"), [_HERE / "agent.c"]), root / "agent"
        )
        shutil.copy(_HERE / "init.sh", root / "init")
        (root / "init").chmod(0o755)
        drivers = _drivers(kernel, config)
        if config.has_racing_cpus:
            drivers.insert(0, build_one_file(STALE_BREAKPOINTS, kernel.headers))
        if config.clock == "instructions" and kernel.has_9p:
            drivers.append(build_one_file(STEADY_CLOCK, kernel.headers))
        for order, driver in enumerate(drivers):
            code = driver.read_bytes()
            if driver.suffix == ".xz":  # far quicker here than in the guest
                code = lzma.decompress(code)
            elif driver.suffix == ".zst":
                code = subprocess.check_output([find_tool("zstd"), "-dc"], input=code)
            (root / f"drivers/{order:02}.ko").write_bytes(code)

        paths = sorted(root.rglob("*"))
        names = "\n".join(str(path.relative_to(root)) for path in paths)
        packed = Path(scratch, "archive")
        run_tool("cpio", "-o", "-H", "newc", "-R", "0:0", "-O", packed, cwd=root, input=names)
        archive.write(packed.read_bytes())
        archive.flush()
        return hashlib.sha256(b"".join(p.read_bytes() for p in paths if p.is_file())).hexdigest()


def init_settings(kernel: Kernel, config: LabConfig) -> bytes:
    """What init.sh reads from the port: a size, then that much shell script."""
    modules = str(kernel.root / "lib/modules" / kernel.release) if kernel.root else ""
    script = os.fsencode(
        f"now={math.ceil(time.time())}\n"
        f"release={shlex.quote(kernel.release)}\n"
        f"modules={shlex.quote(modules)}\n"
        f"headers={shlex.quote(str(kernel.headers))}\n"
        f"set -- {shlex.join(map(str, config.writable_folders))}\n"
    )
    return b"%d\n%b" % (len(script), script)


def _drivers(kernel: Kernel, config: LabConfig) -> list[Path]:
    """The module files to load, each after those it needs."""
    if kernel.root is None:
        return []
    is_qemu = config.emulator == "qemu"
    wanted = ["virtio_pci", "virtio_console"] if is_qemu else []
    wanted += ["9pnet_virtio", "9p"] if is_qemu and kernel.has_9p else _DISC_DRIVERS
    wanted += ["overlay", *(["virtio_blk"] if config.disk_mib else [])]
    where = ["--dirname", str(kernel.root), "--set-version", kernel.release]
    plan = run_tool("modprobe", *where, "--config", "/dev/null", "--show-depends", "--all", *wanted)
    steps = [line.strip().partition(" ") for line in plan.splitlines()]
    return list(dict.fromkeys(Path(path) for action, _, path in steps if action == "insmod"))
