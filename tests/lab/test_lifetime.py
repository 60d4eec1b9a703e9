"""Processes come and go without a trace, and the module unloads only when it safely can."""

import json
from functools import partial

import pytest
from in_guest import (
    PROGRAMS,
    SYSFS,
    build_caller,
    daemon_pid,
    end,
    has_ended,
    new_folder,
    run_watched,
    running,
    shell,
    space_of,
    start,
    stats,
    wait_for_calls,
    wait_until,
)

from ub_daemon.module.sysfs import records_by_pid

LEVELS = ("threads", "spaces", "images", "uploads", "arena_used")
SLEEPING_SYSCALLS = {"0", "7", "45", "65", "202", "232"}


def kernel_memory_kib(guest):
    text = shell(guest, "echo 3 >/proc/sys/vm/drop_caches; sleep 1; cat /proc/meminfo")
    sizes = {name: int(size) for name, size, *_ in map(str.split, text.splitlines())}
    return sizes["SUnreclaim:"] + sizes["VmallocUsed:"]


def levels_apart_from(guest, bystanders):
    """The lab's agent and the daemon can be busy enough to be tracked at any time."""
    levels, processes = stats(guest), records_by_pid(shell(guest, "cat /proc/ubypass/threads"))
    theirs = [record for pid in processes if str(pid) in bystanders for record in processes[pid]]
    levels["threads"] -= sum(record[0] == "thread" for record in theirs)
    levels["spaces"] -= len({record[1] for record in theirs if record[0] == "space"})
    return [levels[name] for name in LEVELS]


def run_short_processes(guest, program, count):
    """Half of them are forked, and each ends with its trace unfinished."""
    levels = partial(levels_apart_from, guest, shell(guest, "ls /proc").split())
    before = levels()
    loop = f"i=0; while [ $i -lt {count // 2} ] && {program} cfc; do i=$((i + 1)); done"
    run = run_watched(guest, loop, timeout=3000)
    assert run.status == 0 and run.counts["bypassed"] >= 495 * count
    wait_until(
        lambda: all(now <= max(then, 0) for now, then in zip(levels(), before, strict=True)),
        "the module's levels to return",
        seconds=20,
    )


def test_short_processes_leave_nothing_in_the_module(guest, compile_c):
    run_short_processes(guest, build_caller(compile_c), 20)


@pytest.mark.soak
def test_memory_returns_after_1000_short_processes(guest, compile_c):
    program = build_caller(compile_c)
    run_short_processes(guest, program, 100)
    before = kernel_memory_kib(guest)
    run_short_processes(guest, program, 1000)
    growth = kernel_memory_kib(guest) - before
    print(f"kernel memory grew by {growth} KiB")
    # Less than any one thing that the module keeps for a process.
    assert growth < 400


@pytest.mark.soak_on("6.1")
def test_stop_gets_sleepers_out_unless_they_would_notice(guest, compile_c):
    unseen = ["pipe", "socket", "poll", "epoll", "futex", "semop"]
    noticing = ["timed_epoll", "timed_read", "half_received"]
    program, folder = compile_c(PROGRAMS / "sleepers.c", "-static"), new_folder(guest)

    def put_to_sleep(group, names):
        shell(guest, f"mkfifo {folder}/{group}")
        command = f"{{ exec {program} {' '.join(names)} <>{folder}/{group}; }}"
        pid = start(guest, command, "eager", f"{folder}/{group}.log")

        def all_sleep():
            tasks = shell(guest, f"cat /proc/{pid}/task/*/syscall").splitlines()
            chained = shell(guest, "cat /proc/ubypass/chained_threads").count(f"{pid}\t")
            waiting = shell(guest, f"cat {SYSFS}/requests")
            asleep = {task.split()[0] for task in tasks} <= SLEEPING_SYSCALLS
            return len(tasks) == len(names) + 1 <= chained and asleep and not waiting

        wait_until(all_sleep, "the threads to sleep in their chains")
        return pid

    def wake(group, pid, names):
        shell(guest, f"echo >{folder}/{group}")
        wait_until(lambda: has_ended(guest, pid), "the program to finish")
        assert shell(guest, f"cat {folder}/{group}.log") == "".join(f"{n} woke\n" for n in names)

    first, second = put_to_sleep("first", unseen), put_to_sleep("second", noticing)
    try:
        assert guest.run(f"echo release >{SYSFS}/control").returncode != 0, "it is still on"
        stop = guest.run("ubypass stop --wait 1 --json")
        assert stop.returncode == 3
        assert {t["name"] for t in json.loads(stop.stdout)["chained_threads"]} == set(noticing)
        assert shell(guest, f"cat {SYSFS}/enabled") == "0\n"
        assert guest.run("rmmod ubypass").returncode != 0

        bypassed = stats(guest)["bypassed"]
        wake("second", second, noticing)
        assert stats(guest)["bypassed"] == bypassed
        shell(guest, "rmmod ubypass")
        wake("first", first, unseen)
    finally:
        if guest.alive:
            shell(guest, "ubypass start")


@pytest.mark.parametrize("guest", ["6.12"], indirect=True)
@pytest.mark.soak
def test_killing_the_daemon_releases_a_waiting_program(guest, compile_c):
    program, daemon = build_caller(compile_c), daemon_pid(guest)
    with running(guest, f"{program} e", "eager") as warm:
        calls = wait_for_calls(guest, warm, 5000)
        shell(guest, f"kill -STOP {daemon}")
        try:
            waiting = start(guest, f"{program} cp", "eager")
            wait_until(lambda: f" {waiting} " in shell(guest, f"cat {SYSFS}/requests"), "a request")
            end(guest, daemon)
            # After a minute the module would let it go on anyway.
            assert wait_for_calls(guest, waiting, 500, seconds=30)["bypassed"] == 0
            end(guest, waiting)
            calls = wait_for_calls(guest, warm, 0)
            later = wait_for_calls(guest, warm, calls["syscalls"] + 5000)
            assert later["bypassed"] > calls["bypassed"]
        finally:
            if guest.alive:
                guest.run(f"kill -KILL {daemon}")
                shell(guest, "ubypass start")


@pytest.mark.parametrize("guest", ["6.12"], indirect=True)
@pytest.mark.soak
def test_the_daemon_never_translates_itself(guest, compile_c):
    """It can be found busy while it starts, before the module knows what it is."""
    end(guest, daemon_pid(guest))
    try:
        shell(guest, f"echo eager >{SYSFS}/watch; ubypass start", timeout=50)
        assert run_watched(guest, f"{build_caller(compile_c)} c").share > 0.99
        space = space_of(guest, daemon_pid(guest))
        assert space.denied and not space.images
    finally:
        guest.kill()
