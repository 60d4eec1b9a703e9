"""What a machine's times are worth."""

from collections.abc import Collection
from typing import Literal

Kind = Literal["hardware", "emulated", "instructions"]
# The lab says so in the kernel's arguments, since an emulator can bear a real CPU's name.
INSTRUCTION_CLOCK = "lab.clock=instructions"
EMULATED_CLOCK = "lab.clock=emulated"


def kind_of_clock(cpu_model: str, kernel_arguments: Collection[str]) -> Kind:
    if INSTRUCTION_CLOCK in kernel_arguments:
        return "instructions"
    is_emulated = EMULATED_CLOCK in kernel_arguments or "QEMU TCG" in cpu_model
    return "emulated" if is_emulated else "hardware"
