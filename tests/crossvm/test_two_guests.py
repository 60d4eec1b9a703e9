"""Programs in one guest, against worlds in another."""

import json
import random
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import syscall_table
from in_guest import end, has_ended, shell, start, stats, wait_until
from two_guests import DISK, EVERYTHING, RUN, THERE, image_of, joined, serve, serving

from ub_daemon.crossvm import wire
from ub_eval.experiments.crossvm import fake_login
from ub_eval.lab.tools import find_tool

HERE = Path(__file__).parent
ODD = f"{THERE}/odd"
EXACT_CASES = re.findall(r"^\tCASE\((\w+)\)", (HERE / "exact.c").read_text(), re.MULTILINE)


@pytest.fixture(
    scope="module", params=[("6.1", "6.12"), pytest.param(("6.12", "6.1"), marks=pytest.mark.soak)]
)
def both(request, guest_slot, compile_c, tmp_path_factory):
    guest_slot.empty()
    with joined(*request.param, tmp_path_factory.mktemp("disk")) as both:
        shell(both.peer, f"mkdir -p {THERE}/tree/deep; cd {THERE}/tree; seq 99 | tee a >deep/b")
        shell(both.peer, f"mkdir {ODD} && {compile_c(HERE / 'odd_disk.c')} {ODD}")
        yield both


@pytest.fixture(scope="module")
def remote(compile_c):
    return compile_c(HERE / "remote.c")


def stand_ins(peer):
    return peer.run("pgrep -r R,S,D,T -x ub-stand-in").stdout.split()


def test_tools_print_what_they_print_inside(both):
    shell(both.peer, fake_login("games"))
    script = f"hostname; uname -r; ls -lRi {THERE}/tree; grep -r 77 {THERE}/tree"
    script += "; users /run/utmp; uptime | grep -o '[0-9]* user'; w -hs | cut -c1-16"
    script += "; users"  # Debian 13's asks logind, and so prints nothing
    inside = shell(both.peer, script)
    assert ":77\ngames\n1 user\ngames " in inside
    assert shell(both.main, [*RUN.split(), "--", "sh", "-c", script]) == inside
    assert "ub-stand-in" in shell(both.main, f"{RUN} -- pstree")
    assert both.main.run(f"ls {THERE}").returncode


def test_remote_descriptors(both, remote):
    cases = ("descriptors", "threads", "polling", "interrupted", "filtered", "processes")
    script = " && ".join(f"{remote} {case} {THERE}" for case in cases)
    shell(both.main, f"{RUN} -- sh -c '{script}'")


@pytest.fixture(scope="module")
def exact(both, compile_c):
    return both.main.run(f"{RUN} --path {THERE} -- {compile_c(HERE / 'exact.c')} {DISK} {ODD}")


@pytest.mark.parametrize("case", EXACT_CASES)
def test_a_remote_file_acts_as_a_local_one(exact, case):
    assert case in exact.stdout.split(), exact.stderr


@pytest.mark.soak
@pytest.mark.parametrize("where", ["natively", "with every path sent"])
def test_the_same_cases_hold(both, compile_c, where):
    guest, run = (both.peer, "") if where == "natively" else (both.main, f"{RUN} --")
    result = guest.run(f"{run} {compile_c(HERE / 'exact.c')} {DISK} {ODD}")
    assert result.stdout.split() == EXACT_CASES, result.stderr


@pytest.mark.parametrize("rows", [3, pytest.param(60, marks=pytest.mark.soak)])
def test_eight_sqlite_writers_lose_no_row(both, rows):
    writers = f"{sys.executable} -IS {HERE / 'sqlite_writers.py'} {THERE}/{rows}.db 8 {rows}"
    output = shell(both.main, f"{RUN} --path {THERE} -- {writers}", timeout=120 + 10 * rows)
    assert output == f"0 {8 * rows} ok\n"


