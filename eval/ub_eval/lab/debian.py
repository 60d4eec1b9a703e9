"""Unpacks the packages of any Debian suite, without root and whatever the host's release."""

import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from ub_daemon.cache import cache_folder, locked
from ub_eval.lab.tools import lacking, run_tool

MIRROR = "http://deb.debian.org/debian"
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_SETTINGS = Path(__file__).with_name("apt.conf.in").read_text()


@cache
def _updated_settings(suite: str) -> Path:
    if not _KEYRING.exists():
        raise lacking(_KEYRING, "debian-archive-keyring")
    state, release = cache_folder(f"apt/{suite}"), suite.removesuffix("-backports")
    places = {f"{MIRROR} {release}", f"{MIRROR} {suite}", f"{MIRROR}-security {release}-security"}
    options = f"[arch=amd64 target=Packages signed-by={_KEYRING}]"
    sources = "".join(f"deb {options} {place} main\n" for place in sorted(places))
    settings = _SETTINGS.format(state=state, preferred="" if suite == release else suite)
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    (state / "sources.list").write_text(sources)
    (state / "apt.conf").write_text(settings)
    run_tool("apt-get", "--config-file", state / "apt.conf", "update", "--error-on=any")
    return state / "apt.conf"


def apt(suite: str, tool: str, *args: str, cwd: Path | None = None) -> str:
    with locked(cache_folder("apt") / suite):
        return run_tool(tool, "--config-file", _updated_settings(suite), *args, cwd=cwd)


def dependencies(suite: str, package: str, pattern: str) -> list[str]:
    """What `pattern` matches at the start of the names that the package depends on."""
    return re.findall(rf"Depends: ({pattern})", apt(suite, "apt-cache", "depends", package))


def unpack(suite: str, packages: Sequence[str], root: Path) -> None:
    with tempfile.TemporaryDirectory(dir=root.parent) as downloads:
        apt(suite, "apt-get", "download", *packages, cwd=Path(downloads))
        for archive in Path(downloads).glob("*.deb"):
            run_tool("dpkg-deb", "--extract", archive, root)


def fetch_once(root: Path, fetch: Callable[[], str]) -> str:
    """Has `fetch` fill a folder of the cache, and remembers the release that it returns."""
    stamp = root / "release"  # written last, so an interrupted download starts again
    if not stamp.exists():
        with locked(root):
            if not stamp.exists():
                print(f"ubypass: fetching {root} from Debian (once)", file=sys.stderr)
                shutil.rmtree(root, ignore_errors=True)
                (root / "release.new").write_text(fetch())
                (root / "release.new").replace(stamp)
    return stamp.read_text()
