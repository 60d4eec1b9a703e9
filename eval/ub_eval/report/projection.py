"""The gain to expect on a real CPU: `ubypass estimate`'s model, with our additions from the lab."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from ub_daemon.estimate import model
from ub_daemon.estimate.range import Range
from ub_daemon.host.costs import Costs
from ub_daemon.host.replica import RUN_LOOP_INSTRUCTIONS
from ub_eval.evaluation import published
from ub_eval.evaluation.results import HostTiming, Results, Row
from ub_eval.experiments import comparisons
from ub_eval.measure.sample import Sample, Split, Variant

FORMULA = (
    "saved = b * T - b * L - A * c - (s - 1) * U",
    "gain  = C / (C - saved) - 1",
    "",
    "C  stock CPU time for an operation: timed on the host. On the paper's machine it is",
    "   k * (I - n * E) + n * T, for I stock instructions and n syscalls in the lab",
    "k  cycles for an instruction in the paper's own stock timings",
    "E  instructions for a transition in the lab",
    "T  time for a transition: timed on the host by turns with C, or the paper's",
    "L  time for the run loop: a replica with the host's guards, timed likewise. On the paper's",
    "   machine it is its instructions at c, with no guards, which only a real CPU can time",
    "b  syscalls bypassed for an operation, in the lab",
    "A  further instructions that ubypass adds in the lab; for a server, outside translated code",
    "c  time for one of those, assumed",
    "U  for a server, the part of C in user code that is translated",
    "s  translated over original time, on silicon; below 1 it counts only for the upper bound.",
    "   A host with a slow pext lends its ratio to no other machine, which gets an assumed one",
    "",
    "The interval takes every input at its worst, and then at its best.",
)
PAPERS_MACHINE = "the paper's Skylake with KPTI"
CYCLES_PER_INSTRUCTION = Range(0.5, 1, 2)  # c


@dataclass(frozen=True, kw_only=True)
class _Counts:
    """For one operation in the lab."""

    own_instructions: float  # stock, without its transitions
    syscalls: float
    bypassed: float
    further_instructions: Range  # than the run loop's
    user_instructions: float = 0  # stock; these three only for a server
    translated_share: float = 0
    slowdown: Range = model.SLOWDOWN

    def gain(self, cpu: model.Cpu, stock_ns: Range, user_ns: float) -> Range:
        def corner(good: int) -> float:
            work = model.Work(
                cpu_ns=stock_ns[2 - good],
                bypassed=Range.around(self.bypassed),
                replaced_ns=self.translated_share * user_ns,
                slowdown=self.slowdown,
                further_instructions=self.further_instructions,
            )
            return model.gain_percent(work.cpu_ns, model.saved_ns(work, cpu))[good]

        return Range(*sorted(map(corner, range(3))))


def transitions(row: Row, variant: Variant) -> float:
    """Nothing counts stock's syscalls, but the same program makes as many when accelerated."""
    counted = row.of(variant)
    if variant is Variant.STOCK:
        counted = row.of(Variant.EAGER) or row.of(Variant.AUTOMATIC)
    if not counted:
        return 1  # beside io_uring alone, stock is a loop of reads
    return fmean(
        ((sample.syscalls or 0) - (0 if variant is Variant.STOCK else sample.bypassed))
        / sample.operations
        for sample in counted
    )


def _counts(stock: Sequence[Sample], ours: Sequence[Sample], lab_transition: int) -> _Counts:
    """The nth runs of the two were taken together."""
    syscalls = fmean((sample.syscalls or 0) / sample.operations for sample in ours)
    pairs = [
        after.cpu_per_operation
        - before.cpu_per_operation
        + after.bypassed / after.operations * (lab_transition - RUN_LOOP_INSTRUCTIONS)
        for before, after in zip(stock, ours, strict=True)
    ]
    return _Counts(
        own_instructions=fmean(s.cpu_per_operation for s in stock) - syscalls * lab_transition,
        syscalls=syscalls,
        bypassed=fmean(sample.bypassed / sample.operations for sample in ours),
        # The median, since a server now and then runs code that is not yet optimised.
        further_instructions=Range(min(pairs), median(pairs), max(pairs)),
    )


def _for_a_server(
    counts: _Counts, before: Split | None, after: Split | None, slowdown: Range
) -> _Counts:
    """Its translated code is priced by the silicon ratio, and not by its instructions."""
    if before is None or after is None or not after.translated or not before.user:
        return counts
    # Sampling noise must not make the replaced code negative, or longer than its translation.
    replaced = min(max(before.user - after.user, 0), after.translated)
    outside = (added - (after.translated - replaced) for added in counts.further_instructions)
    return replace(
        counts,
        further_instructions=Range(*outside).at_least(0),
        user_instructions=before.user,
        translated_share=replaced / before.user,
        slowdown=slowdown,
    )


def papers_cycles_per_instruction() -> Range:
    """k, from its stock timings alone."""
    found = [
        (ns * published.GHZ - calls * published.SKYLAKE_KPTI_CYCLES) / instructions
        for ns, calls, instructions in published.STOCK_TIMINGS.values()
    ]
    return Range(min(found), fmean(found), max(found))


def _papers_stock_ns(instructions: float, syscalls: float, pace: Range | None = None) -> Range:
    cycles = (pace or papers_cycles_per_instruction()).times(max(instructions, 1))
    transitions = syscalls * published.SKYLAKE_KPTI_CYCLES
    return Range(*((some + transitions) / published.GHZ for some in cycles))


