"""Answers a request for many addresses: from the cache, from prepared files, and by translating.

Each path shows only its first missing address, so what is not guessed costs another request. But
most of what can be reached never runs. So a process gets more, the more it has needed so far.
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from functools import cache

from ub_daemon.worker.fragments import Fragments
from ub_daemon.worker.history import History
from ub_daemon.worker.prepared import Prepared
from ub_daemon.worker.process import Process
from ub_daemon.worker.protocol import MAX_IMAGES
from ub_translator.blocks import BlockReader
from ub_translator.guessing import translate_in_bulk
from ub_translator.image import Image
from ub_translator.program import Region

_INSTRUCTIONS_PER_MISS = 500
_MOST_INSTRUCTIONS = 4000  # for one request
_GROWTH = 8  # each request may add this share of all before it, as its reciprocal
# Prepared code only has to be moved, so the limit is what it takes of the arena.
_PREPARED_BYTES_AT_ONCE = 1 << 20
_PREPARED_BYTES_GUESSED = 4 << 20
_MOST_PIECES = MAX_IMAGES // 2


class Bulk:
    def __init__(
        self, process: Process, history: History, fragments: Callable[[str], Fragments]
    ) -> None:
        self._process = process
        self._program = process.program
        self._history = history
        self._fragments = cache(lambda region: fragments(process.key(region)))
        self._prepared: set[Region] = set()  # where guessing again would find nothing new
        self.images: list[Image] = []
        self.translated = self.stored_bytes = 0

    def __contains__(self, address: object) -> bool:
        """Whether there is a tracing image for it already."""
        assert isinstance(address, int)
        region = self._program.region_of(address)
        return address in self._history.entries or self._fragments(region).has(
            address - region.start
        )

    def lacking(self, addresses: Iterable[int]) -> list[int]:
        """Those that are code, and that the process has not been given."""
        given, find = self._history.entries, self._program.find
        return [at for at in dict.fromkeys(addresses) if at not in given and find(at)]

    def _give(self, image: Image) -> None:
        self.images.append(image)
        self._history.entries.update(image.entries)

    def add_cached(self, addresses: Iterable[int]) -> None:
        for address in self.lacking(addresses):
            region = self._program.region_of(address)
            fragments = self._fragments(region)
            number = fragments.number_of(address - region.start)
            if number is None or address in self._history.entries:
                continue
            image = fragments.moved_to(region, number)
            if self._process.has_source_of(image):
                self._history.fragments.add((fragments.key, number))
                self._give(image)
            else:
                fragments.drop(number)

    def add_prepared(
        self, folder: int | None, version: bytes, misses: list[int], hints: list[int]
    ) -> None:
        """The pieces around those addresses, and then what they call, the nearest first."""
        history = self._history
        limit = min(history.piece_bytes + _PREPARED_BYTES_AT_ONCE, _PREPARED_BYTES_GUESSED)
        waiting = self.lacking(misses)
        sure = len(waiting)
        waiting += self.lacking(hints)
        with ExitStack() as files:

            @cache
            def prepared(region: Region) -> Prepared:
                key = self._process.key(region)
                return files.enter_context(closing(Prepared(folder, key, version, region)))

            for rank, address in enumerate(waiting):
                if len(self.images) >= _MOST_PIECES or (
                    rank >= sure and history.piece_bytes > limit
                ):
                    break
                file = prepared(self._program.region_of(address))
                start = file.start_of(address)
                if start is None:
                    continue
                self._prepared.add(self._program.region_of(address))
                if start in history.pieces:
                    continue
                history.pieces.add(start)
                piece = file.load(start)
                if piece and self._process.has_source_of(piece.image):
                    history.piece_bytes += len(piece.image.code)
                    self._give(piece.image)
                    waiting += filter(self._program.find, piece.leads)
                    for slot in piece.pointers:
                        waiting += self._program.code_pointed_at(slot)

    def add_translated(self, reader: BlockReader, misses: list[int], hints: list[int]) -> None:
        history, program = self._history, self._program
        misses = self.lacking(misses)
        if not misses:
            return
        hints = [at for at in hints if at not in history.hints and program.find(at)]
        history.hints.update(hints)
        limit = _INSTRUCTIONS_PER_MISS * len(misses) + history.instructions // _GROWTH
        limit = min(limit, _MOST_INSTRUCTIONS)
        if self._prepared:  # what is left is the vDSO, or starts in the middle of a block
            hints = [at for at in hints if program.find(at) not in self._prepared]
            limit = min(limit, _INSTRUCTIONS_PER_MISS)
        for image in translate_in_bulk(reader, misses, hints, self, limit):
            fragments = self._fragments(image.regions[0])
            number, stored_bytes = fragments.add(image.regions[0], image)
            history.fragments.add((fragments.key, number))
            history.instructions += image.instruction_count
            self.translated += 1
            self.stored_bytes += stored_bytes
            self._give(image)
