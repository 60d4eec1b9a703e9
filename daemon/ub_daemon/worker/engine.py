"""Decides what answers a job: an image from the cache, a new tracing image, or an optimised one."""

from array import array
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ub_daemon.worker.bulk import Bulk
from ub_daemon.worker.fragments import OPTIMISED, Fragments
from ub_daemon.worker.history import History
from ub_daemon.worker.process import Process
from ub_daemon.worker.protocol import HINT, Job, Reply
from ub_daemon.worker.store import Entry, Store
from ub_translator.blocks import BlockReader
from ub_translator.image import Image, ImageTooLargeError
from ub_translator.optimiser import optimise
from ub_translator.profile import Profile
from ub_translator.program import Region
from ub_translator.tracing import translate

# Instructions. Translating this many costs about as much as the round trips that it saves.
_FRAGMENT_SIZE = 200
_MAX_READAHEAD = 46
# Page faults fall elsewhere under each address layout, so a later run reaches a little start-up
# code that is new. Most of it runs once, and asking again costs far less than translating it.
_DEFERRALS_WHEN_WARM = 16
_SPACES_REMEMBERED = 256
_REGIONS_REMEMBERED = 128


@dataclass(frozen=True)
class _Translated:
    """The addresses in one process that the cache has tracing images for."""

    fragments: Fragments
    start: int

    def __contains__(self, address: object) -> bool:
        return isinstance(address, int) and self.fragments.has(address - self.start)


class Answer(NamedTuple):
    """A `Reply` whose images are not packed yet."""

    images: list[Image]
    translated: int = 0
    reused: int = 0
    stored_bytes: int = 0
    deferred: bool = False


