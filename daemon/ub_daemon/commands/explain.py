"""Watches a process for a moment, then says why it is or is not accelerated."""

import textwrap
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ub_daemon import runtime
from ub_daemon.arguments import add_interval
from ub_daemon.errors import NOT_IN_ORDER
from ub_daemon.host import procfs
from ub_daemon.host.places import Code, ProcessCode
from ub_daemon.module.gain import in_full
from ub_daemon.module.sysfs import Module, Refusal
from ub_daemon.observe.diagnosis import ADVICE, REFUSALS, Circumstances, judge
from ub_daemon.observe.snapshot import daemon_health, failures, running_config
from ub_daemon.observe.tracked import Tracked, identify_tracked, read_tracked
from ub_daemon.output import add_json_flag, left_out, printable, share, show, table
from ub_translator.format import ExitReason

_REASONS_SHOWN = 4
_PLACES_SHOWN = 3
_SITES_SHOWN = 12


def configure(parser: ArgumentParser) -> None:
    parser.epilog = f"The exit status is {NOT_IN_ORDER} if the process is not being accelerated."
    parser.add_argument("pid", type=int, metavar="PID", help="a process, or any thread of it")
    add_interval(parser, 0.001, "how long to watch")
    add_json_flag(parser)


def _realtime_threads(pid: int) -> int:
    count = 0
    for tid in procfs.threads(pid):
        with suppress(*procfs.GONE):
            count += procfs.thread_stat(tid).is_realtime
    return count


def _circumstances(module: Module, pid: int, code: Code) -> Circumstances:
    starter = runtime.read_json(runtime.STATE_FILE).get("starter")
    policy = running_config().policy._replace(starter=starter)
    daemon, status = runtime.daemon_pid(), procfs.status(pid)
    return Circumstances(
        enabled=bool(module.read_int("enabled")),
        daemon=daemon is not None,
        has_user_code=bool(code.mappings),
        objection=policy.objection(identify_tracked(module, pid)) if code.mappings else None,
        tracer=int(status["TracerPid"]),
        sample_period=module.read_int("sample_period"),
        realtime_threads=0 if module.read_int("realtime") else _realtime_threads(pid),
        threads=int(status["Threads"]),
        daemon_failure="; ".join(failures(daemon_health(daemon))),
        refusals=[refusal for refusal in module.refusals() if refusal.pid == pid],
    )


def _leading_exits(tracked: Tracked, code: Code) -> Iterator[dict[str, Any]]:
    totals: Counter[str] = Counter()
    for (_, label), count in tracked.exits.items():
        totals[label] += count
    for label, total in totals.most_common():
        reason = ExitReason[label.upper()]
        places = [(ip, count) for (ip, why), count in tracked.exits.most_common() if why == label]
        yield {
            "reason": label,
            "count": total,
            "meaning": reason.meaning,
            "advice": ADVICE[reason],
            "places": [
                {"address": ip, "place": str(code.place(ip)), "count": count}
                for ip, count in places
            ],
        }


def _refusals(refusals: Sequence[Refusal], code: Code) -> Iterator[dict[str, Any]]:
    for reason, retrying in sorted({(refusal.reason, refusal.retrying) for refusal in refusals}):
        addresses = [
            r.ip for r in refusals if (r.reason, r.retrying) == (reason, retrying) and r.ip
        ]
        yield {
            "reason": reason,
            "retrying": retrying,
            "explanation": REFUSALS[reason],
            "places": [{"address": ip, "place": str(code.place(ip))} for ip in addresses],
        }


