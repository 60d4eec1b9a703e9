"""Fastcalls by each of their three ways in, and what they must survive."""

import json
import os
import re
import select
import shutil
import struct
import threading
from contextlib import closing, contextmanager

import pytest
from in_guest import (
    PROGRAMS,
    SYSFS,
    end,
    run_watched,
    send_nmi_to_cpu_1,
    shell,
    start,
    stats,
    wait_until,
)

from ub_daemon.host.ivshmem import SharedRegion
from ub_daemon.module.kbuild import build_module
from ub_daemon.sources import source_folder
from ub_eval.lab.kernels import find_kernel

BUILT = '"${UBYPASS_MODULE%.ko}"'
LOAD_NOOP = f"insmod {BUILT}_fastcall.ko && insmod {BUILT}_noop.ko"
CASES = (
    *("results", "family", "registers", "regions", "limits", "deregistered_under_calls"),
    *("filtered", "filtered_by_another_thread", "traced"),
)
# Each case makes at least this many calls that succeed.
CALLS = 20_000


def command(guest, compile_c, case):
    program = compile_c(PROGRAMS / "fastcalls.c", "-static", f"-I{source_folder('lkm')}/fastcall")
    return f"{program} {case} {guest.config.paging}"


@contextmanager
def providers(guest, *, fast):
    shell(guest, f"{LOAD_NOOP} && insmod {BUILT}_copy.ko")
    shell(guest, f"echo {int(fast)} >{SYSFS}/fastcall_entry")
    try:
        yield
    finally:
        if guest.alive:
            shell(guest, "rmmod ubypass_noop ubypass_copy ubypass_fastcall")


def ordinary_calls_of(guest, script):
    before = stats(guest)["ordinary_fastcalls"]
    shell(
        guest,
        f"echo 0 >{SYSFS}/enabled; {script}; status=$?; echo 1 >{SYSFS}/enabled; exit $status",
    )
    return stats(guest)["ordinary_fastcalls"] - before


def check_cases(guest, compile_c, *, fast):
    with providers(guest, fast=fast):
        ordinary = {
            case: ordinary_calls_of(guest, command(guest, compile_c, case)) for case in CASES
        }
        assert stats(guest)["fastcall_entries"] == 0
    for case in ("results", "family", "registers", "regions", "limits", "filtered", "traced"):
        assert (ordinary[case] < CALLS / 4) == fast, ordinary


@pytest.mark.parametrize("fast", [False, True], ids=["ordinary", "fast"])
@pytest.mark.soak_on("6.12")
def test_each_promise(guest, compile_c, fast):
    check_cases(guest, compile_c, fast=fast)


@pytest.mark.soak_on("6.1")
def test_translated_code_calls_with_no_syscall(guest, compile_c):
    with providers(guest, fast=False):
        before = stats(guest)["ordinary_fastcalls"]
        run = run_watched(guest, command(guest, compile_c, "results"), timeout=300)
        assert run.status == 0, run.errors
        assert run.counts["bypassed"] > 4 * CALLS
        assert stats(guest)["ordinary_fastcalls"] - before < CALLS


@pytest.mark.soak_on("6.1")
def test_a_tracer_sees_every_call(guest, compile_c):
    with providers(guest, fast=True):
        traced = f"strace -o /run/calls {command(guest, compile_c, 'steady')}"
        guest.run(f"timeout 3 {traced}")
        assert int(shell(guest, "grep -c ^tuxcall /run/calls")) > 20


@pytest.mark.default_cpu  # with SVM
def test_a_breakpoint_and_a_guest_on_the_same_cpu(guest, compile_c):
    with providers(guest, fast=True):
        assert ordinary_calls_of(guest, command(guest, compile_c, "breakpoint")) < CALLS / 4
        shell(guest, "modprobe kvm_amd")
        pinned = f"taskset 1 {command(guest, compile_c, 'guest')}"
        assert ordinary_calls_of(guest, pinned) < CALLS / 4
        shell(guest, "modprobe -r kvm_amd")


