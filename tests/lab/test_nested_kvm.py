"""The lab's KVM path, on the AMD-V that QEMU emulates: a lab inside a lab."""

import json

import pytest
from in_guest import SYSFS

pytestmark = [pytest.mark.soak, pytest.mark.default_cpu]

SECONDS = 1800
COPIED_BYTES = 5000
# The inner kernel tries AMD's performance counters, which QEMU does not emulate.
NO_COUNTERS = r"Unhandled WRMSR\(0xc001000[0-7]\)"
INSIDE = f"""
dmesg | grep -o 'Hypervisor detected: .*'
ubypass run --eager dd if=/dev/zero of=/dev/null bs=1 count={COPIED_BYTES} status=none
cat {SYSFS}/stats/bypassed
"""


def test_the_lab_takes_kvm_where_there_is_one_and_accelerates_under_it(boot):
    outer = boot(kernel="6.12", cpu="max", pti=False, cpus=1, memory_mib=3072, start=False)
    ask = "import json, ub_eval.lab as l; print(json.dumps(l.LabConfig().uses_kvm))"
    try:
        assert json.loads(outer.run(["python", "-c", ask], check=True).stdout) is False
        outer.run("modprobe kvm_amd", check=True)
        # Under the AMD-V of Debian 12's QEMU, the inner kernel finds XSAVE's sizes wrong and warns.
        options = ["--kernel=6.12", "--cpus=1", "--memory=1024", "--append=noxsave"]
        lab = ["ubypass", "lab", *options, "--"]
        command = [*lab, "sh", "-ec", INSIDE]
        said = outer.run(command, timeout=SECONDS, check=True, allow_log=NO_COUNTERS).stdout
    finally:
        outer.kill()
    hypervisor, bypassed = said.splitlines()
    assert hypervisor == "Hypervisor detected: KVM"
    assert int(bypassed) > 0.95 * 2 * COPIED_BYTES
