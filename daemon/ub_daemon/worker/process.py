"""A process's code as it is during one job, read through /proc."""

import hashlib
import os
from itertools import chain

from ub_daemon.maps import VDSO, Mapping, code_mappings
from ub_translator.format import ADDRESS_BITS
from ub_translator.image import Image
from ub_translator.program import Program, Region

PAGE = 4096
_BRANCH_REACH = 1 << 31


def _may_be_translated(mapping: Mapping) -> bool:
    """Private, unwritable code from a file or the vDSO. The module checks this again, and more."""
    is_fixed = mapping.permissions.endswith("-xp") and bool(mapping.inode or mapping.path == VDSO)
    return is_fixed and not mapping.end >> ADDRESS_BITS


def code_layout(maps: bytes) -> dict[Region, list[Region]]:
    """Each region with its segments. A direct branch may join any two segments of one region.

    Mappings that touch are one segment. Those of one load of a file are one region.
    """
    groups: list[list[Region]] = []
    last = Mapping(0, 0, "", 0, "")
    for mapping in filter(_may_be_translated, code_mappings(maps)):
        start, end = mapping.start, mapping.end
        is_same_file = (mapping.inode, mapping.path) == (last.inode, last.path)
        is_same_load = is_same_file and mapping.offset > last.offset
        if groups and start == last.end and VDSO not in (mapping.path, last.path):
            groups[-1][-1] = Region(groups[-1][-1].start, end)
        elif groups and is_same_load and start - last.end < _BRANCH_REACH:
            groups[-1].append(Region(start, end))
        else:
            groups.append([Region(start, end)])
        last = mapping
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
