"""`ubypass estimate` on real processes. These hold with perf and without, whoever runs them."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ub_daemon.estimate import native
from ub_daemon.estimate.perf import Sample
from ub_daemon.host import procfs
from ub_daemon.sources import source_folder

ESTIMATE = [sys.executable, "-m", "ub_daemon", "estimate"]
GETPID, PRCTL = 39, 157
GO_SERVER = """
package main
import ("fmt"; "net"; "net/http")
func main() {
    listener, _ := net.Listen("tcp", "127.0.0.1:0")
    fmt.Println(listener.Addr().(*net.TCPAddr).Port)
    http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
        w.Write([]byte("0123456789abcde\\n"))
    }))
}
"""


def run(*arguments, prefix=(), **options):
    command = [*prefix, *ESTIMATE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def estimate(*arguments):
    result = run("--json", *arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    answer = json.loads(result.stdout)
    assert answer["low_percent"] <= answer["gain_percent"] <= answer["high_percent"]
    assert answer["high_percent"] <= answer["ceiling_percent"]
    return answer


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.001)
    return found


def wait_for_exec(pid, program):
    wait_for(lambda: os.path.samefile(f"/proc/{pid}/exe", program) and procfs.cpu_ns(pid) > 5e6)
    return pid


def wait_until_watching(process):
    """It blocks Ctrl-C for the watch, and unblocks it only within its waits."""
    wait_for(lambda: int(procfs.status(process.pid)["SigBlk"], 16) & 1 << signal.SIGINT - 1)


def test_dd_is_counted_and_left_its_output(tmp_path):
    report = tmp_path / "report.json"
    dd = ["dd", "if=/dev/zero", "of=/dev/null", "bs=64", "count=1000000"]
    result = run("--report", report, "--", *dd)
    answer = json.loads(report.read_text())
    assert result.stdout == ""
    assert result.stderr.startswith("1000000+0 records in\n1000000+0 records out\n")
    assert all(words in result.stderr for words in ("dd would gain ", "Limit: ", "Next: "))
    assert answer["syscalls"] == pytest.approx(2_000_000, rel=0.2)
    assert answer["unseen_ns"] < answer["cpu_ns"] / 2 < answer["elapsed_ns"] / 2


def test_without_perf_reads_and_writes_are_a_lower_bound(subject, forbidding):
    container = forbidding("ERRNO|EACCES", "perf_event_open")
    result = run("--", subject, "read", 300_000, 2, 2, prefix=[container])
    calls = re.search(r"at least ([\d,]+) syscalls", result.stderr)[1]
    assert int(calls.replace(",", "")) == pytest.approx(4 * 300_000, rel=0.2)
    assert re.search(r"lower bound.*ubypass estimate .*subject read 300000 2 2`", result.stderr)


def test_a_program_that_only_computes_gains_nothing(subject, spawn):
    pid = wait_for_exec(spawn(subject, "compute", "0").pid, subject)
    answer = estimate("--seconds", 0.5, "--pid", pid)
    assert (answer["syscalls"], answer["gain_percent"]) == (0, 0)


def test_a_sample_shows_why_its_syscall_would_stay_native(subject, spawn):
    pid = wait_for_exec(spawn(subject, "generated", "0").pid, subject)
    own, generated = (m.start for m in procfs.code_mappings(pid) if not m.path.startswith("["))
    code, after_the_call = native.Code(pid), generated + 9

    def reason(number, ip, word):
        return code.reason(Sample(number, ip, word.to_bytes(8, "little")))

    assert reason(GETPID, own, own) is None
    assert reason(PRCTL, own, own) == "prctl"
    assert reason(GETPID, generated, own) == native.GENERATED
    assert reason(GETPID, own, after_the_call) == native.GENERATED
    assert reason(GETPID, own, generated + 100) is None  # a pointer, and no return address


def test_brief_processes_gain_nothing_but_their_time_counts():
    answer = estimate("--", "sh", "-c", "for i in $(seq 400); do /bin/true; done")
    assert answer["gain_percent"] < 2
    assert answer["unseen_ns"] > answer["cpu_ns"] / 3
    assert answer["syscalls"] >= 400


@pytest.mark.parametrize("arguments", ["fragile 3000 2", "signals 100000 2", "nap 400 2"])
def test_the_program_cannot_tell(subject, forbidding, arguments):
    """The subject fails at a short read, an EINTR or a lost signal, and dies of a restart."""
    strict = forbidding("KILL_PROCESS", "restart_syscall")
    assert run("--", strict, subject, *arguments.split()).returncode == 0


def test_a_running_process_is_never_stopped_signalled_or_written(subject, spawn, forbidding):
    pid = wait_for_exec(spawn(subject, "read", "0").pid, subject)
    meddling = ("ptrace", "kill", "tkill", "tgkill", "process_vm_writev", "pwrite64")
    stops = procfs.status(pid)["voluntary_ctxt_switches"]
    cpu_ns, reads = procfs.cpu_ns(pid), procfs.transfers(pid)
    guard = forbidding("KILL_PROCESS", *meddling)
    answer = json.loads(run("--json", "--seconds", 1, "--pid", pid, prefix=[guard]).stdout)
    cpu_ns, reads = procfs.cpu_ns(pid) - cpu_ns, procfs.transfers(pid) - reads
    assert procfs.status(pid)["voluntary_ctxt_switches"] == stops
    assert answer["cpu_ns"] < cpu_ns
    calls = reads if answer["lower_bound"] else 2 * reads
    assert answer["syscalls"] / answer["cpu_ns"] == pytest.approx(calls / cpu_ns, rel=0.4)


def test_an_orphan_of_the_command_is_not_adopted():
    script = "(sleep 0.5 >/dev/null & echo $!) | { read -r pid; sleep 0.1; cat /proc/$pid/stat; }"
    alone = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    assert run("--", "sh", "-c", script).stdout.split()[3] == alone.stdout.split()[3]


def test_the_command_runs_once_with_its_input_environment_and_status(tmp_path):
    script = f"echo run >>{tmp_path}/runs; cat; env | sort; exit 7"
    result = run("--", "sh", "-c", script, input="in\n")
    alone = subprocess.run(["sh", "-c", "env | sort"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (7, f"in\n{alone.stdout}")
    assert (tmp_path / "runs").read_text() == "run\n"


def test_a_signal_reaches_the_command_and_the_answer_still_comes(subject, spawn):
    script = f"echo started; exec {subject} ask 0"
    process = spawn(*ESTIMATE, "sh", "-c", script, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.readline()
    process.terminate()
    assert b"would gain" in process.stderr.read()
    assert process.wait() == -signal.SIGTERM


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ending_it_half_way_leaves_the_process_as_it_was(subject, spawn, ending):
    target = spawn(subject, "fragile", "0", "2")
    process = spawn(*ESTIMATE, "--seconds=60", f"--pid={target.pid}", stdout=subprocess.PIPE)
    wait_until_watching(process)
    process.send_signal(ending)
    assert (b"would gain" in process.stdout.read()) == (ending == signal.SIGINT)
    process.wait()
    reads = procfs.transfers(target.pid)
    wait_for(lambda: target.poll() is not None or procfs.transfers(target.pid) > reads + 1000)
    assert target.poll() is None


def test_an_idle_process_is_called_idle(spawn):
    answer = estimate("--seconds", 0.3, "--pid", spawn("sleep", "60").pid)
    assert (answer["limit"], answer["gain_percent"]) == ("idle", 0)


def test_a_process_that_exits_is_estimated_up_to_then(subject, spawn):
    target = spawn(subject, "read", "0")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = spawn(*ESTIMATE, "--seconds=60", f"--pid={target.pid}", **pipes)
    wait_until_watching(process)
    time.sleep(1)
    target.kill()
    output, errors = process.communicate()
    assert b"exited after" in errors
    assert b"would gain" in output


def test_a_process_that_cannot_be_watched_is_refused_with_the_cause(spawn):
    dead, stopped = spawn("true"), spawn("sleep", "60")
    stopped.send_signal(signal.SIGSTOP)
    wait_for(lambda: procfs.process_stat(dead.pid).state == "Z")
    wait_for(lambda: procfs.process_stat(stopped.pid).state == "T")
    unused = int(Path("/proc/sys/kernel/pid_max").read_text())
    for pid, message in {
        unused: f"there is no process {unused}",
        dead.pid: "has exited",
        stopped.pid: "is stopped",
    }.items():
        result = run("--json", "--pid", pid)
        assert (result.returncode, message in json.loads(result.stdout)["error"]) == (1, True)
    assert procfs.process_stat(stopped.pid).state == "T"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "either a command"),
        (["--pid", "1", "true"], 2, "either a command"),
        (["--seconds", "1", "true"], 2, "--seconds goes with --pid"),
        (["--seconds", "nan", "--pid", "1"], 2, "--seconds takes"),
        (["--user", "nobody", "--pid", "1"], 2, "--user goes with a command"),
        (["--pid", "0"], 2, "a positive number"),
        (["--", "no\x1bsuch"], 127, "cannot run no\\x1bsuch: no such command"),
        (["--", "/etc/passwd"], 126, "not an executable file"),
        (["--report", "no/folder", "touch", "ran"], 1, "no/folder: No such file"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_lost(tmp_path, arguments, status, message):
    (tmp_path / "old").write_text("kept")
    result = run("--report", "old", *arguments, cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (status, True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old", "kept")]


def watch_and_kill(spawn, pid):
    """One whole estimate, and then some that are killed at any point of a round."""
    assert estimate("--seconds", 2, "--pid", pid)["syscalls"] > 1000
    for delay in range(10):
        process = spawn(*ESTIMATE, f"--pid={pid}")
        wait_until_watching(process)
        time.sleep(delay * 0.013)
        process.kill()
        process.wait()


@pytest.mark.soak
def test_a_loaded_redis_loses_no_request(spawn, tmp_path):
    place = str(tmp_path / "socket")
    server = spawn("redis-server", "--port", "0", "--unixsocket", place, "--save", "")
    wait_for(lambda: os.path.exists(place))
    with (tmp_path / "replies").open("w") as output:
        load = spawn("redis-cli", "-s", place, "-r", "-1", "incr", "n", stdout=output)
    watch_and_kill(spawn, server.pid)
    assert (server.poll(), load.poll()) == (None, None)
    load.kill()
    replies = (tmp_path / "replies").read_text().split()[:-1]
    assert len(replies) > 1000
    assert replies == [str(n + 1) for n in range(len(replies))]


@pytest.mark.soak
def test_a_go_server_gives_every_reply(spawn, tmp_path):
    (tmp_path / "main.go").write_text(GO_SERVER)
    subprocess.run(["go", "build", "-o", "server", "main.go"], cwd=tmp_path, check=True)
    server = spawn(tmp_path / "server", stdout=subprocess.PIPE)
    url = f"http://127.0.0.1:{int(server.stdout.readline())}/"
    script = source_folder("workloads") / "servers/check_replies.lua"
    load = spawn("wrk", "-t1", "-d1h", "-s", script, url, "--", "16", "0", stdout=subprocess.PIPE)
    watch_and_kill(spawn, server.pid)
    load.send_signal(signal.SIGINT)
    assert b"failed 0" in load.stdout.read().splitlines()


@pytest.mark.soak
def test_a_filtered_program_lives_on(spawn, subject, forbidding):
    target = spawn(forbidding("KILL_PROCESS", "restart_syscall"), subject, "nap", "0", "2")
    watch_and_kill(spawn, target.pid)
    assert target.poll() is None
