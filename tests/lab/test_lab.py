"""The lab itself. Tests that share a guest come first; those that end one come last."""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from ub_daemon.module.kbuild import build_module
from ub_daemon.sources import source_folder
from ub_eval.lab import GuestFailure
from ub_eval.lab.kernel_log import Record

LAB = [sys.executable, "-m", "ub_daemon", "lab"]
NOBODY = 65534

WARNING_MODULE = """
#include <linux/module.h>
static int __init start(void) { pr_info("just before\\n"); WARN(1, "on purpose\\n"); return 0; }
module_init(start);
MODULE_LICENSE("GPL");
"""


@pytest.fixture
def bare(boot):
    return boot(kernel="6.12", pti=False, paging=5, disk_mib=32, append="lab.mark=1", start=False)


def test_status_and_signals(bare):
    assert bare.run("exit 42").returncode == 42
    assert bare.run("kill -SEGV $$").returncode == -signal.SIGSEGV
    missing = bare.run(["no-such-program"])
    assert missing.returncode == 127
    assert "no-such-program" in missing.stderr
    with pytest.raises(subprocess.CalledProcessError):
        bare.run("false", check=True)


def test_streams_are_binary_safe_and_apart(bare):
    data = random.Random(1).randbytes(1_000_000)
    result = bare.run("cat; printf 'e\\0\\r\\n' >&2", input=data)
    assert os.fsencode(result.stdout) == data
    assert result.stderr == "e\0\r\n"


def test_unread_input_does_not_reach_the_next_command(bare):
    assert bare.run("head -c 3", input="x" * 1_000_000).stdout == "xxx"
    assert bare.run("cat", input="next").stdout == "next"


def test_arguments_stay_text(bare):
    words = ["", "a b", "$HOME", "'\"", "é\n"]
    assert bare.run(["printf", "%s|", *words]).stdout == "|".join(words) + "|"


def test_background_process_outlives_its_command(bare):
    bare.run("mkfifo /run/go /run/done; (read x </run/go; echo late; echo alive >/run/done) &")
    assert bare.run("echo >/run/go; cat /run/done", timeout=20).stdout == "alive\n"


def test_options_take_effect(bare):
    flags = bare.run("grep -m1 ^flags /proc/cpuinfo").stdout.split()
    assert {"la57", "smap", "smep"} <= set(flags)
    assert "pti" not in flags
    assert bare.run("nproc").stdout == "2\n"
    assert "lab.mark=1" in bare.run("cat /proc/cmdline").stdout
    assert bare.run("blockdev --getsize64 /dev/vda").stdout == f"{32 << 20}\n"


def test_guest_is_furnished(bare):
    mounted = {line.split()[2] for line in bare.run("cat /proc/mounts").stdout.splitlines()}
    assert {"proc", "sysfs", "devtmpfs", "devpts", "cgroup2", "tracefs", "debugfs"} <= mounted
    assert "UP" in bare.run("ip link show lo").stdout
    assert bare.run("pwd").stdout == f"{Path.cwd()}\n"
    bare.run("command -v ubypass && modprobe veth", check=True)
    bare.run("test -f /lib/modules/$(uname -r)/build/Module.symvers", check=True)


def test_an_emulated_guest_boots_on_one_cpu_until_it_is_guarded(bare):
    log = [record.text for record in bare.kernel_log]
    second_cpu = next(n for n, text in enumerate(log) if "Processor 1 APIC" in text)
    was_guarded = any(text.startswith("stale_breakpoints: loading") for text in log[:second_cpu])
    assert was_guarded != bare.config.uses_kvm


def test_the_kernel_can_patch_itself_under_load(guest):
    """Each write patches the scheduler, which the pipe keeps busy on the other CPU."""
    script = """
        while :; do echo; done | cat >/dev/null &
        for value in $(seq 120); do echo $((value % 2)) >/proc/sys/kernel/sched_schedstats; done
        kill $! && echo survived"""
    assert guest.run(script).stdout == "survived\n"


