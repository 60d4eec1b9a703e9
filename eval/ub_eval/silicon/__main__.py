"""Prints how much slower translated code is on this CPU, and what translating costs."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from ub_daemon.errors import UserError
from ub_eval.silicon import figures
from ub_eval.silicon.repeats import PRECISION, Repeated
from ub_eval.silicon.subjects import ROUTINES, SERVERS, SUBJECTS

_TRANSLATION = "translation"
_GROUPS = {"servers": SERVERS, "libc": ROUTINES}


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m ub_eval.silicon", description=__doc__)
    names = [*SUBJECTS, _TRANSLATION]
    choices = ", ".join([*names, *_GROUPS])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{choices}; default all")
    parser.add_argument("--rounds", type=int, default=figures.ROUNDS, help="in each process")
    parser.add_argument(
        "--seconds",
        type=float,
        default=figures.SECONDS,
        help="the cap on each subject's repeats; 0 for one process (default: %(default)s)",
    )
    parser.add_argument("--paths", action="store_true", help="show each kind of path")
    parser.add_argument("--listings", type=Path, metavar="DIR", help="write counted listings")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    arguments.names = [n for name in arguments.names for n in _GROUPS.get(name, [name])] or names
    if unknown := set(arguments.names) - set(names):
        parser.error(f"unknown name {min(unknown)}: choose from {choices}")
    if arguments.rounds < 2:
        parser.error("--rounds must be at least 2")
    return arguments


def _print_timing(name: str, repeated: Repeated, with_paths: bool) -> None:
    timing = repeated.pooled()
    print(
        f"{name:10} {timing.ratio:6.3f} {timing.original_ticks:9.0f}"
        f" {timing.overhead_ticks[0]:5.0f}/{timing.overhead_ticks[1]:<3.0f}"
        f" {timing.completed_share:10.2%} {timing.lookups:9.2f}"
        f" {timing.traced_blocks:7.2f}  {repeated.describe_interval()}",
        flush=True,
    )
    if with_paths:
        for path in timing.paths:
            print(
                f"    {path.share:7.2%} {path.original_ticks:7.0f} -> {path.translated_ticks:7.0f}"
                f" ticks, {path.lookups:6.2f} look-ups: {path.start} to {path.end}"
            )
        for place, count in timing.hand_backs.items():
            print(f"    {count} hand-backs: {place}")


def _print_means(timings: dict[str, Repeated]) -> None:
    for group, names in {**_GROUPS, "all": tuple(SUBJECTS)}.items():
        if set(names) <= timings.keys():
            subjects = [timings[name] for name in names]
            margin = figures.mean_margin(subjects)
            interval = "" if margin is None else f" ±{margin:.1%}"
            print(f"geometric mean, {group}: {figures.mean_ratio(subjects):.3f}{interval}")


def _print_translation(translation: figures.TranslationFigures) -> None:
    for name, cost in (
        ("Redis's hot path", translation.hot_path),
        ("a tenth of it", translation.tenth),
    ):
        print(
            f"translating {name}: {cost.seconds:.2f} s after {cost.startup_seconds:.2f} s of"
            f" start-up, {cost.peak_mib:.0f} MiB; {cost.distinct_instructions} of"
            f" {cost.profiled_instructions} distinct instructions, {cost.translated_instructions}"
            f" with clones, {cost.code_bytes} bytes"
        )


def _as_json(repeated: Repeated) -> dict[str, object]:
    return asdict(repeated.pooled()) | {
        "margin": repeated.margin,
        "control_margin": repeated.control_margin,
        "control_holds": repeated.control_holds,
        "precise": repeated.precise,
        "process_ratios": [timing.ratio for timing in repeated.timings],
    }


def _run(arguments: argparse.Namespace) -> None:
    subjects = [name for name in arguments.names if name != _TRANSLATION]
    if arguments.listings:
        arguments.listings.mkdir(parents=True, exist_ok=True)
    if subjects and not arguments.json:
        print("silicon: translated time over original time; the other columns are for one path")
        print(f"repeating until within {PRECISION:.0%}, for at most {arguments.seconds:g} s each")
        print(
            "            ratio     ticks  overhead  completed  look-ups  traced  95% interval",
            flush=True,
        )
    timings = figures.measure_subjects(
        subjects, arguments.seconds, arguments.rounds, arguments.listings
    )
    if not arguments.json:
        for name, repeated in timings.items():
            _print_timing(name, repeated, arguments.paths)
        _print_means(timings)
        for name in subjects if arguments.listings else ():
            breakdown = (arguments.listings / f"{name}.txt").read_text().partition("\n\n")[0]
            print(f"\n{name}\n{breakdown}")
    translation = figures.measure_translation() if _TRANSLATION in arguments.names else None
    if arguments.json:
        results = {
            "timings": {name: _as_json(repeated) for name, repeated in timings.items()},
            "geometric_mean": figures.mean_ratio(timings.values()) if timings else None,
            "translation": translation and asdict(translation),
        }
        print(json.dumps(results, indent=2))
    elif translation:
        _print_translation(translation)


if __name__ == "__main__":
    try:
        _run(_parse())
    except (UserError, OSError) as error:
        sys.exit(f"ubypass: {error}")
