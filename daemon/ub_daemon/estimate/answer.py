"""The estimate in a few lines, and as JSON."""

import os
import shlex
from dataclasses import dataclass
from typing import NamedTuple

from ub_daemon.estimate import native
from ub_daemon.estimate.range import ZERO, Range
from ub_daemon.estimate.totals import Totals
from ub_daemon.estimate.verdict import WORTHWHILE_PERCENT, Advice, Verdict
from ub_daemon.host.checks import Host, check_cpu
from ub_daemon.output import printable

_FEWEST_NS = 10e6
_FEWEST_SECONDS = 0.3  # of a command
_IDLE_SHARE = 0.01
_LARGE_NATIVE_SHARE = 0.3
_SMALL_TRANSITION_SHARE = 0.01
_NATIVE_LIMITS = {
    native.GENERATED: ("generated_code", "border on generated code, which runs natively"),
    native.SHORT_LIVED: ("short_lived", "are made by threads that end too soon"),
    native.THIRTY_TWO_BITS: ("32_bit", "come from 32-bit code, which runs natively"),
    native.REALTIME: ("realtime", "are made by real-time threads, which run natively"),
    native.TRACED: ("traced", "are made under a tracer, and so run natively"),
}
_START = "`sudo ubypass doctor`, then `sudo ubypass start`"


class Limit(NamedTuple):
    key: str
    text: str


class Doubt(NamedTuple):
    key: str
    text: str
    remedy: str


def _percent(value: float) -> str:
    text = f"{value:+,.0f}%" if abs(value) >= 10 else f"{value:+.1f}%"
    return "0%" if text[1:] == "0.0%" else text


