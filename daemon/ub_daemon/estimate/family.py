"""A process and its descendants, as /proc shows them from one look to the next."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from ub_daemon.estimate.ledger import Stretch, Tally, ThreadKey
from ub_daemon.estimate.native import Code
from ub_daemon.host import procfs
from ub_daemon.host.procfs import GONE


class _Reading(NamedTuple):
    cpu_ns: int
    user_ns: int
    system_ns: int
    transfers: int


@dataclass
class Thread:
    tid: int
    key: ThreadKey
    reading: _Reading
    code: Code
    load: float = 0  # its share of a CPU between the last two looks
    uncounted_ns: int = 0  # since perf last counted it
    calls_per_ns: float | None = None  # when perf did


class Family:
    """A thread's time before the first look at it is left unseen. That is its start-up."""

    def __init__(self, pid: int) -> None:
        self.threads: dict[ThreadKey, Thread] = {}
        self.refused_ns: Counter[int] = Counter()  # the whole CPU time of threads closed to us
        self._started: dict[int, int | None] = {pid: None}
        self._family_ns = 0
        self._code: dict[int, Code] = {}

    def look(self, stretch: Stretch, elapsed_ns: float) -> None:
        """Adds what has happened in the `elapsed_ns` since the last look."""
        before, self.threads = self.threads, {}
        # Orphans stay in sight, since every known process is a root.
        known, self._started, self._code = self._started, {}, {}
        waiting, family_ns = list(known), 0
        while waiting:
            pid = waiting.pop()
            with suppress(*GONE, PermissionError):  # hidepid
                stat = procfs.process_stat(pid)
                if pid in self._started or known.get(pid) not in (None, stat.started):
                    continue
                self._started[pid] = stat.started
                family_ns += stat.family_ns
                for tid in procfs.threads(pid):
                    with suppress(*GONE):
                        waiting += set(procfs.children(tid)) - {os.getpid()}
                        self._look_at(pid, tid, before, stretch, elapsed_ns)
        for key, ended in before.items():
            if key not in self.threads:  # and so its last turn goes with its last time
                stretch.threads.pop(key, None)
                if ended.load:
                    stretch.tally(key).tail_ns = ended.load * elapsed_ns
        stretch.family_ns += family_ns - self._family_ns
        self._family_ns = family_ns

    def _look_at(
        self, pid: int, tid: int, before: dict[ThreadKey, Thread], stretch: Stretch, elapsed: float
    ) -> None:
        stat, cpu_ns = procfs.thread_stat(tid), procfs.cpu_ns(tid)
        key = tid, stat.started
        if not stat.has_memory:
            return
        thread = before.get(key)
        if thread and thread.reading.cpu_ns == cpu_ns:
            self.threads[key], thread.load = thread, 0
            return
        try:
            now = _Reading(cpu_ns, stat.user_ns, stat.system_ns, procfs.transfers(tid))
            code = self._code[pid] = self._code.get(pid) or Code(tid)
        except PermissionError:
            self.refused_ns[tid] = cpu_ns
            return
        bar = code.bar(tid, stat)
        if thread is None:
            self.threads[key] = Thread(tid, key, now, code, uncounted_ns=cpu_ns)
            return
        # An exec in another thread gives this id to that one, with its own counts.
        grown = _Reading(*(max(new - old, 0) for new, old in zip(now, thread.reading, strict=True)))
        stretch.tally(key).add(
            Tally(
                **grown._asdict(),
                beside_generated_ns=grown.cpu_ns if code.has_generated else 0,
                barred_ns=Counter({bar: grown.cpu_ns} if bar else {}),
            )
        )
        thread.reading, thread.code, thread.load = now, code, grown.cpu_ns / elapsed
        thread.uncounted_ns += grown.cpu_ns
        self.threads[key] = thread
