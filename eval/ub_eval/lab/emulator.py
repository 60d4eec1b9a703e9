"""What the lab asks of an emulator's process, and what QEMU and Bochs share."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from ub_daemon.host.clock import EMULATED_CLOCK, INSTRUCTION_CLOCK
from ub_eval.lab.config import LabConfig
from ub_eval.lab.kernels import Kernel
from ub_eval.lab.tools import find_tool

_KERNEL_ARGUMENTS = (
    "loglevel=5 printk.devkmsg=on no_console_suspend",
    # Trouble ends the guest. A panic prints each CPU's stack and the whole log.
    "panic=-1 panic_print=0x60 oops=panic softlockup_panic=1 unknown_nmi_panic",
    "sysctl.kernel.panic_on_rcu_stall=1 sysctl.kernel.hung_task_panic=1",
    # On a busy host these checks fail, and the vDSO would stop using rdtsc.
    "tsc=reliable no_timer_check",
    "cryptomgr.notests",
)


def command_line(config: LabConfig, *own_arguments: str) -> str:
    emulated = INSTRUCTION_CLOCK if config.clock == "instructions" else EMULATED_CLOCK
    clock = [] if config.uses_kvm else [emulated]
    pti = f"pti={'on' if config.pti else 'off'}"
    return " ".join([*own_arguments, *_KERNEL_ARGUMENTS, pti, *clock, config.append])


def _lines(file: IO[bytes]) -> list[str]:
    file.seek(0)
    return file.read().decode(errors="replace").splitlines()


class Emulator:
    """A running emulator. Its files have no names, so nothing is left behind however it ends."""

    boot_seconds = 120
    resumed = False  # from a snapshot, in which init is ready for its settings
    upsets_boot = False  # its own flaws make the kernel warn before init starts
    port: socket.socket

    def __init__(self, kernel: Kernel, config: LabConfig, files: Sequence[Path]) -> None:
        self._inherited: list[int] = []
        with ExitStack() as self._resources:
            self._console, console_path = self._scratch_file()
            self._messages, _ = self._scratch_file()
            self._start(kernel, config, files, console_path)
            self._resources = self._resources.pop_all()

    def _start(self, kernel: Kernel, config: LabConfig, files: Sequence[Path], log: str) -> None:
        """Calls `_spawn` and sets `port`. The guest's console goes to `log`."""
        raise NotImplementedError

    def _scratch_file(self, text: str = "") -> tuple[IO[bytes], str]:
        file = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        os.write(file.fileno(), text.encode())
        self._inherited.append(file.fileno())
        return file, f"/proc/self/fd/{file.fileno()}"

    def _spawn(self, command: Sequence[str], env: dict[str, str] | None = None) -> None:
        self._process = subprocess.Popen(
            [find_tool("setpriv"), "--pdeathsig", "KILL", *command],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=self._messages,
            stderr=self._messages,
            pass_fds=self._inherited,
            start_new_session=True,  # Ctrl-C is for the lab to handle
        )
        self._resources.callback(self._process.wait)
        self._resources.callback(self._process.kill)

    def save_snapshot(self) -> None:
        """Saves the guest for later boots, if the emulator can."""

    def forget_snapshot(self) -> None:
        """Makes the next boot start from the beginning."""

    def force_panic(self) -> bool:
        """Makes a stuck kernel print where each CPU is. False if the emulator cannot."""
        return False

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def console_lines(self) -> list[str]:
        return _lines(self._console)

    def messages(self) -> list[str]:
        return _lines(self._messages)

    def close(self) -> None:
        self._resources.close()