@dataclass(frozen=True, kw_only=True)
class Answer:
    name: str
    pid: int | None  # None for a command
    command: list[str]
    seconds: float
    verdict: Verdict
    host: Host
    perf_obstacle: str  # empty if perf counted

    @property
    def _totals(self) -> Totals:
        return self.verdict.totals

    @property
    def _cpu_is_unfit(self) -> bool:
        return check_cpu(self.host).level != "ok"

    @property
    def _is_idle(self) -> bool:
        return self._totals.cpu_ns < max(_FEWEST_NS, _IDLE_SHARE * self.seconds * 1e9)

    @property
    def gain(self) -> Range:
        return ZERO if self._cpu_is_unfit else self.verdict.gain

    @property
    def kind(self) -> str:
        return "emulated" if self.host.is_emulated else "projected"

    def _native_limit(self) -> Limit:
        reason, _ = self._totals.native.most_common(1)[0]
        unchained = "unchained", f"are, or follow, {reason}, which does not chain"
        key, text = _NATIVE_LIMITS.get(reason, unchained)
        verb = "may " if self.perf_obstacle and reason == native.GENERATED else ""
        return Limit(key, f"{self._totals.native_share(reason):.0%} of its syscalls {verb}{text}")

    def _bar(self) -> Limit | None:
        """What would keep the program from gaining on any CPU."""
        totals = self._totals
        if self.pid is None and self.seconds < _FEWEST_SECONDS:
            return Limit("too_short", "it ended too soon to be measured, or to be accelerated")
        if self._is_idle:
            return Limit("idle", "it was all but idle, so this says little about it under load")
        if totals.unseen_ns > totals.cpu_ns / 2:
            share = f"{totals.unseen_ns / totals.cpu_ns:.0%}"
            return Limit("short_lived", f"{share} of its CPU time is in threads that end too soon")
        transitions = totals.transitions_ns / totals.cpu_ns
        is_native = totals.native_share() >= _LARGE_NATIVE_SHARE
        if is_native and transitions >= _SMALL_TRANSITION_SHARE / 10:
            return self._native_limit()
        is_known = not self.perf_obstacle or self.verdict.advice is Advice.DO_NOT_LOAD
        if transitions < _SMALL_TRANSITION_SHARE and is_known:
            text = "it makes too few syscalls for their transitions to matter"
            return Limit("few_syscalls", text)
        return None

    @property
    def limit(self) -> Limit:
        if bar := self._bar():
            return bar
        if self._cpu_is_unfit:
            return Limit("cpu", check_cpu(self.host).detail)
        totals = self._totals
        transitions, user = totals.transitions_ns / totals.cpu_ns, totals.user_ns / totals.cpu_ns
        if transitions > 0.5:
            return Limit("run_loop", "only ubypass's run loop, and the little else that it does")
        kernel = max(1 - transitions - user, 0)
        if user > kernel:
            text = "of its CPU time is its own code, which translation does not speed up"
            return Limit("own_code", f"{user:.0%} {text}")
        text = f"{kernel:.0%} of its CPU time is the kernel's work in the syscalls, which remains"
        return Limit("kernel_work", text)

    def _again(self, *options: str) -> str:
        words = [printable(word) for word in self.command]
        target = f"--pid {self.pid}" if self.pid else f"-- {shlex.join(words)}"
        return " ".join(["ubypass estimate", *options, target])

    @property
    def _full_count(self) -> str:
        """How to get perf's."""
        if os.geteuid() == 0:
            return f"repeat `{self._again()}` on the host, or with CAP_PERFMON and tracefs"
        as_oneself = [] if self.pid else ['--user "$USER"']
        return f"`sudo {self._again(*as_oneself)}` counts them all"

    @property
    def doubt(self) -> Doubt | None:
        """Why the answer is inconclusive, if it is."""
        verdict, again = self.verdict, f"and repeat `{self._again()}`"
        if self._cpu_is_unfit:
            return None
        if self.limit.key == "idle":
            return Doubt("idle", "it had no work", f"put it under load, {again}")
        if verdict.advice is not Advice.INCONCLUSIVE:
            return None
        if self.pid:
            seconds = f"--seconds {min(max(4 * round(self.seconds), 30), 3600)}"
            longer = f"give it a steady load, and repeat `{self._again(seconds)}`"
        else:
            longer = f"give it more work, {again}"
        if verdict.is_brief:
            return Doubt("brief", "the watch was too short to tell its noise", longer)
        if self.perf_obstacle and verdict.is_open_without_noise:
            return Doubt("uncounted", "most kinds of syscall went uncounted", self._full_count)
        if not verdict.is_steady or not verdict.is_open_without_noise:
            noise = f"{max(verdict.noise):.1f} points"
            return Doubt("noise", f"its load or the machine's varied, by up to {noise}", longer)
        return Doubt(
            "translation",
            f"whether it gains {WORTHWHILE_PERCENT}% depends on how fast its own code runs"
            " translated, which watching cannot tell",
            f"only a trial can settle it: {_START}, and `sudo ubypass top` shows the measured gain",
        )

    @property
    def advice(self) -> Advice:
        if self._cpu_is_unfit:
            return Advice.DO_NOT_LOAD
        return Advice.INCONCLUSIVE if self.doubt else self.verdict.advice

    @property
    def next_step(self) -> str:
        if self._cpu_is_unfit:
            return f"do not load ubypass on this CPU: {check_cpu(self.host).fix}"
        if doubt := self.doubt:
            return doubt.remedy
        if self.advice is Advice.START:
            return _START
        return "do not load ubypass for this program; `ubypass estimate --pid PID` tries another"

    def lines(self) -> list[str]:
        totals, cpu = self._totals, self._totals.cpu
        low, gain, high = map(_percent, self.gain)
        share = totals.transitions_ns / totals.cpu_ns if totals.cpu_ns else 0
        at_least = "at least" if self.perf_obstacle else "about"
        lines = [
            f"{printable(self.name)} would gain {gain} ({low} to {high}) in work per CPU second"
            f" [{self.kind}].",
            f"  It made {at_least} {totals.calls:,.0f} syscalls in {totals.cpu_ns / 1e9:.2f} s of"
            f" CPU time, over {self.seconds:.2f} s.",
            f"  A transition takes {cpu.transition_ns.middle:,.0f} ns: {share:.1%} of that time."
            f" ubypass would spend {cpu.run_loop_ns.middle:,.0f} ns in its place.",
        ]
        if self.perf_obstacle:
            lines.append(
                f"  This is a lower bound, from reads and writes alone: {self.perf_obstacle};"
                f" {self._full_count}."
            )
        if doubt := self.doubt:
            lines.append(f"  Inconclusive: {doubt.text}.")
        return [*lines, f"  Limit: {self.limit.text}.", f"  Next: {self.next_step}."]

    def as_json(self) -> dict[str, object]:
        totals, doubt = self._totals, self.doubt
        low, gain, high = (round(value, 2) + 0.0 for value in self.gain)
        return {
            "kind": self.kind,
            "advice": self.advice,
            "doubt": doubt and doubt.key,
            "doubt_text": doubt and doubt.text,
            "gain_percent": gain,
            "low_percent": low,
            "high_percent": high,
            "noise_percent": None if self.verdict.is_brief else round(self.verdict.noise.middle, 2),
            "ceiling_percent": round(totals.cpu.ceiling_percent, 2),
            "lower_bound": bool(self.perf_obstacle),
            "syscalls": round(totals.calls),
            "cpu_ns": round(totals.cpu_ns),
            "user_ns": round(totals.user_ns),
            "unseen_ns": round(totals.unseen_ns),
            "elapsed_ns": round(self.seconds * 1e9),
            "counted_by": dict(totals.methods),
            "native_syscalls": dict(totals.native),
            "transition_ns": round(totals.cpu.transition_ns.middle),
            "transition_timed_in": "loop",
            "run_loop_ns": round(totals.cpu.run_loop_ns.middle),
            "cpu": self.host.cpu.get("model name"),
            "limit": self.limit.key,
            "limit_text": self.limit.text,
            "next": self.next_step,
        }
