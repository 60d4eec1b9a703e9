"""Other kernels, and what `doctor` says of a machine against what the kernel then does."""

import json
import re

import pytest
from in_guest import PROGRAMS, SYSFS, run_watched, shell, stats
from test_mitigations import SUMMER

from ub_daemon import __version__
from ub_daemon.errors import UserError
from ub_daemon.module.kbuild import build_one_file
from ub_daemon.sources import source_folder
from ub_eval.lab.kernels import find_kernel, installed_kernel


def problems(guest):
    findings = json.loads(guest.run("ubypass doctor --json").stdout)["findings"]
    return {found["check"] for found in findings if found["level"] == "problem"}


def test_the_module_has_the_version_of_the_package():
    assert f'UB_VERSION "{__version__}"' in (source_folder("lkm") / "base/version.h").read_text()


def test_the_installed_kernel_is_found_or_the_lack_is_named(tmp_path):
    debian = find_kernel("6.1")
    assert installed_kernel(debian.root, debian.release).image == debian.image
    with pytest.raises(UserError, match=r"vmlinuz-6\.99, is missing"):
        installed_kernel(tmp_path, "6.99")


@pytest.mark.parametrize(
    "kernel", ["6.1-cloud", pytest.param("6.12-cloud", marks=pytest.mark.soak)]
)
def test_the_cloud_flavour_accelerates(boot, compile_c, kernel, monkeypatch):
    program = compile_c(SUMMER, "-static", "-nostdlib")
    monkeypatch.chdir(program.parent)
    guest = boot(kernel=kernel)
    assert "cloud" in shell(guest, "uname -r")
    run = run_watched(guest, f"{program} >/run/sum")
    assert run.status == 0 and run.counts["bypassed"] > 19_000
    guest.kill()


@pytest.mark.soak
def test_a_real_time_kernel_is_refused(boot):
    guest = boot(kernel="6.1-rt", start=False)
    assert "options" in problems(guest)
    result = guest.run("ubypass start", allow_log="cannot run here")
    assert result.returncode == 1 and "PREEMPT_RT" in result.stderr


@pytest.mark.soak
def test_doctor_is_right_about_livepatches_yama_and_lockdown(boot, compile_c):
    """One guest for all three, since the last two cannot be undone."""
    patcher = build_one_file(PROGRAMS / "patcher.c", find_kernel("6.12").headers)
    first, second = (
        compile_c(SUMMER.replace("$1,", f"${n},", 1), "-static", "-nostdlib") for n in (7, 8)
    )
    guest = boot(kernel="6.12", append="isolcpus=1")
    try:
        assert "busy" in guest.run(f"insmod {patcher}").stderr
        shell(guest, f"echo 0 >{SYSFS}/enabled; insmod {patcher}")
        assert guest.run(f"echo 1 >{SYSFS}/enabled").returncode
        assert "hook" in problems(guest)
        shell(guest, f"rmmod patcher; echo 1 >{SYSFS}/enabled")

        for scope, program in ((2, first), (3, second)):
            shell(guest, f"echo {scope} >/proc/sys/kernel/yama/ptrace_scope")
            was_accelerated = run_watched(guest, f"{program} >/dev/null").counts["bypassed"] > 0
            assert was_accelerated == ("ptrace" not in problems(guest)) == (scope == 2)

        shell(guest, f"echo 0 >{SYSFS}/enabled; mount -t securityfs none /sys/kernel/security")
        shell(guest, "echo confidentiality >/sys/kernel/security/lockdown")
        assert guest.run(f"echo 1 >{SYSFS}/enabled").returncode
        assert "lockdown" in problems(guest)
    finally:
        guest.kill()


@pytest.mark.soak
def test_loading_images_leaves_an_isolated_cpu_alone(boot):
    def calls_to_isolated_cpu():
        return int(re.search(r"CAL: +\d+ +(\d+)", shell(guest, "cat /proc/interrupts"))[1])

    guest = boot(kernel="6.12", append="isolcpus=1")
    calls, images = calls_to_isolated_cpu(), stats(guest)["images_loaded"]
    assert run_watched(guest, "ls -l /usr >/dev/null").counts["bypassed"] > 0
    images = stats(guest)["images_loaded"] - images
    assert images > 20
    assert calls_to_isolated_cpu() - calls < images / 4
