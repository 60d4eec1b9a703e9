"""What was seen, in stretches of time that can be left out one by one to tell the noise."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields

from ub_daemon.host.costs import Costs

_MOST_STRETCHES = 16

ThreadKey = tuple[int, int]  # its id and its start


@dataclass
class Tally:
    """One thread's sums."""

    cpu_ns: int = 0
    user_ns: int = 0
    system_ns: int = 0
    transfers: int = 0
    # The most that it can have used between the last look and its end.
    tail_ns: float = 0
    # Of cpu_ns: with generated code mapped, and by what kept the whole thread native.
    beside_generated_ns: int = 0
    barred_ns: Counter[str] = field(default_factory=Counter)
    # In the turns in which perf counted it.
    counted_ns: int = 0
    counted_calls: int = 0
    counted_transfers: int = 0
    samples: int = 0
    native_samples: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        for each in fields(self):
            setattr(self, each.name, getattr(self, each.name) + getattr(other, each.name))


@dataclass
class Stretch:
    rounds: int = 0
    family_ns: int = 0  # by the kernel's totals, which include what was too brief to be seen
    threads: dict[ThreadKey, Tally] = field(default_factory=dict)
    costs: list[Costs] = field(default_factory=list)
    counting_ns: list[float] = field(default_factory=list)  # added to each counted syscall

    def tally(self, thread: ThreadKey) -> Tally:
        return self.threads.setdefault(thread, Tally())


def joined(stretches: Iterable[Stretch]) -> Stretch:
    whole = Stretch()
    for stretch in stretches:
        whole.rounds += stretch.rounds
        whole.family_ns += stretch.family_ns
        whole.costs += stretch.costs
        whole.counting_ns += stretch.counting_ns
        for thread, tally in stretch.threads.items():
            whole.tally(thread).add(tally)
    return whole


@dataclass
class Ledger:
    """Stretches grow with the watch, so that a slow drift of the load also shows as noise."""

    stretches: list[Stretch] = field(default_factory=list)

    def add(self, latest: Stretch) -> None:
        old = self.stretches
        if len(old) > 1 and old[-1].rounds < old[0].rounds:
            old[-1] = joined([old[-1], latest])
            return
        if len(old) == _MOST_STRETCHES:
            old[:] = map(joined, zip(old[::2], old[1::2], strict=True))
        old.append(latest)
