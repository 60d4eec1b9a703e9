"""Prints how much slower translated code is on this CPU."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from ub_daemon.arguments import within
from ub_daemon.output import add_json_flag, notice, show, table
from ub_eval.experiments import choose, silicon_subjects
from ub_eval.experiments.translated_code import ROUTINES
from ub_eval.silicon.repeats import PRECISION, ROUNDS, SECONDS, Repeated, mean_of, measure_subjects

_HEADER = (
    "",
    ">RATIO",
    ">TICKS",
    ">OVERHEAD",
    ">COMPLETED",
    ">LOOK-UPS",
    ">TRACED",
    "95% INTERVAL",
)


def _groups() -> dict[str, set[str]]:
    every = set(silicon_subjects())
    return {"servers": every - set(ROUTINES), "libc": set(ROUTINES), "all": every}


def configure(parser: ArgumentParser) -> None:
    add, cap = parser.add_argument, "the cap on each subject's repeats; 0 for one process"
    add("names", nargs="*", metavar="NAME", help=", ".join([*silicon_subjects(), *_groups()]))
    add("--rounds", type=int, action=within(2, 10_000), default=ROUNDS, help="in each process")
    add("--seconds", type=float, default=SECONDS, help=f"{cap} (default: %(default)s)")
    add("--paths", action="store_true", help="show each kind of path")
    add("--listings", type=Path, metavar="DIR", help="write counted listings")
    add_json_flag(parser)


def _cells(name: str, repeated: Repeated) -> list[str]:
    timing = repeated.pooled()
    ticks = [f"{timing.original_ticks:.0f}", "{:.0f}/{:.0f}".format(*timing.overhead_ticks)]
    counts = [
        f"{timing.completed_share:.2%}",
        f"{timing.lookups:.2f}",
        f"{timing.traced_blocks:.2f}",
    ]
    return [name, f"{timing.ratio:.3f}", *ticks, *counts, repeated.describe_interval()]


def _lines(timings: dict[str, Repeated], args: Namespace) -> Iterator[str]:
    yield "silicon: translated time over original time; the other columns are for one path"
    yield from table(_HEADER, (_cells(*each) for each in timings.items()))
    for group, names in _groups().items():
        if names <= timings.keys():
            yield "geometric mean, {}: {:.3f} {}".format(
                group, *mean_of([timings[n] for n in names])
            )
    for name, repeated in timings.items():
        if args.paths:
            yield f"\n{name}, by path"
            for path in repeated.pooled().paths:
                ticks = f"{path.original_ticks:7.0f} -> {path.translated_ticks:7.0f} ticks"
                ends = f"{path.start} to {path.end}"
                yield f"{path.share:7.2%} {ticks}, {path.lookups:6.2f} look-ups: {ends}"
            yield from (f"{n} hand-backs: {at}" for at, n in repeated.pooled().hand_backs.items())
        if args.listings:
            yield f"\n{name}, by purpose"
            yield (args.listings / f"{name}.txt").read_text().partition("\n\n")[0]


def _as_json(repeated: Repeated) -> dict[str, object]:
    derived = ("margin", "control_margin", "control_holds", "precise")
    ratios = {"process_ratios": [timing.ratio for timing in repeated.timings]}
    return asdict(repeated.pooled()) | {key: getattr(repeated, key) for key in derived} | ratios


def run(args: Namespace) -> int:
    subjects, groups = silicon_subjects(), _groups()
    given = choose("subject", args.names, [*subjects, *groups])
    names = set().union(*(groups.get(name, {name}) for name in given))
    if args.listings:
        args.listings.mkdir(parents=True, exist_ok=True)
    notice(f"repeating until within {PRECISION:.0%}, for at most {args.seconds:g} s each")
    chosen = {name: make for name, make in subjects.items() if name in names}
    timings = measure_subjects(chosen, args.seconds, args.rounds, args.listings)
    document = {
        "timings": {name: _as_json(repeated) for name, repeated in timings.items()},
        "geometric_mean": mean_of(list(timings.values()))[0],
    }
    show(args, document, _lines(timings, args))
    return 0