@contextmanager
def calling(guest, compile_c, case, prefix=""):
    pid = start(guest, f"{prefix} {command(guest, compile_c, case)}", log="/run/caller")
    try:
        wait_until(lambda: shell(guest, f"cat /proc/{pid}/comm") == "calling\n", "the caller")
        yield pid
    finally:
        end(guest, pid, signal="TERM")
    assert shell(guest, "cat /run/caller") == "ended well\n"


@pytest.mark.soak_on("6.12")
def test_nmis_and_hotplug_under_calls(guest, compile_c):
    online = "/sys/devices/system/cpu/cpu1/online"
    with providers(guest, fast=True), calling(guest, compile_c, "steady", "taskset 2") as pid:
        shell(guest, f"echo 0 >{SYSFS}/enabled")
        assert "in use" in guest.run("rmmod ubypass_noop").stderr
        listed = json.loads(shell(guest, "ubypass fastcalls --json"))
        assert listed["fastcall_entry"] and listed["providers"] == ["copy", "noop"]
        assert [(e["pid"], e["process"], e["index"]) for e in listed["entries"]] == [
            (pid, "calling", 0)
        ]

        exposed = "awk '{ print $NF }' /proc/ubypass/fastcalls"
        assert shell(guest, exposed) == "1\n"
        hidden = shell(guest, f"echo 0 >{SYSFS}/fastcall_entry; {exposed}") == "0\n"
        assert hidden == guest.config.pti
        shell(guest, f"echo 1 >{SYSFS}/fastcall_entry")

        def was_interrupted_in_the_window():
            send_nmi_to_cpu_1(guest)
            places = ("RIP: 0010:0xffff8780", "RIP: 0010:0xff0f0000")
            return any(record.text.startswith(places) for record in guest.kernel_log)

        wait_until(was_interrupted_in_the_window, "an NMI in the stub")
        for _ in range(2):
            shell(guest, f"echo 0 >{online}; echo 1 >{online}; taskset -p 2 {pid}")
        shell(guest, f"echo 1 >{SYSFS}/enabled")


def check_unloading_under_calls(guest, compile_c, times):
    load = f'insmod "$UBYPASS_MODULE" && {LOAD_NOOP} && echo 1 >{SYSFS}/fastcall_entry'
    used = f"until [ $(cat {SYSFS}/stats/ordinary_fastcalls) -gt 3 ]; do :; done"
    unload = f"until echo revoke >{SYSFS}/control && rmmod ubypass_noop; do :; done"
    unload += "; until rmmod ubypass_fastcall; do :; done; rmmod ubypass"
    shell(guest, load)
    with calling(guest, compile_c, "persistent"):
        for _ in range(times):
            shell(guest, f"{used}; {unload} && {load}")
    shell(guest, unload)


@pytest.mark.soak
def test_unloading_under_calls(boot, compile_c):
    check_unloading_under_calls(boot(start=False), compile_c, 100)


def test_stop_leaves_fastcalls_working_unless_told(boot, compile_c):
    guest = boot(start=False)
    ours = "grep -o '^ubypass[a-z_]*' /proc/modules | sort"
    shell(guest, "ubypass start --load-only")
    assert shell(guest, ours) == "ubypass\n"
    assert json.loads(shell(guest, "ubypass fastcalls --json"))["providers"] == []
    shell(guest, "ubypass start --load-only --provider noop --fastcall-entry")
    assert shell(guest, ours).split() == ["ubypass", "ubypass_fastcall", "ubypass_noop"]
    with calling(guest, compile_c, "persistent") as pid:
        refused = guest.run("ubypass stop --wait 0")
        assert refused.returncode == 3 and f"go on working: {pid}." in refused.stderr
        assert stats(guest)["fastcall_entries"] == 1
        shell(guest, "ubypass stop --revoke-fastcalls")
    assert "ubypass" not in shell(guest, "cat /proc/modules")


