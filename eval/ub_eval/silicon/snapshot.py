"""A copy of a process's code, as it was before any patch."""

from typing import Self

from ub_daemon.host.places import Code
from ub_daemon.maps import Mapping
from ub_eval.silicon.process import RunnerProcess
from ub_translator.program import Program, Region


class Snapshot(Code):
    def __init__(self, code: dict[Mapping, bytes]) -> None:
        self.code, self.mappings = code, list(code)

    @classmethod
    def of(cls, process: RunnerProcess) -> Self:
        """Takes what the module would allow: read-only code from files, and the vDSO."""
        fixed = (m for m in process.mappings() if m.permissions == "r-xp" and m.path)
        return cls({m: process.read(m.start, m.end - m.start) for m in fixed})

    def read(self, address: int, size: int) -> bytes:
        mapping = self.mapping_at(address)
        if mapping is None:
            return b""
        return self.code[mapping][address - mapping.start : address - mapping.start + size]

    def program(self) -> Program:
        return Program([Region(mapping.start, mapping.end) for mapping in self.code], self.read)
