"""The parser of /proc/PID/maps. It takes bytes, since a worker cannot open the file itself."""

import os
import re
from typing import NamedTuple

VDSO = "[vdso]"
_EXECUTABLE = re.compile(rb"(?m)^(\w+)-(\w+) (..x.) (\w+) (\S+) (\d+) *(.*)$")


class Mapping(NamedTuple):
    start: int
    end: int
    permissions: str
    offset: int
    path: str
    inode: tuple[bytes, int] | None = None  # with its device; None for anonymous memory


def code_mappings(maps: bytes) -> list[Mapping]:
    """The executable ones, in the order of their addresses."""
    found = []
    for start, end, permissions, offset, device, inode, path in _EXECUTABLE.findall(maps):
        place = (int(start, 16), int(end, 16), permissions.decode(), int(offset, 16))
        found.append(
            Mapping(*place, os.fsdecode(path), (device, int(inode)) if int(inode) else None)
        )
    return found
