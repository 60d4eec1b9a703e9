"""Names the addresses of a program: one that runs, or one on disk."""

import io
import os
import stat
from pathlib import Path
from typing import NamedTuple

from ub_daemon.errors import UserError
from ub_daemon.host import procfs
from ub_daemon.host.elf import Binary, Function, NotElfError
from ub_daemon.maps import VDSO, Mapping
from ub_daemon.output import printable


class Place(NamedTuple):
    file: str
    function: str | None
    offset: int  # into the function, or else the address that objdump would show

    def __str__(self) -> str:
        if self.function:
            return f"{self.function}+{self.offset:#x} ({os.path.basename(self.file)})"
        return f"{os.path.basename(self.file)}+{self.offset:#x}" if self.file else hex(self.offset)


_binaries: dict[object, Binary | None] = {}  # processes share most of their files


class Code:
    mappings: list[Mapping]
    path: Path  # from which the code is read

    def position(self, mapping: Mapping) -> int:
        """Where in that file the mapping starts."""
        return mapping.offset

    def _load(self, mapping: Mapping) -> Binary:
        with open(mapping.path, "rb") as stream:
            return Binary(stream)

    def binary(self, mapping: Mapping) -> Binary | None:
        key = (mapping.inode, mapping.path)
        if key not in _binaries:
            try:
                _binaries[key] = self._load(mapping)
            except NotElfError:
                _binaries[key] = None
            except OSError:  # the process has gone, but the next one's copy may be readable
                return None
        return _binaries[key]

    def mapping_at(self, address: int) -> Mapping | None:
        return next((m for m in self.mappings if m.start <= address < m.end), None)

    def place(self, address: int) -> Place:
        mapping = self.mapping_at(address)
        if mapping is None or not mapping.path:
            return Place("", None, address)
        offset = address - mapping.start + mapping.offset
        binary = self.binary(mapping)
        if binary is None or (own_address := binary.address_at(offset)) is None:
            return Place(mapping.path, None, offset)
        if function := binary.function_at(own_address):
            return Place(mapping.path, function.name, own_address - function.address)
        return Place(mapping.path, None, own_address)

    def address_in(self, mapping: Mapping, own_address: int) -> int | None:
        binary = self.binary(mapping)
        offset = binary.offset_of(own_address) if binary else None
        if offset is not None and 0 <= offset - mapping.offset < mapping.end - mapping.start:
            return offset - mapping.offset + mapping.start
        return None

    def functions(self) -> dict[str, tuple[Mapping, Function]]:
        """By name. As in linking, the first file that has a name wins."""
        return {
            function.name: (mapping, function)
            for mapping in reversed(self.mappings)
            if (binary := self.binary(mapping))
            for function in binary.functions
        }


class FileCode(Code):
    def __init__(self, path: Path) -> None:
        name = printable(str(path))
        if not stat.S_ISREG(path.stat().st_mode):
            raise UserError(f"{name}: not a regular file")
        self.path = path
        try:
            with path.open("rb") as stream:
                self._binary = Binary(stream)
        except NotElfError as error:
            raise UserError(f"{name}: {error}") from None
        size = path.stat().st_size
        if any(segment.offset + segment.size > size for segment in self._binary.code):
            raise UserError(f"{name}: the file ends in the middle of its code")
        self.mappings = [
            Mapping(address, address + length, "r-xp", offset, str(path))
            for address, offset, length in self._binary.code
        ]

    def binary(self, mapping: Mapping) -> Binary:
        return self._binary


class ProcessCode(Code):
    """Raises OSError if the process has gone."""

    def __init__(self, pid: int) -> None:
        self._folder = Path("/proc", str(pid))
        self.path = self._folder / "mem"
        self.mappings = procfs.code_mappings(pid)

    def position(self, mapping: Mapping) -> int:
        return mapping.start

    def _load(self, mapping: Mapping) -> Binary:
        if mapping.path == VDSO:
            with self.path.open("rb", buffering=0) as memory:
                memory.seek(mapping.start)
                return Binary(io.BytesIO(memory.read(mapping.end - mapping.start)))
        # Unlike its path, this link finds a file in a container, or one that an upgrade replaced.
        link = self._folder / "map_files" / f"{mapping.start:x}-{mapping.end:x}"
        if not stat.S_ISREG(link.stat().st_mode):
            raise NotElfError("a device")
        with link.open("rb") as stream:
            return Binary(stream)
