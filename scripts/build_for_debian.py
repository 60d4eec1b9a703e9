"""Builds the module against the oldest headers in Debian 12's archive, or with --all, against
every header package of Debian 12 and 13. The module refuses the real-time flavours.
"""

import re
import sys
from concurrent.futures import ThreadPoolExecutor

from ub_daemon.cache import cache_folder
from ub_daemon.errors import UserError
from ub_daemon.module.kbuild import build_module
from ub_eval.lab import debian
from ub_eval.lab.headers import headers_folder, unpack_headers

SUITES = ("bookworm", "trixie")


def offered_releases(suite: str) -> list[tuple[str, str]]:
    """The oldest first."""
    names = debian.apt(suite, "apt-cache", "pkgnames", "linux-headers-")
    releases = re.findall(r"^linux-headers-(\d+\.\d+\.\d\S*-amd64)$", names, re.MULTILINE)
    releases.sort(key=lambda release: ([*map(int, re.findall(r"\d+", release))], release))
    return [(suite, release) for release in releases if "-rt-" not in release]


def build_for(suite: str, release: str) -> None:
    root = cache_folder("headers") / release
    debian.fetch_once(root, lambda: unpack_headers(suite, release, root))
    build_module(headers_folder(root, release))
    print(f"built for {release}", flush=True)


def main() -> None:
    if sys.argv[1:] != ["--all"]:
        build_for(*offered_releases(SUITES[0])[0])
        return
    with ThreadPoolExecutor(2) as pool:
        builds = [pool.submit(build_for, *each) for s in SUITES for each in offered_releases(s)]
    for build in builds:
        build.result()


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(f"build: {error}")
