"""Chooses where to measure, runs what the results still lack, and saves after every case."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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
from ub_eval.evaluation.comparing import compare, time_stock
from ub_eval.evaluation.experiment import Experiment, Plan
from ub_eval.evaluation.results import FORMAT, Machine, Options, Results, load
from ub_eval.lab import LabConfig
from ub_eval.measure.server import Client
from ub_eval.measure.target import Target, accelerated_host, host, lab
from ub_eval.silicon.repeats import SECONDS, measure_subjects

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
        ("other mitigations", results.host.system.mitigations, system.mitigations),
    ):
        if stored != present:
            name = printable(str(path))
            raise UserError(f"{name} was measured with {what}: give another --out, or delete it")
    notice(f"resuming the run of {printable(results.started)}, which has {len(results.rows)} cases")
    return results


@dataclass
class Runner:
    path: Path
    options: Options
    experiments: Mapping[str, Experiment]  # all that there are
    pti_settings: Sequence[bool] = (True, False)
    guests: int = 2

    def run(self, names: Sequence[str]) -> Results:
        on_this_host, chosen = Module().loaded, [self.experiments[name] for name in names]
        if self.options.client != Client() and not on_this_host:
            raise UsageError("the lab has no network: --client needs the module on this host")
        self._compared = {each.name: each.comparison for each in chosen if each.comparison}
        self._began, self._results_lock = time.monotonic(), threading.Lock()
        with host() as this_host:
            self._results = _begin(self.path, self.options, this_host)
            for experiment in chosen:
                if experiment.on_host:
                    self._progress(f"on this CPU: {experiment.name}")
                    experiment.on_host(this_host, self._results)
        self._results.save(self.path)
        if self._compared and on_this_host:
            with accelerated_host() as target:
                self._compare(Plan(self.options, target), list(self._compared))
        elif self._compared:
            self._compare_in_the_lab()
        return self._results

    def _progress(self, text: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        notice(f"[{minutes:2}:{seconds:02}] {text}")

    def _compare_in_the_lab(self) -> None:
        """Guests on the instruction clock cannot disturb each other, so two share the work."""
        config = LabConfig(kernel=self.options.kernel, disk_mib=_DISK_MIB)
        host_cpus = self._results.host.system.cpus
        shares = [list(self._compared)]
        if config.uses_kvm:
            config = replace(config, cpus=min(host_cpus, _MOST_GUEST_CPUS))
        else:
            config = replace(config, clock="instructions")
            self._measure_silicon()
            self._time_on_the_host()
            if min(host_cpus, self.guests) > 1:
                second = [name for name, each in self._compared.items() if each.in_second_guest]
                shares = [[name for name in self._compared if name not in second], second]

        def measure(names: list[str]) -> None:
            translations = Path(tempfile.mkdtemp(dir=scratch))
            for pti in self.pti_settings:
                with lab(replace(config, pti=pti), translations=translations) as target:
                    self._compare(Plan(self.options, target, disk_device="/dev/vda"), names)

        # A failure or Ctrl-C does not wait for these threads, and a guest ends with its thread.
        with tempfile.TemporaryDirectory(prefix="ubypass-") as scratch, ThreadPool(2) as pool:
            list(pool.imap_unordered(measure, filter(None, shares)))

    def _measure_silicon(self) -> None:
        """Projections need it."""
        results = self._results
        wanted = {each.silicon_subject for each in self._compared.values()} - results.silicon.keys()
        subjects = {n: e.silicon for n, e in self.experiments.items() if e.silicon and n in wanted}
        if subjects:
            self._progress(f"timing translated code on this CPU: {', '.join(subjects)}")
        seconds = SECONDS / 2 if self.options.quick else SECONDS
        for name, repeated in measure_subjects(subjects, seconds).items():
            results.silicon[name] = repeated.ratio
            results.silicon_margins[name] = repeated.margin or 0
            results.save(self.path)

    def _time_on_the_host(self) -> None:
        """Before any guest competes for it."""
        results = self._results
        with host() as target:
            plan = Plan(self.options, target)
            for name, comparison in self._compared.items():
                cases = (case for case in comparison.cases(plan) if case.accelerated)
                if missing := [case for case in cases if not results.host_timing(name, *case[:2])]:
                    self._progress(f"timing stock runs on this CPU: {name}")
                    results.host_timings += time_stock(plan, name, missing)
                    results.save(self.path)

    def _note_machine(self, target: Target) -> None:
        results, system = self._results, target.system
        if not any(machine.system.pti == system.pti for machine in results.machines):
            results.machines.append(Machine(system, int(target.read("measured_transition_ns"))))
        stored = results.machine(system.pti).system
        if stored.kind != system.kind:
            raise UserError(f"the results so far are of the kind {stored.kind}: give another --out")
        if stored.mitigations != system.mitigations:
            raise UserError("the results so far had other mitigations: give another --out")

    def _compare(self, plan: Plan, names: Sequence[str]) -> None:
        results, pti = self._results, plan.target.system.pti
        with self._results_lock:
            self._note_machine(plan.target)
        for name in names:
            cases, heading = list(self._compared[name].cases(plan)), f"PTI {'on' if pti else 'off'}"
            stored = {(row.series, row.label) for row in results.select(name, pti)}
            self._progress(f"{heading}: {name}")
            for row in compare(plan, name, [case for case in cases if case[:2] not in stored]):
                with self._results_lock:
                    results.rows.append(row)
                    results.save(self.path)
                done = len(results.select(name, pti))
                self._progress(f"{heading}: {name} {row.name} is done, {done} of {len(cases)}")
