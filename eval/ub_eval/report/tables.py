"""The report's tables, as plain text cells. Each heading names its kind of figure in brackets."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean, median
from typing import NamedTuple

from ub_daemon.estimate.range import Range
from ub_eval.evaluation import published
from ub_eval.evaluation.results import Machine, Results, Row
from ub_eval.experiments import comparisons
from ub_eval.measure.sample import ACCELERATED, Variant
from ub_eval.report import projection
from ub_eval.report.projection import (
    PAPERS_MACHINE,
    cpus_for,
    host_name,
    projected_gain,
    transitions,
)


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


Gain = Callable[[Row, Variant], Range | None]


def pti_label(pti: bool) -> str:
    return f"PTI {'on' if pti else 'off'}"


def time_unit(machine: Machine) -> str:
    kind = machine.system.kind
    return "instructions" if kind == "instructions" else f"ns, {kind}"


def costs(results: Results, row: Row, variant: Variant) -> list[float]:
    """Per operation: the program's instructions, or on a wall clock the time that went by."""
    counted = results.machine(row.pti).system.kind == "instructions"
    if counted or comparisons()[row.experiment].sender_bound:
        return [sample.cpu_per_operation for sample in row.of(variant)]
    return [(sample.elapsed_ns or sample.cpu_ns) / sample.operations for sample in row.of(variant)]


def measured_gain(results: Results, row: Row, variant: Variant) -> Range:
    """Percent faster, from the pairs that were measured together."""
    pairs = zip(costs(results, row, Variant.STOCK), costs(results, row, variant), strict=True)
    return Range.of_mean([100 * (stock / other - 1) for stock, other in pairs])


def gains(results: Results, pti: bool) -> dict[str, Gain]:
    """The measured gain, then each projected one, by the name of its kind."""
    kinds: dict[str, Gain] = {results.machine(pti).system.kind: partial(measured_gain, results)}
    for cpu in cpus_for(results, pti):
        kinds[f"projected, {cpu}"] = partial(projected_gain, results, cpu=cpu)
    return kinds


def _percent(gain: Range | None, kind: str = "projected") -> str:
    if gain and kind.startswith("projected"):
        return projection.as_percent(gain)
    return f"{gain.middle:+.1f}% ± {gain.margin:.1f}" if gain else ""


def _mean(values: list[float]) -> str:
    mean = Range.of_mean(values)
    return f"{mean.middle:,.0f} ± {mean.margin:,.0f}"


def comparison(results: Results, name: str, pti: bool) -> Table:
    experiment, machine, rows = comparisons()[name], results.machine(pti), results.select(name, pti)
    kinds, unit = gains(results, pti), time_unit(machine)
    has_latency = rows[0].samples[0].p99_us is not None
    header = [experiment.axis, "variant", f"per {experiment.operation} [{unit}]"]
    header += ["bypassed [count]", "transitions each [count]"]
    header += [f"gain [{kind}]" for kind in kinds]
    if has_latency:
        header.append(f"latency p50 / p99, client included [thousand {unit}]")
    if experiment.sender_bound:
        header.append(f"with the sender [{unit}]")
    elif machine.system.kind != "instructions":
        header.append(f"CPU time each [{unit}]")

    def cells(row: Row, variant: Variant) -> Iterator[str]:
        samples = row.of(variant)
        yield row.name if variant is Variant.STOCK else ""
        yield variant
        yield _mean(costs(results, row, variant))
        yield f"{fmean(sample.share_bypassed for sample in samples):.1%}" if variant.group else ""
        yield f"{transitions(row, variant):,.3f}"
        for kind, gain in kinds.items():
            yield "" if variant is Variant.STOCK else _percent(gain(row, variant), kind)
        if has_latency:
            p50 = median(sample.p50_us or 0 for sample in samples)
            yield f"{p50:,.0f} / {median(sample.p99_us or 0 for sample in samples):,.0f}"
        if experiment.sender_bound:
            yield _mean([(s.elapsed_ns or 0) / s.operations for s in samples])
        elif machine.system.kind != "instructions":
            yield _mean([sample.cpu_per_operation for sample in samples])

    body = [list(cells(row, variant)) for row in rows for variant in row.variants]
    return Table(f"{name}, {pti_label(pti)}", header, body)


def time_split(results: Results, name: str, pti: bool) -> Table:
    unit = time_unit(results.machine(pti))
    parts = [f"{part} [{unit}]" for part in ("kernel", "translated code (BTC)", "user")]
    body = [
        [row.name if variant is Variant.STOCK else "", variant, *(f"{x:,.0f}" for x in times)]
        for row in results.select(name, pti)
        for variant in row.variants
        if (times := row.split(variant))
    ]
    caption = f"The server's time per request, {pti_label(pti)}"
    return Table(caption, [comparisons()[name].axis, "variant", *parts], body)


def _span(low: float, high: float) -> str:
    first, last = f"{low:+.1f}%", f"{high:+.1f}%"
    return first if first == last else f"{first} to {last}"


def ranges(results: Results, pti: bool) -> Table:
    kinds = gains(results, pti)
    header = ["workload", "variant", *(f"gain [{kind}]" for kind in kinds)]
    # An emulator's wall time is not to be compared with a CPU's.
    places = () if "emulated" in kinds else ("VM", "physical")
    header += [f"the paper's, {where} [hardware]" for where in places]
    body = []
    for (name, series), papers in published.RANGES.items():
        rows = [row for row in results.select(name, pti) if row.series == series]
        variants = [variant for variant in ACCELERATED if rows and rows[0].of(variant)]
        for variant in variants:
            means = [
                [g.middle for row in rows if (g := gain(row, variant))] for gain in kinds.values()
            ]
            ours = [_span(min(values), max(values)) if values else "" for values in means]
            first = variant is variants[0]
            theirs = [_span(*bounds) if first else "" for bounds in papers[pti] if places]
            body.append([f"{name} {series}".strip() if first else "", variant, *ours, *theirs])
    return Table(pti_label(pti), header, body)


