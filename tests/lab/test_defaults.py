"""What keeps a machine safe when nothing has been configured."""

import json

import pytest
from in_guest import (
    SYSFS,
    as_user,
    build_caller,
    process_counts,
    run_watched,
    running,
    send_nmi_to_cpu_1,
    shell,
    space_of,
    stats,
    wait_for_calls,
    wait_until,
)

from ub_daemon.worker.protocol import WORKER_ID
from ub_eval.measure.target import guest_target

BARE = ("-static", "-nostdlib")
one_kernel = pytest.mark.parametrize("guest", ["6.1"], indirect=True)


def wait_for_verdict(guest, pid):
    """Whether it is accelerated."""

    def is_denied():
        return (space := space_of(guest, pid)) and space.denied

    wait_until(
        lambda: is_denied() or process_counts(guest, pid)["bypassed"] > 100, "a verdict", 240
    )
    return not is_denied()


@pytest.mark.soak_on("6.1")
def test_only_system_accounts_reach_ring_0(guest, compile_c):
    loop = f"{build_caller(compile_c)} e"
    for prefix, is_accelerated in {
        as_user(33): True,
        as_user(4321): False,
        as_user(65534): False,
    }.items():
        with running(guest, f"{prefix} {loop}") as pid:
            assert wait_for_verdict(guest, pid) == is_accelerated, prefix
            assert (space_of(guest, pid).images > 0) == is_accelerated


@one_kernel
def test_a_child_that_drops_root_is_judged_again(guest, compile_c):
    with running(guest, f"{build_caller(compile_c)} {'c' * 4000}fue") as parent:
        children = f"cat /proc/{parent}/task/{parent}/children"
        child = int(wait_until(lambda: shell(guest, children), "the child", 240))
        try:
            assert process_counts(guest, parent)["bypassed"] > 0
            wait_until(
                lambda: "\nUid:\t4321" in shell(guest, f"cat /proc/{child}/status"), "setuid"
            )
            assert not wait_for_verdict(guest, child)
            assert process_counts(guest, child)["bypassed"] < 3
            report = json.loads(guest.run(f"ubypass explain {child} -d 0.1 --json").stdout)
            assert report["verdict"] == "denied"
            assert "uid 4321 is no system account" in report["explanation"]
        finally:
            shell(guest, f"kill -KILL {child}")


def test_a_device_mapped_from_a_chain_ends_acceleration(guest, compile_c):
    run = run_watched(guest, f"{build_caller(compile_c)} ccmcccc")
    assert run.status == 0
    assert 990 < run.counts["bypassed"] < 1010


@one_kernel
def test_one_user_cannot_take_all_the_traces(guest, compile_c):
    """Each of the hog's processes holds one, and a user of this guest may have about 30."""
    caller, before = build_caller(compile_c, 710), stats(guest)["over_quota"]
    try:
        run_watched(guest, f"{caller} 1{'cf' * 40}p >/dev/null 2>&1 &")
        wait_until(lambda: stats(guest)["over_quota"] > before, "the hog's quota to be reached")
        with running(guest, f"{caller} 2ccccccp", "eager") as other:
            wait_for_calls(guest, other, 3000)
            assert space_of(guest, other).optimised
    finally:
        guest.run(f"{as_user(60001)} kill -KILL -1")


@one_kernel
def test_workers_have_their_own_account_and_see_no_file(guest, compile_c):
    with running(guest, f"{build_caller(compile_c)} cp", "eager") as pid:
        wait_for_calls(guest, pid, 500)
        worker = shell(guest, "busybox pidof ubypass-worker").split()[0]
        assert shell(guest, f"stat -c %u /proc/{worker}/task") == f"{WORKER_ID}\n"
        assert guest.run(f"{as_user(65534)} kill -0 {worker}").returncode
        assert guest.run(f"ls /proc/{worker}/root/etc").returncode


@pytest.mark.default_cpu  # it names its own, which has MDS and lacks ADX
def test_an_nmi_returns_into_a_slice_by_clearing_the_buffers(boot, compile_c):
    guest = boot(cpu="Haswell")
    turn = "mov $110,%eax; syscall; mov $9999,%ecx; 1: dec %ecx; jnz 1b"
    spinner = compile_c(f'void _start(void) {{ for (;;) asm("{turn}"); }}', *BARE)
    with running(guest, spinner, "eager") as pid:
        shell(guest, f"taskset -p 2 {pid}")
        wait_for_calls(guest, pid, 5000)

        def detours():
            send_nmi_to_cpu_1(guest)
            return stats(guest)["nmi_detours"]

        wait_until(lambda: detours() >= 3, "NMIs in a slice")
        bypassed = process_counts(guest, pid)["bypassed"]
        wait_until(lambda: process_counts(guest, pid)["bypassed"] > bypassed, "it to go on")


@pytest.mark.default_cpu  # it shares the guest of the test above
def test_an_emulator_with_a_real_cpus_name_is_not_taken_for_hardware(boot):
    assert guest_target(boot(cpu="Haswell")).system.kind == "emulated"


@pytest.mark.default_cpu  # it ends the guest of the tests above
def test_raising_lockdown_switches_it_off(boot, compile_c):
    guest = boot(cpu="Haswell")
    try:
        assert run_watched(guest, f"{build_caller(compile_c)} c").counts["bypassed"] > 490
        shell(guest, "mount -t securityfs none /sys/kernel/security || true")
        shell(guest, "echo confidentiality >/sys/kernel/security/lockdown")
        wait_until(lambda: shell(guest, f"cat {SYSFS}/enabled") == "0\n", "it to switch off")
        assert "not permitted" in guest.run(f"/bin/echo 1 >{SYSFS}/enabled").stderr
    finally:
        guest.kill()
