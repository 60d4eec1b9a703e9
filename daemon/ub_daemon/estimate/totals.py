"""From the threads' tallies to the time that ubypass would save them."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean

from ub_daemon.estimate import model, native
from ub_daemon.estimate.ledger import Stretch, Tally
from ub_daemon.estimate.range import ZERO, Range, total
from ub_daemon.host import procfs

PERF, TRANSFERS = "perf", "transfers"
# Where reads and writes are this much of the syscalls, they measure the work between turns.
_TELLING_TRANSFERS = 0.25
# At least this much of an empty syscall is billed as the kernel's time.
_LEAST_SYSTEM_SHARE = 0.25


def _calls(tally: Tally, cpu_ns: float, counting_ns: float, getppid_ns: float) -> Range:
    """In all of the thread's `cpu_ns`."""
    if not tally.counted_ns:
        room_ns = min(cpu_ns, (tally.system_ns + procfs.TICK_NS) / _LEAST_SYSTEM_SHARE)
        return Range(tally.transfers, tally.transfers, max(room_ns / getppid_ns, tally.transfers))
    if tally.counted_transfers > _TELLING_TRANSFERS * tally.counted_calls:
        return Range.around(tally.transfers * tally.counted_calls / tally.counted_transfers)
    own_ns = max(tally.counted_ns - tally.counted_calls * counting_ns, tally.counted_ns / 4)
    return Range.around(max(cpu_ns * tally.counted_calls / own_ns, tally.counted_calls))


def _native_shares(tally: Tally) -> dict[str, float]:
    """Of the thread's syscalls, by reason. They add up to 1 at most."""
    shares = {reason: ns / tally.cpu_ns for reason, ns in tally.barred_ns.items()}
    if tally.samples:
        # A syscall that does not chain also leaves the next one to come from user mode.
        some = {
            reason: count / tally.samples * (1 if reason == native.GENERATED else 2)
            for reason, count in tally.native_samples.items()
        }
    else:
        some = {native.GENERATED: tally.beside_generated_ns / tally.cpu_ns}
    scale = (1 - sum(shares.values())) / max(sum(some.values()), 1)
    return shares | {reason: share * scale for reason, share in some.items()}


@dataclass
class Totals:
    """Over all threads, as if nothing had been watching."""

    cpu: model.Cpu
    getppid_ns: float
    cpu_ns: float = 0
    user_ns: float = 0
    unseen_ns: float = 0  # before the first look at a thread, or in one that may not be read
    calls: float = 0
    saved_ns: Range = ZERO
    native: Counter[str] = field(default_factory=Counter)
    methods: Counter[str] = field(default_factory=Counter)

    @property
    def gain(self) -> Range:
        return model.gain_percent(self.cpu_ns, self.saved_ns)

    @property
    def transitions_ns(self) -> float:
        return min(self.calls * self.cpu.transition_ns.middle, self.cpu_ns)

    def native_share(self, *reasons: str) -> float:
        """For those reasons, or for any."""
        calls = sum(self.native[reason] for reason in reasons or list(self.native))
        return min(calls / self.calls, 1) if self.calls else 0

    def add(self, tally: Tally, tail_ns: float, counting_ns: float) -> None:
        """The thread's tail is taken to be like the rest of it."""
        scale = 1 + tail_ns / tally.cpu_ns
        cpu_ns = max(tally.cpu_ns - tally.counted_calls * counting_ns, tally.cpu_ns / 2)
        calls = _calls(tally, cpu_ns, counting_ns, self.getppid_ns).times(scale)
        cpu_ns, shares = cpu_ns * scale, _native_shares(tally)
        billed_ns = min(tally.user_ns * scale, cpu_ns)
        user_ns = model.own_user_ns(billed_ns, calls.middle, self.cpu.transition_ns)
        share = max(1 - sum(shares.values()), 0)
        # Without samples, generated code that is merely mapped may be on no path.
        best_share = share if tally.samples else share + shares[native.GENERATED]
        bypassed = calls.times(share)._replace(high=calls.high * best_share)
        work = model.Work(cpu_ns=cpu_ns, bypassed=bypassed, replaced_ns=share * user_ns)
        # Automatic mode leaves a thread alone once it has been seen to lose.
        self.saved_ns = total([self.saved_ns, model.saved_ns(work, self.cpu).at_least(0)])
        self.calls += calls.middle
        self.cpu_ns += cpu_ns
        self.user_ns += user_ns
        self.native += Counter({why: round(calls.middle * part) for why, part in shares.items()})
        self.methods += Counter({PERF if tally.counted_ns else TRANSFERS: round(calls.middle)})


def add_up(seen: Stretch, *, filtered: bool, least_calls: int = 0) -> Totals:
    """`filtered`: a seccomp filter was timed with the transition, but is never saved."""
    cpu = model.Cpu.timed(seen.costs, filtered=filtered)
    totals = Totals(cpu, fmean(costs.getppid_ns for costs in seen.costs))
    tallies = [tally for tally in seen.threads.values() if tally.cpu_ns]
    missing_ns = max(seen.family_ns - sum(tally.cpu_ns for tally in tallies), 0)
    tails_ns = sum(tally.tail_ns for tally in tallies)
    tail_share = min(missing_ns / tails_ns, 1) if tails_ns else 0
    counting_ns = fmean(seen.counting_ns or [0])
    for tally in tallies:
        totals.add(tally, tail_share * tally.tail_ns, counting_ns)
    totals.unseen_ns = max(missing_ns - tail_share * tails_ns, 0)
    totals.cpu_ns += totals.unseen_ns
    unseen_calls = round(max(least_calls - totals.calls, 0))
    totals.calls += unseen_calls
    if totals.unseen_ns > 2 * procfs.TICK_NS:  # any less is the kernel's rounding
        totals.native += Counter({native.SHORT_LIVED: unseen_calls})
    totals.methods += Counter({TRANSFERS: unseen_calls})
    return totals
