"""Switches one process or service off and on in turns, and compares its CPU time for a syscall."""

import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import Any, NamedTuple

from ub_daemon import runtime
from ub_daemon.arguments import within
from ub_daemon.errors import NOT_IN_ORDER, UserError
from ub_daemon.estimate.range import Range
from ub_daemon.host import procfs
from ub_daemon.module.gain import clock_kind
from ub_daemon.module.sysfs import Module
from ub_daemon.observe import switches
from ub_daemon.output import add_json_flag, printable, share, show

_FEWEST_PAIRS = 6
_SETTLING = 0.2  # of a window, before it: caches, and threads that have yet to see the switch
_FEWEST_SYSCALLS = 200  # in a window that counts


class Use(NamedTuple):
    cpu_ns: int = 0
    syscalls: int = 0
    bypassed: int = 0


def configure(parser: ArgumentParser) -> None:
    parser.epilog = f"The exit status is {NOT_IN_ORDER} if no syscall was bypassed while it was on."
    add = parser.add_argument
    add("target", metavar="PID|UNIT", help="a process, a unit or a cgroup's path")
    pairs, seconds = within(_FEWEST_PAIRS, 10_000), within(0.1, 600)
    add("--pairs", type=int, action=pairs, default=10, metavar="N", help="of windows (default: 10)")
    add("--window", type=float, action=seconds, default=1, metavar="SECONDS", help="default: 1")
    add_json_flag(parser)


def _read(module: Module, target: str) -> dict[int, Use]:
    """By thread."""
    uses = {}
    for tracked in switches.members(module, target).values():
        for thread in tracked.threads:
            with suppress(OSError):  # it has just ended
                uses[thread.tid] = Use(procfs.cpu_ns(thread.tid), thread.syscalls, thread.bypassed)
    return uses


def _switch(module: Module, target: str, off_for: float) -> None:
    for tracked in switches.members(module, target).values():
        switches.pause(module, tracked, round(1000 * off_for))


def _window(module: Module, target: str, seconds: float, *, is_on: bool) -> Use:
    # The module ends a pause by itself, so that a `compare` that is killed leaves nothing off.
    _switch(module, target, 0 if is_on else 2 * seconds + 5)
    time.sleep(seconds * _SETTLING)
    before = _read(module, target)
    time.sleep(seconds)
    after = _read(module, target)
    growth = [
        [now - then for now, then in zip(after[tid], before[tid], strict=True)]
        for tid in after.keys() & before.keys()
    ]
    return Use(*map(sum, zip(*growth, strict=True)))


def _measure(module: Module, target: str, args: Namespace) -> list[tuple[Use, Use]]:
    """Off, then on. Each pair starts as the last one ended, so that a drift favours neither."""
    pairs = []
    try:
        for number in range(args.pairs):
            order = (True, False) if number % 2 else (False, True)
            uses = {is_on: _window(module, target, args.window, is_on=is_on) for is_on in order}
            if all(use.syscalls >= _FEWEST_SYSCALLS and use.cpu_ns for use in uses.values()):
                pairs.append((uses[False], uses[True]))
    finally:
        _switch(module, target, 0)
    return pairs


def _interval(values: list[float]) -> dict[str, float]:
    low, mean, high = Range.of_mean(values)
    return {"mean": mean, "low": low, "high": high}


def report_of(pairs: list[tuple[Use, Use]]) -> dict[str, Any]:
    costs = [(off.cpu_ns / off.syscalls, on.cpu_ns / on.syscalls) for off, on in pairs]
    return {
        "kind": clock_kind(),
        "pairs": len(pairs),
        "off_ns": _interval([off for off, _ in costs]),
        "on_ns": _interval([on for _, on in costs]),
        "saved_percent": _interval([100 * (1 - on / off) for off, on in costs]),
        "syscalls": sum(on.syscalls for _, on in pairs),
        "bypassed": sum(on.bypassed for _, on in pairs),
    }


def _lines(name: str, report: dict[str, Any]) -> list[str]:
    saved = report["saved_percent"]
    if not report["bypassed"]:
        verdict = "It ran natively both ways; `ubypass explain PID` says why."
    elif saved["low"] <= 0 <= saved["high"]:
        verdict = "That is no difference that these runs can show. More --pairs narrow it."
    else:
        verdict = f"It uses {'less' if saved['mean'] > 0 else 'more'} CPU time with ubypass."
    return [
        f"{printable(name)}, CPU time for each syscall over {report['pairs']} pairs of windows, "
        f"with 95% intervals [{report['kind']}]:",
        "  off    {mean:,.0f} ns ({low:,.0f} to {high:,.0f})".format(**report["off_ns"]),
        "  on     {mean:,.0f} ns ({low:,.0f} to {high:,.0f}), ".format(**report["on_ns"])
        + f"{share(report['bypassed'], report['syscalls'])} bypassed",
        "  saved  {mean:.1f}% ({low:.1f}% to {high:.1f}%)".format(**saved),
        verdict,
    ]


def run(args: Namespace) -> int:
    module = runtime.loaded_module()
    runtime.require_root("comparing a process with itself")
    target, name = switches.target_from(args.target), printable(args.target)
    switches.require_running(target)
    members = switches.members(module, target)
    if not members:
        raise UserError(f"{name} makes too few syscalls to be tracked: try again under load")
    if any(map(switches.is_switched_off, members)):
        raise UserError(f"{name} is switched off: `ubypass switch on` it first")
    pairs = _measure(module, target, args)
    if len(pairs) < _FEWEST_PAIRS:
        raise UserError(
            f"{name} was busy in only {len(pairs)} pairs of windows, and {_FEWEST_PAIRS} are "
            "needed: keep it under load, or give a longer --window"
        )
    report = report_of(pairs)
    show(args, {"target": args.target} | report, _lines(args.target, report))
    return 0 if report["bypassed"] else NOT_IN_ORDER
