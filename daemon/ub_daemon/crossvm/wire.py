"""The constants and structures of lkm/crossvm/wire.h, which a test holds this file to."""

import json
import mmap
from struct import Struct
from typing import Any

CHANNELS = 16
SESSIONS = 12
OFFERS = 16
TEXT_SIZE = 4096
HALF_SIZE = 0x4000000
BLOCK_SIZE = 0x500000
HEAD_SIZE = 0x1000
CONTROL_SIZE = 0x100000
CROSSVM_OPEN = 0x40085510
CROSSVM_CLAIM = 0x40085511
CROSSVM_WAIT = 0x40085512
CROSSVM_RING = 0x5513
CROSSVM_ATTACH = 0x50205514

FIRST_POSITION = 0x5500
WORD = Struct("<I")
PAIR = Struct("<II")
ATTACH = Struct(f"<IIQI4xII{TEXT_SIZE}s")
SESSION = Struct("<IIQQQ")  # claimed, changes, epoch, world, judged
EPOCH_AT, JUDGED_AT, REFUSAL_AT = 8, 24, 32

# The broker's region. Its first word counts the directories that have been published.
OFFER = Struct("<I4xQ64s")  # claimed, a random number, the name
_DIRECTORY_AT = HEAD_SIZE * (1 + OFFERS)
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,31}"


def block_at(number: int) -> int:
    return HEAD_SIZE + number * BLOCK_SIZE


def bump(memory: mmap.mmap, offset: int) -> None:
    WORD.pack_into(memory, offset, (WORD.unpack_from(memory, offset)[0] + 1) % 2**32)


def write_directory(control: mmap.mmap, directory: dict[str, Any]) -> None:
    text = json.dumps(directory).encode() + b"\0"
    control[_DIRECTORY_AT : _DIRECTORY_AT + len(text)] = text
    bump(control, 0)


def read_directory(control: mmap.mmap) -> dict[str, Any] | None:
    """None while the broker is writing it."""
    text = control[_DIRECTORY_AT : control.find(b"\0", _DIRECTORY_AT)]
    try:
        return dict(json.loads(text)) if control[_DIRECTORY_AT:].startswith(text + b"\0") else None
    except ValueError:
        return None
