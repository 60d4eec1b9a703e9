"""Services as Debian ships them are found unaided, stay in the kernel, and answer correctly.

The price is far above the emulator's noise, so that the policy's choice is certain. `ubypass bench
deployed` shows what it chooses at a real machine's.
"""

import pytest
from in_guest import process_counts, wait_until

from ub_daemon.module.sysfs import records_by_pid
from ub_eval.experiments.deployed import SERVICES
from ub_eval.measure.sample import Variant
from ub_eval.measure.server import serving
from ub_eval.measure.target import LOAD_GENERATORS, guest_target

pytestmark = [pytest.mark.soak, pytest.mark.parametrize("kernel", ["6.1", "6.12"])]

START = " --deny-executable ".join(["start --transition-ns 1000000", "redis-cli", *LOAD_GENERATORS])
SECONDS = 1500
REQUESTS = 5000


@pytest.fixture
def machine(machine):
    yield machine
    machine.guest.kill()


def test_redis_under_debians_own_unit(machine):
    machine.start_systemd("redis-server.service")
    started = machine.guest.run("systemctl start redis-server", timeout=SECONDS)
    assert started.returncode == 0, machine.shell("journalctl; cat /var/log/redis/*")
    machine.ubypass(START)
    pid = int(machine.shell("systemctl show --value -p MainPID redis-server"))
    assert "Seccomp:\t2" in machine.shell(f"cat /proc/{pid}/status")
    assert "4294967295" not in machine.shell(f"cat /proc/{pid}/uid_map"), "PrivateUsers is off"

    def stays_in_the_kernel():
        before = process_counts(machine.guest, pid)
        machine.shell(f"redis-cli del n; redis-benchmark -q -n {REQUESTS} incr n", timeout=SECONDS)
        assert machine.shell("redis-cli get n") == f"{REQUESTS}\n"
        counts = process_counts(machine.guest, pid) - before
        return counts["bypassed"] > 0.9 * counts["syscalls"] > REQUESTS

    wait_until(stays_in_the_kernel, "90% of its syscalls", SECONDS)
    services = {service["name"]: service for service in machine.json("status")["services"]}
    assert services["redis-server.service"]["pids"] == [pid]


def undecided_threads(machine, server):
    """Each with its count of syscalls. One that Go has parked stays undecided until it wakes."""
    totals = server.totals()
    processes = records_by_pid(machine.shell("cat /proc/ubypass/threads")).values()
    threads = [record[1:] for records in processes for record in records if record[0] == "thread"]
    own = [thread for thread in threads if f"thread.{thread[0]}" in totals]
    assert own
    return {(tid, syscalls) for tid, mode, syscalls, _ in own if mode == "profiling"}


@pytest.mark.parametrize("name", ["haproxy", "Go"])
def test_a_large_server(machine, name):
    """The load compares every reply with the file."""
    machine.ubypass(START)
    service, load = SERVICES[name]
    with serving(guest_target(machine.guest), service, Variant.AUTOMATIC) as server:

        def stays_in_the_kernel():
            before = undecided_threads(machine, server)
            sample = server.measure(load, Variant.AUTOMATIC)
            undecided_and_awake = undecided_threads(machine, server) - before
            return sample.share_bypassed > 0.9 and not undecided_and_awake

        wait_until(stays_in_the_kernel, "90% of its syscalls", SECONDS)
