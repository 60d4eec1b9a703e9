"""The registry. Each file here lists its `EXPERIMENTS`, and nothing else has to name it."""

from collections.abc import Collection, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from ub_daemon.errors import UsageError
from ub_daemon.output import printable
from ub_eval.evaluation.experiment import Comparison, Experiment
from ub_eval.silicon.subjects import MakeSubject


@cache
def registry() -> dict[str, Experiment]:
    found: dict[str, Experiment] = {}
    for module in iter_modules(__path__, f"{__name__}."):
        for experiment in import_module(module.name).EXPERIMENTS:
            if found.setdefault(experiment.name, experiment) is not experiment:
                raise ValueError(f"{module.name} has a second experiment named {experiment.name}")
    return found


def comparisons() -> dict[str, Comparison]:
    """In the paper's order."""
    found = [(name, each.comparison) for name, each in registry().items() if each.comparison]
    return dict(sorted(found, key=lambda pair: pair[1].section))


def silicon_subjects() -> dict[str, MakeSubject]:
    return {name: each.silicon for name, each in registry().items() if each.silicon}


def choose(what: str, given: Sequence[str], known: Collection[str]) -> list[str]:
    """The known names that were given, in any case; all of them if none was."""
    wanted = [name.lower() for name in given]
    for name in wanted:
        if name not in known:
            raise UsageError(
                f"no {what} is named {printable(name)}; choose from {', '.join(known)}"
            )
    return [name for name in known if name in wanted or not wanted]
