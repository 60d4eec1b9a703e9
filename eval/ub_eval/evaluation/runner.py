"""Chooses where to measure, runs what the results still lack, and saves after every case."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from multiprocessing.pool import ThreadPool
from pathlib import Path

from ub_daemon import __version__
from ub_daemon.errors import UsageError, UserError
from ub_daemon.host.checks import Host
from ub_daemon.host.transition import measure_transition_ns
from ub_daemon.module.sysfs import Module
from ub_daemon.output import notice, printable
from ub_daemon.sources import source_folder
from ub_eval.evaluation import on_host
from ub_eval.evaluation.experiments import EXPERIMENTS, Plan
from ub_eval.evaluation.host_timing import HostPlan
from ub_eval.evaluation.results import FORMAT, Machine, Options, Results, Row, load
from ub_eval.lab import LabConfig
from ub_eval.measure.server import Client
from ub_eval.measure.target import Target, accelerated_host, host, lab
from ub_eval.silicon.figures import SECONDS, measure_subjects

_DISK_MIB = 128
_MOST_GUEST_CPUS = 16


def _commit() -> str:
    """The version, for an installed copy."""
    top = source_folder("workloads").parent
    if not (top / ".git").exists():
        return __version__
    describe = ["git", "-C", str(top), "describe", "--always", "--dirty", "--abbrev=12"]
    return subprocess.run(describe, capture_output=True, text=True).stdout.strip() or __version__


def _begin(path: Path, options: Options, this_host: Target) -> Results:
    if not path.exists():
        return Results(
            format=FORMAT,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            commit=_commit(),
            options=options,
            host=Machine(this_host.system, measure_transition_ns()),
            slow_pext=Host().has_slow_pext,
        )
    results, system = load(path), this_host.system
    for what, stored, present in (
        ("other options", results.options, options),
        ("another commit", results.commit, _commit()),
        ("another CPU", results.host.system.cpu, system.cpu),
        ("another kernel", results.host.system.kernel, system.kernel),
    ):
        if stored != present:
            name = printable(str(path))
            raise UserError(f"{name} was measured with {what}: give another --out, or delete it")
    notice(f"resuming the run of {printable(results.started)}, which has {len(results.rows)} cases")
    return results


class Runner:
    def __init__(
        self,
        path: Path,
        options: Options,
        names: Sequence[str],
        *,
        pti: Sequence[bool] = (True, False),
        guests: int = 2,
    ) -> None:
        self._path, self._options, self._names = path, options, names
        self._pti_settings, self._guests = pti, guests
        self._compared = [name for name in names if name in EXPERIMENTS]
        self._began = time.monotonic()
        self._results_lock = threading.Lock()

    def run(self) -> Results:
        on_this_host = Module().loaded
        if self._options.client != Client() and not on_this_host:
            raise UsageError("the lab has no network: --client needs the module on this host")
        with host() as this_host:
            self._results = _begin(self._path, self._options, this_host)
            self._without_module(this_host)
        if self._compared and on_this_host:
            with accelerated_host() as target:
                self._compare(Plan(self._options, target, disk_device=None), self._compared)
        elif self._compared:
            self._compare_in_the_lab()
        return self._results

    def _progress(self, text: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        notice(f"[{minutes:2}:{seconds:02}] {text}")

    def _without_module(self, this_host: Target) -> None:
        results = self._results
        if "paths" in self._names and results.path_lengths is None:
            self._progress("single-stepping nginx")
            results.path_lengths = on_host.path_lengths(this_host)
        if "ipc" in self._names and results.ipc is None:
            self._progress("counting instructions per cycle")
            results.ipc = on_host.ipc_after_syscall(this_host)
        results.save(self._path)

    def _compare_in_the_lab(self) -> None:
        """Guests on the instruction clock cannot disturb each other, so two share the work."""
        config = LabConfig(kernel=self._options.kernel, disk_mib=_DISK_MIB)
        host_cpus = self._results.host.system.cpus
        shares = [self._compared]
        if config.uses_kvm:
            config = replace(config, cpus=min(host_cpus, _MOST_GUEST_CPUS))
        else:
            config = replace(config, clock="instructions")
            self._measure_silicon()
            self._time_on_the_host()
            if min(host_cpus, self._guests) > 1:
                second = [name for name in self._compared if EXPERIMENTS[name].in_second_guest]
                shares = [[name for name in self._compared if name not in second], second]

        def measure(names: list[str]) -> None:
            translations = Path(tempfile.mkdtemp(dir=scratch))
            for pti in self._pti_settings:
                with lab(replace(config, pti=pti), translations=translations) as target:
                    self._compare(Plan(self._options, target, disk_device="/dev/vda"), names)

        # A failure or Ctrl-C does not wait for these threads, and a guest ends with its thread.
        with tempfile.TemporaryDirectory(prefix="ubypass-") as scratch, ThreadPool(2) as pool:
            list(pool.imap_unordered(measure, filter(None, shares)))

    def _measure_silicon(self) -> None:
        """Projections need it."""
        results = self._results
        subjects = filter(None, (EXPERIMENTS[name].silicon_subject for name in self._compared))
        if missing := sorted(set(subjects) - results.silicon.keys()):
            self._progress(f"timing translated code on this CPU: {', '.join(missing)}")
            seconds = SECONDS / 2 if self._options.quick else SECONDS
            for name, repeated in measure_subjects(missing, seconds).items():
                results.silicon[name] = repeated.ratio
                results.silicon_margins[name] = repeated.margin or 0
            results.save(self._path)

    def _time_on_the_host(self) -> None:
        """Before any guest competes for it."""
        results = self._results
        with host() as target:
            plan = HostPlan(self._options, target, disk_device=None)
            for name in filter(plan.can_time, self._compared):
                cases = EXPERIMENTS[name].cases(plan)
                if missing := [case for case in cases if not results.host_timing(name, *case[:2])]:
                    self._progress(f"timing stock runs on this CPU: {name}")
                    results.host_timings += plan.time(name, missing)
                    results.save(self._path)

    def _note_machine(self, target: Target) -> None:
        results, system = self._results, target.system
        if not any(machine.system.pti == system.pti for machine in results.machines):
            results.machines.append(Machine(system, int(target.read("measured_transition_ns"))))
        elif (stored := results.machine(system.pti).system).kind != system.kind:
            raise UserError(f"the results so far are of the kind {stored.kind}: give another --out")

    def _compare(self, plan: Plan, names: Sequence[str]) -> None:
        results, pti = self._results, plan.target.system.pti
        with self._results_lock:
            self._note_machine(plan.target)
        total = sum(len(EXPERIMENTS[name].cases(plan)) for name in self._compared)
        for name in names:
            stored = {(row.series, row.label) for row in results.select(name, pti)}
            missing = [case for case in EXPERIMENTS[name].cases(plan) if case[:2] not in stored]
            with closing(EXPERIMENTS[name].measure(plan, missing)) as measurements:
                for series, label, _ in missing:
                    done = sum(len(results.select(other, pti)) for other in self._compared)
                    case = " ".join(filter(None, (name, series, label)))
                    self._progress(f"PTI {'on' if pti else 'off'}, {done}/{total} done: {case}")
                    samples, profiles = next(measurements)
                    with self._results_lock:
                        results.rows.append(Row(name, pti, series, label, samples, profiles))
                        results.save(self._path)
