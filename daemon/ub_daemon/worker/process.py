"""A process's code as it is during one job, read through /proc."""

import hashlib
import os
import re
from itertools import chain

from ub_translator.format import ADDRESS_BITS
from ub_translator.image import Image
from ub_translator.program import Program, Region

PAGE = 4096
_BRANCH_REACH = 1 << 31
# Private, unwritable code from a file or the vDSO. The module checks this again, and more.
_CODE_MAPPING = re.compile(
    rb"^(\w+)-(\w+) [r-]-xp (\w+) (\S+ [1-9]\d*|\S+ 0 +\[vdso\]$)",
    re.MULTILINE,
)


def code_layout(maps: bytes) -> dict[Region, list[Region]]:
    """Each region with its segments. A direct branch may join any two segments of one region.

    Mappings that touch are one segment. Those of one load of a file are one region.
    """
    groups: list[list[Region]] = []
    last_end, last_offset, last_file = 0, 0, b""
    for start_text, end_text, offset_text, file in _CODE_MAPPING.findall(maps):
        start, end, offset = int(start_text, 16), int(end_text, 16), int(offset_text, 16)
        if end >> ADDRESS_BITS:
            break
        if groups and start == last_end and b"[vdso]" not in file + last_file:
            groups[-1][-1] = Region(groups[-1][-1].start, end)
        elif file == last_file and offset > last_offset and start - last_end < _BRANCH_REACH:
            groups[-1].append(Region(start, end))
        else:
            groups.append([Region(start, end)])
        last_end, last_offset, last_file = end, offset, file
    return {Region(segments[0].start, segments[-1].end): segments for segments in groups}


class Process:
    """Reading raises OSError if the process has exited or unmapped the code."""

    def __init__(self, maps: bytes, memory: int) -> None:
        self._memory = memory
        self._pages: dict[int, bytes] = {}
        self._keys: dict[Region, str] = {}
        self._layout = code_layout(maps)
        self.program = Program(self._layout, self.read, chain(*self._layout.values()))

    def read(self, address: int, size: int) -> bytes:
        number, offset = divmod(address, PAGE)
        data = self._page(number)[offset : offset + size]
        while len(data) < size:
            number += 1
            data += self._page(number)[: size - len(data)]
        return data

    def _page(self, number: int) -> bytes:
        page = self._pages.get(number)
        if page is None:
            page = self._pages[number] = self._read_page(number * PAGE)
        return page

    def _read_page(self, address: int) -> bytes:
        page = os.pread(self._memory, PAGE, address)
        if len(page) < PAGE:
            raise ProcessLookupError
        return page

    def key(self, region: Region) -> str:
        """Tells regions apart by a sample of their bytes, wherever they are mapped."""
        if region not in self._keys:
            digest = hashlib.sha256()
            for segment in self._layout[region]:
                pages = range(segment.start // PAGE, segment.end // PAGE)
                digest.update(f"{segment.start - region.start} {len(pages)}".encode())
                for number in (pages[0], pages[len(pages) // 2], pages[-1]):
                    digest.update(self._page(number))
            self._keys[region] = digest.hexdigest()[:32]
        return self._keys[region]

    def find_regions(self, keys: dict[Region, str]) -> dict[Region, Region] | None:
        """Where this process has each of another's regions, or None if it lacks one."""
        moves: dict[Region, Region] = {}
        for old, key in keys.items():
            alike = (r for r in self.program.regions if r.end - r.start == old.end - old.start)
            new = next((r for r in alike if self.key(r) == key and r not in moves.values()), None)
            if new is None:
                return None
            moves[old] = new
        return moves

    def has_source_of(self, image: Image) -> bool:
        return all(self.read(ip, len(data)) == data for ip, data in image.sources)
