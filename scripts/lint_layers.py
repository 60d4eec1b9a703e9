"""Holds the module to its layers: a folder uses only those before it, and no files form a circle.

A unit is a source file with the header of its name. One uses another if it includes its header, or
if its object file needs a symbol that the other's defines.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from os.path import normpath
from pathlib import Path, PurePath

from elftools.elf.elffile import ELFFile

from ub_daemon.module.kbuild import build_objects
from ub_eval.lab.kernels import find_kernel

TOP = Path(__file__).resolve().parents[1]
EXTENSIONS = ("lkm/fastcall", "lkm/crossvm")
ORDER = (
    "kernel-hooks",
    *(f"lkm/{name}" for name in ("base", "verifier", "policy", "code", "space", "thread")),
    *(f"lkm/{name}" for name in ("chain", "control", "main")),
    *EXTENSIONS,
)
# All that an extension may take from the core, beside kernel-hooks/.
INTERFACE = (
    "lkm/control/extension",
    *(f"lkm/base/{n}" for n in ("ivshmem", "portable", "version")),
)

Use = tuple[str, str, str]  # the unit, the one that it uses, and how


def unit_of(path: PurePath) -> str:
    return normpath(path.with_suffix(""))


def includes(top: Path) -> Iterator[Use]:
    for path in [*top.glob("lkm/**/*.[chS]"), *top.glob("kernel-hooks/**/*.[chS]")]:
        for name in re.findall(r'^\s*#\s*include "(.+)"', path.read_text(), re.MULTILINE):
            if (path.parent / name).exists():  # the others are made by the build
                own = path.relative_to(top)
                yield unit_of(own), unit_of(own.parent / name), f"includes {name}"


def references(top: Path, objects: Iterable[Path]) -> Iterator[Use]:
    definers, needs = {}, []
    for path in objects:
        unit = unit_of(path.relative_to(top))
        with path.open("rb") as stream:
            table = ELFFile(stream).get_section_by_name(".symtab")  # an empty object has none
            for symbol in table.iter_symbols() if table else ():
                if symbol["st_shndx"] == "SHN_UNDEF":
                    needs.append((unit, symbol.name))
                elif symbol["st_info"]["bind"] == "STB_GLOBAL":
                    definers[symbol.name] = unit
    return ((unit, definers[name], f"uses {name}") for unit, name in needs if name in definers)


def _layer(unit: str) -> int:
    for rank, folder in enumerate(ORDER):
        if PurePath(unit).is_relative_to(folder):
            return rank
    sys.exit(f"lint: {unit} is in no layer")


def _reaches_in(unit: str, used: str) -> bool:
    is_extension = ORDER[_layer(unit)] in EXTENSIONS
    return is_extension and 0 < _layer(used) < _layer(unit) and used not in INTERFACE


def circles(uses: Iterable[Use]) -> Iterator[str]:
    graph = defaultdict(set)
    for unit, used, _ in uses:
        graph[unit] |= {used} - {unit}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield f"a circle: {' <- '.join(error.args[1])}"


def findings(uses: list[Use]) -> list[str]:
    upward = (f"{u} {how}, from a later layer" for u, used, how in uses if _layer(used) > _layer(u))
    inside = (f"{u} {how}, past the interface" for u, used, how in uses if _reaches_in(u, used))
    return [*upward, *inside, *circles(uses)]


def main() -> int:
    build = build_objects(find_kernel("6.1").headers)
    objects = [o for o in build.glob("*/**/*.o") if any(o.parent.glob(f"{o.stem}.[cS]"))]
    assert objects, "the build left no object files"
    found = findings([*includes(TOP), *references(build, objects)])
    for finding in found:
        print(f"lint: {finding}", file=sys.stderr)
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
