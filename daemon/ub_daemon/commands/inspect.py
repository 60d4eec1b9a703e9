"""Shows original and translated code side by side, with the verifier's verdict.

The code is translated afresh, as the daemon's first tier would; nothing is loaded. A worker
without root decodes it.
"""

import json
import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import zip_longest
from pathlib import Path

from ub_daemon import runtime
from ub_daemon.arguments import within
from ub_daemon.errors import NOT_IN_ORDER, UsageError, UserError
from ub_daemon.host import procfs
from ub_daemon.host.places import Code, FileCode, ProcessCode
from ub_daemon.module.verifier import verify
from ub_daemon.observe.tracked import read_tracked
from ub_daemon.output import add_json_flag, notice, print_json, printable
from ub_daemon.worker.protocol import Inspection, Listing, Row

_WORKER = [sys.executable, "-P", "-m", "ub_daemon.worker.inspection"]
_WIDEST_ORIGINAL = 40


def configure(parser: ArgumentParser) -> None:
    parser.epilog = (
        "A file needs neither root nor the module. "
        f"The exit status is {NOT_IN_ORDER} if the verifier refuses the translation."
    )
    add = parser.add_argument
    add("target", metavar="PID|FILE", help="a running process, a program or a shared library")
    add(
        "place",
        nargs="?",
        metavar="PLACE",
        help="FUNCTION, FUNCTION+0xOFFSET or 0xADDRESS (default for a process: its busiest site)",
    )
    limit = "about N instructions (default: 100)"
    add("--limit", type=int, action=within(1, 5000), default=100, metavar="N", help=limit)
    add("--traced", action="store_true", help="include the code that records a trace")
    add("--passes", action="store_true", help="first show the intermediate form after each pass")
    add_json_flag(parser)


def _open_file(name: str) -> FileCode:
    """A bare name that is no file here is looked for as the shell would."""
    return FileCode(Path(name if Path(name).exists() else shutil.which(name) or name))


def _busiest_site(pid: int) -> int:
    tracked = read_tracked(runtime.loaded_module(), pid)
    if not tracked or not tracked.sites:
        raise UserError(f"process {pid} has no known syscall site; name a function or an address")
    return tracked.sites[0].ip


def _hexadecimal(text: str) -> int:
    try:
        return int(text, 16)
    except ValueError:
        raise UsageError(f"{text!r} is not a hexadecimal number") from None


def _function_address(code: Code, name: str) -> int:
    functions = code.functions()
    if name not in functions:
        close = get_close_matches(name, functions, n=1)
        hint = f"did you mean {close[0]}?" if close else "in a stripped file, give an address"
        raise UserError(printable(f"there is no function {name}; {hint}"))
    mapping, function = functions[name]
    address = code.address_in(mapping, function.address)
    if address is None:
        raise UserError(printable(f"{name} is not in the executable part of {mapping.path}"))
    if function.is_resolver:
        notice(printable(f"{name} only chooses an implementation when the program starts"))
    return address


def _resolve(code: Code, place: str) -> int:
    if place.lower().startswith("0x"):
        return _hexadecimal(place)
    name, _, offset = place.partition("+")
    return _function_address(code, name) + _hexadecimal(offset or "0")


def _starting_point(args: Namespace) -> tuple[Code, int]:
    if args.target.isdecimal():
        pid = procfs.process_of(int(args.target))
        runtime.require_root("reading a running process")
        code: Code = ProcessCode(pid)
        return code, _resolve(code, args.place) if args.place else _busiest_site(pid)
    code = _open_file(args.target)
    if not args.place:
        raise UsageError("name a function or an address in the file")
    return code, _resolve(code, args.place)


def _ask_worker(code: Code, entry: int, args: Namespace) -> Listing:
    segments = [(m.start, m.end, code.position(m)) for m in code.mappings]
    with code.path.open("rb", buffering=0) as file:
        options = args.limit, args.traced, args.passes
        job = json.dumps(Inspection(file.fileno(), segments, entry, *options))
        result = subprocess.run(
            _WORKER, input=job.encode(), capture_output=True, pass_fds=[file.fileno()], cwd="/"
        )
    if result.returncode:
        said = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UserError(printable(said or f"the worker ended with status {result.returncode}"))
    listing = Listing(*json.loads(result.stdout))
    return listing._replace(rows=[Row(*row) for row in listing.rows])


def _lines(code: Code, entry: int, rows: list[Row]) -> Iterator[str]:
    """Starts at the entry; what lies before it in memory follows."""
    first = next(index for index, row in enumerate(rows) if row.address == entry)
    ordered = sorted(rows[first:] + rows[:first], key=lambda row: row.address is None)
    digits = max(len(f"{row.address or 0:x}") for row in rows)
    width = min(max(len(row.original) for row in rows), _WIDEST_ORIGINAL)
    function = None
    for row in ordered:
        if row.address is not None and (place := code.place(row.address))[:2] != function:
            function = place[:2]
            yield f"\n{printable(str(place))}:"
        address = "" if row.address is None else f"{row.address:x}"
        left = f"{address:>{digits}}  {row.original}"
        for original, translated in zip_longest([left], row.translated, fillvalue=""):
            yield printable(f"{original:{digits + 2 + width}} | {translated}".rstrip())


def run(args: Namespace) -> int:
    code, entry = _starting_point(args)
    if code.mapping_at(entry) is None:
        raise UserError(f"{entry:#x} is not in executable code")
    listing = _ask_worker(code, entry, args)
    verdict = verify(bytes.fromhex(listing.image))
    rows, unsupported = listing.rows, listing.unsupported

    if args.json:
        print_json(
            {
                "entry": entry,
                "place": str(code.place(entry)),
                "accepted": verdict.refusal is None,
                "refusal": verdict.refusal,
                "code_bytes": listing.code_bytes,
                "unsupported": unsupported,
                "instructions": [row._asdict() for row in rows],
                "passes": listing.passes,
            }
        )
    else:
        for name, text in listing.passes.items():
            print(*map(printable, [f"after {name}:", *text.splitlines(), ""]), sep="\n")
        print(f"{listing.instruction_count:d} instructions become {listing.code_bytes:,} bytes.")
        print(*_lines(code, entry, rows), "", sep="\n")
        if unsupported:
            print("may hand back as unsupported at:", *map(hex, unsupported))
        refused = f"refused at code+{verdict.offset:#x}: {verdict.refusal}"
        print(f"verifier: {refused if verdict.refusal else 'accepted'}")
    return NOT_IN_ORDER if verdict.refusal else 0