@pytest.mark.soak
@pytest.mark.parametrize(("pti", "paging"), [(True, 5), (False, 4)])
def test_the_other_settings_and_a_suspend(boot, compile_c, pti, paging):
    # QEMU 7.2's cmpxchg16b can leave a pointer in the flags, and the slab allocator's then kills
    # the kernel as it wakes.
    guest = boot(kernel="6.12", pti=pti, paging=paging, append="clearcpuid=cx16")
    assert "cx16" not in shell(guest, "cat /proc/cpuinfo").split()
    check_cases(guest, compile_c, fast=True)
    shell(guest, f"{LOAD_NOOP}; echo 1 >{SYSFS}/fastcall_entry; echo 0 >{SYSFS}/enabled")
    # 9pnet_virtio does not restore its queue after a suspend, and even a program's exit would
    # wait for ever to close its own file. So the rest runs from memory.
    program, arguments = command(guest, compile_c, "steady").split(maxsplit=1)
    shell(guest, f"cp {program} $(which busybox) /run")
    script = f"""
        ./fastcalls {arguments} & ./busybox sleep 2
        echo deep >/sys/power/mem_sleep; echo +20 >/sys/class/rtc/rtc0/wakealarm
        echo mem >/sys/power/state || exit
        read before <{SYSFS}/stats/ordinary_fastcalls; now=$before
        while [ $now = $before ]; do read now <{SYSFS}/stats/ordinary_fastcalls; done
        kill $!; wait $!
    """
    try:
        assert shell(guest, ["./busybox", "sh", "-c", script], cwd="/run") == "ended well\n"
    finally:
        guest.kill()


def read_queue(region, arrived, is_over):
    """The device: wakes at the doorbell, and takes what the first queue has."""
    counts, ring = 4096, 8192
    while not is_over.is_set():
        if select.select([region.doorbells[0]], [], [], 0.1)[0]:
            os.eventfd_read(region.doorbells[0])
            while len(arrived) != struct.unpack_from("<I", region.bytes, counts)[0]:
                arrived.append(
                    struct.unpack_from("<II", region.bytes, ring + len(arrived) % 64 * 64)
                )
                struct.pack_into("<I", region.bytes, counts + 64, len(arrived))


def test_nothing_forbidden_reaches_the_device(boot, compile_c):
    arrived, is_over = [], threading.Event()
    with closing(SharedRegion(1 << 16)) as region:
        region.bytes[:8] = b"UBQUEUE1"
        guest = boot(start=False, ivshmem=[(region, 1)])
        reader = threading.Thread(target=read_queue, args=(region, arrived, is_over))
        reader.start()
        try:
            shell(guest, f'insmod "$UBYPASS_MODULE" && insmod {BUILT}_fastcall.ko')
            shell(guest, f"insmod {BUILT}_queue.ko destinations=0xff")
            sent = 0
            for fast in (0, 1):
                shell(guest, f"echo {fast} >{SYSFS}/fastcall_entry")
                sent += int(shell(guest, command(guest, compile_c, "queue")))
            wait_until(lambda: len(arrived) >= sent, "the last descriptor")
        finally:
            is_over.set()
            reader.join()
            guest.kill()
    assert len(arrived) == sent >= 1000
    assert {destination for destination, _ in arrived} == {3}
    assert max(length for _, length in arrived) == 16


@pytest.mark.soak
def test_the_provider_in_the_manual_works(boot, compile_c, tmp_path):
    top = source_folder("lkm").parent
    for folder in ("lkm", "kernel-hooks"):
        shutil.copytree(top / folder, tmp_path / folder)
    manual = (top / "docs/fastcalls.md").read_text()
    for name, text in re.findall(r"/\* (ticket\S+) \*/\n(.*?)```", manual, re.DOTALL):
        (tmp_path / "lkm/fastcall/providers" / name).write_text(text)
    kbuild = tmp_path / "lkm/Kbuild"
    kbuild.write_text(kbuild.read_text().replace("providers := ", "providers := ticket "))
    module = build_module(find_kernel("6.1").headers, source_root=tmp_path)
    guest = boot(start=False)
    try:
        for name in ("ubypass", "ubypass_fastcall", "ubypass_ticket"):
            shell(guest, f"insmod {module.with_stem(name)}")
        script = 'open(D, "/dev/ubypass/ticket"); ioctl(D, 0x5500, 5);'
        script += 'print syscall(184, 0), " " for 1..3'
        assert shell(guest, ["perl", "-e", script]) == "0 5 10 "
    finally:
        guest.kill()
