"""Switches acceleration off, stops the daemon and unloads the module. Programs keep running."""

import time
from argparse import ArgumentParser, Namespace

from ub_daemon import runtime
from ub_daemon.errors import NOT_IN_ORDER
from ub_daemon.module import loader
from ub_daemon.module.sysfs import ChainedThread, Module
from ub_daemon.output import add_json_flag, notice, print_json, table


def configure(parser: ArgumentParser) -> None:
    parser.epilog = f"The exit status is {NOT_IN_ORDER} if the module is off but still loaded."
    parser.add_argument(
        "--wait",
        type=float,
        default=5,
        metavar="SECONDS",
        help="how long to wait for threads that sleep inside the module (default: %(default)s)",
    )
    parser.add_argument(
        "--revoke-fastcalls", action="store_true", help="take fastcalls away from their processes"
    )
    add_json_flag(parser)


def _unload_within(module: Module, seconds: float, revoke: bool) -> bool:
    deadline = time.monotonic() + seconds
    while not loader.try_unload_all():
        module.control("release")
        if revoke and module.fastcalls():
            module.control("revoke")
        time.sleep(0.05)
        if time.monotonic() >= deadline:
            return loader.try_unload_all()
    return True


def _explain_delay(sleepers: list[ChainedThread], holders: list[int]) -> str:
    opening = "acceleration is off and the daemon has stopped, but the module is still in use."
    if holders:
        return (
            f"{opening} These processes have fastcalls, which go on working: "
            f"{' '.join(map(str, holders))}. End them, or add --revoke-fastcalls."
        )
    users = {*loader.users(), *loader.users(loader.FASTCALL)} - {loader.FASTCALL}
    if not sleepers and users:
        return f"{opening} A process has the device of {' or '.join(sorted(users))} open."
    if not sleepers:
        return f"{opening} Run `ubypass stop` again in a moment."
    return "\n".join(
        [
            opening,
            "These threads sleep in a syscall that it made for them, and would notice a restart:",
            *(f"  {line}" for line in table([">PID", ">TID", "NAME"], sleepers)),
            "Each lets go when it next wakes. Run `ubypass stop` again then.",
        ]
    )


def run(args: Namespace) -> int:
    runtime.require_root("stopping")
    module = Module()
    with runtime.lock():
        was_loaded = module.loaded
        if was_loaded:
            module.write("enabled", 0)
        runtime.end_daemon()
        runtime.SWITCHES_FILE.unlink(missing_ok=True)
        unloaded = not was_loaded or _unload_within(module, args.wait, args.revoke_fastcalls)
        holders = [] if unloaded else sorted({entry.pid for entry in module.fastcalls()})
        sleepers = [] if unloaded else module.chained_threads()

    if args.json:
        threads = [thread._asdict() for thread in sleepers]
        print_json({"loaded": not unloaded, "enabled": False, "chained_threads": threads})
    elif unloaded:
        print("ubypass is stopped" if was_loaded else "ubypass was not running")
    else:
        notice(_explain_delay(sleepers, holders))
    return 0 if unloaded else NOT_IN_ORDER
