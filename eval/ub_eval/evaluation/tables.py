"""The report's tables, as plain text cells. Each heading names its kind of figure in brackets."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean, median
from typing import NamedTuple

from ub_daemon.estimate.range import Range
from ub_eval.evaluation import projection, published
from ub_eval.evaluation.analysis import costs, measured_gain, split
from ub_eval.evaluation.experiments import ACCELERATED, EXPERIMENTS
from ub_eval.evaluation.intervals import Interval, interval
from ub_eval.evaluation.projection import cpus, cpus_for, projected_gain, transitions
from ub_eval.evaluation.results import Machine, Results, Row
from ub_eval.measure.sample import Variant


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


Gain = Callable[[Row, Variant], Interval | None]


def pti_label(pti: bool) -> str:
    return f"PTI {'on' if pti else 'off'}"


def time_unit(machine: Machine) -> str:
    kind = machine.system.kind
    return "instructions" if kind == "instructions" else f"ns, {kind}"


def gains(results: Results, pti: bool) -> dict[str, Gain]:
    """The measured gain, then each projected one, by the name of its kind."""
    kinds: dict[str, Gain] = {results.machine(pti).system.kind: partial(measured_gain, results)}
    for cpu in cpus_for(results, pti):
        kinds[f"projected, {cpu.name}"] = partial(projected_gain, results, cpu=cpu)
    return kinds


def _percent(gain: Interval | None) -> str:
    return gain.as_percent() if gain else ""


def comparison(results: Results, name: str, pti: bool) -> Table:
    experiment, machine, rows = EXPERIMENTS[name], results.machine(pti), results.select(name, pti)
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
        yield interval(costs(results, row, variant)).as_number()
        yield f"{fmean(sample.share_bypassed for sample in samples):.1%}" if variant.group else ""
        yield f"{transitions(row, variant):,.3f}"
        for gain in kinds.values():
            yield "" if variant is Variant.STOCK else _percent(gain(row, variant))
        if has_latency:
            p50 = median(sample.p50_us or 0 for sample in samples)
            yield f"{p50:,.0f} / {median(sample.p99_us or 0 for sample in samples):,.0f}"
        if experiment.sender_bound:
            yield interval([(s.elapsed_ns or 0) / s.operations for s in samples]).as_number()
        elif machine.system.kind != "instructions":
            yield interval([sample.cpu_per_operation for sample in samples]).as_number()

    body = [list(cells(row, variant)) for row in rows for variant in row.variants]
    return Table(pti_label(pti), header, body)


def time_split(results: Results, name: str, pti: bool) -> Table:
    unit = time_unit(results.machine(pti))
    parts = [f"{part} [{unit}]" for part in ("kernel", "translated code (BTC)", "user")]
    body = [
        [row.name if variant is Variant.STOCK else "", variant, *(f"{x:,.0f}" for x in times)]
        for row in results.select(name, pti)
        for variant in row.variants
        if (times := split(row, variant))
    ]
    caption = f"The server's time per request, {pti_label(pti)}"
    return Table(caption, [EXPERIMENTS[name].axis, "variant", *parts], body)


def _span(low: float, high: float) -> str:
    first, last = f"{low:+.1f}%", f"{high:+.1f}%"
    return first if first == last else f"{first} to {last}"


def ranges(results: Results, pti: bool) -> Table:
    kinds = gains(results, pti)
    header = ["workload", "variant", *(f"gain [{kind}]" for kind in kinds)]
    header += [f"the paper's, {where} [hardware]" for where in ("VM", "physical")]
    body = []
    for (name, series), papers in published.RANGES.items():
        rows = [row for row in results.select(name, pti) if row.series == series]
        variants = [variant for variant in ACCELERATED if rows and rows[0].of(variant)]
        for variant in variants:
            means = [
                [g.mean for row in rows if (g := gain(row, variant))] for gain in kinds.values()
            ]
            ours = [_span(min(values), max(values)) if values else "" for values in means]
            first = variant is variants[0]
            theirs = [_span(*bounds) if first else "" for bounds in papers[pti]]
            body.append([f"{name} {series}".strip() if first else "", variant, *ours, *theirs])
    return Table(pti_label(pti), header, body)


def _with_bounds(value: Range, form: str) -> str:
    return f"{value.middle:{form}} ({value.low:{form}} to {value.high:{form}})"


def _mitigations(machine: Machine) -> list[str]:
    states = machine.system.mitigations.items()
    return [f"{name}: {text}" for name, text in states if text != "Not affected"]


def projection_inputs(results: Results) -> Table:
    counted = [m for m in results.machines if m.system.kind == "instructions"]
    (skylake, host), system = cpus(results), results.host.system
    papers_k = _with_bounds(projection.papers_cycles_per_instruction(), ".2f")
    untimed = "" if results.host_timings else "; nothing was timed on it, so it has no projection"
    body = [
        ["host", f"{system.mhz:.0f} MHz", f"{host.name}, Linux {system.kernel}{untimed}"],
        *(["", "", line] for line in _mitigations(results.host)),
        [f"T, {skylake.name}", f"{skylake.transition_cycles:,} cycles", f"at {published.GHZ} GHz"],
        ["k", papers_k, "; ".join(published.STOCK_TIMINGS)],
        ["c", f"{_with_bounds(projection.CYCLES_PER_INSTRUCTION, 'g')} cycles", "assumed"],
        *(
            [f"E, {pti_label(m.system.pti)}", f"{m.transition_ns}", "[instructions]"]
            for m in counted
        ),
    ]
    for name, ratio in results.silicon.items():
        margin = (
            f" ± {results.silicon_margins[name]:.1%}" if name in results.silicon_margins else ""
        )
        body.append([f"s, {name}", f"{ratio:.2f}{margin}", "[silicon]"])
    return Table("Inputs; I, n and b are in each experiment", ["input", "value", "source"], body)


def host_timings(results: Results) -> Table:
    ghz = results.host.system.mhz / 1000
    body = [
        [
            " ".join(filter(None, (timing.experiment, timing.series, timing.label))),
            interval(timing.stock_ns).as_number(),
            _with_bounds(cpu.transition_ns, ",.0f"),
            _with_bounds(cpu.run_loop_ns, ",.0f"),
            f"{timing.user_share:.0%}" if timing.user_share else "",
        ]
        for timing in results.host_timings
        if (cpu := projection.host_cpu(timing, ghz))
    ]
    header = ["case", "C [ns, hardware]", "T [ns, hardware]", "L [ns, silicon]", "in user mode"]
    return Table(f"Stock on the host, {cpus(results)[1].name}", header, body)


def _distance(ours: float, theirs: published.Span) -> str:
    points = ours - min(max(ours, theirs[0]), theirs[1])
    return f"{points:+.1f} points" if points else "within"


def model_check(results: Results) -> Table:
    """The projection for the paper's machine against what the paper measured on it."""
    skylake, host = cpus(results)
    body = []
    for name, series, labels, *papers in published.GAINS:
        for row in results.select(name, pti=True):
            is_covered = row.series == series and (labels is None or row.label in labels)
            if is_covered and (ours := projected_gain(results, row, Variant.EAGER, skylake)):
                on_host = projected_gain(results, row, Variant.EAGER, host)
                cells = [f"{name} {row.name}", _percent(on_host), ours.as_percent()]
                for theirs in papers:
                    cells += [_span(*theirs), _distance(ours.mean, theirs)]
                paced = projection.at_the_hosts_pace(results, row)
                cells += (
                    [_with_bounds(paced[0], ".2f"), paced[1].as_percent()] if paced else ["", ""]
                )
                body.append(cells)
    header = ["case", *(f"eager [projected, {cpu.name}]" for cpu in (host, skylake))]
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
        mitigations = "\n".join(_mitigations(machine))
        cpu = f"{system.cpus} x {system.cpu}"
        body.append([name, system.kind, system.kernel, cpu, pti_label(system.pti), mitigations])
    return Table("", ["machine", "kind", "kernel", "CPUs", "PTI", "mitigations"], body)
