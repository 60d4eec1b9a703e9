"""Defences that no program can see, looked at from the kernel's side."""

import re
from contextlib import contextmanager

import pytest
from in_guest import (
    HANG_SECONDS,
    SYSFS,
    build_caller,
    daemon_paused,
    running,
    shell,
    space_of,
    stats,
    wait_until,
)
from test_uploads_and_limits import PAGE, UPLOAD, image_for, warm_process

pytestmark = [pytest.mark.soak, pytest.mark.parametrize("guest", ["6.1"], indirect=True)]

TRACING = "/sys/kernel/tracing"


@contextmanager
def traced(guest, *events):
    """Gives a function that ends the trace, which would else record its reader, and returns it."""
    shell(guest, f"cd {TRACING}; echo >trace; echo {' '.join(events)} >set_event")
    try:
        yield lambda: shell(guest, f"cd {TRACING}; echo >set_event; cat trace")
    finally:
        shell(guest, f"echo >{TRACING}/set_event")


def test_freed_code_is_erased(guest, compile_c):
    program, marker = build_caller(compile_c), 0x7562_7970_6173_7321
    arena = shell(guest, "grep -w ub_arena /proc/kallsyms").split()[0]
    find = f"find /1g 0x{arena}, +{stats(guest)['arena_size']}, {marker:#x}"

    def is_in_the_arena():
        found = shell(guest, ["gdb", "-batch", "-c", "/proc/kcore", "-ex", find], timeout=300)
        return re.search(r"1 pattern found|Pattern not found", found)[0].startswith("1")

    with warm_process(guest, program) as pid:
        shell(guest, UPLOAD, input=image_for(program, space_of(guest, pid).id, PAGE, marker))
        assert is_in_the_arena()
    wait_until(lambda: not is_in_the_arena(), "the code to be erased", 180)


def test_a_verdict_is_void_once_the_thread_that_asked_is_another_user(guest, compile_c):
    command = f"{build_caller(compile_c, 2001)} {'c' * 2000}wup"
    with daemon_paused(guest), running(guest, command, "auto") as pid:
        wait_until(lambda: (space := space_of(guest, pid)) and space.pending, "a request")
        allow = f"/bin/echo allow {space_of(guest, pid).id} >{SYSFS}/control"
        shell(guest, allow)
        shell(guest, f"kill -USR1 {pid}")
        status = f"cat /proc/{pid}/status"
        wait_until(lambda: "\nUid:\t4321" in shell(guest, status), "setuid", HANG_SECONDS)
        assert "No such process" in guest.run(allow).stderr


def test_the_watch_on_translated_files_is_not_on_the_path_of_a_read(guest, compile_c):
    """With any fsnotify mark on a file system, Linux 6.1 calls fsnotify() for each read there."""
    program = "/dev/shm/watched"
    shell(guest, f"cp {build_caller(compile_c, 2002)} {program}")
    with warm_process(guest, program) as pid:
        assert space_of(guest, pid).images
        probes = "p:reads/read vfs_read\\np:reads/notify fsnotify\\n"
        shell(guest, f"printf '{probes}' >{TRACING}/kprobe_events")
        with traced(guest, "reads:*") as trace:
            shell(guest, f"busybox dd if={program} of=/dev/null bs=1 count=500")
            events = re.findall(r"(?m)^ *busybox-\d+ .* (read|notify):", trace())
    shell(guest, f"echo >{TRACING}/kprobe_events; rm {program}")
    assert events.count("read") >= 500 > 10 * events.count("notify")


def test_no_chore_runs_while_the_machine_is_frozen(guest, compile_c):
    """Tidying is due every 10 s, and the kernel's test of its freezer lasts for 5."""
    script = f"""
        until grep -q tidy_all {TRACING}/trace; do sleep 0.2; done; sleep 7
        cd /sys/power; echo freezer >pm_test; echo freeze >state; echo none >pm_test; sleep 1
    """
    with (
        warm_process(guest, build_caller(compile_c, 2003)),
        traced(guest, "workqueue:workqueue_execute_start", "power:suspend_resume") as trace,
    ):
        shell(guest, script)
        steps = re.findall(r"tidy_all|freeze_processes(?=\S+ end)|thaw\w+(?=\S+ begin)", trace())
    assert steps == ["tidy_all", "freeze_processes", "thaw_processes", "tidy_all"]
