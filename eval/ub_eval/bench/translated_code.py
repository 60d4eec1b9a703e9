"""How fast translated code is on this CPU, and what translating costs."""

from collections.abc import Iterator

from ub_eval.bench.figure import Figure
from ub_eval.silicon.figures import mean_margin, mean_ratio, measure_subjects, measure_translation
from ub_eval.silicon.subjects import ROUTINES, SERVERS

_LABEL = "translated over original time"
# The other servers show whether tuning for these carries over.
_SERVER_TARGETS = {"redis-get": 1.0, "redis-set": 1.0, "nginx": 1.0}


def silicon() -> Iterator[Figure]:
    measured = measure_subjects([*SERVERS, *ROUTINES])
    for name in SERVERS:
        server, target = measured[name], _SERVER_TARGETS.get(name)
        completed = server.pooled().completed_share
        note = f"{server.describe_interval()}; {completed:.1%} of paths completed"
        yield Figure(f"{_LABEL}, {name}", "silicon", server.ratio, "x", at_most=target, note=note)

    routines = {name: measured[name] for name in ROUTINES}
    mean = mean_ratio(routines.values())
    capped = [name for name, routine in routines.items() if not routine.precise]
    margin = mean_margin(list(routines.values()))
    note = "geometric" if margin is None else f"geometric, ±{margin:.1%}"
    note += f"; the time cap stopped {', '.join(capped)}" if capped else ""
    yield Figure(f"{_LABEL}, libc routines: mean", "silicon", mean, "x", at_most=1.15, note=note)
    name, worst = max(routines.items(), key=lambda item: item[1].ratio)
    label, note = f"{_LABEL}, libc routines: worst", f"{name}, {worst.describe_interval()}"
    yield Figure(label, "silicon", worst.ratio, "x", at_most=1.5, note=note)


def translation() -> Iterator[Figure]:
    figures = measure_translation()
    once, tenth = figures.hot_path, figures.tenth
    label = "translating Redis's hot path"
    note = f"{once.distinct_instructions:,} instructions, {once.translated_instructions:,} cloned"
    yield Figure(f"{label}: time", "silicon", once.seconds, "s", at_most=1, note=note)
    yield Figure(f"{label}: memory", "silicon", once.peak_mib, "MiB", at_most=150)
    label, growth = "translating ten times the code: time", once.seconds / tenth.seconds
    note = f"the hot path against {tenth.distinct_instructions:,} of its instructions"
    yield Figure(label, "silicon", growth, "x", at_most=12, note=note)
