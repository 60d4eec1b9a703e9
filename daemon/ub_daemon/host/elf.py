"""The code segments and function symbols of an ELF file."""

import os
import struct
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import NoteSection

_DEBUG_FILES = Path("/usr/lib/debug/.build-id")
_SYMBOL = struct.Struct("<IBBHQQ")  # Elf64_Sym; pyelftools takes seconds over a large table
_FUNCTION, _INDIRECT_FUNCTION = 2, 10
_LARGEST_TABLE = 256 << 20


class NotElfError(ValueError):
    pass


class Segment(NamedTuple):
    address: int
    offset: int
    size: int


class Function(NamedTuple):
    address: int
    size: int
    name: str
    is_resolver: bool  # it picks one of several implementations when the program starts


def _table_bytes(elf: ELFFile, index: int) -> bytes:
    header = elf.get_section(index).header
    elf.stream.seek(header["sh_offset"])
    return bytes(elf.stream.read(min(header["sh_size"], _LARGEST_TABLE)))


def _functions(elf: ELFFile) -> Iterator[Function]:
    for index, section in enumerate(elf.iter_sections()):
        if section["sh_type"] in ("SHT_SYMTAB", "SHT_DYNSYM"):
            names = _table_bytes(elf, section["sh_link"])
            for start, info, _, home, address, size in _SYMBOL.iter_unpack(
                _table_bytes(elf, index)
            ):
                if home and (kind := info & 15) in (_FUNCTION, _INDIRECT_FUNCTION):
                    name = os.fsdecode(names[start : names.index(0, start)]).partition("@")[0]
                    yield Function(address, size, name, kind == _INDIRECT_FUNCTION)


def _debug_functions(elf: ELFFile) -> Iterator[Function]:
    """From a -dbg or -dbgsym package, if one is installed."""
    for section in elf.iter_sections():
        for note in section.iter_notes() if isinstance(section, NoteSection) else ():
            # SystemTap's notes have the same type.
            if (note["n_name"], note["n_type"]) == ("GNU", "NT_GNU_BUILD_ID"):
                build = note["n_desc"]
                path = _DEBUG_FILES / build[:2] / f"{build[2:]}.debug"
                with suppress(OSError), path.open("rb") as stream:
                    yield from _functions(ELFFile(stream))


class Binary:
    """Addresses are the file's own, as objdump shows them."""

    def __init__(self, stream: BinaryIO) -> None:
        try:
            elf = ELFFile(stream)
            is_x86_64 = elf["e_machine"] == "EM_X86_64" and elf.elfclass == 64
            self.code = [
                Segment(segment["p_vaddr"], segment["p_offset"], segment["p_filesz"])
                for segment in elf.iter_segments("PT_LOAD")
                if segment["p_flags"] & P_FLAGS.PF_X
            ]
            self.functions = [*_functions(elf), *_debug_functions(elf)] if is_x86_64 else []
        except Exception as error:  # a damaged file makes pyelftools raise all sorts
            raise NotElfError(f"not a valid ELF file ({error})") from error
        if not is_x86_64 or not self.code:
            raise NotElfError("not an x86-64 program or shared library")
        # Of the aliases at one address the last is shown: `read`, not `__libc_read`.
        self.functions.sort(key=lambda f: (f.address, not f.name.startswith("_"), -len(f.name)))

    def address_at(self, offset: int) -> int | None:
        for segment in self.code:
            if 0 <= offset - segment.offset < segment.size:
                return offset - segment.offset + segment.address
        return None

    def offset_of(self, address: int) -> int | None:
        for segment in self.code:
            if 0 <= address - segment.address < segment.size:
                return address - segment.address + segment.offset
        return None

    def function_at(self, address: int) -> Function | None:
        index = bisect_right(self.functions, address, key=lambda function: function.address)
        if index:
            function = self.functions[index - 1]
            if address < function.address + max(function.size, 1):
                return function
        return None
