"""Clean Debian systems in folders, each with a user who has sudo and a clone of this tree."""

import os
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from working_tree import files_in

from ub_daemon.cache import cache_folder, locked
from ub_eval.lab.debian import MIRROR
from ub_eval.lab.tools import find_tool

TOP = Path(__file__).parents[2]
SUITES = ("bookworm", "trixie")
CLONE = "/home/user/ubypass"
_SUDO = [] if os.geteuid() == 0 else ["sudo"]
# How this machine reaches the archives.
_NETWORK_FILES = ("/etc/hosts", "/etc/resolv.conf", "/usr/local/share/ca-certificates")
_NETWORK_VARIABLES = re.compile(r"(?i:\w+_proxy)|PIP_(CERT|INDEX_URL)|GOPROXY")


def _as_root(*command, **options):
    return subprocess.run([*_SUDO, *command], check=True, **options)


@contextmanager
def _scratch():
    folder = Path(tempfile.mkdtemp(prefix="ubypass-root-", dir="/var/tmp"))
    try:
        yield folder / "root"
    finally:
        _as_root("rm", "-rf", "--one-file-system", folder)


def _base(suite):
    """An archive of the smallest system that can clone and run make."""
    archive = cache_folder("roots") / f"{suite}.tar"
    with locked(archive):
        if not archive.exists():
            with _scratch() as root, archive.with_suffix(".new").open("wb") as partial:
                options = ["--variant=minbase", "--include=ca-certificates,git,make,sudo"]
                _as_root(find_tool("debootstrap"), *options, suite, root, MIRROR)
                _as_root("tar", "-c", "--exclude=*.deb", "-C", root, ".", stdout=partial)
            archive.with_suffix(".new").replace(archive)
    return archive


class Root:
    def __init__(self, folder):
        self.folder = folder

    def run(self, script, user="user", **options):
        env = [f"{k}={v}" for k, v in os.environ.items() if _NETWORK_VARIABLES.fullmatch(k)]
        home = "/root" if user == "root" else "/home/user"
        path = "/usr/bin:/bin" + ":/usr/sbin:/sbin" * (user == "root")
        command = [
            *(*_SUDO, Path(__file__).with_name("enter"), self.folder),
            *("setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups"),
            *("env", "-i", f"HOME={home}", f"PATH={path}", "LANG=C.UTF-8", *env),
            *("sh", "-ec", f"cd {CLONE} 2>/dev/null || cd; {script}"),
        ]
        return subprocess.run(command, capture_output=True, **{"input": b""} | options)

    def shell(self, script, user="user", **options):
        result = self.run(script, user, **options)
        assert result.returncode == 0, os.fsdecode(result.stdout + result.stderr)
        return os.fsdecode(result.stdout)

    def installed(self):
        listing = self.shell("dpkg-query -W -f '${db:Status-Status} ${Package}\\n'")
        return set(re.findall(r"(?m)^installed (\S+)", listing))

    def enabled_services(self):
        wanted = "-path '/etc/systemd/*.wants/*' -o -path '/etc/rc*/S*'"
        return set(self.shell(f"find /etc {wanted}", "root").split())

    def copy_in_the_tree(self):
        """The working tree, so that what is not yet committed is tested too."""
        tree = subprocess.check_output(["tar", "-c", "--", *files_in(TOP)], cwd=TOP)
        commit = "git -c user.name=test -c user.email=test@example.invalid commit --allow-empty"
        unpacking = f"mkdir -p {CLONE}; cd {CLONE}; tar -x"
        self.shell(f"{unpacking}; git init; git add .; {commit} --message=test", input=tree)


def unpack(suite, folder):
    _as_root("mkdir", folder)
    _as_root("tar", "-x", "--numeric-owner", "-f", _base(suite), "-C", folder)
    _as_root("cp", "-rL", "--parents", *filter(os.path.exists, _NETWORK_FILES), folder)
    root = Root(folder)
    root.shell(
        f"echo 'deb {MIRROR}-security {suite}-security main' >>/etc/apt/sources.list; "
        "echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/quick; update-ca-certificates; "
        "useradd --create-home user; echo 'user ALL=NOPASSWD: ALL' >/etc/sudoers.d/user; "
        "echo 'Defaults env_keep += \"http_proxy https_proxy\"' >>/etc/sudoers.d/user",
        "root",
    )
    root.copy_in_the_tree()
    return root


@contextmanager
def clean_root(suite):
    with _scratch() as folder:
        yield unpack(suite, folder)
