"""The daemon's side of the cache on disk: a folder for each worker, and the limit on their size.

The cache is optional. Whatever happens to it is a warning, and costs only the cache.
"""

import errno
import os
import threading
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

from ub_daemon.errors import UserError
from ub_daemon.observe.health import Health
from ub_daemon.worker.protocol import WORKER_ID

_DOMAINS = "translations"
_PRUNE_TO = 0.75  # of the limit, so that pruning is rare
_FOLDER = os.O_DIRECTORY | os.O_NOFOLLOW
_PROBE_BYTES = 1 << 18  # about one optimised image
_MISTAKES = (errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG, errno.ELOOP)


def prepared_folder(cache: Path) -> Path:
    return cache / _DOMAINS / "prepared"


def user_of(domain: str) -> str:
    return domain.partition("-")[0]


class CacheFolder:
    def __init__(self, path: Path, limit: int, health: Health) -> None:
        self._path = path
        self._domains = path / _DOMAINS
        self._limit = limit
        self._health = health
        self._lock = threading.Lock()
        try:
            self._probe()
        except OSError as error:
            if error.errno in _MISTAKES:
                raise UserError(f"cannot use {path} as the cache: {error.strerror}") from error
            self.complain(error.errno or errno.EIO)
        self._used = self._prune()

    def open_for(self, domain: str) -> int | None:
        """A descriptor of one worker's own folder, which is made again if it has been deleted."""
        try:
            with ExitStack() as descriptors:
                domains = self._open_domains(descriptors)
                with suppress(FileExistsError):
                    os.mkdir(domain, 0o700, dir_fd=domains)
                folder = os.open(domain, _FOLDER, dir_fd=domains)
                descriptors.callback(os.close, folder)
                if os.fstat(folder).st_uid != WORKER_ID:
                    os.chown(folder, WORKER_ID, WORKER_ID)
                return os.dup(folder)
        except OSError as error:
            self.complain(error.errno or errno.EIO)
            return None

    def open_prepared(self) -> int | None:
        """A descriptor of the folder that every worker may read, if there is one."""
        try:
            return os.open(prepared_folder(self._path), _FOLDER)
        except OSError:
            return None

    def complain(self, error_number: int) -> None:
        self._health.set(
            "cache",
            f"cannot write to the cache in {self._path} ({os.strerror(error_number)}): "
            "translations are kept in memory only",
        )

    def check_again(self) -> None:
        with suppress(OSError):
            self._probe()
            self._health.set("cache", None)

    def count(self, stored_bytes: int) -> None:
        with self._lock:
            self._used += stored_bytes
            if self._used > self._limit:
                self._used = self._prune()

    def _open_domains(self, descriptors: ExitStack) -> int:
        self._path.mkdir(parents=True, exist_ok=True)
        # Workers share one user, so each must be unable to reach the others' folders.
        self._domains.mkdir(mode=0o700, exist_ok=True)
        domains = os.open(self._domains, _FOLDER)
        descriptors.callback(os.close, domains)
        if os.fstat(domains).st_uid != os.geteuid():  # someone has put theirs in its place
            raise OSError(errno.EPERM, os.strerror(errno.EPERM))
        return domains

    def _probe(self) -> None:
        with ExitStack() as descriptors:
            domains = self._open_domains(descriptors)
            probe = os.open("probe", os.O_WRONLY | os.O_CREAT, 0o600, dir_fd=domains)
            descriptors.callback(os.close, probe)
            os.unlink("probe", dir_fd=domains)
            os.posix_fallocate(probe, 0, _PROBE_BYTES)

    def _prune(self) -> int:
        """If the cache is too large, takes from whoever has most what they used longest ago.

        Returns its size.
        """
        entries: defaultdict[str, list[tuple[float, int, Path]]] = defaultdict(list)
        used: Counter[str] = Counter()
        with suppress(OSError), ExitStack() as descriptors:
            self._open_domains(descriptors)
            for path in self._domains.glob("*/*"):
                with suppress(OSError):
                    status, user = path.lstat(), user_of(path.parent.name)
                    # A worker cannot touch a prepared file, which it only reads.
                    last_use = max(status.st_mtime, status.st_atime)
                    entries[user].append((last_use, status.st_size, path))
                    used[user] += status.st_size
        if used.total() > self._limit:
            for own in entries.values():
                own.sort(reverse=True)
            while used.total() > self._limit * _PRUNE_TO:
                [(user, _)] = used.most_common(1)
                _, size, path = entries[user].pop()
                with suppress(OSError):
                    path.unlink()
                used[user] -= size
        return used.total()
