"""The Bochs process. It has Intel's AVX-512, IBT and VMX, but no virtio and no snapshots."""

import os
import re
import socket
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ub_daemon.errors import UserError
from ub_eval.lab.config import LabConfig
from ub_eval.lab.disc import write_disc
from ub_eval.lab.emulator import Emulator, command_line
from ub_eval.lab.errors import GuestFailure
from ub_eval.lab.kernels import Kernel
from ub_eval.lab.tools import find_tool

_BOCHS = "bochs-bin"
_DEFAULT_CPU = "corei7_skylake_x"
_CONNECT_SECONDS = 60
_KERNEL_ARGUMENTS = (
    "console=ttyS0,115200 lab_port=/dev/ttyS1 lab_disc=/dev/sr0",
    "sysctl.kernel.panic_on_warn=1",  # from init on: Bochs causes warnings before that
    "reboot=triple",  # which ends Bochs, where a reset would boot again
    "clearcpuid=fsrm,xsaves,xsavec",  # Bochs gets the compact XSAVE layout wrong
    "nokaslr init_on_alloc=0",  # for a quicker boot
)
_SETTINGS = Path(__file__).with_name("bochsrc.in").read_text()


def _cpu_model(config: LabConfig) -> str:
    said = subprocess.run([find_tool(_BOCHS), "--help", "cpu"], capture_output=True, text=True)
    models = re.findall(r"^[a-z]\w+$", said.stdout + said.stderr, re.MULTILINE)
    model = config.cpu or _DEFAULT_CPU
    if model not in models:
        raise UserError(f"Bochs has no CPU model {model!r}: `bochs --help cpu` lists them")
    return model


def _is_own(peer_port: int) -> bool:
    """Whether this user made the loopback connection that comes from that port."""
    sockets = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
    return any(s[1] == f"0100007F:{peer_port:04X}" and int(s[7]) == os.geteuid() for s in sockets)


class Bochs(Emulator):
    boot_seconds = 1800
    upsets_boot = True

    def _start(self, kernel: Kernel, config: LabConfig, files: Sequence[Path], log: str) -> None:
        cpu = _cpu_model(config)
        disc, disc_path = self._scratch_file()
        write_disc(kernel, config, command_line(config, *_KERNEL_ARGUMENTS), files, disc)
        # TCP is the one kind of serial line on which Bochs waits for the reader and loses nothing.
        with socket.create_server(("127.0.0.1", 0)) as listener:
            places = {"disc": disc_path, "console": log, "port": listener.getsockname()[1]}
            _, settings = self._scratch_file(_SETTINGS.format(cpu=cpu, config=config, **places))
            _, script = self._scratch_file("continue\nquit\n")  # Debian's starts in its debugger
            self._spawn([find_tool(_BOCHS), "-q", "-f", settings, "-rc", script], {"TERM": "vt100"})
            self.port = self._resources.enter_context(self._accept(listener))

    def _accept(self, listener: socket.socket) -> socket.socket:
        listener.settimeout(1)
        for _ in range(_CONNECT_SECONDS):
            with suppress(TimeoutError):
                port, (_, peer_port) = listener.accept()
                if _is_own(peer_port):
                    port.settimeout(self.boot_seconds)
                    return port
                port.close()
            if not self.running:
                break
        raise GuestFailure("\n".join(["Bochs did not start", *self.messages()]))
