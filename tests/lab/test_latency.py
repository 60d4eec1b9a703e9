"""Interrupts are off during a slice. On the instruction clock its length is an exact count."""

import pytest
from in_guest import SYSFS, run_watched, shell, stats

from ub_eval.experiments.slice_time import QUANTUM, SLICE_NS
from ub_eval.lab import LabConfig
from ub_eval.measure.target import guest_target, start_ubypass
from ub_translator.format import MAX_DEBT, MAX_REP_BYTES

# Each runs 3 million instructions or more between two syscalls, 30 times.
LOOPS = {
    "short": "mov $2000000,%ecx; 2: dec %ecx; jnz 2b",
    "calls": "mov $800000,%ecx; 2: call 3f; dec %ecx; jnz 2b",
    "string": "mov $64,%edx; 2: lea area(%rip),%rdi; mov $60000,%ecx; rep stosb; dec %edx; jnz 2b",
}
PROGRAM = """
char area[60000];
asm(".text; .globl _start; _start: mov $30,%ebx; 1: mov $110,%eax; syscall; LOOP;"
    "dec %ebx; jnz 1b; mov $60,%eax; xor %edi,%edi; syscall; 3: ret");
"""


@pytest.fixture
def counting_guest(guest_slot):
    guest = guest_slot.get(LabConfig(clock="instructions", start=False))
    start_ubypass(guest_target(guest))
    yield guest
    guest.kill()


def test_a_long_path_goes_on_in_short_slices(counting_guest, compile_c):
    guest = counting_guest
    shell(guest, f"echo 1 >{SYSFS}/timing; echo 64 >{SYSFS}/trace_length")
    programs = [
        compile_c(PROGRAM.replace("LOOP", loop), "-static", "-nostdlib") for loop in LOOPS.values()
    ]
    shell(guest, ["cat", *programs])
    shell(guest, f"echo {1 << 30} >{SYSFS}/budget")
    for name, program in zip(LOOPS, programs, strict=True):  # the longest slice is never reset
        run = run_watched(guest, str(program))
        assert run.status == 0 and run.counts["bypassed"] >= 28, run.counts
        stretch = QUANTUM + MAX_DEBT + MAX_REP_BYTES * (name == "string")
        assert SLICE_NS <= stats(guest)["longest_slice_ns"] <= SLICE_NS + 2 * stretch, name

    shell(guest, f"echo {1 << 20} >{SYSFS}/budget")
    run = run_watched(guest, str(programs[0]))
    assert run.status == 0 and run.counts["exit.budget"] >= 28, run.counts