def test_each_syscall_is_sent_or_else_documented(both, compile_c):
    names, lines = zip(*syscall_table.trials(both.main), strict=True)
    shell(both.peer, f"touch {THERE}/file")
    command = f"{RUN} --path {THERE} -- {compile_c(HERE / 'probe.c')} {THERE}"
    outcomes = shell(both.main, command, input="\n".join(lines) + "\n").split()
    seen = {outcome: set() for outcome in ("sent", "refused", "local")}
    for name, outcome in zip(names, outcomes, strict=True):
        seen[outcome].add(name)
    assert len(seen["sent"]) > 80
    # A call with two paths is refused if only one of them is remote.
    assert seen["refused"] - seen["sent"] - syscall_table.documented("Refused") == set()
    # These are refused only for arguments that other tests give.
    promised = syscall_table.documented("Refused") & set(names)
    assert promised - seen["refused"] == {"bind", "fcntl", "mknod"}
    assert seen["local"] - syscall_table.documented("Local on purpose") == set()


def test_no_call_gets_past_the_hook(both, remote):
    switch = "/proc/sys/kernel/ftrace_enabled"
    script = f"{remote} other_tables {THERE} && ! /bin/echo 0 >{switch} && ls {THERE}/tree"
    before = stats(both.main)["crossvm_refused"]
    assert shell(both.main, f"{RUN} --path {THERE} -- sh -c '{script}'") == "a\ndeep\n"
    assert stats(both.main)["crossvm_refused"] - before == 2
    shell(both.main, "! ls /run/by-another-table")
    # A process outside a session still has the other tables.
    assert both.main.run(f"{remote} other_tables /").returncode
    shell(both.main, "rmdir /run/by-another-table")


def test_the_shared_memory_is_cached(both):
    for guest in (both.main, both.peer):
        modes = re.findall(r"channel \d+ is mapped (\S+)", shell(guest, "dmesg"))
        assert set(modes) == {"write-back"}
    # The world has its mappings, and none went through the kernel's record, which says uncached.
    bars = shell(
        both.peer, "sed -sn 3p /sys/bus/pci/drivers/ubypass_crossvm/0*/resource"
    ).splitlines()
    record = shell(both.peer, "cat /sys/kernel/debug/x86/pat_memtype_list")
    uncached = [int(start, 16) for start in re.findall(r"\[mem (\w+)-.*uncached", record)]
    assert len(bars) == 2 and uncached
    for first, last, _ in map(str.split, bars):
        assert not any(int(first, 16) <= start <= int(last, 16) for start in uncached)


def test_what_cannot_be_sent_fails_and_is_counted(both, remote):
    before = stats(both.main)["crossvm_refused"]
    shell(both.main, f"{RUN} -- {remote} unsendable {THERE}")
    assert stats(both.main)["crossvm_refused"] - before == 8


@pytest.mark.soak
def test_translated_code_sends_too(both, compile_c):
    program = compile_c(HERE / "remote.c", "-static")
    eager = f"echo eager >/sys/kernel/ubypass/watch; {program} steady {THERE}"
    totals = "while read -r line; do echo $line; done </sys/kernel/ubypass/watch"
    output = shell(both.main, f"{RUN} --path {THERE} -- sh -c '{eager} && {totals}'")
    assert int(dict(map(str.split, output.splitlines()))["bypassed"]) > 1500


def test_only_the_named_paths_are_sent(both):
    script = f"hostname; echo new >{THERE}/made; echo own >{THERE}-not; cat /run/../run/there-not"
    assert shell(both.main, f"{RUN} --path {THERE}/ -- sh -c '{script}'") == "main\nown\n"
    assert shell(both.peer, f"cat {THERE}/made; ! ls {THERE}-not") == "new\n"


@pytest.mark.soak
def test_sshd_has_its_key_in_the_peer_alone(both):
    shell(both.peer, f"ssh-keygen -q -t ed25519 -N '' -f {THERE}/key")
    known = shell(both.peer, f"cat {THERE}/key.pub")
    shell(both.main, "mkdir /run/sshd; cd /run; ssh-keygen -q -t ed25519 -N '' -f mine")
    shell(both.main, "sed 's/^/* /' >/run/known; seq 50000 >/run/sent", input=known)
    settings = "-o AuthorizedKeysFile=/run/mine.pub -o StrictModes=no -o ListenAddress=127.0.0.1"
    sshd = f"/usr/sbin/sshd -De -f /dev/null -h {THERE}/key {settings}"
    pid = start(both.main, f"{RUN} --path {THERE} -- {sshd}", log="/run/sshd.log")
    try:
        wait_until(lambda: "listening" in shell(both.main, "cat /run/sshd.log"), "sshd")
        options = "-i /run/mine -o UserKnownHostsFile=/run/known -o BatchMode=yes"
        options += " -o KexAlgorithms=curve25519-sha256"
        assert shell(both.main, f"ssh {options} 127.0.0.1 hostname").endswith("main\n")
        shell(both.main, f"cd /run; scp -O {options} sent 127.0.0.1:/run/got && cmp sent got")
    finally:
        end(both.main, pid)
    assert both.main.run(f"ls {THERE}/key").returncode


