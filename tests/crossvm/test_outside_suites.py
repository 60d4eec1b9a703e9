"""pjdfstest and fsx, from crates.io, on the peer's disk: once in the peer, and once from afar."""

import re
import subprocess

import pytest
from in_guest import shell
from two_guests import DISK, RUN, THERE, joined

from ub_daemon.cache import cache_folder, locked
from ub_eval.lab.tools import find_tool

pytestmark = pytest.mark.soak

# glibc's pathconf() tells ext4 from ext2 by the last two.
REMOTELY = f"{RUN} --path {THERE} --path /sys/dev/block --path /sys/fs/ext4 --"
PATIENCE_SECONDS = 1800
PJDFSTEST = """
[features]
posix_fallocate = {}
rename_ctime = {}
utime_now = {}
utimensat = {}
[settings]
naptime = 0.05
[dummy_auth]
entries = [["nobody", "nogroup"], ["daemon", "daemon"], ["bin", "bin"]]
"""
# A remote file can be neither mapped nor given to sendfile or copy_file_range.
FSX = """
flen = 1048576
nomsyncafterwrite = true
[opsize]
max = 200000
[weights]
mapread = 0
mapwrite = 0
invalidate = 0
close_open = 1
fsync = 1
fdatasync = 1
posix_fallocate = 1
punch_hole = 1
posix_fadvise = 1
"""


@pytest.fixture(scope="module")
def programs():
    root = cache_folder("tools") / "file-suites"
    install = [find_tool("cargo"), "install", "--locked", "--debug", "--root", root]
    with locked(root):
        subprocess.run([*install, "pjdfstest@0.2.2", "fsx@0.3.2"], check=True)
    return root / "bin"


@pytest.fixture(scope="module")
def both(programs, guest_slot, tmp_path_factory):
    guest_slot.empty()
    with joined("6.1", "6.12", tmp_path_factory.mktemp("disk")) as both:
        for guest in (both.main, both.peer):
            shell(guest, "cat >/run/pjdfstest.toml", input=PJDFSTEST)
            shell(guest, "cat >/run/fsx.toml", input=FSX)
        yield both


def verdicts(guest, command):
    output = guest.run(command, timeout=PATIENCE_SECONDS).stdout
    return dict(re.findall(r"^(\S+::\S+) +(ok|FAILED|skipped)$", output, re.MULTILINE))


def test_pjdfstest_differs_only_where_a_call_is_refused(both, programs):
    suite = f"{programs}/pjdfstest -c /run/pjdfstest.toml -p {DISK}"
    local = verdicts(both.peer, suite)
    remote = verdicts(both.main, f"{REMOTELY} {suite}")
    assert local.keys() == remote.keys()
    differing = [name for name in local if local[name] != remote[name]]

    # Each of those again, alone, to see whether the module refuses one of its calls.
    count = "read -r count </sys/kernel/ubypass/stats/crossvm_refused; echo $count"
    alone = f"{suite} -e pjdfstest::tests::$name >/dev/null"
    again = f"{count}; while read -r name; do {alone}; {count}; done"
    output = shell(
        both.main,
        [*REMOTELY.split(), "sh", "-c", again],
        input="".join(f"{name}\n" for name in differing),
        timeout=PATIENCE_SECONDS,
    )
    counts = output.split()
    refused = {name for i, name in enumerate(differing) if counts[i] != counts[i + 1]}
    devices = {name for name in differing if re.search(r"::(block|char)$|^mknod::.*device", name)}
    both_pass = sum(local[name] == remote[name] == "ok" for name in local)
    print(
        f"{len(local)} cases, {list(local.values()).count('ok')} pass locally, {both_pass} in both"
    )
    print(f"{len(refused)} meet a refusal, and {len(devices - refused)} more make a device")
    assert set(differing) - refused - devices == set()
    assert both_pass > 150


@pytest.mark.parametrize("seed", [1, 2])
def test_fsx_leaves_the_same_file(both, programs, seed):
    fsx = f"{programs}/fsx -f /run/fsx.toml -N 1500 -S {seed} -P /run"
    for guest, run, name in ((both.peer, "", "local"), (both.main, REMOTELY, "remote")):
        output = shell(guest, f"{run} {fsx} {DISK}/{name}", timeout=PATIENCE_SECONDS)
        assert "A-OK" in output
    shell(both.peer, f"cd {DISK} && test -s local && cmp local remote")
