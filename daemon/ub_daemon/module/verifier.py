"""The module's verifier, built for user space: the same verdicts without root or the module."""

import ctypes
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from ub_daemon.cache import GCC, compiled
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
    debt_steps: int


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


@cache
def _library() -> ctypes.CDLL:
    folder, compiler = source_folder("lkm") / "verifier", (*GCC, "-std=gnu11", "-shared", "-fPIC")
    sources, headers = ([folder / name for name in names] for names in (SOURCES, INCLUDES))
    library = ctypes.CDLL(str(compiled("verifier/verifier.so", compiler, sources, headers)))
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
    return Verdict(
        None, links=tuple(Link(x.offset, LinkKind(x.kind), x.point, x.debt_steps) for x in found)
    )
