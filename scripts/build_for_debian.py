"""Builds the module against every 6.x header package that Debian's archive offers.

The real-time flavours are left out, since the module refuses them.
"""

import re
import sys
from concurrent.futures import ThreadPoolExecutor

from ub_daemon.cache import cache_folder
from ub_daemon.errors import UserError
from ub_daemon.module.kbuild import build_module
from ub_eval.lab import debian
from ub_eval.lab.headers import headers_folder, unpack_headers
from ub_eval.lab.kernels import METAPACKAGES, find_kernel

SUITE = "bookworm"


def offered_releases() -> list[str]:
    names = debian.apt(SUITE, "apt-cache", "pkgnames", "linux-headers-6.")
    releases = re.findall(r"^linux-headers-(6\.\d+\.\d\S*-amd64)$", names, re.MULTILINE)
    return sorted(release for release in releases if "-rt-" not in release)


def build_for(release: str) -> None:
    root = cache_folder("headers") / release
    debian.fetch_once(root, lambda: unpack_headers(SUITE, release, root))
    build_module(headers_folder(root, release))
    print(f"built for {release}", flush=True)


def main() -> None:
    linted = {find_kernel(series).release for series in METAPACKAGES}  # `make lint` builds these
    others = [release for release in offered_releases() if release not in linted]
    if not others:
        raise UserError("apt offers no other headers")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build_for, others))


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(f"build: {error}")