def _examine(module: Module, pid: int, seconds: float) -> dict[str, Any]:
    before = read_tracked(module, pid) or Tracked()
    time.sleep(seconds)
    found = read_tracked(module, pid)
    now = found or Tracked()
    name = procfs.status(procfs.process_of(pid))["Name"]  # it may have ended meanwhile
    code = ProcessCode(pid)
    calls, bypassed = now.growth_since(before)
    around = _circumstances(module, pid, code)
    verdict = judge(around, found, calls, bypassed)
    return {
        "pid": pid,
        "name": name,
        "accelerated": verdict.code == "accelerated",
        "verdict": verdict.code,
        "explanation": verdict.text,
        "syscalls": now.syscalls,
        "bypassed": now.bypassed,
        "gain": now.gain.report(),
        "space": asdict(now.space),
        "warm_up": asdict(now.warm_up),
        "progress": now.progress,
        "daemon_ns": now.daemon_ns,
        "threads": list(map(asdict, now.threads)),
        "sites": [asdict(site) | {"place": str(code.place(site.ip))} for site in now.sites],
        "exits": list(_leading_exits(now, code)),
        "refusals": list(_refusals(around.refusals, code)),
    }


def _paragraph(text: str, indent: str) -> str:
    return textwrap.fill(printable(text), 80, initial_indent=indent, subsequent_indent=indent)


def _site_lines(sites: list[dict[str, Any]]) -> list[str]:
    header = ["SYSCALL", ">CALLS", ">BYPASSED", "STATE", ">NATIVE NS", ">IN KERNEL NS", "SITE"]
    rows = [
        (
            site["syscall"],
            f"{site['calls']:,}",
            share(site["bypassed"], site["calls"]),
            site["state"],
            site["native_ns"] or "-",
            site["translated_ns"] or "-",
            site["place"],
        )
        for site in sites[:_SITES_SHOWN]
    ]
    return ["", *table(header, rows), *left_out(len(sites), _SITES_SHOWN, "sites")] if rows else []


def _refusal_lines(refusals: list[dict[str, Any]]) -> Iterator[str]:
    if refusals:
        yield "\nRefusals:"
    for refusal in refusals:
        yield f"\n  {refusal['reason']}{', to be tried again' if refusal['retrying'] else ''}"
        for place in refusal["places"][:_PLACES_SHOWN]:
            yield f"    at {printable(place['place'])}"
        yield from _more_places(refusal["places"])
        yield _paragraph(refusal["explanation"], "    ")


def _more_places(places: list[dict[str, Any]]) -> list[str]:
    return [f"    {line}" for line in left_out(len(places), _PLACES_SHOWN, "places")]


def _lines(report: dict[str, Any]) -> Iterator[str]:
    answer = "is accelerated" if report["accelerated"] else "is not accelerated"
    yield f"{printable(report['name'])} (pid {report['pid']}) {answer}."
    yield _paragraph(report["explanation"], "")
    if report["progress"]:
        yield _paragraph(f"Warming up: {report['progress']}.", "")
    if report["threads"]:
        yield (
            f"Since it was first tracked, {share(report['bypassed'], report['syscalls'])} of its "
            f"{report['syscalls']:,} syscalls were bypassed."
        )
        yield f"CPU time saved: {in_full(report['gain'])}."
    yield from _site_lines(report["sites"])
    if report["exits"]:
        yield "\nLeading hand-backs to user mode:"
    for leading in report["exits"][:_REASONS_SHOWN]:
        yield f"\n  {leading['reason']} ({leading['count']:,}): {leading['meaning']}"
        for place in leading["places"][:_PLACES_SHOWN]:
            yield f"    {place['count']:>9,} at {printable(place['place'])}"
        yield from _more_places(leading["places"])
        first = leading["places"][0]["address"]
        advice = leading["advice"].replace("PID PLACE", f"{report['pid']} {first:#x}")
        yield _paragraph(advice, "    ")
    yield from left_out(len(report["exits"]), _REASONS_SHOWN, "reasons")
    yield from _refusal_lines(report["refusals"])


def run(args: Namespace) -> int:
    pid = procfs.process_of(args.pid)
    module = runtime.loaded_module()
    runtime.require_root("seeing another process's syscalls")
    report = _examine(module, pid, args.interval)
    show(args, report, _lines(report))
    return 0 if report["accelerated"] else NOT_IN_ORDER
