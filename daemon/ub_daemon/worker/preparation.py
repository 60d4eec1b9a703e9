"""A worker for one file of `ubypass prepare`. It writes the region's key, and then its pieces."""

import gc
import json
import os
import sys
from itertools import chain

from ub_daemon.worker import sandbox
from ub_daemon.worker.prepared import write_prepared
from ub_daemon.worker.process import PAGE, Process
from ub_daemon.worker.protocol import Preparation
from ub_daemon.worker.store import translator_version
from ub_translator.program import Region
from ub_translator.sweep import sweep


class _MappedFile(Process):
    """The file's code as a process would have it, in a region that starts at 0."""

    def __init__(self, job: Preparation) -> None:
        base = job.segments[0][0] // PAGE * PAGE
        self._offsets = {
            Region((start - base) // PAGE * PAGE, -(-(end - base) // PAGE) * PAGE): offset
            // PAGE
            * PAGE
            for start, end, offset in job.segments
        }
        maps = "".join(
            f"{start:x}-{end:x} r-xp {offset:x} 00:00 1\n"
            for (start, end), offset in self._offsets.items()
        )
        super().__init__(maps.encode(), job.descriptor)

    def _read_page(self, address: int) -> bytes:
        for (start, end), offset in self._offsets.items():
            if start <= address < end:
                return os.pread(self._memory, PAGE, offset + address - start).ljust(PAGE, b"\0")
        raise ProcessLookupError


def main() -> None:
    version = translator_version()
    sandbox.enter()
    gc.set_threshold(200_000)
    try:
        file = _MappedFile(Preparation(*json.load(sys.stdin)))
        program, output = file.program, sys.stdout.buffer
        region = program.regions[0]
        output.write(f"{file.key(region)}\n".encode())
        segments = [segment for segment in program.segments if segment.start < region.end]
        write_prepared(output, version, chain(*(sweep(program, one) for one in segments)))
    except OSError as error:
        sys.exit(f"cannot read the code: {error.strerror}")


if __name__ == "__main__":
    main()
