"""The tracing images of one region, shared by every process that maps the same code."""

from collections.abc import Iterator

from ub_daemon.worker.store import Entry, Store
from ub_translator.image import Image
from ub_translator.profile import Profile
from ub_translator.program import Region

OPTIMISED = "optimised"  # the one other name under a region's key


class Fragments:
    """Numbered in the order that they were first needed, which a later run tends to repeat."""

    def __init__(self, store: Store, key: str) -> None:
        self._store = store
        self.key = key
        self._images: dict[int, Image] = {}
        self._numbers: dict[int, int] = {}  # by offset in the region
        self._next_number = 0
        for number in sorted(int(name) for name in store.names(key) if name.isdecimal()):
            if entry := store.load(key, str(number)):
                self._index(number, entry.image)

    def has(self, offset: int) -> bool:
        return offset in self._numbers

    def number_of(self, offset: int) -> int | None:
        return self._numbers.get(offset)

    def numbers_after(self, number: int) -> Iterator[int]:
        return (later for later in range(number + 1, self._next_number) if later in self._images)

    def moved_to(self, region: Region, number: int) -> Image:
        self._store.touch(self.key, str(number))
        image = self._images[number]
        return image.relocated({image.regions[0]: region})

    def add(self, region: Region, image: Image) -> tuple[int, int]:
        """Returns the image's number and the bytes stored."""
        number = self._next_number
        self._index(number, image)
        entry = Entry(image, {region: self.key}, Profile())
        return number, self._store.save(self.key, str(number), entry)

    def drop(self, number: int) -> None:
        self._store.drop(self.key, str(number))
        del self._images[number]
        self._numbers = {at: held for at, held in self._numbers.items() if held != number}

    def _index(self, number: int, image: Image) -> None:
        self._images[number] = image
        self._next_number = number + 1
        start = image.regions[0].start
        self._numbers.update((ip - start, number) for ip in image.entries)
