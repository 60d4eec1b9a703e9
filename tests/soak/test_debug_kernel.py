"""The module on a kernel with KASAN, lockdep, RCU checks and kmemleak.

The lab fails a command after any kernel report, so most of the checking here is implicit.
"""

import itertools
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
import test_conformance as conformance
import test_fastcalls as fastcalls
from in_guest import (
    PATIENCE_SECONDS,
    SYSFS,
    build_caller,
    process_counts,
    shell,
    space_of,
    stats,
    switched_off,
    wait_until,
)
from servers import HERE, PORTS, STRESS_SECONDS, TOP, Jobs, start_servers
from test_uploads_and_limits import PAGE, image_for, warm_process

from ub_eval.lab import LabConfig
from ub_eval.lab.peers import peers

pytestmark = pytest.mark.soak

POLL_SECONDS = 20  # each look takes seconds of the guest's time
TROUBLES = (
    "exec_storm",
    "mapping_churn",
    "killed_programs",
    "cpu_hotplug",
    "memory_pressure",
    "allocation_failures",
    "daemon_kills",
    "switching_off",
)
KMEMLEAK = "/sys/kernel/debug/kmemleak"
KMEMLEAK_MINIMUM_AGE_SECONDS = 5
BEYOND_ANY_PAGE_ORDER = 64


@pytest.fixture(scope="session")
def debug_kernel():
    command = [sys.executable, TOP / "scripts/debug_kernel.py"]
    return Path(subprocess.check_output(command, text=True).strip())


@pytest.fixture
def debug_guest(debug_kernel, boot):
    """Shared between tests. All is several times slower here, so the time limits are longer."""
    watchdogs = "watchdog_thresh=60 rcupdate.rcu_cpu_stall_timeout=120"
    guest = boot(kernel=debug_kernel, pti=False, memory_mib=1024, append=watchdogs, start=False)
    guest.run = partial(guest.run, timeout=PATIENCE_SECONDS)
    if guest.run(f"test -d {SYSFS}").returncode:
        shell(guest, "ubypass start")
    return guest


def unload_and_check_for_leaks(guest):
    shell(guest, "ubypass stop --wait 60")
    time.sleep(KMEMLEAK_MINIMUM_AGE_SECONDS)
    # An object is reported once two scans agree. A scan fails if kmemleak has given up.
    leaks = shell(guest, f"echo scan >{KMEMLEAK} && echo scan >{KMEMLEAK} && cat {KMEMLEAK}")
    assert not leaks, leaks
    lockdep = shell(guest, "grep debug_locks: /proc/lockdep_stats")
    assert lockdep.split() == ["debug_locks:", "1"], "lockdep has switched itself off"


class TestInOneGuest:
    @pytest.mark.parametrize("source", conformance.PROGRAMS, ids=conformance.name_of)
    def test_conformance(self, debug_guest, compile_c, source):
        conformance.test_same_as_native(debug_guest, compile_c, source)

    @pytest.mark.parametrize("fast", [False, True])
    def test_fastcalls(self, debug_guest, compile_c, fast):
        fastcalls.check_cases(debug_guest, compile_c, fast=fast)

    def test_conformance_leaks_nothing(self, debug_guest):
        unload_and_check_for_leaks(debug_guest)


def test_crossvm_as_the_caller(debug_kernel, guest_slot, compile_c):
    guest_slot.empty()
    remote = compile_c(TOP / "tests/crossvm/remote.c")
    callee = LabConfig(kernel="6.12", pti=False, start=False)
    with peers(replace(callee, kernel=debug_kernel, memory_mib=1024), callee) as (main, peer, _):
        main.run = partial(main.run, timeout=PATIENCE_SECONDS)
        for guest in (main, peer):
            shell(guest, 'insmod "$UBYPASS_MODULE"')
        serve = "ubypass crossvm serve w --allow main --user root --root / --writable"
        shell(peer, f"mkfifo /run/up; {serve} >/run/up 2>&1 & read -r _ </run/up")
        cases = "descriptors threads polling interrupted unsendable filtered steady"
        script = f"for case in {cases}; do {remote} $case /run || exit; done"
        shell(main, ["ubypass", "crossvm", "run", "peer/w", "--", "sh", "-c", script])
        assert stats(main)["crossvm_calls"] > 2000
        unload_and_check_for_leaks(main)


