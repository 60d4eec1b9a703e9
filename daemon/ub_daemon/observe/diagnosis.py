"""Puts into words why a process is or is not accelerated."""

from collections.abc import Sequence
from typing import NamedTuple

from ub_daemon.module.sysfs import Refusal
from ub_daemon.observe.tracked import Tracked
from ub_daemon.output import share
from ub_translator.format import ExitReason

ADVICE = {
    ExitReason.FAULT: "Normal for the first touch of a page. If it persists, the program keeps "
    "mapping fresh memory: have its allocator hold on to what it frees.",
    ExitReason.UNSUPPORTED: "`ubypass inspect PID PLACE` shows the instruction. Only a build of "
    "the program or library without it helps.",
    ExitReason.BUDGET: "There is much work between these syscalls, so little to gain. Raising "
    "tunables.budget lets longer paths through.",
    ExitReason.MISSING: "This fades as the daemon translates. If it does not, see the daemon's "
    "log, and whether `ubypass status` shows a full arena.",
    ExitReason.REFUSED: "That code runs natively. The refusals below say why.",
    ExitReason.SYSCALL: "Such syscalls (fork, exec, sigreturn, prctl and the like) are always made "
    "from user mode. Nothing needs doing.",
    ExitReason.SIGNAL: "Each signal ends a chain. If they are frequent, look for an interval timer "
    "or a profiler in the program.",
    ExitReason.FILTERED: "The program keeps making a syscall that its filter rejects. Check the "
    "service's SystemCallFilter or the container's seccomp profile.",
    ExitReason.OBSERVED: "Detach the debugger, strace or hardware breakpoint. Syscall user "
    "dispatch counts as one too.",
    ExitReason.STATE: "The thread uses a feature such as real-time scheduling, a virtual timer, "
    "a shadow stack or a nohz_full CPU. It runs natively for as long as it does.",
    ExitReason.COLD: "The code after this syscall runs natively, because it is rare or was "
    "measured to be quicker so. Nothing needs doing.",
    ExitReason.CHAIN_LIMIT: "This is the sign of a healthy chain. tunables.chain_limit sets it.",
    ExitReason.DISABLED: "See `ubypass status`, `ubypass switch` and the allow and deny rules.",
}


# By the names in lkm/space/refusal.h.
REFUSALS = {
    "daemon_failed": "The daemon's worker failed or was killed during the job. The daemon's log "
    "says how.",
    "no_memory": "Memory was too short to spare any for translations.",
    "arena_full": "The arena was full, and nothing in it could be evicted just then.",
    "changed": "The code, or the process's translations, changed during the job.",
    "gone": "The process was ending, or had been denied.",
    "unmapped": "No executable memory was mapped there.",
    "writable": "The code is in writable memory, as a JIT's is, so it can change unseen.",
    "shared": "The code is in a shared mapping, so it can change unseen. Map it privately.",
    "anonymous": "The code is in anonymous memory, where a debugger can change it unseen. A JIT "
    "made it, or the program copied its text there to get huge pages. Switch that off: "
    "--use-largepages=off for Node.js, remap_executable for ClickHouse, HUGETLB_ELFMAP=no for "
    "libhugetlbfs, or no -hugify for BOLT.",
    "special_file": "The code is mapped from a device, or from a memfd that lacks F_SEAL_WRITE or "
    "F_SEAL_SHRINK, so it can change unseen.",
    "open_for_writing": "The code's file was open for writing. Once it is closed, `ubypass reload` "
    "tries again.",
    "modified": "A page of code there or nearby has been written to, by a uprobe, a debugger or a "
    "text relocation. Remove the cause and restart the program.",
    "device_memory": "The process maps a device's memory, which is too slow to touch with "
    "interrupts off.",
    "many_mappings": "The process's translations already draw on as many mappings as they may.",
    "many_images": "The process already has as many translations as one may.",
    "many_refusals": "So much of its code cannot be translated, as in a JIT, that the module has "
    "stopped trying.",
    "unverified": "The verifier refused the translation. That is a bug in the translator: please "
    "report it, with the line in the daemon's log.",
    "untranslated": "The daemon made no translation: the code lies above 47 bits or could not be "
    "read, or the translator failed, which the daemon's log would show.",
}


# The verdict for each exit reason that keeps a thread native for as long as its cause lasts.
_BARS = {
    "observed": "a debugger, a hardware breakpoint or syscall user dispatch is watching it",
    "state": "it uses real-time scheduling, a virtual timer, a shadow stack, an LDT or the like, "
    "which only user mode can honour",
}


def why_native(tracked: Tracked | None) -> str:
    """Of a process that has been accelerated."""
    if tracked is None:
        return "its processes have ended"
    if tracked.switched_off:
        return "it has been switched off"
    if tracked.space.denied:
        return "the rules exclude it"
    if bars := sorted(tracked.bars & _BARS.keys()):
        return _BARS[bars[0]]
    if not tracked.space.images:
        return "its code has changed, or its translations were evicted or have ended with it"
    return "translated code is no longer the quicker, or its load has changed"