def test_a_confined_program_cannot_write_or_leave(both):
    shell(
        both.peer,
        "mkdir /run/jail; cd /run/jail; echo inside | tee file private ../outside;"
        "chmod 600 private; chmod 777 . file; ln -s /run/outside far; ln -s ../outside near",
    )
    attempts = ["echo >/file", "rm /file", "mkdir /new", "chmod 0 /file", "cat /private"]
    attempts += ["cat /../outside", "cat /far", "cat /near", "cd /..; cat outside"]
    # The shell would look for these in the jail.
    script = "".join(f"alias {name}=/bin/{name}\n" for name in ("cat", "rm", "mkdir", "chmod"))
    script += "cat /file\n" + "\n".join(f"({one}) && echo 'could {one}'" for one in attempts)
    with serving(both.peer, "jail", "--allow main --root /run/jail"):
        result = both.main.run(["ubypass", "crossvm", "run", "peer/jail", "--", "sh", "-c", script])
    assert result.stdout == "inside\n"
    counts = [result.stderr.count(why) for why in ("Read-only", "denied", "No such file")]
    assert counts == [4, 1, 4], result.stderr


def test_nobody_may_call_until_allowed(both):
    with serving(both.peer, "closed", "--root /run"):
        listed = json.loads(shell(both.main, "ubypass crossvm list --json"))["worlds"]
        assert {world["world"] for world in listed} == {"peer/all", "peer/closed"}
        refused = both.main.run("ubypass crossvm run peer/closed -- echo ran")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "does not allow this VM" in refused.stderr


def test_a_call_that_hangs_times_out(both, remote):
    before = stats(both.main)["crossvm_failures"]
    shell(both.main, f"{RUN} --timeout 4 -- {remote} timed_out {THERE}")
    assert stats(both.main)["crossvm_failures"] > before


def start_waiting(both, world):
    shell(both.peer, f"rm -f {THERE}/wait; mkfifo {THERE}/wait")
    command = f"ubypass crossvm run peer/{world} -- cat {THERE}/wait"
    pid = start(both.main, command, log="/run/waiter")
    asleep = "grep -l wait_for_partner /proc/[0-9]*/wchan"
    wait_until(lambda: both.peer.run(asleep).stdout, "the call")
    return pid


def test_each_side_notices_that_the_other_has_died(both):
    end(both.main, start_waiting(both, "all"))
    wait_until(lambda: not stand_ins(both.peer), "the stand-ins to go")
    with serving(both.peer, "brief", EVERYTHING):
        pid = start_waiting(both, "brief")
    wait_until(lambda: has_ended(both.main, pid), "the caller to end")
    assert "Connection reset" in shell(both.main, "cat /run/waiter")
    wait_until(lambda: not stats(both.main)["crossvm_sessions"], "the sessions to end")


@pytest.mark.soak
@pytest.mark.parametrize("killed", ["the session", "the world"])
def test_a_lock_outlasts_the_last_write_of(both, remote, killed):
    begun = f"stat -f -c %c {ODD}"
    before = shell(both.peer, begun)
    with serving(both.peer, "brief", EVERYTHING) as world:
        writer = start(
            both.main, f"ubypass crossvm run peer/brief -- {remote} locked_write {THERE}"
        )
        wait_until(lambda: shell(both.peer, begun) != before, "the write")
        guest, pid = (both.main, writer) if killed == "the session" else (both.peer, world)
        shell(guest, f"kill -KILL {pid}")
        shell(both.peer, f"{remote} no_write_outlasts_the_lock {THERE}")
    wait_until(lambda: not stats(both.main)["crossvm_sessions"], "the session to end")


