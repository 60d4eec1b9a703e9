"""nginx's instructions after each syscall, single-stepped on the host."""

import time
from collections import Counter, defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPConnection, HTTPException

from ub_eval.evaluation.experiment import Experiment
from ub_eval.evaluation.results import Results
from ub_eval.experiments.nginx import nginx_command, write_page
from ub_eval.measure.programs import program
from ub_eval.measure.sample import WrongRun
from ub_eval.measure.server import free_port
from ub_eval.measure.target import Target, words

_NGINX_SYSCALLS = {
    **{1: "write", 3: "close", 5: "fstat", 20: "writev", 40: "sendfile", 45: "recvfrom"},
    **{54: "setsockopt", 232: "epoll_wait", 257: "openat", 262: "fstat"},
}
_PAGE_BYTES = 4096
_SKIPPED_SYSCALLS = 1000  # past the start-up
_STEPPED_SYSCALLS = 120


def _request_until_done(port: int, tracer: Future[str]) -> None:
    while not tracer.done():
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        with suppress(ConnectionError, HTTPException):  # not yet listening, or already ended
            while True:
                connection.request("GET", f"/{_PAGE_BYTES}")
                reply = connection.getresponse()
                reply.read()
                if reply.status != 200:
                    raise WrongRun(f"nginx answered with status {reply.status}")
        connection.close()
        time.sleep(0.01)


def path_lengths(host: Target) -> dict[str, list[int]]:
    """Single-steps nginx. A syscall's second use within a request is named `NAME (2)`."""
    port = free_port(host)
    write_page(host, host.scratch, _PAGE_BYTES)
    nginx = nginx_command(host, host.scratch, "127.0.0.1", port, workers=1)
    tracer = words(program("tools/path_lengths"), _SKIPPED_SYSCALLS, _STEPPED_SYSCALLS)
    with ThreadPoolExecutor(1) as pool:
        tracing = pool.submit(host.run, f"exec {tracer} {nginx} -g 'master_process off;'")
        _request_until_done(port, tracing)
    steps = [tuple(map(int, line.split())) for line in tracing.result().splitlines()]
    names = [_NGINX_SYSCALLS.get(number, f"syscall {number}") for number, _ in steps]
    lengths: dict[str, list[int]] = defaultdict(list)
    uses: Counter[str] = Counter()
    first = names.index("recvfrom")
    for name, (_, length) in zip(names[first:], steps[first:], strict=True):
        if name == "recvfrom":
            uses.clear()
        uses[name] += 1
        lengths[name if uses[name] == 1 else f"{name} ({uses[name]})"].append(length)
    lengths.pop("epoll_wait", None)  # stepping is so slow that nginx keeps reformatting the date
    return dict(lengths)


def _add(host: Target, results: Results) -> None:
    results.path_lengths = results.path_lengths or path_lengths(host)


EXPERIMENTS = [Experiment("paths", on_host=_add)]
