"""Messages between the daemon and a worker. The daemon does not trust what a worker sends."""

import socket
from struct import Struct
from typing import NamedTuple

from ub_translator.format import MAX_IMAGE_SIZE

# The user and the group of every worker. No account is needed, and none should have this number:
# it lies in a range that neither Debian, systemd nor SSSD hands out.
WORKER_ID = 0x7F00_7562
NICENESS = 10  # translation gets a tenth of a CPU that its service keeps busy
KINDS = ("translate", "optimise", "retrace", "extend")
MAX_IMAGES = 1024
HINT = 1 << 63  # marks a wanted address that is only likely to run
_JOB = Struct("<BQQIII??")  # kind, space, ip, three sizes, and which folders come along
_REPLY = Struct("<HHHI?H")  # images, and the other fields of a Reply
_SIZE = Struct("<I")


class Job(NamedTuple):
    kind: str
    space: int
    ip: int
    maps: bytes
    trace: bytes
    memory: int  # an open /proc/PID/mem
    cache_folder: int | None = None  # an open folder, for the worker to use from now on
    wanted: bytes = b""  # more addresses to translate, as 64-bit words
    prepared_folder: int | None = None  # what `ubypass prepare` has made


class Reply(NamedTuple):
    images: list[bytes]
    translated: int = 0
    reused: int = 0
    stored_bytes: int = 0
    deferred: bool = False  # the thread should go on without what it asked for, and may ask again
    cache_error: int = 0  # the errno with which the cache refused a write during the job


class Row(NamedTuple):
    address: int | None  # None for the code that is kept out of line, such as budget exits
    original: str
    translated: list[str]


class Inspection(NamedTuple):
    """What `ubypass inspect` asks of a worker, and `Listing` the answer. Both travel as JSON."""

    descriptor: int  # of a file, or of /proc/PID/mem
    segments: list[tuple[int, int, int]]  # start, end, and where the start lies in that file
    entry: int
    limit: int
    traced: bool
    with_passes: bool


class Listing(NamedTuple):
    image: str  # packed, in hexadecimal
    instruction_count: int
    code_bytes: int
    unsupported: list[int]
    rows: list[Row]
    passes: dict[str, str]  # the intermediate form after each


class Preparation(NamedTuple):
    """What `ubypass prepare` asks of a worker, as JSON. The answer is the file for the cache."""

    descriptor: int
    segments: list[tuple[int, int, int]]  # as in an Inspection


def _receive(channel: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        part = channel.recv(size - len(data))
        if not part:
            raise ConnectionResetError("the other side has exited")
        data += part
    return bytes(data)


def send_job(channel: socket.socket, job: Job) -> None:
    parts, folders = (job.maps, job.trace, job.wanted), (job.cache_folder, job.prepared_folder)
    sent = [folder is not None for folder in folders]
    head = _JOB.pack(KINDS.index(job.kind), job.space, job.ip, *map(len, parts), *sent)
    socket.send_fds(channel, [head], [job.memory, *(fd for fd in folders if fd is not None)])
    channel.sendall(b"".join(parts))


def receive_job(channel: socket.socket) -> Job | None:
    head, fds, _, _ = socket.recv_fds(channel, _JOB.size, 3)
    if not head:
        return None
    kind, space, ip, *sizes, has_cache, has_prepared = _JOB.unpack(head)
    maps, trace, wanted = (_receive(channel, size) for size in sizes)
    memory, cache, prepared = (
        fds.pop(0) if sent else None for sent in (1, has_cache, has_prepared)
    )
    assert memory is not None
    return Job(KINDS[kind], space, ip, maps, trace, memory, cache, wanted, prepared)


def send_reply(channel: socket.socket, reply: Reply) -> None:
    head = _REPLY.pack(len(reply.images), *reply[1:])
    channel.sendall(head + b"".join(_SIZE.pack(len(image)) + image for image in reply.images))


def receive_reply(channel: socket.socket) -> Reply:
    count, *rest = _REPLY.unpack(_receive(channel, _REPLY.size))
    images = []
    room = 4 * MAX_IMAGE_SIZE
    for _ in range(count):
        (size,) = _SIZE.unpack(_receive(channel, _SIZE.size))
        room -= size
        if room < 0 or count > MAX_IMAGES:
            raise ConnectionAbortedError("the reply is too large")
        images.append(_receive(channel, size))
    return Reply(images, *rest)
