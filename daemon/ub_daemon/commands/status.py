"""Shows whether ubypass runs, its counters and, to root, the hot syscalls."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from ub_daemon import runtime
from ub_daemon.config import Config
from ub_daemon.errors import NOT_IN_ORDER
from ub_daemon.module.gain import briefly, in_full
from ub_daemon.module.sysfs import HotSyscall, Module
from ub_daemon.observe.snapshot import failures, take_snapshot, warnings
from ub_daemon.output import add_json_flag, left_out, print_json, printable, share, table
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
    arena = f"arena         {stats['arena_used'] >> 10:,} of {stats['arena_size'] >> 10:,} KiB"
    if stats["arena_full"]:
        arena += (
            f"; it was full {stats['arena_full']:,} times, and processes lost their translations "
            f"{stats['evictions']:,} times"
        )
    yield arena
    memory = (
        f"memory        {stats['process_memory'] >> 10:,} KiB for tracked threads and processes"
    )
    yield memory + (
        f"; too short {refused:,} times" if (refused := stats["memory_refused"]) else ""
    )


def _unmatched_rules() -> list[str]:
    state = runtime.read_json(runtime.STATE_FILE)
    return Config(state.get("settings", {})).policy.unmatched(state.get("matched_rules", []))


def _rule_lines(unmatched: list[str] | None) -> list[str]:
    return [
        f"unused rule   {printable(rule)}, which has matched no process" for rule in unmatched or ()
    ]


def _exits(counts: dict[str, int]) -> list[str]:
    seen = [reason for reason in ExitReason if counts.get(reason.label)]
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


def run(args: Namespace) -> int:
    module = Module()
    runtime.require_current(module)
    snapshot = take_snapshot(module)
    sites = module.hot_syscalls() if snapshot["loaded"] and os.geteuid() == 0 else None
    services = None if sites is None else _read_services(module)
    unmatched = _unmatched_rules() if snapshot["daemon"] and os.geteuid() == 0 else None
    if args.json:
        rows = None if sites is None else [site._asdict() for site in sites]
        print_json(
            snapshot | {"hot_syscalls": rows, "services": services, "unmatched_rules": unmatched}
        )
    elif snapshot["loaded"]:
        print(
            *_summary(snapshot),
            *_rule_lines(unmatched),
            *_exits(snapshot["exits"]),
            *_services(services),
            *_sites(sites),
            sep="\n",
        )
    else:
        print("The module is not loaded. `sudo ubypass start` loads it.")
    return 0 if snapshot["enabled"] and snapshot["serving"] else NOT_IN_ORDER