class Engine:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._history = lru_cache(_SPACES_REMEMBERED)(lambda space: History())
        self._fragments = lru_cache(_REGIONS_REMEMBERED)(lambda key: Fragments(store, key))
        self._reader: BlockReader | None = None

    def answer(self, job: Job) -> Reply:
        try:
            images, *counts = self.decide(job, Process(job.maps, job.memory))
            return Reply([image.pack(job.space) for image in images], *counts)  # type: ignore[arg-type]
        except (OSError, ImageTooLargeError):
            return Reply([])  # the module stops asking, and the code runs natively

    def profile_of(self, process: Process) -> Profile:
        """What the program's optimised image was made from."""
        cached = self._cached_optimised(process, with_profile=True)
        return cached.profile if cached else Profile()

    def decide(self, job: Job, process: Process) -> Answer:
        history = self._history(job.space)
        if job.kind == "translate":
            return self._translate(job, process, history)
        if job.kind == "optimise":
            return self._optimise(job, process, history)
        if job.kind == "extend":
            return self._extend(job, process, history)
        # Start-up code is never optimised, and would have every run of a tool traced again.
        if history.started_warm and not history.has_asked_to_retrace:
            history.has_asked_to_retrace = True
            return Answer([], deferred=True)
        history.entries.clear()
        history.pieces.clear()
        history.has_optimised = True
        return Answer([])

    def _reader_of(self, process: Process) -> BlockReader:
        """A warm-up walks the same blocks in one request after another."""
        self._reader = self._reader or BlockReader(process.program)
        self._reader.go_on_with(process.program)
        return self._reader

    def _translate(self, job: Job, process: Process, history: History) -> Answer:
        region = process.program.find(job.ip)
        if region is None:
            return Answer([])
        if job.ip in history.entries:  # so the module has evicted or invalidated what it had
            history.forget()

        if history.started_warm is None:
            history.started_warm = OPTIMISED in self._store.names(_program_key(process))

        images = self._warm_start(process, history)
        for image in images:
            history.entries.update(image.entries)
        if job.ip in history.entries:
            return Answer(images, reused=len(images))
        bulk = self._in_bulk(job, process, history)
        images += bulk.images
        translated, stored_bytes, deferred = bulk.translated, bulk.stored_bytes, False
        if job.ip not in history.entries:
            fragments = self._fragments(process.key(region))
            first = fragments.number_of(job.ip - region.start)
            reused = (
                [] if first is None else _read_ahead(fragments, first, region, process, history)
            )
            images += reused
            if not reused and history.started_warm and history.deferrals < _DEFERRALS_WHEN_WARM:
                history.deferrals += 1
                deferred = True
            elif not reused:
                known = _Translated(fragments, region.start)
                images.append(translate(process.program, job.ip, known, _FRAGMENT_SIZE))
                number, stored_bytes = fragments.add(region, images[-1])
                history.fragments.add((fragments.key, number))
                translated = 1

        for image in images:
            history.entries.update(image.entries)
        return Answer(images, translated, len(images) - translated, stored_bytes, deferred)

    def _in_bulk(self, job: Job, process: Process, history: History) -> Bulk:
        """An eager thread sends no more addresses, and gets only what is prepared."""
        wanted = array("Q", job.wanted)
        misses = [job.ip, *(address for address in wanted if address < HINT)]
        hints = [address - HINT for address in wanted if address >= HINT]
        bulk = Bulk(process, history, self._fragments)
        if wanted:
            bulk.add_cached(misses + hints)
        bulk.add_prepared(job.prepared_folder, self._store.version, misses, hints)
        if wanted:
            bulk.add_translated(self._reader_of(process), misses, hints)
        return bulk

    def _warm_start(self, process: Process, history: History) -> list[Image]:
        """The program's optimised image, as soon as all the code that it draws on is mapped."""
        if history.has_optimised or history.regions_tried == process.program.regions:
            return []
        history.regions_tried = process.program.regions
        entry = self._cached_optimised(process)
        history.has_optimised = entry is not None
        return [entry.image] if entry else []

    def _cached_optimised(self, process: Process, *, with_profile: bool = False) -> Entry | None:
        key = _program_key(process)
        entry = self._store.load(key, OPTIMISED)
        moves = process.find_regions(entry.keys) if entry else None
        if entry is None or moves is None:
            return None
        image = entry.image.relocated(moves)
        if not process.has_source_of(image):
            return None
        self._store.touch(key, OPTIMISED)
        return Entry(image, {}, entry.profile.relocated(moves) if with_profile else Profile())

    def _optimise(self, job: Job, process: Process, history: History) -> Answer:
        program = process.program
        if not program.regions:
            return Answer([])
        cached = self._cached_optimised(process, with_profile=True)
        was_fresh, history.has_optimised = not history.has_optimised, True
        if cached and was_fresh:  # a sibling has done the work while this one was tracing
            history.entries.update(cached.image.entries)
            return Answer([cached.image], reused=1)

        profile = cached.profile if cached else Profile()
        profile.add_trace(program, array("I", job.trace))
        return self._publish(process, history, profile) if profile.paths else Answer([])

    def _extend(self, job: Job, process: Process, history: History) -> Answer:
        if not process.program.regions:
            return Answer([])
        cached = self._cached_optimised(process, with_profile=True)
        if cached is None:  # only a trace of whole paths can replace the lost profile
            return Answer([])
        history.has_optimised = True
        if cached.profile.add_fallbacks(process.program, array("I", job.trace)):
            return self._publish(process, history, cached.profile)
        history.entries.update(cached.image.entries)  # a sibling has done the work
        return Answer([cached.image], reused=1)

    def _publish(self, process: Process, history: History, profile: Profile) -> Answer:
        program = process.program
        image = optimise(program, profile, self._reader_of(process))
        history.entries.update(image.entries)
        regions = {program.region_of(address) for address in set().union(*profile.paths)}
        entry = Entry(image, {region: process.key(region) for region in regions}, profile)
        stored_bytes = self._store.save(_program_key(process), OPTIMISED, entry)
        return Answer([image], translated=1, stored_bytes=stored_bytes)


def _read_ahead(
    fragments: Fragments, first: int, region: Region, process: Process, history: History
) -> list[Image]:
    """A cached fragment and the next few, which saves a round trip for each."""
    key = fragments.key
    # Like file readahead: the window grows only while the process keeps to the old order.
    in_order = (key, first - 1) in history.fragments
    history.readahead = min(2 * history.readahead + 1, _MAX_READAHEAD) if in_order else 0
    later = (n for n in fragments.numbers_after(first) if (key, n) not in history.fragments)
    images = []
    for number in [first, *islice(later, history.readahead)]:
        image = fragments.moved_to(region, number)
        if not process.has_source_of(image):
            fragments.drop(number)
            break
        history.fragments.add((key, number))
        images.append(image)
    return images


def _program_key(process: Process) -> str:
    """The executable is mapped below its libraries. A wrong guess only shares a cache entry."""
    return process.key(process.program.regions[0])
