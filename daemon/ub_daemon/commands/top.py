"""A live view of the tracked services, their processes and their hot syscalls. Press q to leave."""

import curses
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from itertools import count

from ub_daemon import runtime
from ub_daemon.arguments import add_interval, within
from ub_daemon.errors import UserError
from ub_daemon.host import procfs
from ub_daemon.module.gain import briefly
from ub_daemon.module.sysfs import Module
from ub_daemon.observe.activity import Monitor, ProcessActivity, SiteActivity
from ub_daemon.observe.snapshot import daemon_health
from ub_daemon.output import add_json_flag, left_out, print_json, share, table

_HEADER = [">PID", "SERVICE, PROCESS", ">CALLS/S", ">BYPASSED", "STATE", "CPU SAVED, OR SITE"]
_HEADER_LINE = 2
_SITES_SHOWN = 8
_SCROLL_KEYS = {curses.KEY_UP: -1, curses.KEY_DOWN: 1, curses.KEY_PPAGE: -10, curses.KEY_NPAGE: 10}


def configure(parser: ArgumentParser) -> None:
    add, views = parser.add_argument, within(1, 10**9)
    add("pids", type=int, nargs="*", metavar="PID", help="default: every tracked process")
    add_interval(parser, 0.1, "per view")
    add("-n", "--count", type=int, action=views, metavar="N", help="print N views as plain text")
    add_json_flag(parser)


def _figures(activity: ProcessActivity | SiteActivity) -> list[str]:
    calls = activity.calls_per_second
    return [f"{calls:,.0f}", share(activity.bypassed_per_second, calls), activity.state]


def _daemon_remark() -> str:
    if not (pid := runtime.daemon_pid()):
        return ", with NO DAEMON"
    return "" if daemon_health(pid)["serving"] else ", with a daemon that CANNOT SERVE"


def _process_rows(process: ProcessActivity) -> Iterator[list[object]]:
    yield [process.pid, f" {process.name}", *_figures(process), briefly(process.gain)]
    if process.progress:
        yield ["", "   warming up", "", "", "", process.progress]
    for site in process.sites[:_SITES_SHOWN]:
        yield ["", f"   {site.syscall}", *_figures(site), site.place]
    for line in left_out(len(process.sites), _SITES_SHOWN, "sites"):
        yield ["", "   ...", "", "", "", line]


def _rates(processes: Iterable[ProcessActivity]) -> tuple[float, float]:
    pairs = [(process.calls_per_second, process.bypassed_per_second) for process in processes]
    return sum(calls for calls, _ in pairs), sum(bypassed for _, bypassed in pairs)


def _view(module: Module, monitor: Monitor) -> list[str]:
    processes = monitor.advance()
    calls, bypassed = _rates(processes)
    title = (
        f"ubypass is {'on' if module.read_int('enabled') else 'OFF'}"
        f"{_daemon_remark()}: {len(processes)} tracked, "
        f"{calls:,.0f} syscalls/s, {share(bypassed, calls)} bypassed"
    )
    groups = [
        (service, [process for process in processes if process.pid in service.pids])
        for service in monitor.services()
    ]
    rows: list[list[object]] = []
    for service, members in sorted(groups, key=lambda group: -_rates(group[1])[0]):
        calls, bypassed = _rates(members)
        figures = [f"{calls:,.0f}", share(bypassed, calls), service.state, briefly(service.gain)]
        rows.append(["", service.name, *figures])
        for process in members:
            rows += _process_rows(process)
    ending = [] if rows else ["No process makes syscalls often enough to be tracked."]
    return [title, "", *table(_HEADER, rows), *ending]


def _draw(screen: curses.window, lines: list[str], scroll: int) -> None:
    height, width = screen.getmaxyx()
    shown = lines[: _HEADER_LINE + 1] + lines[_HEADER_LINE + 1 + scroll :]
    footer = "q quits, arrows scroll" if len(shown) >= height or scroll else "q quits"
    screen.erase()
    for row, line in enumerate([*shown[: height - 1], *[""] * (height - 1 - len(shown)), footer]):
        style = curses.A_REVERSE if row == _HEADER_LINE else curses.A_NORMAL
        with suppress(curses.error):  # raised on reaching the last cell
            screen.addnstr(row, 0, line.ljust(width), width, style)
    screen.refresh()


def _show_live(screen: curses.window, module: Module, monitor: Monitor, interval: float) -> None:
    with suppress(curses.error):  # not every terminal can do these
        curses.use_default_colors()
        curses.curs_set(0)
    lines, scroll = ["ubypass: measuring"], 0
    while True:
        deadline = time.monotonic() + interval
        while (remaining := deadline - time.monotonic()) > 0:
            _draw(screen, lines, scroll)
            screen.timeout(int(remaining * 1000) + 1)
            key = screen.getch()
            if key in (ord("q"), ord("Q")):
                return
            scroll = max(0, min(scroll + _SCROLL_KEYS.get(key, 0), len(lines) - _HEADER_LINE - 2))
        lines = _view(module, monitor)


def _print_views(module: Module, monitor: Monitor, args: Namespace) -> None:
    turns: Iterable[int] = range(args.count) if args.count else count()
    for _ in turns:
        time.sleep(args.interval)
        if args.json:
            processes = list(map(asdict, monitor.advance()))
            services = list(map(asdict, monitor.services()))
            print_json({"time": time.time(), "processes": processes, "services": services})
        else:
            print(*_view(module, monitor), "", sep="\n", flush=True)


def run(args: Namespace) -> int:
    module = runtime.loaded_module()
    runtime.require_root("seeing other processes' syscalls")
    monitor = Monitor(module, list(map(procfs.process_of, args.pids)))
    try:
        if args.json or args.count or not (sys.stdin.isatty() and sys.stdout.isatty()):
            _print_views(module, monitor, args)
        else:
            curses.wrapper(_show_live, module, monitor, args.interval)
    except curses.error as error:
        raise UserError(f"cannot draw on this terminal ({error}); try `top -n 1`") from error
    except FileNotFoundError as error:
        raise UserError("the module has been unloaded") from error
    return 0
