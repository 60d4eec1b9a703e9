"""An accelerated program is billed, scheduled and limited as it is natively."""

import json
from contextlib import contextmanager

import pytest
from in_guest import (
    PROGRAMS,
    SYSFS,
    build_caller,
    end,
    new_folder,
    process_counts,
    run_watched,
    running,
    shell,
    space_of,
    stats,
    wait_for_calls,
    wait_until,
)

WORKERS = 20
MOST_BYTES_EACH = 13 << 10
SHARED_BYTES = 240 << 10  # a few tables, and less than one trace
one_kernel = pytest.mark.parametrize("guest", ["6.12"], indirect=True)


@contextmanager
def setting(guest, name, value):
    old = shell(guest, f"cat {SYSFS}/{name}; echo {value} >{SYSFS}/{name}").strip()
    try:
        yield
    finally:
        shell(guest, f"echo {old} >{SYSFS}/{name}")


@contextmanager
def cgroup(guest):
    group = f"/sys/fs/cgroup/{new_folder(guest).name}"
    shell(guest, f"echo +memory >/sys/fs/cgroup/cgroup.subtree_control; mkdir {group}")
    try:
        yield group
    finally:
        wait_until(lambda: guest.run(f"rmdir {group}").returncode == 0, "the group to empty")


@pytest.mark.parametrize("in_fast_loop", [True, False])
def test_translated_code_is_user_time_and_syscalls_are_not(guest, compile_c, in_fast_loop):
    program = compile_c(PROGRAMS / "user_time.c", "-static")
    with setting(guest, "timing", int(not in_fast_loop)):
        run = run_watched(guest, f"{program}")
    assert run.status == 0, "the timer on user time did not fire"
    assert run.share > 0.95
    fast_slices = run.counts["all_slices"] - run.counts["slices"]
    assert (fast_slices > run.counts["bypassed"] / 3) == in_fast_loop, run.counts
    computing, reading = map(int, run.output.split())
    assert computing > 60 and reading < 25, run.output


def test_real_time_threads_keep_their_turns(guest, compile_c):
    program = compile_c(PROGRAMS / "take_turns.c", "-static")
    run = run_watched(guest, str(program))
    assert (run.status, run.output) == (0, "0\n")
    assert run.counts["exit.state"] > 5900 and run.counts["bypassed"] < 30


@one_kernel
def test_real_time_threads_are_explained_and_may_be_let_in(guest, compile_c):
    with running(guest, f"{build_caller(compile_c)} e", "eager") as pid:
        wait_for_calls(guest, pid, 5000)
        shell(guest, f"taskset --pid 2 {pid}; chrt --rr --pid 1 {pid}")
        calls = process_counts(guest, pid)["syscalls"]
        before = wait_for_calls(guest, pid, calls + 5000)["bypassed"]
        report = json.loads(guest.run(f"taskset 1 ubypass explain {pid} -d 0.1 --json").stdout)
        assert (report["verdict"], report["bypassed"]) == ("realtime", before)
        with setting(guest, "realtime", 1):
            wait_until(lambda: process_counts(guest, pid)["bypassed"] > before + 5000, "a bypass")


@pytest.mark.parametrize("guest", ["6.1"], indirect=True)
def test_warm_workers_hold_little_and_are_charged_nothing(guest, compile_c):
    crowd, folder = compile_c(PROGRAMS / "crowd.c", "-static"), new_folder(guest)

    @contextmanager
    def workers(mode):
        with cgroup(guest) as group:
            command = f"{{ echo 0 >{group}/cgroup.procs; exec {crowd} {WORKERS} 1 2500; }}"
            log = folder / str(mode)
            with running(guest, command, mode, log):
                wait_until(lambda: guest.run(f"cat {log}").stdout == "ready\n", "the workers", 300)
                usage = dict(map(str.split, shell(guest, f"cat {group}/memory.stat").splitlines()))
                yield int(usage["kernel"]) / WORKERS

    with workers(None) as native:
        pass
    before = stats(guest)
    with workers("eager") as accelerated:
        assert stats(guest)["bypassed"] - before["bypassed"] > 2000 * WORKERS
        assert accelerated < native + 6144, "less than one thread's sites"

        def held():
            return stats(guest)["process_memory"] - before["process_memory"]

        wait_until(lambda: held() < WORKERS * MOST_BYTES_EACH + SHARED_BYTES, "them to settle")
        pids = shell(guest, "pgrep --parent $(pgrep --oldest --runstates S -x crowd)").split()
        assert len(pids) == WORKERS
        all_held, half = held(), WORKERS // 2
        end(guest, *pids[:half])
        wait_until(lambda: held() < all_held - half * 1024, "half of them to give theirs back")
        print(f"charged {native:.0f} and {accelerated:.0f} bytes each")
        print(f"held {all_held} bytes in all, and {(all_held - held()) / half:.0f} for each")
    wait_until(lambda: held() < 4 * MOST_BYTES_EACH, "the memory to be freed")


@one_kernel
def test_a_quiet_process_gives_up_its_trace_and_is_traced_again(guest, compile_c):
    with running(guest, f"{build_caller(compile_c, 7200)} cwe", "eager") as pid:
        wait_for_calls(guest, pid, 500)
        tracing = stats(guest)["process_memory"]
        wait_until(lambda: stats(guest)["process_memory"] < tracing - 200_000, "its ring to go")
        assert not space_of(guest, pid).optimised
        shell(guest, f"kill -USR1 {pid}")
        wait_until(lambda: space_of(guest, pid).optimised, "an optimised image")


@one_kernel
def test_programs_run_natively_while_memory_is_short(guest, compile_c):
    program, gate = build_caller(compile_c), new_folder(guest) / "gate"
    shell(guest, f"mkfifo {gate}")
    with running(guest, f"{{ read _ <{gate}; exec {program} e; }}", "eager") as pid:
        refused = stats(guest)["memory_refused"]
        fill = "$(awk '/^MemAvailable/ { print $2 - 190000 }' /proc/meminfo)K /mnt/filler"
        try:
            shell(guest, f"mount -t tmpfs -o size=100% none /mnt; fallocate -l {fill}")
            shell(guest, f"echo >{gate}")
            assert wait_for_calls(guest, pid, 2000)["bypassed"] == 0
            assert stats(guest)["memory_refused"] > refused
            shell(guest, f"kill -STOP {pid}")
            run = guest.run(f"ubypass run --eager -- {program} c")
            assert run.returncode == 0 and "memory is short" in run.stderr
        finally:
            shell(guest, f"umount /mnt; kill -CONT {pid}")
        wait_until(lambda: process_counts(guest, pid)["bypassed"] > 2000, "acceleration")