def _on_papers_machine(counts: _Counts, pace: Range | None = None) -> Range:
    """`pace` replaces k."""
    instruction_ns = CYCLES_PER_INSTRUCTION.times(1 / published.GHZ)
    cpu = model.Cpu(
        transition_ns=Range.around(published.SKYLAKE_KPTI_CYCLES / published.GHZ),
        run_loop_ns=instruction_ns.times(RUN_LOOP_INSTRUCTIONS),
        most_saved=Range.around(1),  # C is built from T here, so the two cannot disagree
        instruction_ns=instruction_ns,
    )
    stock_ns = _papers_stock_ns(counts.own_instructions, counts.syscalls, pace)
    return counts.gain(cpu, stock_ns, _papers_stock_ns(counts.user_instructions, 0, pace).middle)


def _peer_on_papers_machine(row: Row, peer: Variant, lab_transition: int) -> Range:
    """io_uring and XDP run on the stock kernel, so they are priced as stock is."""

    def ns(variant: Variant) -> Range:
        calls = transitions(row, variant)
        whole = fmean(sample.cpu_per_operation for sample in row.of(variant))
        return _papers_stock_ns(whole - calls * lab_transition, calls)

    pairs = zip(ns(Variant.STOCK), ns(peer), strict=True)
    return Range(*sorted(100 * (before / after - 1) for before, after in pairs))


def host_cpu(timing: HostTiming, ghz: float) -> model.Cpu | None:
    """None for results that did not time the run loop."""
    timings = list(map(Costs, timing.transition_ns, timing.run_loop_ns, timing.getppid_ns))
    if not timings:
        return None
    return replace(model.Cpu.timed(timings), instruction_ns=CYCLES_PER_INSTRUCTION.times(1 / ghz))


def _on_host(counts: _Counts, timing: HostTiming, ghz: float) -> Range | None:
    if not (cpu := host_cpu(timing, ghz)):
        return None
    stock_ns = Range.of_mean(timing.stock_ns).at_least(min(timing.stock_ns))
    billed_ns = timing.user_share * stock_ns.middle
    user_ns = model.own_user_ns(billed_ns, counts.syscalls, cpu.transition_ns)
    return counts.gain(cpu, stock_ns, user_ns)


def as_percent(gain: Range) -> str:
    """A projection's two sides differ."""
    return f"{gain.middle:+.1f}% ({gain.low:+.0f} to {gain.high:+.0f})"


def papers_transition_in_the_lab() -> int:
    """On the instruction clock: as many instructions as its machine runs in that time."""
    return round(published.SKYLAKE_KPTI_CYCLES / papers_cycles_per_instruction().middle)


def project(
    stock: Sample, ours: Sample, lab_transition: int, profiles: Sequence[Sample] = ()
) -> Range:
    """The gain on the paper's machine, from one run of each on the instruction clock.

    Its interval is thus the model's alone, with no spread between runs.
    `lab_transition` is the guest's `measured_transition_ns`. For a server, also give a profiled
    run of each variant, so that its translated code is priced by the silicon ratio.
    """
    profiled = {profile.variant: profile for profile in profiles}
    before, after = (
        Split.of([run], profiled[run.variant]) if profiled else None for run in (stock, ours)
    )
    counts = _counts([stock], [ours], lab_transition)
    return _on_papers_machine(_for_a_server(counts, before, after, model.SLOWDOWN))


def host_name(results: Results) -> str:
    host = results.host.system
    return f"{host.cpu} {'with' if host.pti else 'without'} KPTI"


def cpus_for(results: Results, pti: bool) -> list[str]:
    """None where the figures are not instruction counts. The host needs its timings."""
    if results.machine(pti).system.kind != "instructions":
        return []
    is_timed = any(timing.run_loop_ns for timing in results.host_timings)
    return [*([host_name(results)] if is_timed else []), *([PAPERS_MACHINE] if pti else [])]


def slowdown(results: Results, row: Row) -> Range:
    subject = comparisons()[row.experiment].silicon_subject or ""
    if subject not in results.silicon:
        return model.SLOWDOWN
    ratio = results.silicon[subject]
    return Range.around(ratio, ratio * results.silicon_margins.get(subject, 0))


def _row_counts(results: Results, row: Row, variant: Variant, *, is_papers: bool) -> _Counts:
    return _for_a_server(
        _counts(row.of(Variant.STOCK), row.of(variant), results.machine(row.pti).transition_ns),
        row.split(Variant.STOCK),
        row.split(variant),
        model.SLOWDOWN if is_papers and results.slow_pext else slowdown(results, row),
    )


def projected_gain(results: Results, row: Row, variant: Variant, cpu: str) -> Range | None:
    """None on the host for a case that was not timed there, and for io_uring and XDP."""
    lab_transition, is_papers = results.machine(row.pti).transition_ns, cpu == PAPERS_MACHINE
    if not variant.group:
        return _peer_on_papers_machine(row, variant, lab_transition) if is_papers else None
    counts = _row_counts(results, row, variant, is_papers=is_papers)
    if is_papers:
        return _on_papers_machine(counts)
    timing = results.host_timing(row.experiment, row.series, row.label)
    return _on_host(counts, timing, results.host.system.mhz / 1000) if timing else None


def at_the_hosts_pace(results: Results, row: Row) -> tuple[Range, Range] | None:
    """This case's own k, timed on the host, and the eager gain on the paper's machine at that k.

    The paper gives one k for all cases, which cannot show those that wait for memory.
    """
    timing = results.host_timing(row.experiment, row.series, row.label)
    if not timing or not timing.transition_ns:
        return None
    counts = _row_counts(results, row, Variant.EAGER, is_papers=True)
    pairs = zip(timing.stock_ns, timing.transition_ns, strict=True)
    own_ns = [stock - counts.syscalls * transition for stock, transition in pairs]
    pace = Range.of_mean(own_ns).at_least(0).times(results.host.system.mhz / 1000)
    pace = pace.times(1 / max(counts.own_instructions, 1))
    return pace, _on_papers_machine(counts, pace)
