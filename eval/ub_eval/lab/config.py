"""What kind of guest to boot."""

import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ub_daemon.errors import UserError
from ub_daemon.host.ivshmem import SharedRegion

MIN_MEMORY_MIB = 256
MAX_CPUS = 64
_BOCHS_MOST_MIB = 2048
_BOCHS_MOST_CPUS = 8


@dataclass(frozen=True, kw_only=True)
class LabConfig:
    kernel: str | Path = "6.1"  # a Debian series or a built kernel tree
    emulator: Literal["qemu", "bochs"] = "qemu"
    cpu: str | None = None  # one of the emulator's models; by default, all that it can do
    pti: bool = True
    paging: Literal[4, 5] = 4
    clock: Literal["wall", "instructions"] = "wall"
    cpus: int | None = None  # 2, or 1 on the instruction clock and in Bochs
    memory_mib: int = 2048
    disk_mib: int | None = None  # a blank /dev/vda
    append: str = ""  # more kernel arguments
    rw: Sequence[Path] = ()  # host folders that keep the guest's writes
    copies: Sequence[Path] = ()  # for a guest without 9p, besides the current folder
    ivshmem: Sequence[tuple[SharedRegion, int]] = ()  # devices, and the position of each
    link: socket.socket | None = None  # the host's end of virtio port 2
    start: bool = True  # load the module and start the daemon

    def __post_init__(self) -> None:
        if not 1 <= self.cpu_count <= MAX_CPUS:
            raise UserError(f"the lab takes 1 to {MAX_CPUS} CPUs, not {self.cpus}")
        if self.clock == "instructions" and self.cpu_count != 1:
            raise UserError("the instruction clock is exact only with one CPU")
        if self.memory_mib < MIN_MEMORY_MIB:
            raise UserError(f"the guest needs at least {MIN_MEMORY_MIB} MiB of memory")
        if self.disk_mib is not None and self.disk_mib < 1:
            raise UserError("the disk must be at least 1 MiB")
        for folder in self.writable_folders:
            if not folder.is_dir():
                raise UserError(f"cannot share {folder}: it is not a folder")
            if folder == Path("/"):
                raise UserError("cannot share all of / for writing: name a folder in it")
        for path in self.copies:
            if not os.path.exists(path):
                raise UserError(f"cannot copy {path}: there is no such file")
        if self.emulator == "bochs":
            self._check_for_bochs()

    def _check_for_bochs(self) -> None:
        lacking = {
            "5-level paging": self.paging == 5,
            "an instruction clock": self.clock == "instructions",
            "a scratch disk": self.disk_mib,
            "shared memory": self.ivshmem,
            "a second virtio port": self.link,
            "folders shared for writing": self.rw,
            f"over {_BOCHS_MOST_MIB} MiB of memory": self.memory_mib > _BOCHS_MOST_MIB,
            f"over {_BOCHS_MOST_CPUS} CPUs": self.cpu_count > _BOCHS_MOST_CPUS,
        }
        for what, is_wanted in lacking.items():
            if is_wanted:
                raise UserError(f"only QEMU's guests can have {what}")

    @property
    def cpu_count(self) -> int:
        if self.cpus is not None:
            return self.cpus
        return 1 if self.clock == "instructions" or self.emulator == "bochs" else 2

    @property
    def uses_kvm(self) -> bool:
        """/dev/kvm can exist on a CPU that cannot run a guest, so the CPU's flags decide."""
        flags = set(Path("/proc/cpuinfo").read_text().split())
        return (
            self.emulator == "qemu"
            and self.clock == "wall"
            and self.cpu is None  # KVM would show the host's vendor and need its features
            and not flags.isdisjoint({"vmx", "svm"})
            and (self.paging == 4 or "la57" in flags)
            and os.access("/dev/kvm", os.R_OK | os.W_OK)
        )

    @property
    def has_racing_cpus(self) -> bool:
        """QEMU emulates each CPU on its own thread, with flaws that docs/lab.md describes."""
        return self.emulator == "qemu" and self.cpu_count > 1 and not self.uses_kvm

    @property
    def writable_folders(self) -> list[Path]:
        """Sorted, so that a folder is mounted before those inside it."""
        return sorted({Path(folder).resolve() for folder in self.rw})
