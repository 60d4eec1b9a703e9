"""Writes the Python forms of the lists that the module's headers declare.

The C preprocessor expands each list, so there is no second parser of it. `--check` writes nothing,
and fails if a file is out of date.
"""

import ast
import subprocess
import sys
from pathlib import Path
from string import Template

TOP = Path(__file__).resolve().parents[1]

EXIT_REASONS = Template('''"""Made by scripts/make_declarations.py from lkm/base/format.h."""

from enum import IntEnum


class ExitReason(IntEnum):
    """Why a thread went back to user mode."""

    meaning: str

    def __new__(cls, value: int, meaning: str = "") -> "ExitReason":
        member = int.__new__(cls, value)
        member._value_ = value
        member.meaning = meaning
        return member

$members

    @property
    def label(self) -> str:
        """The name in sysfs and in reports."""
        return self.name.lower()
''')

DECLARED = Template('''"""Made by scripts/make_declarations.py from the module's headers."""

from typing import NamedTuple


class Tunable(NamedTuple):
    least: int
    most: int
    default: int
    meaning: str


class Stat(NamedTuple):
    kind: str  # counter or gauge
    metric: str
    meaning: str


class Mitigation(NamedTuple):
    file: str  # a pattern for names in /sys/devices/system/cpu/vulnerabilities
    state: str  # a regular expression for what it says while the row applies
    answer: str  # kept, guarded, opt_in or refused
    meaning: str


TUNABLES = {$tunables}
STATS = {$stats}
MITIGATIONS = {$mitigations}
''')


def rows_of(header: str, macro: str, parameters: str, wanted: str) -> list[tuple]:
    """`wanted` is a Python tuple over the parameters, where #name gives a word as text."""
    lines = (TOP / header).read_text().splitlines()
    source = [line for line in lines if not line.startswith("#include")]
    source += [f"#define ROW({parameters}) ({wanted}),", f"@ [{macro}(ROW)]"]
    command = ["gcc", "-E", "-P", "-x", "c", "-"]
    expanded = subprocess.check_output(command, input="\n".join(source), text=True)
    return ast.literal_eval(expanded.rpartition("@ ")[2])


def entries(kind: str, rows: list[tuple]) -> str:
    return "".join(f"{name!r}: {kind}{tuple(rest)!r}," for name, *rest in rows)


def exit_reasons() -> str:
    rows = rows_of("lkm/base/format.h", "UB_EXIT_REASONS", "c, name, why", "#c, why")
    members = (f"    {name} = {value}, {why!r}" for value, (name, why) in enumerate(rows))
    return EXIT_REASONS.substitute(members="\n".join(members))


def declared() -> str:
    tunables = rows_of("lkm/base/settings.h", "UB_TUNABLES", "n, l, m, d, why", "#n, l, m, d, why")
    stats = [
        row
        for folder in ("base", "fastcall", "crossvm")
        for row in rows_of(
            f"lkm/{folder}/stats.h", "UB_STATS", "c, n, k, m, why", "#n, #k, #m, why"
        )
    ]
    mitigations = rows_of(
        "kernel-hooks/mitigations.h", "UB_MITIGATIONS", "n, c, f, s, a, why", "#n, f, s, #a, why"
    )
    return DECLARED.substitute(
        tunables=entries("Tunable", tunables),
        stats=entries("Stat", stats),
        mitigations=entries("Mitigation", [(*r[:3], r[3].lower(), r[4]) for r in mitigations]),
    )


OUTPUTS = {
    "translator/ub_translator/exit_reason.py": exit_reasons,
    "daemon/ub_daemon/declared.py": declared,
}


def main() -> int:
    for name, make in OUTPUTS.items():
        formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", name]
        text = subprocess.check_output(formatter, input=make(), text=True, cwd=TOP)
        if "--check" not in sys.argv:
            (TOP / name).write_text(text)
        elif (TOP / name).read_text() != text:
            print(f"lint: {name} is out of date: run {sys.argv[0]}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
