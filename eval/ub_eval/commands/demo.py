"""accelerate Debian's own dd, Redis and nginx in the lab, and show what changed"""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace

from ub_daemon.output import share, table
from ub_eval.evaluation.figures import LAB
from ub_eval.evaluation.published import SKYLAKE_KPTI_CYCLES
from ub_eval.experiments.deployed import PackagedRedis
from ub_eval.experiments.nginx import Nginx, NginxLoad
from ub_eval.experiments.redis import RedisLoad
from ub_eval.measure.loops import run_whole
from ub_eval.measure.sample import Sample, Variant, WrongRun
from ub_eval.measure.server import Load, Service, serving
from ub_eval.measure.target import Target, lab
from ub_eval.report.projection import (
    PAPERS_MACHINE,
    as_percent,
    papers_transition_in_the_lab,
    project,
)

_DD_BLOCKS = 50_000
_REDIS_LOAD = RedisLoad("GET", 64, 15_000)
_NGINX_LOAD = NginxLoad(4096, 5000)
_WARM_UP_ROUNDS = 12
_MOST_SITES = 5


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "It needs no root, and loads the module only inside the VM."


def _say(*lines: str) -> None:
    print(*lines, sep="\n", flush=True)


def _hot_syscalls(target: Target, process: str) -> list[str]:
    sites = json.loads(target.run("ubypass status --json"))["hot_syscalls"]
    latest = max((site["pid"] for site in sites if site["process"] == process), default=None)
    rows = [
        (
            site["syscall"],
            f"{os.path.basename(site['file'])}+{site['offset']:#x}",
            f"{site['calls']:,}",
            share(site["bypassed"], site["calls"]),
            site["state"],
        )
        for site in sites
        if site["process"] == process and site["pid"] == latest
    ]
    return table(["SYSCALL", "SITE", ">CALLS", ">THEN BYPASSED", "STATE"], rows[:_MOST_SITES])


def _show(
    target: Target, process: str, stock: Sample, ours: Sample, profiles: Sequence[Sample] = ()
) -> None:
    syscalls, bypassed, before, after = ours.syscalls or 0, ours.bypassed, stock.cpu_ns, ours.cpu_ns
    if not bypassed:
        raise WrongRun(f"none of the syscalls of {process} was bypassed")
    before = round(before * ours.operations / stock.operations)
    cost = f"{before / syscalls:,.0f} before, {after / syscalls:,.0f} after"
    projected = project(stock, ours, int(target.read("measured_transition_ns")), profiles)
    _say(
        "  hot syscalls, from /sys/kernel/ubypass/hot_syscalls [count]:",
        *(f"    {line}" for line in _hot_syscalls(target, process)),
        f"  bypassed [count]: {bypassed:,} of {syscalls:,} syscalls ({share(bypassed, syscalls)})",
        f"  per syscall [instructions]: {cost} ({after / before - 1:+.1%})",
        f"  speed on {PAPERS_MACHINE} [projected]: {as_percent(projected)}",
    )


def _dd(target: Target) -> None:
    source, copy = target.scratch / "source", target.scratch / "copy"
    command = f"{target.taking_turns} dd if={source} of={copy} bs=64 status=none"
    _say("", f"dd bs=64, copying {_DD_BLOCKS:,} blocks of random bytes")
    target.run(f"head -c {64 * _DD_BLOCKS} /dev/urandom >{source}")

    def copy_once(variant: Variant) -> Sample:
        target.accelerate(variant is not Variant.STOCK)
        totals = run_whole(target, command, variant.group)
        target.run(f"cmp {source} {copy}; rm {copy}")
        sample = Sample(variant=variant, operations=_DD_BLOCKS, cpu_ns=totals["cpu_ns"])
        if not variant.group:  # nothing counts stock's syscalls
            return sample
        return replace(sample, syscalls=totals["syscalls"], bypassed=totals["bypassed"])

    before = copy_once(Variant.STOCK)
    _say("  warming up, while ubypass finds the hot syscalls and translates at low priority...")
    runs, is_warm = 0, False
    while not is_warm and runs < _WARM_UP_ROUNDS:
        runs, is_warm = runs + 1, copy_once(Variant.AUTOMATIC).share_bypassed > 0.5
        target.answered_requests()
    after = copy_once(Variant.AUTOMATIC)
    _say(f"  run {runs + 1}, from start to exit (every copy equals the source):")
    _show(target, "dd", before, after)


def _server(target: Target, service: Service, process: str, load: Load, title: str) -> None:
    _say("", title)
    with serving(target, service, Variant.AUTOMATIC) as server:
        before = server.measure(load, Variant.STOCK)
        _say("  warming up, while ubypass finds the hot syscalls, translates and compares...")
        server.warm_up(load, Variant.AUTOMATIC, most_rounds=_WARM_UP_ROUNDS)
        after = server.measure_warm(load, Variant.AUTOMATIC)
        _say("  a warm run, the server alone (replies checked):")
        profiles = [server.measure(load, run.variant, profiled=True) for run in (after, before)]
        target.accelerate(True)
        _show(target, process, before, after, profiles)


def run(args: Namespace) -> int:
    _say("Booting the lab: Debian's kernel under QEMU, on a clock that counts instructions.")
    with lab(LAB) as target:
        # The emulator prices a ring transition at its instructions alone, far below any real CPU.
        price = papers_transition_in_the_lab()
        target.write("transition_ns", price)
        _say(
            f"Linux {target.system.kernel} with PTI; the programs are Debian's, unmodified.",
            "ubypass is in automatic mode, with a ring transition priced as on a KPTI machine:",
            f"the {SKYLAKE_KPTI_CYCLES} cycles that the paper measured, in which its CPU runs",
            f"{price:,} instructions. The policy and the projections both use that price.",
        )
        _dd(target)
        title = f"redis-server under its unit's seccomp filter, {_REDIS_LOAD.requests:,} GETs a run"
        _server(target, PackagedRedis(), "redis-server", _REDIS_LOAD, title)
        title = f"nginx under wrk, {_NGINX_LOAD.requests:,} requests for 4 KiB a run"
        _server(target, Nginx(workers=1), "nginx", _NGINX_LOAD, title)
    _say("", "None of these figures is from hardware: `ubypass eval` measures that where it can.")
    return 0
