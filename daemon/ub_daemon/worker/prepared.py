"""The file that `ubypass prepare` makes for a region: all of its code, read a piece at a time.

The pieces come first, then their index, then the index's size and the translator's version.
Addresses are offsets in the region. Each piece is compared with the process's code before use.
"""

import marshal
import os
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from struct import Struct
from typing import BinaryIO

from ub_daemon.worker.store import image_from, plain_image
from ub_translator.program import Region
from ub_translator.sweep import Piece

_TAIL = Struct("<I32s")


def write_prepared(file: BinaryIO, version: bytes, pieces: Iterable[Piece]) -> None:
    """The pieces are of a region that starts at 0."""
    starts, places = array("Q"), array("Q", [0])
    for start, image, leads, pointers in pieces:
        data = zlib.compress(marshal.dumps((plain_image(image), leads, pointers)), 1)
        file.write(data)
        starts.append(start)
        places.append(places[-1] + len(data))
    index = zlib.compress((starts + places).tobytes())
    file.write(index + _TAIL.pack(len(index), version))


class Prepared:
    """Holds no piece if the file is missing, damaged or of another version."""

    def __init__(self, folder: int | None, key: str, version: bytes, region: Region) -> None:
        self._region = region
        self._descriptor: int | None = None
        self._starts = self._places = array("Q")
        if folder is None:
            return
        try:
            self._descriptor = os.open(key, os.O_RDONLY, dir_fd=folder)
            end = os.fstat(self._descriptor).st_size - _TAIL.size
            size, made_by = _TAIL.unpack(os.pread(self._descriptor, _TAIL.size, end))
            if made_by == version:
                index = array("Q", zlib.decompress(os.pread(self._descriptor, size, end - size)))
                self._starts, self._places = index[: len(index) // 2], index[len(index) // 2 :]
        except (OSError, ValueError, zlib.error):
            return

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)

    def start_of(self, address: int) -> int | None:
        """Of the piece that the address lies in."""
        number = bisect_right(self._starts, address - self._region.start)
        return self._region.start + self._starts[number - 1] if number else None

    def load(self, start: int) -> Piece | None:
        assert self._descriptor is not None
        shift = self._region.start
        number = bisect_right(self._starts, start - shift)
        first, end = self._places[number - 1 : number + 1]
        try:
            data = zlib.decompress(os.pread(self._descriptor, end - first, first))
        except (OSError, zlib.error):
            return None
        plain, leads, pointers = marshal.loads(data)
        image = image_from(plain)
        moved = image.relocated({image.regions[0]: self._region})
        return Piece(start, moved, [at + shift for at in leads], [at + shift for at in pointers])
