"""What a worker remembers of an address space."""

from dataclasses import dataclass, field

from ub_translator.program import Region


@dataclass
class History:
    entries: set[int] = field(default_factory=set)  # that it has been given
    has_optimised: bool = False  # or is recording a trace to replace it
    regions_tried: list[Region] = field(default_factory=list)
    fragments: set[tuple[str, int]] = field(default_factory=set)
    pieces: set[int] = field(default_factory=set)  # of prepared files, by their starts
    piece_bytes: int = 0
    instructions: int = 0  # translated for it in bulk
    hints: set[int] = field(default_factory=set)  # that have been followed
    readahead: int = 0
    started_warm: bool | None = None  # whether its first request found the program optimised
    deferrals: int = 0
    has_asked_to_retrace: bool = False

    def forget(self) -> None:
        self.entries.clear()
        self.fragments.clear()
        self.pieces.clear()
        self.hints.clear()
        self.piece_bytes = 0
        self.has_optimised = False
        self.regions_tried = []
