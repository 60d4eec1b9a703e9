"""The translation cache on disk. An entry that is damaged or outdated is dropped when read.

A name only finds an entry. Before one is used, its source bytes are compared with the process's.
"""

import errno
import hashlib
import marshal
import os
import sys
import zlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import ub_translator
from ub_translator.image import Image
from ub_translator.profile import Profile
from ub_translator.program import Region

_CHECKSUM_SIZE = 4
_MOST_BYTES_HELD = 64 << 20


class Entry(NamedTuple):
    image: Image
    keys: dict[Region, str]  # of the regions that the image or its profile draws on
    profile: Profile


def translator_version() -> bytes:
    """Changes with any of the code that makes or stores an entry."""
    digest = hashlib.sha256(sys.version.encode())
    own = [Path(__file__).with_name(name) for name in ("store.py", "prepared.py")]
    for path in [*sorted(Path(ub_translator.__file__).parent.rglob("*.py")), *own]:
        digest.update(path.read_bytes())
    return digest.digest()


def plain_image(image: Image) -> list[Any]:
    """In the types that marshal takes."""
    *values, regions = (getattr(image, field.name) for field in fields(Image))
    return [*values, [tuple(region) for region in regions]]


def image_from(plain: list[Any]) -> Image:
    *values, regions = plain
    return Image(*values, regions=[Region(*region) for region in regions])  # type: ignore[misc]


class Store:
    """Entries are filed under a region's key and a name. Those that the disk refuses, or that are
    made while there is no folder, are held in memory until it takes them."""

    def __init__(self, folder: Path | None, version: bytes) -> None:
        self.error = 0  # the errno of the last write that failed
        self._folder: Path | None = None
        self.version = version
        self._seed = zlib.crc32(version)
        self._names: defaultdict[str, set[str]] = defaultdict(set)
        self._held: dict[tuple[str, str], bytes] = {}  # the oldest first
        if folder is not None:
            self.use_folder(folder)

    def use_folder(self, folder: Path) -> None:
        for file_name in os.listdir(folder):
            key, _, name = file_name.partition("-")
            self._names[key].add(name)
        self._folder = folder
        for (key, name), data in list(self._held.items()):
            if not self._write(key, name, data):
                break

    def names(self, key: str) -> list[str]:
        return sorted(self._names.get(key, ()))

    def load(self, key: str, name: str) -> Entry | None:
        try:
            data = self._held.get((key, name)) or self._path(key, name).read_bytes()
        except OSError:  # pruned, or never made
            data = b""
        payload = data[_CHECKSUM_SIZE:]
        if not payload or data[:_CHECKSUM_SIZE] != self._checksum(payload):
            self.drop(key, name)
            return None
        image, keys, paths = marshal.loads(payload)
        return Entry(image_from(image), {Region(*at): key for at, key in keys}, Profile(paths))

    def save(self, key: str, name: str, entry: Entry) -> int:
        """Returns the bytes written, which are none if the disk refuses: the cache is optional."""
        keys = [(tuple(region), key) for region, key in entry.keys.items()]
        payload = marshal.dumps([plain_image(entry.image), keys, dict(entry.profile.paths)])
        self._names[key].add(name)
        data = self._checksum(payload) + payload
        if self._write(key, name, data):
            return len(data)
        self._held[key, name] = data
        while sum(map(len, self._held.values())) > _MOST_BYTES_HELD:
            self.drop(*next(iter(self._held)))
        return 0

    def _write(self, key: str, name: str, data: bytes) -> bool:
        if self._folder is None:
            return False
        try:
            self._path(key, name).write_bytes(data)
        except OSError as error:
            self.error = error.errno or errno.EIO
            with suppress(OSError):
                self._path(key, name).unlink()
            return False
        self._held.pop((key, name), None)
        return True

    def touch(self, key: str, name: str) -> None:
        """Marks an entry as recently used, which keeps it from being pruned."""
        with suppress(OSError):
            os.utime(self._path(key, name))

    def drop(self, key: str, name: str) -> None:
        self._names[key].discard(name)
        self._held.pop((key, name), None)
        with suppress(OSError):
            self._path(key, name).unlink()

    def _path(self, key: str, name: str) -> Path:
        if self._folder is None:
            raise FileNotFoundError(errno.ENOENT, "there is no cache folder")
        return self._folder / f"{key}-{name}"

    def _checksum(self, payload: bytes) -> bytes:
        return zlib.crc32(payload, self._seed).to_bytes(_CHECKSUM_SIZE, "little")