def test_a_waiting_call_rings_no_doorbell(both):
    pid = start_waiting(both, "all")
    time.sleep(0.5)
    before = [stats(guest)["crossvm_wake_ups"] for guest in (both.main, both.peer)]
    time.sleep(2)
    assert [stats(guest)["crossvm_wake_ups"] for guest in (both.main, both.peer)] == before
    assert min(before) > 0
    end(both.main, pid)


def scribble(region, is_over):
    """Changes the words of the first sessions' slots, in both halves, as either VM could."""
    chance = random.Random(1)
    values = [0, 1, 2, 3, 4, 255, 4096, 0x10001, 2**31, 2**32 - 1, 2**32 - 512]
    while not is_over.wait(0.001):
        block = chance.choice([0, wire.HALF_SIZE]) + wire.block_at(chance.randrange(2))
        word = 128 + 4 * chance.randrange(3 * 64)  # a slot has 64
        wire.WORD.pack_into(region.bytes, block + word, chance.choice(values))
        region.ring(chance.randrange(2))


def test_changing_the_shared_memory_harms_neither_kernel(both):
    is_over = threading.Event()
    vandal = threading.Thread(
        target=scribble, args=(both.broker.devices("main")["peer"][0], is_over)
    )
    before = stats(both.main)
    loop = "sh -c 'while :; do ls -lR /; cat /a; done' >/dev/null 2>&1"

    def has_met_the_changes():
        """A run can fail before its first call."""
        both.main.run(f"timeout -sKILL 15 ubypass crossvm run peer/tree --timeout 0.5 -- {loop}")
        after = stats(both.main)
        calls, failures = (after[n] - before[n] for n in ("crossvm_calls", "crossvm_failures"))
        return calls > 20 and failures > 0

    with serving(both.peer, "tree", f"--allow main --root {THERE}/tree --read-only"):
        vandal.start()
        try:
            wait_until(has_met_the_changes, "calls that succeed and calls that fail", 180)
        finally:
            is_over.set()
            vandal.join()
    assert shell(both.main, f"{RUN} -- hostname") == "peer\n"


def test_a_callee_that_reloads_its_module_is_reached_again(both):
    """As after a reboot: the new module finds what the old one left in the shared memory."""
    pid = start_waiting(both, "all")
    end(both.peer, *shell(both.peer, "pgrep -f '[c]rossvm serve'").split())
    wait_until(lambda: has_ended(both.main, pid), "the caller to end")
    shell(both.peer, "until rmmod ubypass_crossvm; do sleep 1; done")
    serve(both.peer, "all", EVERYTHING)
    assert shell(both.main, f"{RUN} -- hostname") == "peer\n"


def test_what_was_synced_outlasts_the_serving_vm(both, remote):
    """The peer does not come back, so this is the last test of the pair."""
    log = "/run/journal.log"
    pid = start(both.main, f"{RUN} -- {remote} journal {DISK}", log=log)
    wait_until(lambda: "5" in shell(both.main, f"cat {log}").split(), "five records")
    both.peer.kill()
    both.broker.forget("peer")
    wait_until(lambda: has_ended(both.main, pid), "the writer to end")
    *_, last, complaint = shell(both.main, f"cat {log}").splitlines()
    assert complaint.endswith("Connection reset by peer")
    wait_until(lambda: not stats(both.main)["crossvm_sessions"], "the session to end")

    image = image_of(both.peer)
    subprocess.run([find_tool("e2fsck"), "-y", "-E", "journal_only", image], check=True)
    kept = subprocess.check_output([find_tool("debugfs"), "-R", "cat journal", image])
    synced = b"".join(bytes([number % 256]) * 100_000 for number in range(1, int(last) + 1))
    assert kept.startswith(synced)
    both.main.kill()


@pytest.mark.soak
def test_the_lab_s_peer_and_its_death(guest_slot):
    guest_slot.empty()
    peer = f"mkfifo /run/f; ubypass crossvm serve w {EVERYTHING} & cat /run/f;"
    peer += "sleep 2; echo o >/proc/sysrq-trigger; sleep 99"
    script = "hostname; echo >/run/f; cat /run/f"
    lab = [Path(sys.executable).with_name("ubypass"), "lab", "--peer", peer, "--"]
    command = [*lab, "ubypass", "crossvm", "run", "peer/w", "--", "sh", "-c", script]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "peer\n"), result.stderr
    assert "Connection reset" in result.stderr