def _with_bounds(value: Range, form: str) -> str:
    return f"{value.middle:{form}} ({value.low:{form}} to {value.high:{form}})"


def projection_inputs(results: Results) -> Table:
    counted = [m for m in results.machines if m.system.kind == "instructions"]
    system, cycles = results.host.system, published.SKYLAKE_KPTI_CYCLES
    papers_k = _with_bounds(projection.papers_cycles_per_instruction(), ".2f")
    untimed = "" if results.host_timings else "; nothing was timed on it, so it has no projection"
    body = [
        ["host", f"{system.mhz:.0f} MHz", f"{host_name(results)}, Linux {system.kernel}{untimed}"],
        [f"T, {PAPERS_MACHINE}", f"{cycles:,} cycles", f"at {published.GHZ} GHz"],
        ["k", papers_k, "; ".join(published.STOCK_TIMINGS)],
        ["c", f"{_with_bounds(projection.CYCLES_PER_INSTRUCTION, 'g')} cycles", "assumed"],
        *(
            [f"E, {pti_label(m.system.pti)}", f"{m.transition_ns}", "[instructions]"]
            for m in counted
        ),
    ]
    for name, ratio in results.silicon.items():
        margin = results.silicon_margins.get(name)
        body.append(
            [f"s, {name}", f"{ratio:.2f}" + (f" ± {margin:.1%}" if margin else ""), "[silicon]"]
        )
    return Table("Inputs; I, n and b are in each experiment", ["input", "value", "source"], body)


def host_timings(results: Results) -> Table:
    ghz = results.host.system.mhz / 1000
    body = [
        [
            " ".join(filter(None, (timing.experiment, timing.series, timing.label))),
            _mean(timing.stock_ns),
            _with_bounds(cpu.transition_ns, ",.0f"),
            _with_bounds(cpu.run_loop_ns, ",.0f"),
            f"{timing.user_share:.0%}" if timing.user_share else "",
        ]
        for timing in results.host_timings
        if (cpu := projection.host_cpu(timing, ghz))
    ]
    header = ["case", "C [ns, hardware]", "T [ns, hardware]", "L [ns, silicon]", "in user mode"]
    return Table(f"Stock on the host, {host_name(results)}", header, body)


def _distance(ours: float, theirs: published.Span) -> str:
    points = ours - min(max(ours, theirs[0]), theirs[1])
    return f"{points:+.1f} points" if points else "within"


def model_check(results: Results) -> Table:
    """The projection for the paper's machine against what the paper measured on it."""
    skylake, host = PAPERS_MACHINE, host_name(results)
    body = []
    for name, series, labels, *papers in published.GAINS:
        for row in results.select(name, pti=True):
            is_covered = row.series == series and (labels is None or row.label in labels)
            if is_covered and (ours := projected_gain(results, row, Variant.EAGER, skylake)):
                on_host = projected_gain(results, row, Variant.EAGER, host)
                cells = [f"{name} {row.name}", _percent(on_host), _percent(ours)]
                for theirs in papers:
                    cells += [_span(*theirs), _distance(ours.middle, theirs)]
                paced = projection.at_the_hosts_pace(results, row)
                cells += [_with_bounds(paced[0], ".2f"), _percent(paced[1])] if paced else ["", ""]
                body.append(cells)
    header = ["case", *(f"eager [projected, {cpu}]" for cpu in (host, skylake))]
    header += ["the paper's, VM [hardware]", "off by", "the paper's, physical [hardware]", "off by"]
    header += ["k on the host [hardware]", "eager at that k [projected]"]
    return Table("Projections against the paper's measured gains, with KPTI", header, body)


def anycall_published() -> Table:
    header = ["workload", "AnyCall's, with KPTI, after a rewrite in eBPF [hardware]"]
    return Table("Published", header, [list(item) for item in published.ANYCALL.items()])


def path_lengths(lengths: dict[str, list[int]]) -> Table:
    header = ["syscall", "median after it [instructions]", "the paper's [instructions]"]
    papers = {name: f"{length:,}" for name, length in published.PATH_LENGTHS.items()}
    body = [
        [name, f"{median(values):,.0f}", papers.get(name, "")]
        for name, values in lengths.items()
        if values
    ]
    return Table("A 4 KiB file, single-stepped on the host", header, body)


def machines(results: Results) -> Table:
    named = [("host", results.host), *(("measured", machine) for machine in results.machines)]
    body = []
    for name, machine in named:
        system = machine.system
        place = {True: ", in a virtual machine", False: ", on bare metal", None: ""}[system.virtual]
        facts = [
            f"{system.cpus} x {system.cpu}{system.revision and f' ({system.revision})'}",
            f"Linux {system.kernel}, {pti_label(system.pti)}{place} [{system.kind}]",
            *(
                f"{flaw}: {text}"
                for flaw, text in system.mitigations.items()
                if text != "Not affected"
            ),
        ]
        body += [["" if index else name, fact] for index, fact in enumerate(facts)]
    return Table("CPUs and their mitigations", ["machine", "CPU, kernel and mitigations"], body)
