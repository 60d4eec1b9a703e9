"""Runs an unmodified program against another virtual machine, or offers this one to others."""

import errno
import os
import re
import shutil
import signal
from argparse import PARSER, SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from ub_daemon import runtime
from ub_daemon.arguments import command_of, find_user, within
from ub_daemon.crossvm import device, wire
from ub_daemon.errors import UsageError, UserError
from ub_daemon.host.child import CANNOT_RUN, NOT_FOUND
from ub_daemon.module import loader
from ub_daemon.output import add_json_flag, notice, print_json, printable

# What belongs to the program's code, its terminal or its own process.
STAYS_LOCAL = (
    *("/usr/lib/locale", "/usr/lib/x86_64-linux-gnu/gconv", "/proc/self", "/proc/thread-self"),
    *("/dev/tty", "/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd"),
)
_WHY_NOT = {
    errno.EACCES: "it does not allow this VM",
    errno.ETIMEDOUT: "it did not answer in time",
    errno.EUSERS: f"{wire.SESSIONS} commands already run against that VM",
    errno.EALREADY: "this process already runs against a world",
    errno.EBUSY: "another user of ftrace has taken the hook",
    errno.ENODEV: "this VM has no channel to that one",
}


def configure(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
    serve = verbs.add_parser("serve", help="offer a world until stopped")
    add = serve.add_argument
    add("name", metavar="NAME")
    add("--allow", action="append", default=[], metavar="VM", help="may call; may be repeated")
    add("--user", default="nobody", help="whom calls are made as (default: %(default)s)")
    add("--root", type=Path, required=True, metavar="DIR", help="the folder that callers see as /")
    add = serve.add_mutually_exclusive_group().add_argument
    add("--writable", action="store_true", help="let callers change the files")
    add("--read-only", action="store_true", help="refuse every change (the default)")

    add_json_flag(parser)
    add = verbs.add_parser("list", help="list the worlds that this VM can see").add_argument
    add("--json", action="store_true", default=SUPPRESS, help="print JSON")

    usage = "%(prog)s VM/NAME [--path PREFIX] [--timeout SECONDS] -- COMMAND..."
    add = verbs.add_parser("run", help="run a command against a world", usage=usage).add_argument
    add("world", metavar="VM/NAME")
    add("--path", action="append", default=[], metavar="PREFIX", help="send only paths under this")
    add("--timeout", type=float, action=within(0, 10**6), metavar="SECONDS", help="0 for none")
    # Unlike REMAINDER, this leaves the options between the world and `--` to be parsed.
    add("command", nargs=PARSER, metavar="COMMAND")

    add = verbs.add_parser("broker", help="on the host: join VMs, until stopped").add_argument
    add("vms", nargs="+", metavar="VM")
    add("--folder", type=Path, default="/run/ubypass-broker", help="default: %(default)s")
    add(
        "--worlds",
        type=int,
        default=8,
        choices=range(1, wire.OFFERS + 1),
        metavar="N",
        help="the most that a VM may offer (default: %(default)s)",
    )


def _serve(args: Namespace) -> int:
    from ub_daemon.crossvm import world

    if not re.fullmatch(wire.NAME_PATTERN, args.name):
        raise UsageError("a world's name has up to 32 letters, digits, _, . and -")
    user = find_user(args.user)
    if not args.root.is_dir():
        raise UserError(f"{printable(str(args.root))} is not a folder")
    if not args.allow:
        notice("warning: no VM may call until --allow names it")
    terms = world.Terms(args.name, args.allow, user, args.root.resolve(), not args.writable)
    world.serve(terms, lambda name: print(f"serving {name}", flush=True))
    return 0


def _list(args: Namespace) -> int:
    worlds = [w | {"world": f"{w['vm']}/{w['name']}"} for w in device.read_directory()["worlds"]]
    if args.json:
        print_json({"worlds": worlds})
    for world in [] if args.json else worlds:
        print(world["world"])
    return 0


def _attach(options: Namespace) -> None:
    directory = device.read_directory()
    others = [world for world in directory["worlds"] if world["vm"] != directory["vm"]]
    worlds = {f"{world['vm']}/{world['name']}": world for world in others}
    if options.world not in worlds:
        known = ", ".join(worlds) or "none"
        raise UserError(f"there is no world {printable(options.world)}; other VMs offer {known}")
    world = worlds[options.world]
    rules = [
        os.fsencode(os.path.normpath("/" + p.lstrip("/")).rstrip("/"))
        for p in options.path or STAYS_LOCAL
    ]
    try:
        channel = directory["channels"][world["vm"]]
        device.attach(channel, world["id"], rules, not options.path, options.timeout)
    except OSError as error:
        reason = _WHY_NOT.get(error.errno or 0, error.strerror)
        raise UserError(f"cannot call {options.world}: {reason}") from None


def _run(options: Namespace) -> int:
    if not (command := command_of(options)):
        raise UsageError("name a command after --")
    if not all(prefix.startswith("/") for prefix in options.path):
        raise UsageError("--path takes an absolute path")
    if not (found := shutil.which(command[0])):
        notice(f"{printable(command[0])}: no such command in this VM")
        return NOT_FOUND
    program, folder = os.path.abspath(found), os.getcwd()
    _attach(options)
    # If the folder is the other VM's, it is held from here on, and not just named.
    if os.path.isdir(folder) and os.access(folder, os.X_OK):
        os.chdir(folder)
    elif not options.path:
        os.chdir("/")
    if not options.path:
        os.environ["PWD"] = os.getcwd()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program, command)
    except OSError as error:
        notice(f"{printable(command[0])}: {error.strerror}")
        os._exit(CANNOT_RUN)


def _broker(args: Namespace) -> int:
    import shlex

    from ub_daemon.crossvm.broker import Broker

    broker = Broker(args.vms, args.worlds)
    args.folder.mkdir(parents=True, exist_ok=True)
    for vm, sockets in broker.listen(args.folder.absolute()).items():
        print(f"# QEMU's options for {vm}")
        for number, path in enumerate(sockets):
            chardev = f"socket,id=ub{number},path={str(path).replace(',', ',,')}"
            ivshmem = f"ivshmem-doorbell,chardev=ub{number},vectors=1"
            print(f"-chardev {shlex.quote(chardev)} -device {ivshmem}", flush=True)
    broker.run()
    return 0


def run(args: Namespace) -> int:
    if args.verb != "broker":
        runtime.loaded_module()
        runtime.require_root("reaching another VM")
        loader.require(loader.CROSSVM)
    return {"serve": _serve, "list": _list, "run": _run, "broker": _broker}[args.verb](args)