@pytest.mark.parametrize(("kernel", "offset"), [("6.1", 0), ("6.12", 0), ("6.1", 5), ("6.12", 9)])
def test_kprobes_can_come_and_go_under_load(boot, kernel, offset):
    """A kprobe uses ftrace at the top of a function, and a real int3 past that call."""
    script = f"""
        cd /sys/kernel/tracing
        echo 0 >/proc/sys/debug/kprobes-optimization
        for name in ksys_read ksys_write vfs_read vfs_write; do
            echo "p:lab/$name $name+{offset}" >>kprobe_events
        done
        dd if=/dev/zero of=/dev/null bs=1 &
        for value in $(seq 121); do echo $((value % 2)) >events/lab/enable; done
        kill $! && cat kprobe_events >&2 && cat kprobe_profile"""
    guest = boot(kernel=kernel, start=False)
    result = guest.run(script)
    hits = [int(line.split()[1]) for line in result.stdout.splitlines()]
    assert len(hits) == 4 and all(hits), result.stderr
    guest.kill()


def test_writes_are_discarded(bare, tmp_path):
    (tmp_path / "file").write_text("host\n")
    result = bare.run("echo guest >>file; touch new; sync; cat file", cwd=tmp_path)
    assert result.stdout == "host\nguest\n"
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("file", "host\n")]


def test_programs_compiled_after_boot_are_visible(bare, compile_c):
    for status in (3, 4):
        program = compile_c(f"int main(void) {{ return {status}; }}")
        assert bare.run(["setpriv", f"--reuid={NOBODY}", program]).returncode == status


def test_each_boot_starts_afresh(bare):
    bare.boot()
    stack = bare.run("grep stack /proc/self/maps", check=True).stdout
    bare.run("touch /mark", check=True)
    bare.boot()
    assert bare.run("grep stack /proc/self/maps", check=True).stdout != stack
    assert bare.run("test -e /mark").returncode == 1
    before = time.time()
    assert before - 30 < int(bare.run("date +%s").stdout) < time.time() + 2


def test_logged_error_fails_unless_allowed(bare):
    complain = "echo '<3>ubypass: bad news' >/dev/kmsg"
    bare.run(complain, allow_log="bad news", check=True)
    with pytest.raises(GuestFailure, match=r"the kernel warned .*: ubypass: bad news"):
        bare.run(complain)
    assert not bare.alive


def test_kernel_warning_fails(bare, tmp_path):
    (tmp_path / "lkm").mkdir()
    (tmp_path / "lkm/Kbuild").write_text("obj-m := ubypass.o\nubypass-y := lkm/warn.o\n")
    (tmp_path / "lkm/warn.c").write_text(WARNING_MODULE)
    module = build_module(bare.kernel.headers, source_root=tmp_path)
    with pytest.raises(GuestFailure, match=r"(?s)just before.*on purpose.*WARNING: CPU"):
        bare.run(["insmod", module])


def test_silent_guest_fails(bare):
    with pytest.raises(GuestFailure, match=r"(?s)the guest died.*Power down"):
        bare.run("busybox poweroff -f")


@pytest.mark.parametrize("kernel", ["6.1", "6.12", "latest"])
def test_the_instruction_clock_leaps_over_a_sleep_but_not_a_host_file(boot, kernel, tmp_path):
    """It leaps when the CPU halts, which is idle state 1. Large reads take their own way in 9p."""
    for number in range(50):
        (tmp_path / str(number)).write_bytes(bytes(200_000))
    guest = boot(kernel=kernel, clock="instructions", start=False)
    guest.run("echo 1 >/sys/kernel/tracing/events/power/cpu_idle/enable", check=True)

    def halts_during(command):
        script = f"""
            set -e; cd /sys/kernel/tracing; echo 0 >tracing_on; echo >trace
            echo 1 >tracing_on; {command} >/dev/null; echo 0 >tracing_on; cat trace"""
        return guest.run(script, check=True).stdout.count("cpu_idle: state=1 ")

    assert halts_during("sleep 1") > 0
    assert halts_during(f"cat {tmp_path}/*") == 0


