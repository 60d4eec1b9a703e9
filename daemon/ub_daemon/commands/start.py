"""Builds the module if need be, loads it and starts the daemon. Safe to repeat."""

from argparse import ArgumentParser, Namespace

from ub_daemon import config, runtime
from ub_daemon.errors import UserError
from ub_daemon.host.transition import is_measurable, measure_settings
from ub_daemon.module import loader
from ub_daemon.module.sysfs import Module
from ub_daemon.output import add_json_flag, notice, print_json
from ub_daemon.service import launch
from ub_daemon.service.daemon import Daemon, enable


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION...]"
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--foreground", action="store_true", help="be the daemon, and log to standard error"
    )
    mode.add_argument(
        "--load-only", action="store_true", help="load the module, switched off, and no daemon"
    )
    parser.add_argument(
        "--accept-srso",
        action="store_true",
        help="load on a CPU where translated code could steer the kernel's returns, such as Zen 5",
    )
    parser.add_argument(
        "--provider",
        action="append",
        default=[],
        type=str.lower,
        choices=loader.PROVIDERS,
        help="load a provider of fastcalls (may be repeated)",
    )
    parser.add_argument(
        "--fastcall-entry", action="store_true", help="let fastcalls skip the kernel's entry code"
    )
    add_json_flag(parser)
    config.add_flags(parser)


def _prepare(module: Module, args: Namespace) -> None:
    """A sandboxed daemon keeps the measurement that was taken outside, at loading."""
    if not module.loaded:
        loader.load(["accept_srso=1"] if args.accept_srso else [])
    elif not is_measurable():
        return
    for name, nanoseconds in measure_settings().items():
        module.write(name, nanoseconds)


def _offer_fastcalls(module: Module, args: Namespace) -> None:
    for provider in args.provider:
        loader.load_provider(provider)
    if args.fastcall_entry:
        loader.require(loader.FASTCALL)
        try:
            module.write("fastcall_entry", 1)
        except OSError as error:
            notice(
                f"warning: the fast entry cannot be used here ({error.strerror}; dmesg says why), "
                "so fastcalls take the ordinary path"
            )


def _report(args: Namespace, pid: int | None, message: str) -> int:
    if args.json:
        print_json({"loaded": True, "daemon": pid is not None, "daemon_pid": pid})
    else:
        print(message)
    return 0


def run(args: Namespace) -> int:
    source = config.source_from_flags(args)
    settings = source.load()
    runtime.require_root("starting")
    if not args.foreground and not args.load_only:  # the daemon's own log shows them
        for warning in settings.warnings:
            notice(f"warning: {warning}")
    module = Module()
    with runtime.lock() as lock:
        runtime.require_current(module)
        pid = runtime.daemon_pid()
        if pid and not module.loaded:  # removed by hand, which leaves the daemon nothing to serve
            runtime.end_daemon()
        elif pid:
            if args.foreground or source.file or source.flags:
                raise UserError(
                    f"the daemon is already running (pid {pid}): `ubypass stop` it first, "
                    "or edit its file and `ubypass reload`"
                )
            _offer_fastcalls(module, args)
            enable(module)
            return _report(args, pid, f"ubypass is already running (daemon {pid})")

        was_loaded = module.loaded
        try:
            _prepare(module, args)
            _offer_fastcalls(module, args)
            if args.load_only:
                module.write("enabled", 0)
                return _report(args, None, "the module is loaded and switched off")
            daemon = Daemon(module, source, settings)
            if args.foreground:
                launch.in_foreground(daemon, on_ready=lock.close)
                return 0
            pid = launch.in_background(daemon)
        except UserError:
            if module.loaded and not was_loaded:
                loader.try_unload_all()
            raise
    return _report(args, pid, f"ubypass is running (daemon {pid})")
