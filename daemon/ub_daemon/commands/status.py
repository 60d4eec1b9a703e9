"""Shows whether ubypass runs, its counters and, to root, the hot syscalls."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from ub_daemon import runtime
from ub_daemon.errors import NOT_IN_ORDER
from ub_daemon.module.gain import briefly, in_full
from ub_daemon.module.sysfs import HotSyscall, Module
from ub_daemon.observe.snapshot import failures, running_config, take_snapshot, warnings
from ub_daemon.output import add_json_flag, left_out, printable, share, show, table
from ub_translator.format import ExitReason

_MOST_SITES = 15


def configure(parser: ArgumentParser) -> None:
    parser.epilog = (
        f"The exit status is {NOT_IN_ORDER} unless acceleration is on and the daemon can serve."
    )
    add_json_flag(parser)


def _summary(snapshot: dict[str, Any]) -> Iterator[str]:
    stats, translator = snapshot["stats"], snapshot["translator"]
    restart = "; `sudo ubypass start` mends that"
    yield f"acceleration  {'on' if snapshot['enabled'] else 'off' + restart}"
    pid = snapshot["daemon_pid"]
    yield f"daemon        {f'running, pid {pid}' if pid else 'not running' + restart}"
    for failure in failures(snapshot):
        yield f"CANNOT SERVE  {printable(failure)}"
    for warning in warnings(snapshot):
        yield f"warning       {printable(warning)}"
    yield f"transition    {snapshot['transition_ns']:,} ns"
    yield (
        f"bypassed      {stats['bypassed']:,} of the {stats['syscalls']:,} syscalls of tracked "
        f"threads ({share(stats['bypassed'], stats['syscalls'])})"
    )
    yield f"CPU saved     {in_full(snapshot['gain'])}"
    yield f"tracked       {stats['threads']:,} threads in {stats['spaces']:,} processes"
    yield (
        f"images        {stats['images']:,} loaded; {translator['translated']:,} translated, "
        f"{translator['reused']:,} from the cache, {stats['images_refused']:,} refused"
    )
    evicted = f", and processes lost their translations {stats['evictions']:,} times"
    full = f"; it was full {stats['arena_full']:,} times{evicted}" if stats["arena_full"] else ""
    yield f"arena         {stats['arena_used'] >> 10:,} of {stats['arena_size'] >> 10:,} KiB{full}"
    short = f"; too short {stats['memory_refused']:,} times" if stats["memory_refused"] else ""
    memory = f"{stats['process_memory'] >> 10:,} KiB for tracked threads and processes"
    yield f"memory        {memory}{short}"


def _exits(counts: dict[str, int]) -> list[str]:
    seen = [reason for reason in ExitReason if counts[reason.label]]
    seen.sort(key=lambda reason: -counts[reason.label])
    rows = [(reason.label, f"{counts[reason.label]:,}", reason.meaning) for reason in seen]
    return ["", *table(["HAND-BACK", ">COUNT", "MEANING"], rows)] if rows else []


def _read_services(module: Module) -> list[dict[str, Any]]:
    # These are slow to import, and only root needs them.
    from ub_daemon.observe.services import add_up
    from ub_daemon.observe.tracked import read_all_tracked

    return list(map(vars, add_up(read_all_tracked(module))))


def _services(services: list[dict[str, Any]] | None) -> list[str]:
    rows = [
        (
            one["name"],
            one["state"],
            f"{one['syscalls']:,}",
            share(one["bypassed"], one["syscalls"]),
            briefly(one["gain"]),
        )
        for one in services or ()
    ]
    header = ["SERVICE", "STATE", ">CALLS", ">BYPASSED", "CPU SAVED"]
    more = left_out(len(rows), _MOST_SITES, "services")
    return ["", *table(header, rows[:_MOST_SITES]), *more] if rows else []


def _sites(sites: list[HotSyscall] | None) -> list[str]:
    if not sites:
        return ["", "Only root sees the hot syscalls." if sites is None else "No hot syscalls yet."]
    header = [">PID", "PROCESS", "SYSCALL", ">CALLS", ">BYPASSED", "STATE", "SITE"]
    rows = [
        (
            site.pid,
            site.process,
            site.syscall,
            f"{site.calls:,}",
            share(site.bypassed, site.calls),
            site.state,
            f"{os.path.basename(site.file)}+{site.offset:#x}",
        )
        for site in sites[:_MOST_SITES]
    ]
    return ["", *table(header, rows), *left_out(len(sites), _MOST_SITES, "sites")]


def _lines(snapshot: dict[str, Any], sites: list[HotSyscall] | None) -> Iterator[str]:
    if not snapshot["loaded"]:
        yield "The module is not loaded. `sudo ubypass start` loads it."
        return
    yield from _summary(snapshot)
    for rule in snapshot["unmatched_rules"] or ():
        yield f"unused rule   {printable(rule)}, which has matched no process"
    yield from (*_exits(snapshot["exits"]), *_services(snapshot["services"]), *_sites(sites))


def run(args: Namespace) -> int:
    module, sites = Module(), None
    runtime.require_current(module)
    snapshot = take_snapshot(module) | dict.fromkeys(
        ["hot_syscalls", "services", "unmatched_rules"]
    )
    if snapshot["loaded"] and os.geteuid() == 0:
        sites = module.hot_syscalls()
        snapshot["hot_syscalls"] = [site._asdict() for site in sites]
        snapshot["services"] = _read_services(module)
    if snapshot["daemon"] and os.geteuid() == 0:
        matched = runtime.read_json(runtime.STATE_FILE).get("matched_rules", [])
        snapshot["unmatched_rules"] = running_config().policy.unmatched(matched)
    show(args, snapshot, _lines(snapshot, sites))
    return 0 if snapshot["enabled"] and snapshot["serving"] else NOT_IN_ORDER
