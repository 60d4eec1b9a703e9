"""A copy of a process's code, as it was before any patch."""

import functools
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from ub_daemon.maps import Mapping
from ub_eval.silicon.process import RunnerProcess
from ub_translator.program import Program, Region


@functools.cache
def functions_of(path: str) -> list[tuple[int, int, str]]:
    """Offset, size and name of each function that the file exports, sorted."""
    if not path.startswith("/"):
        return []
    with open(path, "rb") as file:
        table = ELFFile(file).get_section_by_name(".dynsym")
        assert isinstance(table, SymbolTableSection)
        symbols = (s for s in table.iter_symbols() if s["st_info"]["type"] == "STT_FUNC")
        return sorted((s["st_value"], s["st_size"], s.name) for s in symbols)


@dataclass
class Snapshot:
    code: dict[Mapping, bytes]

    @classmethod
    def of(cls, process: RunnerProcess) -> Self:
        """Takes what the module would allow: read-only code from files, and the vDSO."""
        return cls(
            {
                mapping: process.read(mapping.start, mapping.end - mapping.start)
                for mapping in process.mappings()
                if mapping.permissions == "r-xp" and mapping.path
            }
        )

    def mapping_at(self, address: int) -> Mapping | None:
        return next((m for m in self.code if m.start <= address < m.end), None)

    def read(self, address: int, size: int) -> bytes:
        mapping = self.mapping_at(address)
        if mapping is None:
            return b""
        return self.code[mapping][address - mapping.start : address - mapping.start + size]

    def program(self) -> Program:
        return Program([Region(mapping.start, mapping.end) for mapping in self.code], self.read)

    def describe(self, address: int) -> str:
        """`file+offset`, and the exported function that holds the address."""
        mapping = self.mapping_at(address)
        if mapping is None:
            return f"{address:#x}"
        offset = address - mapping.start + mapping.offset
        place = f"{Path(mapping.path).name}+{offset:#x}"
        functions = functions_of(mapping.path)
        if index := bisect_right(functions, offset, key=lambda function: function[0]):
            start, size, name = functions[index - 1]
            if offset < start + size:
                return f"{place} {name}"
        return place
