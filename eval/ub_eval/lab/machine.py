"""The QEMU process."""

import os
import re
import socket
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from ub_daemon.errors import UserError
from ub_eval.lab.config import LabConfig
from ub_eval.lab.disc import write_disc
from ub_eval.lab.emulator import Emulator, command_line
from ub_eval.lab.initramfs import write_initramfs
from ub_eval.lab.kernels import Kernel
from ub_eval.lab.snapshots import remove_least_used, snapshot_path
from ub_eval.lab.tools import find_tool, run_tool

_QEMU = "qemu-system-x86_64"
_PANIC_SECONDS = 10
_SEND_SECONDS = 60


def _cpu_model(config: LabConfig) -> str:
    if config.cpu is None:
        return "max"
    listing = run_tool(_QEMU, "-cpu", "help").partition("Recognized CPUID flags")[0]
    models = re.findall(r"^(?:x86)? +(\S+)", listing, re.MULTILINE)
    if config.cpu not in models:
        raise UserError(f"QEMU has no CPU model {config.cpu!r}: `{_QEMU} -cpu help` lists them")
    return f"{config.cpu},check=off"  # or QEMU names each feature that it does not emulate


def _cpu_options(config: LabConfig) -> list[str]:
    cpu = f"{_cpu_model(config)},la57={'on' if config.paging == 5 else 'off'}"
    options = ["-accel", "kvm" if config.uses_kvm else "tcg", "-cpu", cpu]
    if config.clock == "instructions":
        options += ["-icount", "shift=0,sleep=off"]
    return [*options, "-smp", str(config.cpu_count), "-m", f"{config.memory_mib}M"]


def _share_options(tag: str, folder: Path, *, readonly: bool) -> list[str]:
    path = str(folder).replace(",", ",,")
    access = f"security_model=none,multidevs=remap,readonly={'on' if readonly else 'off'}"
    return [
        *("-fsdev", f"local,id={tag},path={path},{access}"),
        *("-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag}"),
    ]


class Machine(Emulator):
    def _start(self, kernel: Kernel, config: LabConfig, files: Sequence[Path], log: str) -> None:
        with ExitStack() as qemu_ends:
            self.port, guest_port = self._socket_pair(qemu_ends)
            self._monitor, guest_monitor = self._socket_pair(qemu_ends)
            initramfs, initramfs_path = self._scratch_file()
            digest = write_initramfs(kernel, config, initramfs)
            qemu = find_tool(_QEMU)
            arguments = command_line(config, "console=ttyS0 panic_on_warn=1")
            if config.has_racing_cpus:
                arguments += f" maxcpus=1 noreplace-smp lab_late_cpus={config.cpu_count - 1}"
            if not kernel.has_9p:
                arguments += " lab_disc=/dev/sr0"

            command = [
                *(qemu, "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot"),
                *_cpu_options(config),
                *("-kernel", str(kernel.image), "-initrd", initramfs_path),
                *("-append", arguments, "-serial", f"file:{log}"),
                *("-chardev", f"socket,id=monitor,fd={guest_monitor}", "-mon", "monitor"),
                *("-chardev", f"socket,id=agent,fd={guest_port}"),
                *("-device", f"virtio-serial-pci,max_ports={3 if config.link else 2}"),
                *("-device", "virtserialport,chardev=agent,nr=1"),
                *self._file_options(kernel, config, files),
            ]
            for index, (region, end) in enumerate(config.ivshmem):
                ours, theirs = self._socket_pair(qemu_ends)
                region.greet(ours, end)
                command += ["-chardev", f"socket,id=ivshmem{index},fd={theirs}"]
                command += ["-device", f"ivshmem-doorbell,chardev=ivshmem{index},vectors=1"]
            if config.link:
                self._inherited.append(config.link.fileno())
                command += ["-chardev", f"socket,id=link,fd={config.link.fileno()}"]
                command += ["-device", "virtserialport,chardev=link,nr=2"]
            if config.disk_mib:
                disk, disk_path = self._scratch_file()
                disk.truncate(config.disk_mib << 20)
                command += ["-drive", f"file={disk_path},format=raw,if=virtio,cache=unsafe"]

            self._snapshot = None
            if kernel.has_9p and not (config.uses_kvm or config.ivshmem or config.link):
                shaped_by = (Path(qemu), kernel.image, Path(__file__))
                self._snapshot = snapshot_path(config, digest + arguments, *shaped_by)
            incoming = self._incoming_options(qemu_ends)
            self.resumed = bool(incoming)
            self._spawn(command + incoming)

    def _file_options(self, kernel: Kernel, config: LabConfig, files: Sequence[Path]) -> list[str]:
        if kernel.has_9p:
            options = _share_options("host", Path("/"), readonly=True)
            for index, folder in enumerate(config.writable_folders):
                options += _share_options(f"rw{index}", folder, readonly=False)
            return options
        if config.rw:
            raise UserError(f"Linux {kernel.release} has no 9p, so it can share no folder")
        disc, path = self._scratch_file()
        write_disc(kernel, config, "", files, disc)
        return ["-drive", f"file={path},format=raw,media=cdrom"]

    def _socket_pair(self, qemu_ends: ExitStack) -> tuple[socket.socket, int]:
        ours, theirs = socket.socketpair()
        ours.settimeout(_SEND_SECONDS)
        self._inherited.append(qemu_ends.enter_context(theirs).fileno())
        return self._resources.enter_context(ours), theirs.fileno()

    def _incoming_options(self, qemu_ends: ExitStack) -> list[str]:
        if self._snapshot is None:
            return []
        try:
            state = qemu_ends.enter_context(self._snapshot.open("rb")).fileno()
        except FileNotFoundError:
            return []
        os.utime(state)
        self._inherited.append(state)
        return ["-incoming", f"fd:{state}"]

    def save_snapshot(self) -> None:
        """If this fails, later boots are only slower."""
        if self._snapshot is None:
            return
        partial = self._snapshot.with_suffix(f".{self._process.pid}")
        try:
            with partial.open("wb") as state:
                socket.send_fds(self._monitor, [b"getfd state\n"], [state.fileno()])
            self._monitor.sendall(
                b"migrate_set_parameter max-bandwidth 10G\nmigrate fd:state\ninfo status\ncont\n"
            )
            with self._monitor.makefile("rb") as replies:
                status = next((line for line in replies if b"VM status:" in line), b"")
            if b"postmigrate" in status:
                partial.replace(self._snapshot)
        finally:
            partial.unlink(missing_ok=True)
        remove_least_used()

    def forget_snapshot(self) -> None:
        if self._snapshot is not None:
            self._snapshot.unlink(missing_ok=True)

    def force_panic(self) -> bool:
        with suppress(ConnectionError, subprocess.TimeoutExpired):
            self._monitor.sendall(b"nmi\n")
            self._process.wait(_PANIC_SECONDS)
        return True
