"""The thread behind a request, held by its /proc folder so that its id cannot be reused."""

import errno
import hashlib
import os
import re

_CREDENTIALS = re.compile(rb"^(?:Uid|Gid|Groups|CapPrm|Seccomp):.*$", re.MULTILINE)
# Each kind is an option of the kernel's.
_NAMESPACES = sorted(name for name in os.listdir("/proc/self/ns") if "_for_children" not in name)


class Target:
    """Every method raises OSError once the thread has exited."""

    def __init__(self, tid: int) -> None:
        self._folder = os.open(f"/proc/{tid}", os.O_DIRECTORY)
        try:
            self.domain = self._read_domain()
        except OSError:
            self.close()
            raise

    def _read_domain(self) -> str:
        """Processes share a worker and a cache only if neither can do more than the other.

        The name starts with the real user's id, by which the daemon shares out time and disk.
        """
        credentials = _CREDENTIALS.findall(self._read("status"))
        spaces = [os.readlink(f"ns/{name}", dir_fd=self._folder).encode() for name in _NAMESPACES]
        digest = hashlib.sha256(b"\n".join([*credentials, *spaces, self._label()]))
        return f"{int(credentials[0].split()[1])}-{digest.hexdigest()[:32]}"

    def _label(self) -> bytes:
        try:
            return self._read("attr/current")
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOENT):  # no security module has labels
                raise
            return b""

    def close(self) -> None:
        os.close(self._folder)

    def read_maps(self) -> bytes:
        return self._read("maps")

    def open_memory(self) -> int:
        """Refuses if the thread has since become someone else, as by a setuid exec."""
        with open(os.open("mem", os.O_RDONLY, dir_fd=self._folder), "rb", buffering=0) as memory:
            if self._read_domain() != self.domain:
                raise ProcessLookupError
            return os.dup(memory.fileno())

    def _read(self, name: str) -> bytes:
        with open(os.open(name, os.O_RDONLY, dir_fd=self._folder), "rb", buffering=0) as file:
            return file.read()
