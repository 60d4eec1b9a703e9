"""Checks whether this machine can run ubypass, and whether a gain is likely. Changes nothing."""

import os
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import NamedTuple

from ub_daemon import runtime
from ub_daemon.config import DEFAULT_FILE, ConfigError, ConfigSource
from ub_daemon.errors import NOT_IN_ORDER, UserError
from ub_daemon.host.checks import Finding, Host, examine
from ub_daemon.host.transition import is_measurable, measure_transition_ns
from ub_daemon.module import loader
from ub_daemon.module.sysfs import Module
from ub_daemon.observe.snapshot import daemon_health, failures, warnings
from ub_daemon.output import add_json_flag, print_json, printable

# Rules of thumb. A chained syscall has its own cost, of the order of the cheapest transitions.
_CHEAP_NS = 60
_DEAR_NS = 150
_BUSY_RATE = 200_000


class Outlook(NamedTuple):
    gain: str  # likely, small, unlikely or unknown
    reason: str


def configure(parser: ArgumentParser) -> None:
    parser.epilog = f"The exit status is {NOT_IN_ORDER} if a problem keeps ubypass from running."
    add_json_flag(parser)


def _prebuilt_module(host: Host) -> str | None:
    if host.has("sys/kernel/ubypass"):
        return "loaded"
    if os.path.isfile(os.environ.get("UBYPASS_MODULE", "")):
        return "named by UBYPASS_MODULE"
    return "installed" if loader.is_installed() else None


def _check_settings() -> list[Finding]:
    try:
        config = ConfigSource(None, {}).load()
    except ConfigError as error:
        return [Finding("settings", "problem", str(error), "correct the file")]
    doubts = [Finding("settings", "warning", text, "correct the file") for text in config.warnings]
    detail = f"{DEFAULT_FILE} is valid" if DEFAULT_FILE.exists() else "none"
    return doubts or [Finding("settings", "ok", detail)]


def _check_daemon(host: Host) -> list[Finding]:
    """Nothing unless ubypass has been started."""
    module, pid = Module(), runtime.daemon_pid()
    start = f"run {host.as_root('ubypass start')}"
    try:
        runtime.require_current(module)
    except UserError as error:
        fix = f"run {host.as_root('ubypass stop')}, and then {start}"
        return [Finding("module", "problem", str(error).partition(": ")[0], fix)]
    if pid is None:
        if module.loaded and module.read_int("enabled"):
            return [Finding("daemon", "problem", "it is not running", start)]
        return []
    health = daemon_health(pid)
    see_log = "see the daemon's log; it carries on by itself once the cause is gone"
    return [
        *(Finding("daemon", "problem", f"cannot serve: {t}", see_log) for t in failures(health)),
        *(Finding("daemon", "warning", t, "make the folder writable") for t in warnings(health)),
    ] or [Finding("daemon", "ok", f"serving, as pid {pid}")]


def outlook(host: Host, transition_ns: int, filtered: bool) -> Outlook:
    """`filtered` means that the time includes a seccomp filter's, so the true cost is lower."""
    if host.is_emulated:
        return Outlook("unknown", "This CPU is emulated, so its times say nothing about hardware.")
    if host.has_slow_pext:
        return Outlook("unlikely", "Translated code runs slowly on this CPU.")
    if transition_ns < _CHEAP_NS:
        return Outlook("unlikely", "Transitions are so cheap here that there is little to save.")
    if filtered:
        return Outlook(
            "unknown",
            "That includes a seccomp filter's time, which ubypass cannot save. Measure again "
            "outside the container or sandbox.",
        )
    ceiling = (
        f"A thread that makes {_BUSY_RATE:,} syscalls a second spends "
        f"{min(transition_ns * _BUSY_RATE / 1e9, 1):.0%} of its time on them, which is the most "
        "that it could save."
    )
    if transition_ns < _DEAR_NS:
        return Outlook("small", f"Only tight loops of cheap syscalls stand to gain. {ceiling}")
    return Outlook("likely", f"Programs that do little between syscalls stand to gain. {ceiling}")


def _lines(findings: list[Finding]) -> Iterator[str]:
    for finding in findings:
        yield f"{finding.level:9}{finding.check:10}{printable(finding.detail)}"
        if finding.fix:
            yield f"{'':19}fix: {finding.fix}"


def run(args: Namespace) -> int:
    host = Host()
    findings = [*examine(host, _prebuilt_module(host)), *_check_settings(), *_check_daemon(host)]
    can_run = all(finding.level != "problem" for finding in findings)
    transition_ns = measure_transition_ns()
    gain, reason = outlook(host, transition_ns, filtered=not is_measurable())
    if not can_run:
        gain, reason = "unknown", "Mend each problem, then ask again."
    if args.json:
        found = {"can_run": can_run, "findings": [finding._asdict() for finding in findings]}
        print_json(found | {"transition_ns": transition_ns, "gain": gain, "reason": reason})
    else:
        print(*_lines(findings), sep="\n")
        print(f"\nubypass {'can run here' if can_run else 'cannot run here as things are'}.")
        summary = f"A ring transition takes {transition_ns:,} ns. {reason}"
        print(textwrap.fill(f"Gain: {gain}. {summary}" if can_run else summary, 80))
    return 0 if can_run else NOT_IN_ORDER
