"""The scheduler's account of a thread."""

from pathlib import Path


def thread_cpu_ns(tid: int) -> int:
    """Raises OSError if the thread has gone."""
    return int(Path(f"/proc/{tid}/task/{tid}/schedstat").read_text().split()[0])
