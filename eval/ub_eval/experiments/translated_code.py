"""How fast translated code is on this CPU: in loops of libc's routines, and over all subjects."""

from collections.abc import Iterator
from functools import partial

from ub_eval.evaluation.experiment import Experiment
from ub_eval.evaluation.figures import Figure
from ub_eval.experiments import silicon_subjects
from ub_eval.silicon.build import routines_program
from ub_eval.silicon.layout import Mode
from ub_eval.silicon.repeats import mean_of, measure_subjects
from ub_eval.silicon.subjects import Rig, Subject

ROUTINES = (
    *("memcpy", "memset", "memcmp", "memchr", "strlen"),
    *("strcmp", "strtol", "snprintf", "malloc", "qsort"),
)
_STREAMS = 10
_LABEL = "translated over original time"
# The other servers show whether tuning for these carries over.
_SERVER_TARGETS = {"redis-get": 1.0, "redis-set": 1.0, "nginx": 1.0}


def _routine(name: str, rig: Rig) -> Subject:
    """The program draws its inputs afresh when the byte in the file changes."""
    seed = rig.folder / "seed"
    seed.write_bytes(b"\1")

    def change(number: int) -> None:
        with seed.open("r+b") as file:
            file.write(bytes([number]))

    paths = rig.launch([routines_program(), name], UB_SILICON_SEED=str(seed))
    subject = Subject(paths, 1000, 1, [partial(change, n + 1) for n in range(1, _STREAMS)])
    subject.run_batch(Mode.NATIVE)
    return subject


def _ratios() -> Iterator[Figure]:
    measured = measure_subjects(silicon_subjects())
    routines = {name: measured.pop(name) for name in ROUTINES}
    for name, server in measured.items():
        target, completed = _SERVER_TARGETS.get(name), server.pooled().completed_share
        note = f"{server.describe_interval()}; {completed:.1%} of paths completed"
        yield Figure(f"{_LABEL}, {name}", "silicon", server.ratio, "x", at_most=target, note=note)

    mean, interval = mean_of(list(routines.values()))
    capped = ", ".join(name for name, routine in routines.items() if not routine.precise)
    note = f"geometric, {interval}" + (capped and f"; the time cap stopped {capped}")
    yield Figure(f"{_LABEL}, libc routines: mean", "silicon", mean, "x", at_most=1.15, note=note)
    name, worst = max(routines.items(), key=lambda item: item[1].ratio)
    label, note = f"{_LABEL}, libc routines: worst", f"{name}, {worst.describe_interval()}"
    yield Figure(label, "silicon", worst.ratio, "x", at_most=1.5, note=note)


EXPERIMENTS = [
    Experiment("silicon", [_ratios]),
    *(Experiment(name, silicon=partial(_routine, name)) for name in ROUTINES),
]
