"""The plots. Each axis names its unit and its kind of figure."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from ub_daemon.estimate.range import Range
from ub_daemon.output import printable
from ub_eval.evaluation.results import IpcPoint, Results, Row
from ub_eval.experiments import comparisons
from ub_eval.measure.sample import ACCELERATED, Variant
from ub_eval.report.tables import Gain, costs, gains, pti_label, time_unit

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = {
    Variant.STOCK: "#999999",
    Variant.AUTOMATIC: "#0072B2",
    Variant.EAGER: "#56B4E9",
    Variant.IO_URING: "#E69F00",
    Variant.XDP: "#E69F00",
}
_PANEL_INCHES = (5.6, 3.4)
_MOST_LABELLED_BARS = 18
_LARGEST_LINEAR_GAIN = 1000


def _plain(text: str) -> str:
    """Keeps stored names from being read as mathematics."""
    return "\n".join(map(printable, text.split("\n"))).replace("$", r"\$")


def _bars(
    axes: Axes, rows: Sequence[Row], variants: Sequence[Variant], value: Gain, number: str
) -> None:
    width = 0.8 / max(len(variants), 1)
    for index, variant in enumerate(variants):
        found = ((place, value(row, variant)) for place, row in enumerate(rows) if row.of(variant))
        present = [(place, figure) for place, figure in found if figure]
        values = [figure for _, figure in present]
        bars = axes.bar(
            [place - 0.4 + width * (index + 0.5) for place, _ in present],
            [v.middle for v in values],
            width,
            yerr=[[v.middle - v.low for v in values], [v.margin for v in values]],
            color=_COLOURS[variant],
            label=f"ubypass, {variant}" if variant.group else variant,
            error_kw={"linewidth": 0.8},
        )
        if len(rows) * len(variants) <= _MOST_LABELLED_BARS:
            axes.bar_label(bars, [number.format(v.middle) for v in values], fontsize=7, padding=1)
    names = [_plain(f"{row.series}\n{row.label}".strip()) for row in rows]
    axes.set_xticks(range(len(rows)), names, fontsize=8)
    axes.set_xlim(-0.6, len(rows) - 0.4)
    axes.margins(y=0.12)
    axes.spines[["top", "right"]].set_visible(False)


def _gain_panel(
    axes: Axes, rows: Sequence[Row], variants: Sequence[Variant], kind: str, gain: Gain
) -> None:
    axes.use_sticky_edges = False
    _bars(axes, rows, variants, gain, "{:+.0f}")
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set_ylabel("faster than stock (%)")
    if axes.dataLim.ymax > _LARGEST_LINEAR_GAIN:  # or XDP would flatten every other bar
        axes.set_yscale("symlog", linthresh=100)
        axes.set_ylim(min(axes.dataLim.ymin, 0) - 20, 2.5 * axes.dataLim.ymax)
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.set_ylabel("faster than stock (%; log above 100)")
    axes.set_title(_plain(f"{pti_label(rows[0].pti)} [{kind}]"), fontsize=10)


def _legend(figure: Figure) -> None:
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    # The Debian package uses Debian 12's matplotlib, which cannot place a legend "outside".
    strip = 0.4 / figure.get_figheight()
    figure.set_layout_engine("constrained", rect=(0, strip, 1, 1 - strip))
    figure.legend(entries.values(), entries, loc="lower center", ncols=len(entries), frameon=False)


def experiment_plot(results: Results, name: str) -> Figure:
    """For each setting of PTI: the cost of an operation, and the gain nearest to hardware."""
    experiment = comparisons()[name]
    settings = [pti for pti in (True, False) if results.select(name, pti)]
    width, height = _PANEL_INCHES
    figure = Figure(figsize=(2 * width, len(settings) * height + 0.5), layout="constrained")
    figure.suptitle(experiment.title)
    panels = figure.subplots(len(settings), 2, squeeze=False)
    for pti, (left, right) in zip(settings, panels, strict=True):
        rows, machine = results.select(name, pti), results.machine(pti)
        variants = rows[0].variants
        _bars(left, rows, variants, lambda row, v: Range.of_mean(costs(results, row, v)), "{:,.0f}")
        for label in left.texts:
            label.set_rotation(90 if len(rows) > 2 else 0)
        left.margins(y=0.25)
        left.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        left.set_ylabel(f"{time_unit(machine).partition(',')[0]} per {experiment.operation}")
        left.set_title(f"{pti_label(pti)} [{machine.system.kind}]; lower is better", fontsize=10)
        kinds = [kind for kind in gains(results, pti).items() if kind[1](rows[0], variants[1])]
        _gain_panel(right, rows, variants[1:], *kinds[-1])
        for axes in (left, right):
            axes.set_xlabel(experiment.axis)
    _legend(figure)
    return figure


def summary_rows(results: Results) -> list[Row]:
    """The smallest and the largest case of each of the paper's workloads, on one machine."""
    pti = any(row.pti for row in results.rows)
    chosen: list[Row] = []
    for name in ("reads", "packets", "redis", "nginx"):
        rows = results.select(name, pti)
        rows = [row for row in rows if row.series == rows[0].series]
        chosen += rows[:1] + rows[1:][-1:]
    return chosen


def summary_plot(results: Results) -> Figure:
    rows = summary_rows(results)
    kinds = list(gains(results, rows[0].pti).items())
    figure = Figure(figsize=(9, 2.7 * len(kinds) + 0.7), layout="constrained")
    panels = figure.subplots(len(kinds), squeeze=False)[:, 0]
    for axes, (kind, gain) in zip(panels, kinds, strict=True):
        _gain_panel(axes, rows, [v for v in ACCELERATED if rows[0].of(v)], kind, gain)
        names = [f"{row.experiment} {row.series}\n{row.label}" for row in rows]
        axes.set_xticks(range(len(rows)), map(_plain, names), fontsize=8)
    panels[-1].set_xlabel("workload and size")
    _legend(figure)
    return figure


def ipc_plot(points: Sequence[IpcPoint]) -> Figure:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for syscall in dict.fromkeys(point.syscall for point in points):
        line = [point for point in points if point.syscall == syscall]
        label = "no syscall" if syscall == "none" else f"after {_plain(syscall)}"
        axes.semilogx([p.instructions for p in line], [p.ipc for p in line], "o-", label=label)
    axes.set_ylim(bottom=0)
    axes.set_xlabel("user instructions since the syscall")
    axes.set_ylabel("mean instructions per cycle, user mode")
    axes.set_title("Instructions per cycle after a syscall [hardware]")
    axes.legend(frameon=False)
    return figure
