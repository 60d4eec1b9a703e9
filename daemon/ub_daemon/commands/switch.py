"""Switches one process or service off or on while it runs. It keeps its translations."""

from argparse import ArgumentParser, Namespace

from ub_daemon import runtime
from ub_daemon.errors import UserError
from ub_daemon.observe import switches
from ub_daemon.output import add_json_flag, printable, show


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("state", type=str.lower, choices=("off", "on"))
    parser.add_argument("target", metavar="PID|UNIT", help="a process, a unit or a cgroup's path")
    add_json_flag(parser)


def _is_same(one: str, other: str) -> bool:
    return one.removesuffix(".service") == other.removesuffix(".service")


def run(args: Namespace) -> int:
    module = runtime.loaded_module()
    runtime.require_root("switching a process")
    target = switches.target_from(args.target)
    is_off = args.state == "off"
    with runtime.lock():
        before = switches.switched_off()
        others = [one for one in before if not _is_same(one, target)]
        if others == before:
            switches.require_running(target)
        members = switches.members(module, target)
        for other in () if is_off else others:
            if members and all(switches.covers(other, pid) for pid in members):
                raise UserError(
                    printable(f"it is switched off as {other.partition('@')[0]}: switch that on")
                )
        switches.store(others + [target] * is_off)
        for pid, tracked in switches.members(module, target).items():
            stays_off = switches.is_switched_off(pid)
            switches.pause(module, tracked, switches.FOR_GOOD_MS * stays_off)
    document = {"target": args.target, "state": args.state, "pids": sorted(members)}
    show(args, document, [f"{printable(args.target)} is switched {args.state}"])
    return 0
