"""The module's verifier, built for user space: the same verdicts without root or the module."""

import ctypes
import hashlib
import subprocess
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ub_daemon.cache import cache_folder, locked
from ub_daemon.errors import UserError
from ub_daemon.sources import source_folder

SOURCES = ("decoder.c", "parser.c", "sequences.c", "verifier.c")
INCLUDES = (
    "decoder.h",
    "../base/format.h",
    "opcodes.inc",
    "../base/portable.h",
    "sequences.h",
    "verifier.h",
)
_COMPILER = ("gcc", "-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC")


class LinkKind(IntEnum):
    FAULT = 0
    PROBE = 1
    POINT = 2
    SYSCALL = 3
    INDIRECT = 4
    CHARGE = 5


class Link(NamedTuple):
    """What a loader must do at a code offset; lkm/verifier/verifier.h explains each kind."""

    offset: int
    kind: LinkKind
    point: int  # or the confined registers


@dataclass(frozen=True)
class Verdict:
    refusal: str | None  # None when the image is accepted
    offset: int = 0  # of the refused instruction
    links: tuple[Link, ...] = ()


class _View(ctypes.Structure):
    _fields_ = (("sections", ctypes.c_void_p * 7),)


class _Link(ctypes.Structure):
    _fields_ = (
        ("offset", ctypes.c_uint32),
        ("kind", ctypes.c_uint8),
        ("debt_steps", ctypes.c_uint8),
        ("point", ctypes.c_uint16),
    )


class _Verdict(ctypes.Structure):
    _fields_ = (
        ("refusal", ctypes.c_char_p),
        ("offset", ctypes.c_uint32),
        ("link_count", ctypes.c_uint32),
    )


def build_library() -> Path:
    """Returns the shared library, building it unless it is cached."""
    folder = source_folder("lkm") / "verifier"
    digest = hashlib.sha256(repr(_COMPILER).encode())
    for name in SOURCES + INCLUDES:
        digest.update((folder / name).read_bytes())
    library = cache_folder("verifier") / f"{digest.hexdigest()[:16]}.so"
    if not library.exists():
        with locked(library):
            if not library.exists():
                _compile(folder, library)
    return library


def _compile(folder: Path, library: Path) -> None:
    partial = library.with_suffix(".partial")
    command = [*_COMPILER, *SOURCES, "-o", str(partial)]
    try:
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise UserError("building the verifier needs gcc: install build-essential") from error
    if result.returncode:
        raise UserError(f"the verifier does not build:\n{result.stderr}")
    partial.replace(library)


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(build_library()))
    library.ub_image_parse.argtypes = (ctypes.c_void_p, ctypes.c_uint64, ctypes.POINTER(_View))
    library.ub_image_parse.restype = ctypes.c_char_p
    library.ub_image_verify.argtypes = (ctypes.POINTER(_View), ctypes.POINTER(_Link))
    library.ub_image_verify.restype = _Verdict
    return library


def verify(image: bytes) -> Verdict:
    library = _library()
    aligned = (ctypes.c_uint64 * (len(image) // 8 + 1))()
    ctypes.memmove(aligned, image, len(image))
    view = _View()
    if refusal := library.ub_image_parse(aligned, len(image), view):
        return Verdict(refusal.decode())

    links = (_Link * (len(image) // 2 + 1))()  # at least UB_MAX_LINKS of its code
    verdict = library.ub_image_verify(view, links)
    if verdict.refusal:
        return Verdict(verdict.refusal.decode(), verdict.offset)
    found = links[: verdict.link_count]
    return Verdict(None, links=tuple(Link(x.offset, LinkKind(x.kind), x.point) for x in found))
