"""Writes the plots, and one page that holds them and every table."""

import base64
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from ub_eval.evaluation.results import Results
from ub_eval.experiments import comparisons
from ub_eval.report import plots, tables
from ub_eval.report.projection import FORMULA, cpus_for
from ub_eval.report.tables import Table

FILE_NAME = "report.html"
_DOTS_PER_INCH = 110
_LOSS = re.compile(r"-[\d.]+%")
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem;
       color: #222; background: #fff }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
img { max-width: 100% }
pre, .scroll { overflow-x: auto }
pre { background: #f5f5f5; padding: 1rem }
table { border-collapse: collapse; margin: 1rem 0; font-size: 13px; font-variant: tabular-nums }
caption { text-align: left; font-weight: 600; white-space: nowrap }
th, td { padding: .15rem .7rem; text-align: left; vertical-align: top }
th { vertical-align: bottom }
td { white-space: pre }
tr.group td { border-top: 1px solid #ddd }
.loss { color: #b3261e; font-weight: 600 }
"""
_KINDS = {
    "instructions": "Nothing here is a speed-up on hardware. The module ran under an emulator, on "
    "a clock that counts instructions. That clock prices a ring transition at its instructions "
    "alone, and a string copy at one instruction a byte. Projected figures come from the formula "
    "below.",
    "emulated": "These are wall times under an emulator. They say nothing about hardware.",
    "hardware": "These are wall times on hardware, bare or under KVM.",
}
_VARIANTS = (
    "Stock has ubypass switched off. Automatic is its default mode, which keeps a path only while "
    "it pays on the machine's own clock. Eager takes every path. A gain is percent more operations "
    "in the same time; losses are red. Runs are warm and interleaved, each checks its own output, "
    "and ± gives the 95% confidence interval."
)


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def _cell(text: str) -> str:
    marked = _LOSS.sub(r'<span class="loss">\g<0></span>', escape(text))
    return f"<td>{marked}</td>"


def _table(table: Table) -> str:
    if not table.rows:
        return ""
    header = "".join(f"<th>{escape(title)}</th>" for title in table.header)
    body = "\n".join(
        f"<tr{' class=group' if row[0] else ''}>{''.join(map(_cell, row))}</tr>"
        for row in table.rows
    )
    caption = f"<caption>{escape(table.caption)}</caption>"
    return f"<div class=scroll><table>{caption}<tr>{header}</tr>\n{body}</table></div>"


class _Page:
    def __init__(self, results: Results, folder: Path) -> None:
        self._results, self._folder = results, folder
        self._settings = [machine.system.pti for machine in results.machines]

    def _image(self, figure: Figure, name: str, description: str) -> str:
        path = self._folder / f"{name}.png"
        figure.savefig(path, dpi=_DOTS_PER_INCH)
        data = base64.b64encode(path.read_bytes()).decode()
        return f'<img alt="{escape(description)}" src="data:image/png;base64,{data}">'

    def _summary(self) -> Iterator[str]:
        results = self._results
        size = "quick" if results.options.quick else "full"
        yield "<h1>ubypass evaluation</h1>"
        yield _paragraph(f"A {size} run of {results.commit}, started {results.started}.")
        for kind in dict.fromkeys(machine.system.kind for machine in results.machines):
            yield f"<p><strong>{escape(_KINDS[kind])}</strong></p>"
        yield _paragraph(_VARIANTS)
        if plots.summary_rows(results):
            yield self._image(plots.summary_plot(results), "summary", "Gains by workload")
            if any(row.pti for row in results.rows) and cpus_for(results, pti=True):
                yield _heading("Beside the paper's results")
                yield _table(tables.model_check(results))
            yield _heading("Ranges of gain (Table 2)")
            yield from (_table(tables.ranges(results, pti)) for pti in self._settings)

    def _projections(self) -> Iterator[str]:
        if any(machine.system.kind == "instructions" for machine in self._results.machines):
            yield _heading("How gains are projected")
            formula = "\n".join(FORMULA)
            yield f"<pre>{escape(formula)}</pre>"
            yield _table(tables.projection_inputs(self._results))
            yield _table(tables.host_timings(self._results))
            yield _paragraph(
                "No constant is fitted to the paper's gains. The model leaves out most of what a "
                "transition does to caches and predictors. Automatic mode chose its paths at the "
                "lab's price for a transition, which is far below a real CPU's."
            )

    def _experiment(self, name: str) -> Iterator[str]:
        results, experiment = self._results, comparisons()[name]
        settings = [pti for pti in self._settings if results.select(name, pti)]
        if not settings:
            return
        yield _heading(experiment.title)
        yield _paragraph(experiment.method)
        if name == "own" and (own := results.options.own_server):
            yield f"<pre>server: {escape(own.server)}\nload:   {escape(own.load)}</pre>"
        yield self._image(plots.experiment_plot(results, name), name, experiment.title)
        yield from (_table(tables.comparison(results, name, pti)) for pti in settings)
        yield from (_table(tables.time_split(results, name, pti)) for pti in settings)
        if name == "anycall":
            yield _table(tables.anycall_published())

    def _on_host(self) -> Iterator[str]:
        results = self._results
        if results.path_lengths is not None:
            yield _heading("nginx's instructions after each syscall (Table 5)")
            yield _table(tables.path_lengths(results.path_lengths))
        if results.ipc is not None:
            yield _heading("Instructions per cycle after a syscall (Figure 2)")
        if results.ipc:
            yield self._image(plots.ipc_plot(results.ipc), "ipc", "Instructions per cycle")
        elif results.ipc is not None:
            yield _paragraph("Not measured: perf could read no hardware counters on the host.")

    def parts(self) -> Iterator[str]:
        yield '<!doctype html><html lang="en"><meta charset="utf-8">'
        yield '<meta name="viewport" content="width=device-width">'
        yield f"<title>ubypass evaluation</title><style>{_STYLE}</style>"
        yield from self._summary()
        yield from self._projections()
        for name in comparisons():
            yield from self._experiment(name)
        yield from self._on_host()
        yield _heading("Machines")
        yield _table(tables.machines(self._results))
        yield "</html>\n"


def write_report(results: Results, folder: Path) -> Path:
    page = folder / FILE_NAME
    page.write_text("\n".join(_Page(results, folder).parts()), encoding="utf-8")
    return page
