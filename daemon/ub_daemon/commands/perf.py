"""Maps the samples that `perf record` took in translated code to the program's own symbols.

Run it while the program is still running: its translation ends with it.
"""

import os
import re
import subprocess
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ub_daemon import runtime
from ub_daemon.errors import UserError
from ub_daemon.host.places import ProcessCode
from ub_daemon.module.sysfs import Module
from ub_daemon.output import add_json_flag, print_json, share, table

Sample = tuple[int, int]  # a pid and an address
_TIMER_HINT = (
    "Translated code runs with interrupts off, so a timer (cpu-clock) never samples it.\n"
    "Record a hardware event, such as cycles, that includes the kernel."
)


class Origin(NamedTuple):
    pid: int
    file: str
    symbol: str


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-i", "--input", type=Path, default="perf.data", metavar="FILE", help="default: perf.data"
    )
    add_json_flag(parser)


def _read_samples(recording: Path) -> Counter[Sample]:
    command = ["perf", "script", f"--input={recording}", "--fields=pid,ip", "--hide-call-graph"]
    try:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except FileNotFoundError:
        raise UserError("perf is not installed: apt install linux-perf") from None
    if result.returncode:
        raise UserError(f"perf cannot read the recording: {result.stderr.strip()}")
    rows = re.findall(r"^ *(-?\d+) +([0-9a-f]+) *$", result.stdout, re.MULTILINE)
    return Counter((int(pid), int(ip, 16)) for pid, ip in rows)


def find_arena(module: Module) -> range:
    symbols = Path("/proc/kallsyms").read_text()
    name_at = symbols.find(" ub_arena\t[ubypass]")
    if name_at < 0:
        raise UserError("/proc/kallsyms does not list ub_arena")
    start = int(symbols[symbols.rfind("\n", 0, name_at) + 1 : name_at].split()[0], 16)
    if not start:
        raise UserError("the kernel hides its addresses: run `sysctl kernel.kptr_restrict=1`")
    return range(start, start + module.read_int("stats/arena_size"))


def _trace_back(module: Module, arena: range, samples: Counter[Sample]) -> Counter[Origin | None]:
    """Counts the samples in the arena. None gathers those whose code has since gone."""
    origins: Counter[Origin | None] = Counter()
    programs: dict[int, ProcessCode] = {}
    for (pid, ip), count in samples.items():
        if ip not in arena:
            continue
        origin = None
        owner, address = module.locate(ip - arena.start) or (None, 0)
        if owner == pid:  # or else the memory has gone to another process
            if owner not in programs:
                programs[owner] = ProcessCode(owner)
            place = programs[owner].place(address)
            origin = Origin(owner, place.file, place.function or hex(place.offset))
        origins[origin] += count
    return origins


def run(args: Namespace) -> int:
    module = runtime.loaded_module()
    runtime.require_root("locating translated code")
    samples = _read_samples(args.input)
    origins = _trace_back(module, find_arena(module), samples)
    total, translated, lost = samples.total(), origins.total(), origins[None]
    found = [(origin, count) for origin, count in origins.most_common() if origin]
    if args.json:
        symbols = [origin._asdict() | {"samples": count} for origin, count in found]
        print_json({"samples": total, "translated": translated, "lost": lost, "symbols": symbols})
        return 0

    print(f"{translated:,} of {total:,} samples are in translated code.")
    if lost:
        print(f"{lost:,} of them are in translations that have since been dropped.")
    if not translated:
        print(_TIMER_HINT)
    if found:
        rows = [
            (share(count, total), f"{count:,}", pid, os.path.basename(file), symbol)
            for (pid, file, symbol), count in found
        ]
        print("", *table([">OVERHEAD", ">SAMPLES", ">PID", "FILE", "SYMBOL"], rows), sep="\n")
    return 0
