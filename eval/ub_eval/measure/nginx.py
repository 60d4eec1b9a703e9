"""Debian's nginx under wrk."""

from dataclasses import dataclass
from pathlib import Path
from string import Template

from ub_eval.measure.programs import server_file
from ub_eval.measure.sample import WrongRun, parse_figures
from ub_eval.measure.server import Load, Served, Server, Service
from ub_eval.measure.target import Target, words

_CONNECTIONS = 32
_SECONDS_WHEN_LIMITED = 60  # the instruction clock skips what is left after the last request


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
        if figures["failed"] or not replies:
            raise WrongRun(f"nginx gave {replies} replies, and {figures['failed']} went wrong")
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