def test_each_allocation_of_an_upload_can_fail(debug_guest, compile_c):
    guest, program = debug_guest, build_caller(compile_c)
    uploader = compile_c(HERE / "failing_upload.c", "-static")
    settings = "echo N >$kind/ignore-gfp-wait; echo 0 >$kind/verbose"
    shell(guest, f"cd /sys/kernel/debug; for kind in failslab fail_page_alloc; do {settings}; done")
    salts = itertools.count(1)

    def fail_each(space, least_page_order):
        shell(guest, f"echo {least_page_order} >/sys/kernel/debug/fail_page_alloc/min-order")
        outcomes = []
        while "spared taken" not in outcomes:
            image = image_for(program, space, 3 * PAGE, salt=next(salts))
            outcomes.append(shell(guest, f"/run/upload {len(outcomes) + 1}", input=image).strip())
            assert outcomes[-1] != "spared refused"
        print(outcomes)
        return outcomes

    with warm_process(guest, program, "cwe", PATIENCE_SECONDS) as pid:
        shell(guest, ["cp", uploader, "/run/upload"])  # so that no failure lands in 9p
        wait_until(lambda: not space_of(guest, pid).pending, "the daemon", PATIENCE_SECONDS)
        before = space_of(guest, pid)
        # A slab that takes new pages shifts the count, so only this sweep is sure to miss none.
        of_slabs = fail_each(before.id, BEYOND_ANY_PAGE_ORDER)
        assert of_slabs.count("injected refused") >= 5
        with_pages = fail_each(before.id, 1)
        taken = sum(outcome.endswith("taken") for outcome in of_slabs + with_pages)
        assert space_of(guest, pid).images == before.images + taken
        shell(guest, f"kill -USR1 {pid}")
        wait_until(lambda: process_counts(guest, pid)["bypassed"] > 5000, "it", PATIENCE_SECONDS)
    unload_and_check_for_leaks(guest)


def stress(guest, compile_c, troubles, seconds):
    folder = Path(shell(guest, "mktemp -d -p /dev/shm").strip())
    run = partial(shell, guest, cwd=folder)
    run("chmod 755 .")  # nginx's worker is not root
    client = compile_c(HERE / "client.c", "-static")
    run(f"cp {compile_c(HERE / 'subject.c', '-static')} subject")
    with switched_off(guest):  # translating their start-up would take minutes
        servers = start_servers(guest, folder)

    def bypassed():
        return {name: process_counts(guest, pid)["bypassed"] for name, pid in servers.items()}

    jobs = Jobs(guest, folder)

    def start_client(name):
        jobs.start(name, f"{client} {name} {PORTS[name]} stop")

    def is_warm(name):
        time.sleep(POLL_SECONDS)
        jobs.check()
        count = process_counts(guest, servers[name])["bypassed"]
        print(f"warming {name}: {count} bypassed", flush=True)
        return count > 1000

    for name in PORTS:  # one at a time, or the warm one would take the daemon's CPU
        start_client(name)
        wait_until(partial(is_warm, name), f"a warm {name}", PATIENCE_SECONDS)
        jobs.finish()
    run(": >access.log")

    for name in PORTS:
        start_client(name)
    before = bypassed()
    for name in troubles:
        jobs.start(name, f"{HERE}/troubles.sh {name}")
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        jobs.check()
    counts = jobs.finish()
    gained = {name: count - before[name] for name, count in bypassed().items()}
    print(f"rounds and requests: {counts}\nbypassed by servers: {gained}\n{stats(guest)}")

    assert all(counts.values()), counts
    assert min(gained.values()) > 0, gained
    run(f"kill -QUIT $(cat nginx.pid) && kill {servers['redis']}")
    wait_until(lambda: not run("cat /sys/fs/cgroup/servers/cgroup.procs"), "the end", seconds=300)
    assert int(run("wc -l <access.log")) == counts["nginx"]
    return folder


def test_stress(debug_guest, compile_c):
    guest = debug_guest
    try:
        folder = stress(guest, compile_c, TROUBLES, STRESS_SECONDS)
        injected = sum(map(int, shell(guest, f"cat {folder}/injected").split()))
        print(f"injected allocation failures: {injected}")
        assert injected > 0
        unload_and_check_for_leaks(guest)
    except BaseException:
        guest.kill()
        raise
