"""Sends the daemon's log to the journal, a terminal or a file."""

import logging
import os
import shutil
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from ub_daemon.output import printable

_SYSLOG_PRIORITIES = {"CRITICAL": 2, "ERROR": 3, "WARNING": 4, "INFO": 6, "DEBUG": 7}


class _Formatter(logging.Formatter):
    """One line a message, whatever the names in it hold. Only a traceback takes more."""

    def __init__(self, for_journal: bool) -> None:
        super().__init__()
        self._for_journal = for_journal

    def format(self, record: logging.LogRecord) -> str:
        lines = [record.getMessage()]
        if record.exc_info:
            lines += self.formatException(record.exc_info).splitlines()
        if self._for_journal:  # it adds the time itself, and reads the priority from the prefix
            prefix = f"<{_SYSLOG_PRIORITIES[record.levelname]}>"
        else:
            prefix = f"{self.formatTime(record)} {record.levelname.lower()}: "
        return "\n".join(prefix + printable(line) for line in lines)


def _copy_and_truncate(file: str, old: str) -> None:
    """The workers write to the same open file, so it is not renamed."""
    with suppress(OSError):  # a full file system is all the more reason to truncate
        shutil.copy(file, old)
    os.truncate(file, 0)


def bounded_file(file: Path, most_bytes: int = 4 << 20) -> logging.Handler:
    """/run is memory."""
    handler = RotatingFileHandler(file, maxBytes=most_bytes, backupCount=1, encoding="utf-8")
    handler.namer, handler.rotator = lambda _: f"{file}.old", _copy_and_truncate
    return handler


def _stderr_is_journal() -> bool:
    stream = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


def start_logging(file: Path | None) -> None:
    """Logs to standard error unless given a file."""
    handler = bounded_file(file) if file else logging.StreamHandler()
    handler.setFormatter(_Formatter(for_journal=not file and _stderr_is_journal()))
    logging.getLogger().addHandler(handler)
