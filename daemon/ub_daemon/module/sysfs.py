"""Typed access to the module's files. docs/sysfs-abi.txt describes them."""

import errno
import os
import re
from pathlib import Path
from typing import NamedTuple

from ub_daemon.module.gain import Gain

ROOT = Path("/sys/kernel/ubypass")
REPORTS = Path("/proc/ubypass")
_PAGE = 4096
_LONGEST_RECORD = 256
_BUSY_CALLS = 256
SITE_STATES_BY_PROGRESS = ("exited", "cold", "demoted", "hot", "active")
_TRACE_STRIDE = 262144
_LOCATE_STRIDE = 64
_WANTED_STRIDE = 4096


class Request(NamedTuple):
    serial: int
    space: int
    tid: int
    uid: int
    kind: str
    ip: int


class HotSyscall(NamedTuple):
    pid: int
    process: str
    syscall: str
    file: str
    offset: int
    calls: int
    bypassed: int
    state: str


class ChainedThread(NamedTuple):
    pid: int
    tid: int
    name: str


class Refusal(NamedTuple):
    pid: int
    ip: int
    reason: str
    retrying: bool


class Fastcall(NamedTuple):
    pid: int
    entry: int
    provider: str
    shared_bytes: int
    private_bytes: int
    device_bytes: int
    exposed: int  # 1 while its regions are in the page tables that user mode runs on


class Totals(NamedTuple):
    """Of a watched group."""

    syscalls: int
    bypassed: int
    slices: int
    exits: dict[str, int]


def _unescape(name: str) -> str:
    if "\\" not in name:
        return name
    raw = re.sub(rb"\\x([0-9a-f]{2})", lambda match: bytes([int(match[1], 16)]), name.encode())
    return os.fsdecode(raw)


def _rows(report: str) -> list[list[str]]:
    return [line.split("\t") for line in report.splitlines()]


def records_by_pid(threads_report: str) -> dict[int, list[list[str]]]:
    """The `space` record comes once for each thread that uses it."""
    processes: dict[int, list[list[str]]] = {}
    records: list[list[str]] = []
    for record in _rows(threads_report):
        if record[0] == "process":
            records = processes.setdefault(int(record[1]), [])
        else:
            records.append(record)
    return processes


class Module:
    """Every method raises OSError as the kernel does."""

    def __init__(self, root: Path = ROOT, reports: Path = REPORTS) -> None:
        self.root = root
        self.reports = reports

    @property
    def loaded(self) -> bool:
        return (self.root / "enabled").exists()

    @property
    def version(self) -> str:
        """Of the loaded module."""
        return self.read("../../module/ubypass/version").strip()

    def read(self, name: str) -> str:
        return self._read_at(name, 0, _PAGE).decode()

    def read_int(self, name: str) -> int:
        return int(self.read(name))

    def read_counters(self, folder: str) -> dict[str, int]:
        """All of `stats` or `exits`."""
        names = sorted(os.listdir(self.root / folder))
        return {name: self.read_int(f"{folder}/{name}") for name in names}

    def write(self, name: str, value: int | str) -> None:
        self._write_all(name, f"{value}\n".encode())

    def control(self, command: str) -> None:
        self.write("control", command)

    def open_requests(self) -> int:
        """A descriptor to poll for POLLPRI. `read_requests` arms it again."""
        return os.open(self.root / "requests", os.O_RDONLY)

    def read_requests(self, fd: int) -> list[Request]:
        rows = map(str.split, os.pread(fd, _PAGE, 0).decode().splitlines())
        return [
            Request(int(serial), int(space), int(tid), int(uid), kind, int(ip, 16))
            for serial, space, tid, uid, kind, ip in rows
        ]

    def read_trace(self, space: int) -> bytes:
        trace = bytearray()
        with open(self.root / "trace", "rb", buffering=0) as file:
            file.seek(space * _TRACE_STRIDE)
            while len(trace) < _TRACE_STRIDE and (page := file.read(_TRACE_STRIDE - len(trace))):
                trace += page
        return bytes(trace)

    def take_wanted(self, space: int) -> bytes:
        return self._read_at("wanted", space * _WANTED_STRIDE, _WANTED_STRIDE)

    def upload(self, image: bytes) -> None:
        self._write_all("images", image)

    def hot_syscalls(self) -> list[HotSyscall]:
        """Every site, summed over a process's threads. The busy ones that still run lead."""
        sites: dict[tuple[str, ...], HotSyscall] = {}
        for pid, name, syscall, file, offset, calls, bypassed, state in self._read_report("sites"):
            place = (int(pid), _unescape(name), syscall, _unescape(file), int(offset, 16))
            key = (pid, syscall, file, offset)
            site = sites.get(key) or HotSyscall(*place, 0, 0, state)
            sites[key] = site._replace(
                calls=site.calls + int(calls),
                bypassed=site.bypassed + int(bypassed),
                state=max(state, site.state, key=SITE_STATES_BY_PROGRESS.index),
            )
        return sorted(
            sites.values(),
            key=lambda site: (site.state == "exited" or site.calls < _BUSY_CALLS, -site.calls),
        )

    def chained_threads(self) -> list[ChainedThread]:
        rows = self._read_report("chained_threads")
        return [ChainedThread(int(pid), int(tid), _unescape(name)) for pid, tid, name in rows]

    def refusals(self) -> list[Refusal]:
        return [
            Refusal(int(pid), int(ip, 16), reason, state == "retrying")
            for pid, ip, reason, state in self._read_report("refusals")
        ]

    def fastcalls(self) -> list[Fastcall]:
        """None unless the module of fastcalls is loaded."""
        rows = self._read_report("fastcalls") if (self.reports / "fastcalls").exists() else []
        return [Fastcall(int(r[0]), int(r[1]), r[2], *map(int, r[3:])) for r in rows]

    def process_records(self, pid: int) -> list[list[str]]:
        page = self._read_at("process", pid * _PAGE, _PAGE)
        if len(page) > _PAGE - _LONGEST_RECORD:
            return self.all_process_records().get(pid, [])
        return _rows(page.decode())

    def all_process_records(self) -> dict[int, list[list[str]]]:
        return records_by_pid((self.reports / "threads").read_text())

    def _read_report(self, name: str) -> list[list[str]]:
        return _rows((self.reports / name).read_text())

    def locate(self, arena_offset: int) -> tuple[int, int] | None:
        """The process and the program address behind a byte of translated code."""
        fields = self._read_at("locate", arena_offset * _LOCATE_STRIDE, _LOCATE_STRIDE).split()
        return (int(fields[0]), int(fields[1], 16)) if fields else None

    def _watched(self) -> dict[str, int]:
        return {name: int(value) for name, value in map(str.split, self.read("watch").splitlines())}

    def watched_gain(self) -> Gain:
        return Gain.of(self._watched())

    def watched_totals(self) -> Totals:
        counts = self._watched()
        exits = {name[5:]: count for name, count in counts.items() if name.startswith("exit.")}
        return Totals(counts["syscalls"], counts["bypassed"], counts["slices"], exits)

    def _read_at(self, name: str, offset: int, size: int) -> bytes:
        with open(self.root / name, "rb", buffering=0) as file:
            return os.pread(file.fileno(), size, offset)

    def _write_all(self, name: str, data: bytes) -> None:
        """sysfs takes at most a page in one write."""
        with open(os.open(self.root / name, os.O_WRONLY | os.O_TRUNC), "wb", buffering=0) as file:
            rest = memoryview(data)
            while rest:
                if not (written := os.write(file.fileno(), rest)):
                    raise OSError(errno.EIO, "the module took no bytes", name)
                rest = rest[written:]