@pytest.mark.soak
def test_hang_fails_on_the_instruction_clock(guest_slot):
    guest_slot.empty()
    script = "nproc; grep -ow -e pti -e la57 /proc/cpuinfo; sleep 20; echo slept; sleep infinity"
    options = ["--kernel", "6.12", "--no-start", "--clock", "instructions", "--timeout", "8"]
    result = subprocess.run(
        [*LAB, *options, "--", "sh", "-c", script], input="", capture_output=True, text=True
    )
    assert result.stdout == "1\npti\nslept\n"  # idle time costs nothing on this clock
    assert result.returncode == 125
    assert "timed out after 8 s" in result.stderr
    assert "Kernel panic - not syncing: NMI" in result.stderr


def as_ordinary_user(home):
    """Arguments for subprocess. The user gets a copy of root's checkout, and an empty cache."""
    if os.getuid() != 0:
        return {"args": LAB}
    top = source_folder("lkm").parent
    for folder in ("daemon", "eval", "translator", "lkm", "kernel-hooks"):
        shutil.copytree(top / folder, home / folder)
    subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", home], check=True)
    path = ":".join(str(home / folder) for folder in ("daemon", "eval", "translator"))
    main = "import sys, ub_eval.lab.command as c, argparse; p = argparse.ArgumentParser(); "
    main += "c.configure(p); sys.exit(c.run(p.parse_args()))"
    return {
        "args": ["/usr/bin/python3", "-c", main],
        "env": {"HOME": str(home), "PATH": "/usr/bin:/bin", "PYTHONPATH": path},
        "user": NOBODY,
        "group": NOBODY,
        "extra_groups": [],
    }


@pytest.mark.soak
def test_command_works_for_an_ordinary_user(guest_slot):
    guest_slot.empty()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        kept = home / "kept, with 'odd' $name"
        kept.mkdir()
        how = as_ordinary_user(home)
        script = 'id -u; tee "$0/input" lost; echo trouble >&2; exit 7'
        arguments = ["--kernel", "6.12", "--no-start", "--rw", kept, "--", "sh", "-c", script, kept]
        how["args"] = [*how["args"], *arguments]
        result = subprocess.run(**how, cwd=home, input=b"\xff\0\r\n", capture_output=True)

        assert result.returncode == 7, result.stderr
        assert result.stdout == b"0\n\xff\0\r\n"
        assert result.stderr.endswith(b"trouble\n")
        assert (kept / "input").read_bytes() == b"\xff\0\r\n"
        assert (kept / "input").stat().st_uid != 0
        assert not (home / "lost").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a command"),
        (["--kernel", "5.4", "true"], "unknown kernel 5.4"),
        (["--clock", "instructions", "--cpus", "2", "true"], "only with one CPU"),
        (["--cpu", "avx2", "--no-start", "true"], "no CPU model 'avx2'"),
        (["--cpus", "0", "true"], "1 to 64 CPUs"),
        (["--memory", "2", "true"], "at least 256 MiB"),
        (["--timeout", "nan", "true"], "--timeout takes"),
        (["--rw", "/no/such/folder", "true"], "not a folder"),
    ],
)
def test_bad_options_are_explained(arguments, message):
    result = subprocess.run([*LAB, *arguments], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("ubypass: ")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("level", "text", "trouble"),
    [
        (4, "WARNING: CPU: 0 PID: 1 at lkm/main.c:1", True),
        (0, "watchdog: BUG: soft lockup - CPU#0 stuck for 22s!", True),
        (4, "ubypass: slot leaked", True),
        (4, "ubypass: loading out-of-tree module taints kernel.", False),
        (4, "Speculative Return Stack Overflow: WARNING: See https://kernel.org/doc", False),
        (4, "RETBleed: WARNING: Spectre v2 mitigation leaves CPU vulnerable", False),
        (4, "hrtimer: interrupt took 4000000 ns", False),
        (6, "dd[99]: segfault at 0 ip 0000000000401000", False),
        (6, "traps: dd[99] general protection fault ip:401000", False),
    ],
)
def test_what_counts_as_trouble(level, text, trouble):
    assert Record.parse(f"{level},7,1500000,-;{text}\n".encode()).is_trouble == trouble
