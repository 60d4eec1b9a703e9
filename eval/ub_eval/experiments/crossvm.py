"""Cross-VM syscalls beside a relay in user space, and beside CrossOver's figures."""

import socket
import struct
import time
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ub_eval.evaluation.experiment import Experiment
from ub_eval.evaluation.figures import LAB, Figure
from ub_eval.lab.peers import peers
from ub_eval.measure.programs import program
from ub_eval.measure.sample import WrongRun
from ub_eval.measure.target import Target, guest_target, words

_FOLDER = "/run/managed"  # in the peer alone
_GROUP = "/sys/fs/cgroup/measured"
_PORT = "/dev/vport*p2"
_STATS = "/sys/kernel/ubypass/stats"
_CALLS, _RUNS = 2000, 10
_IDLE_SECONDS = 3
_UTMP = struct.Struct("<hxxi32s4s32s264xi40x")  # type, pid, line, id, user and time
_USER_PROCESS = 7


class _Case(NamedTuple):
    label: str
    words: str
    published: float | None  # percent less time: ShadowContext in Table 4, and Table 5


_TABLE_4 = (
    _Case("null syscall (lseek)", "null", 79.1),
    _Case("null I/O", "io", 78.5),
    _Case("open and close", "open", 70.0),
    _Case("stat", "stat", 73.2),
    _Case("pipe", "pipe", None),
)
_TABLE_5 = (
    _Case("pstree", "/usr/bin/pstree", 68.1),
    _Case("w", "/usr/bin/w", 72.1),
    _Case("grep", f"/usr/bin/grep -r 7 {_FOLDER}/tree", 55.1),
    _Case("users", "/usr/bin/users", 55.6),
    _Case("uptime", "/usr/bin/uptime", 73.5),
    _Case("ls", f"/usr/bin/ls -l {_FOLDER}/tree", 73.7),
)
_REPEATS = dict.fromkeys(_TABLE_4, _CALLS) | dict.fromkeys(_TABLE_5, _RUNS)


class _Cost(NamedTuple):
    """Of one repeat, in both guests."""

    work: float
    spinning: float
    calls: float
    doorbells: float


def _readings(*targets: Target) -> Counter[str]:
    script = f"grep usage_usec {_GROUP}/cpu.stat; cd {_STATS}; grep . crossvm_* | tr : ' '"
    totals: Counter[str] = Counter()
    for target in targets:
        totals.update({n: int(x) for n, x in map(str.split, target.run(script).splitlines())})
    return totals


def _in_group(command: str) -> str:
    return f"(echo 0 >{_GROUP}/cgroup.procs; LC_ALL=C exec {command})"


def _costs(prefix: str, *targets: Target) -> dict[_Case, _Cost]:
    """Runs every case in the first target."""
    caller = targets[0]
    costs: dict[_Case, _Cost] = {}
    cases = [word for case, count in _REPEATS.items() for word in (count, case.words)]
    command = _in_group(f"{prefix} {words(program('tools/file_calls'), _FOLDER, *cases)}")
    caller.run(
        "cd /run; rm -f go done; mkfifo go done\n"
        f"(set +e; {command}; echo ended >&3; read -r _) <>go 3<>done >output 2>errors &"
    )

    def pause(first: str) -> Counter[str]:
        if caller.run(f"{first}; read -r word </run/done; echo $word").strip():
            raise WrongRun(f"the workload failed: {caller.run('cat /run/errors')}")
        return _readings(*targets)

    for case, count in _REPEATS.items():
        before = pause("echo >/run/go" if costs else ":")
        used = pause("echo >/run/go") - before
        spinning = used["crossvm_spin_ticks"] + used["crossvm_peer_spin_ticks"]
        work = 1000 * used["usage_usec"] - spinning
        totals = (work, spinning, used["crossvm_calls"], used["crossvm_doorbells"])
        costs[case] = _Cost(*(total / count for total in totals))
    caller.run("echo >/run/go; read -r _ </run/done; echo >/run/go")
    return costs


def fake_login(user: str) -> str:
    """A command that gives `w` and `users` someone to show. Debian 13 has no utmpdump."""
    record = _UTMP.pack(_USER_PROCESS, 1, b"tty1", b"tty1", user.encode(), 1_577_836_800)
    return f"echo {b64encode(record).decode()} | base64 -d >/run/utmp"


def _prepare(main: Target, peer: Target, relay: Path) -> None:
    for target in (main, peer):
        target.run(f"ubypass start --load-only; mkdir {_GROUP}")
    serve = _in_group("ubypass crossvm serve w --allow main --user root --root / --writable")
    peer.run(
        f"mkdir -p {_FOLDER}/tree; cd {_FOLDER}; touch file; mkfifo fifo ready\n"
        "for name in $(seq 20); do seq 100 >tree/$name; done\n"
        f"{fake_login('root')}\n"
        f"{_in_group(f'{relay} {_PORT}')} >/dev/null 2>&1 &\n"
        f"{serve} >ready 2>&1 &\n"
        "read -r _ <ready"
    )


def _idle_wake_ups(peer: Target) -> int:
    """The baseline's relay shares the group, but is no part of the world."""
    script = (
        f"for t in $(cat {_GROUP}/cgroup.threads); do\n"
        "grep -qx relay /proc/$t/comm || cut -d' ' -f3 /proc/$t/schedstat; done"
    )
    counts = []
    for _ in range(2):
        time.sleep(_IDLE_SECONDS)  # the guest's own clock leaps much further
        counts.append(sum(map(int, peer.run(script).split())))
    return counts[1] - counts[0]


def _compared(case: _Case, native: float, ours: _Cost, relayed: float) -> Figure:
    is_call = case in _TABLE_4
    published = f"; the paper's hardware: {case.published}% less time" if case.published else ""
    floor = 0 if is_call else native
    return Figure(
        f"{case.label}: {'fewer instructions' if is_call else 'less overhead'} than the relay",
        "instructions",
        100 * (1 - (ours.work - floor) / (relayed - floor)),
        "%",
        at_least=70 if is_call else 55,
        note=f"native {native:,.0f}, sent {ours.work:,.0f} and {ours.spinning:,.0f} spinning, "
        f"relayed {relayed:,.0f}{published}",
    )


def _measure() -> Iterator[Figure]:
    relay = program("tools/relay")
    program("tools/file_calls")
    one, other = socket.socketpair()
    config = replace(LAB, start=False)
    with one, other, peers(replace(config, link=one), replace(config, link=other)) as both:
        main, peer = guest_target(both.main), guest_target(both.peer)
        _prepare(main, peer, relay)
        native = _costs("", peer)
        # An idle guest's clock leaps, so any timeout would pass at once.
        sent = _costs("ubypass crossvm run peer/w --timeout 0 --", main, peer)
        relayed = _costs(f"setarch -R {relay} {_PORT}", main, peer)
        wake_ups = _idle_wake_ups(peer)
    if not all(cost.calls >= 1 for cost in sent.values()):
        raise WrongRun("a case sent no call")
    null = _TABLE_4[0]
    added = sent[null].work - native[null].work
    yield Figure("added to a null syscall, in both VMs", "instructions", added, at_most=400)
    for case in _REPEATS:
        yield _compared(case, native[case].work, sent[case], relayed[case].work)
    rung = 100 * sent[null].doorbells / sent[null].calls
    yield Figure("doorbells for each call of a warm loop", "count", rung, "%", at_most=1)
    yield Figure("wake-ups of an idle world", "count", wake_ups, at_most=0)


EXPERIMENTS = [Experiment("crossvm", [_measure])]