class Circumstances(NamedTuple):
    """All that bears on a process, apart from the module's record of it."""

    enabled: bool = True
    daemon: bool = True
    has_user_code: bool = True
    objection: str | None = None
    tracer: int = 0
    sample_period: int = 0
    threads: int = 1
    realtime_threads: int = 0  # that are left alone for it
    daemon_failure: str | None = None
    refusals: Sequence[Refusal] = ()


class Verdict(NamedTuple):
    code: str  # stable, for scripts
    text: str


def _obstacle(around: Circumstances) -> Verdict | None:
    if not around.has_user_code:
        return Verdict("no_code", "It is a kernel thread, or it has ended.")
    if not around.enabled:
        return Verdict("disabled", "Acceleration is off. `ubypass start` switches it on.")
    if around.objection:
        return Verdict(
            "denied",
            f"The settings exclude it: {around.objection}. Change them and run `ubypass reload`.",
        )
    if around.tracer:
        return Verdict(
            "observed",
            f"Process {around.tracer} is tracing it, as a debugger or strace does. It runs "
            "natively until that detaches.",
        )
    return None


def judge(around: Circumstances, now: Tracked | None, calls: int, bypassed: int) -> Verdict:
    """`calls` and `bypassed` are the process's syscalls over the last moment."""
    if obstacle := _obstacle(around):
        return obstacle
    if now and now.switched_off:
        return Verdict("disabled", "It has been switched off. `ubypass switch on` undoes that.")
    verdict = _judge_unhindered(around, now, calls, bypassed)
    if not around.realtime_threads:
        return verdict
    remark = (
        "a real-time policy (SCHED_FIFO, SCHED_RR or SCHED_DEADLINE). Such threads run natively "
        "unless tunables.realtime is set."
    )
    if around.realtime_threads >= around.threads and not bypassed:
        return Verdict("realtime", f"It has {remark}")
    text = f"{verdict.text} {around.realtime_threads} of its {around.threads} threads have {remark}"
    return Verdict(verdict.code, text)


def _judge_unhindered(
    around: Circumstances, now: Tracked | None, calls: int, bypassed: int
) -> Verdict:
    if bypassed:
        return Verdict(
            "accelerated", f"{share(bypassed, calls)} of its syscalls are being bypassed."
        )
    if not around.daemon:
        return Verdict(
            "no_daemon", "The daemon is not running, so nothing is translated. Run `ubypass start`."
        )
    if around.daemon_failure:
        return Verdict("no_daemon", f"The daemon cannot serve: {around.daemon_failure}.")
    for refusal in around.refusals:
        if refusal.retrying:
            return Verdict("translating", f"{REFUSALS[refusal.reason]} It will be tried again.")
        if refusal.reason == "many_refusals":
            return Verdict("denied", REFUSALS[refusal.reason])
    if now is None:
        return Verdict(
            "untracked",
            f"It has not made syscalls often enough for the sampler, which sees one in "
            f"{around.sample_period}, to pick it. Ask again while it is under load.",
        )
    verdict = _judge_tracked(now, calls)
    # A site whose code is refused is demoted without a trial.
    refused = {refusal.ip: refusal.reason for refusal in around.refusals}
    stops = [ip for (ip, why), _ in now.exits.most_common() if why == "refused" and ip in refused]
    if stops and verdict.code in ("no_gain", "handed_back"):
        text = f"Its syscalls lead to code that is not translated. {REFUSALS[refused[stops[0]]]}"
        return Verdict("handed_back", text)
    return verdict


def _judge_tracked(now: Tracked, calls: int) -> Verdict:
    states = {site.state for site in now.sites}
    if now.space.denied:
        return Verdict(
            "denied",
            "It is part of ubypass, or the rules excluded it as it was when it first asked. "
            "`ubypass reload` has it judged again.",
        )
    for bar in sorted(now.bars & _BARS.keys()):
        text = f"It runs natively while {_BARS[bar]}. It recovers by itself when that ends."
        return Verdict("observed" if bar == "observed" else "handed_back", text)
    if now.space.pending or (now.progress and not now.space.optimised):
        return Verdict("translating", "The daemon is translating its code. Ask again in a moment.")
    if "demoted" in states and not states & {"hot", "active"}:
        return Verdict(
            "no_gain",
            "Translated code was tried and was no quicker, so it runs natively. It will be tried "
            "again later.",
        )
    if not calls:
        return Verdict(
            "idle", "None of its syscalls was counted just now. Ask again while it is under load."
        )
    if states & {"hot", "active"}:
        return Verdict(
            "handed_back",
            "It has hot syscalls, but the code after them does not reach the next syscall in the "
            "kernel. The hand-backs say where it stops.",
        )
    return Verdict(
        "cold",
        "Its syscalls are too far apart: a ring transition is a small part of the time between "
        "them, so there is too little to gain.",
    )
