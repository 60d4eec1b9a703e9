"""A worker for one `ubypass inspect`: translates and lists code without root."""

import json
import os
import signal
import sys

from ub_daemon.worker import sandbox
from ub_daemon.worker.listing import side_by_side
from ub_daemon.worker.protocol import Inspection, Listing
from ub_translator import pipeline
from ub_translator.format import ExitReason
from ub_translator.image import ImageTooLargeError
from ub_translator.printer import text_of
from ub_translator.program import Program, Region
from ub_translator.tracing import translate


class _Code:
    def __init__(self, job: Inspection) -> None:
        self._descriptor = job.descriptor
        self.offsets = {Region(start, end): offset for start, end, offset in job.segments}

    def mapping_at(self, address: int) -> Region | None:
        return next((r for r in self.offsets if r.start <= address < r.end), None)

    def read(self, address: int, size: int) -> bytes:
        if (region := self.mapping_at(address)) is None:
            return b""
        offset = address - region.start + self.offsets[region]
        return os.pread(self._descriptor, min(size, region.end - address), offset)


def _list(job: Inspection) -> Listing:
    code = _Code(job)
    program = Program(code.offsets, code.read)
    passes: dict[str, str] = {}
    if job.with_passes:
        pipeline.observers.append(lambda name, blocks: passes.update({name: text_of(blocks)}))
    image = translate(program, job.entry, limit=job.limit, traced=job.traced)
    unsupported = sorted({ip for ip, _, _, why in image.exits if why == ExitReason.UNSUPPORTED})
    rows = side_by_side(code, image)
    sizes = image.instruction_count, len(image.code)
    return Listing(image.pack().hex(), *sizes, unsupported, rows, passes)


def main() -> None:
    sandbox.enter()
    signal.setitimer(signal.ITIMER_PROF, sandbox.CPU_SECONDS_PER_JOB)
    try:
        json.dump(_list(Inspection(*json.load(sys.stdin))), sys.stdout)
    except ImageTooLargeError as error:
        sys.exit(f"{error}; lower --limit")
    except OSError as error:
        sys.exit(f"cannot read the code: {error.strerror}")


if __name__ == "__main__":
    main()
