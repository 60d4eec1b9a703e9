"""Text for people and JSON for programs."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence


def add_json_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for errors too")


def print_json(document: object) -> None:
    import json  # most runs need none

    print(json.dumps(document), flush=True)


def show(args: Namespace, document: object, lines: Iterable[str]) -> None:
    """A command's answer, in the form that `--json` chooses."""
    if args.json:
        print_json(document)
    else:
        print(*lines, sep="\n")


def notice(message: str) -> None:
    print(f"ubypass: {message}", file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Keeps a name that another user chose from steering the terminal or forging a log line."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def left_out(total: int, shown: int, what: str, where: str = "--json has them all") -> list[str]:
    """The line that ends a list that is cut short, if it is."""
    return [f"({total - shown:,} more {what}: {where})"] if total > shown else []


def share(part: float, whole: float) -> str:
    return f"{min(part / whole, 1):.1%}" if whole else "-"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Lines of aligned columns. A title that starts with `>` aligns its column to the right."""
    cells = [[title.lstrip(">") for title in header]]
    cells += [[printable(str(cell)) for cell in row] for row in rows]
    formats = [
        f"{'>' if title.startswith('>') else '<'}{max(map(len, column))}"
        for title, column in zip(header, zip(*cells, strict=True), strict=True)
    ]
    return ["  ".join(map(format, row, formats)).rstrip() for row in cells]
