"""Services as they are deployed: under their unit's filter, large, or written in Go.

The two HTTP servers serve and log as nginx does, so they take its load.
"""

import re
from pathlib import Path

from ub_daemon.errors import UserError
from ub_eval.lab.tools import find_tool, run_tool
from ub_eval.measure.nginx import Config, nginx_command
from ub_eval.measure.programs import program, server_file
from ub_eval.measure.redis import Redis
from ub_eval.measure.server import Server, Service, free_port
from ub_eval.measure.target import BACKEND, words

_UNITS = Path("/lib/systemd/system")


def _expand(name: str) -> set[str]:
    """A syscall's name, or the names in one of systemd's groups."""
    if not name.startswith("@"):
        return {name}
    _, *members = re.findall(
        r"(?m)^ *([@\w][\w-]*)$", run_tool("systemd-analyze", "syscall-filter", name)
    )
    return set().union(*map(_expand, members))


def filter_of(unit: str) -> str:
    """A prefix that runs a command under the allow-list of a packaged unit."""
    lines = re.findall(r"(?m)^SystemCallFilter=(~?)(.+)$", (_UNITS / unit).read_text())
    if not lines or lines[0][0]:
        raise UserError(f"{unit} has no list of allowed syscalls")
    allowed = _expand("@default")
    for negation, names in lines:
        calls = set().union(*map(_expand, names.split()))
        allowed = allowed - calls if negation else allowed | calls
    return words(program("tools/filtered"), "allow", ",".join(sorted(allowed)))


class PackagedRedis(Redis):
    name = "Redis under its unit's filter"

    def command(self, server: Server) -> str:
        return f"{filter_of('redis-server.service')} {super().command(server)}"


class Haproxy(Service):
    """In front of an nginx, which is neither accelerated nor counted."""

    name = "haproxy"

    def command(self, server: Server) -> str:
        target, folder = server.target, server.folder
        port = free_port(target, server.port + 1)
        target.run(words("ln", "-s", find_tool("nginx"), folder / BACKEND))
        backend = nginx_command(target, folder, "127.0.0.1", port, 1, folder / BACKEND)
        server.start_helper(backend, port)
        text = Config(server_file("haproxy.cfg")).substitute(
            ADDRESS=server.client.address, PORT=server.port, BACKEND_PORT=port
        )
        target.write_file(folder / "haproxy.cfg", text)
        return words("haproxy", "-db", "-f", folder / "haproxy.cfg")


class GoServer(Service):
    name = "a Go server"

    def command(self, server: Server) -> str:
        address = f"{server.client.address}:{server.port}"
        return words(program("servers/file_server"), address, server.folder)
