"""Debian's nginx under wrk."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Template

from ub_daemon.sources import source_folder
from ub_eval.evaluation.experiment import KIB, Case, Comparison, Experiment, Plan
from ub_eval.evaluation.figures import LAB, eager_shares, in_lab
from ub_eval.measure.programs import server_file
from ub_eval.measure.sample import WrongRun, parse_figures
from ub_eval.measure.server import (
    LOCAL,
    Load,
    NoReplies,
    Served,
    Server,
    Service,
    UnderLoad,
)
from ub_eval.measure.target import Target, words
from ub_eval.silicon.subjects import Check, Rig, Subject

_CONNECTIONS = 32
_SECONDS_WHEN_LIMITED = 60  # the instruction clock skips what is left after the last request
_PAGE = b"0123456789abcde\n" * 256
# A file's name and size, and the connections.
_STREAMS = (("training.txt", 1024, 20), ("other", 3000, 35), ("page", len(_PAGE), 50))


class Config(Template):
    delimiter = "@"


def nginx_command(
    target: Target, folder: Path, address: str, port: int, workers: int, program: object = "nginx"
) -> str:
    config = Config(server_file("nginx.conf"))
    text = config.substitute(ADDRESS=address, PORT=port, WORKERS=workers)
    target.write_file(folder / "nginx.conf", text)
    return words(program, "-p", folder, "-c", "nginx.conf", "-e", "stderr")


def write_page(target: Target, folder: Path, size: int) -> None:
    """The text is the one that check_replies.lua expects."""
    page = folder / "files" / str(size)
    fill = f"mkdir -p {page.parent}; yes 0123456789abcde | head -c {size} >{page}"
    target.run(f"umask 022; [ -e {page} ] || {{ {fill}; }}")


@dataclass(frozen=True)
class Nginx(Service):
    workers: int
    name = "nginx"

    def command(self, server: Server) -> str:
        address = server.client.address
        return nginx_command(server.target, server.folder, address, server.port, self.workers)


@dataclass(frozen=True)
class NginxLoad(Load):
    """Runs for `seconds`, or on the instruction clock until `requests` are answered."""

    size: int
    requests: int
    seconds: int = 1

    def prepare(self, server: Server) -> None:
        write_page(server.target, server.folder, self.size)
        # Unlike wrk, this waits for as long as an eager server takes to be translated.
        server.exchange(f"HEAD /{self.size} HTTP/1.0\r\n\r\n")
        server.target.run(f": >{server.folder}/access.log")

    def script(self, server: Server) -> str:
        system = server.target.system
        limited = system.kind == "instructions"
        seconds = _SECONDS_WHEN_LIMITED if limited else self.seconds
        threads = min(8, max(1, system.cpus // 2))
        url = f"http://{server.client.address}:{server.port}/{self.size}"
        return f"""
            checks=$(mktemp); trap 'rm $checks' EXIT
            printf %s {words(server_file("check_replies.lua"))} >$checks
            wrk -t{threads} -c{_CONNECTIONS * threads} -d{seconds} -s $checks {words(url)} \\
                -- {self.size} {self.requests if limited else 0}"""

    def check(self, server: Server, output: str, elapsed_ns: int) -> Served:
        figures = parse_figures(output)
        replies = figures["replies"]
        if figures["failed"]:
            raise WrongRun(f"nginx gave {replies} replies, and {figures['failed']} went wrong")
        if not replies:
            raise NoReplies("nginx gave no reply")
        # The log also has the requests that were in flight when wrk stopped.
        logged = int(server.target.run(f"wc -l <{server.folder}/access.log"))
        if logged < replies:
            raise WrongRun(f"nginx logged {logged} of its {replies} replies")
        timed = server.target.system.kind != "instructions"
        return Served(
            operations=logged,
            elapsed_ns=1000 * figures["elapsed_us"] if timed else None,
            p50_us=figures["p50_us"],
            p99_us=figures["p99_us"],
        )


def page_load(plan: Plan, size: int) -> NginxLoad:
    return NginxLoad(size, plan.requests(size) // 2, seconds=1 if plan.options.quick else 4)


def _sizes(plan: Plan) -> Iterator[Case]:
    for kib in plan.pick((1,), (1, 4, 16, 64, 256)):
        yield Case("", f"{kib} KiB", UnderLoad(Nginx(workers=2), page_load(plan, kib * KIB)))


def _workers(plan: Plan) -> Iterator[Case]:
    most = max(1 if plan.options.quick else 2, plan.target.system.cpus)
    for count in (count for count in (1, 2, 4, 8) if count <= most):
        yield Case("", str(count), UnderLoad(Nginx(count), page_load(plan, 4 * KIB)))


def _on_silicon(rig: Rig) -> Subject:
    """One process, with its access log on, serves a file of each stream's own."""
    place, clients = f"{LOCAL.address}:{rig.server.port}", []
    wrk = ["wrk", "-t1", "-d1h", "-s", source_folder("workloads") / "servers/check_replies.lua"]
    (rig.folder / "files").mkdir()
    for name, size, connections in _STREAMS:
        (rig.folder / "files" / name).write_bytes(_PAGE[:size])
        clients.append([*wrk, f"-c{connections}", f"http://{place}/{name}", "--", size, 0])
    rig.launch([*shlex.split(Nginx(workers=1).command(rig.server)), "-g", "master_process off;"])
    rig.good_report = "failed 0"
    request = f"GET /page HTTP/1.1\r\nHost: {place}\r\n\r\n".encode()
    reply = rb"HTTP/1\.1 200 OK\r\n(.+\r\n)+\r\n" + re.escape(_PAGE)
    return rig.serve(clients, Check(request, reply), 4000, 180)


_NGINX = Comparison(
    title="nginx by file size (Figure 8)",
    section="6.3",
    operation="request",
    axis="file size",
    method="Two workers with the access log on, under wrk, which compares every body.",
    cases=_sizes,
    in_second_guest=True,
    silicon_subject="nginx",
)
_WORKERS = Comparison(
    title="nginx by number of workers (Figure 9)",
    section="6.3",
    operation="request",
    axis="workers",
    method="A 4 KiB file, with as many workers as the CPUs allow.",
    cases=_workers,
    in_second_guest=True,
    silicon_subject="nginx",
)
_SHARES = in_lab(LAB, eager_shares, Nginx(workers=2), {"nginx": NginxLoad(4096, 5000)})
EXPERIMENTS = [
    Experiment("nginx", [_SHARES], comparison=_NGINX, silicon=_on_silicon),
    Experiment("workers", comparison=_WORKERS),
]
