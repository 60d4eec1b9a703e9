"""A pair of guests, of which the peer serves all that it has as `all`."""

import subprocess
from contextlib import contextmanager

from in_guest import end, has_ended, shell, start, wait_until

from ub_eval.lab import LabConfig
from ub_eval.lab.peers import peers
from ub_eval.lab.tools import find_tool

THERE = "/run/there"  # in the peer alone
DISK = f"{THERE}/disk"  # ext4, on an image that outlasts the peer
RUN = "ubypass crossvm run peer/all"
EVERYTHING = "--allow main --user root --root / --writable"


def serve(guest, name, options):
    log = f"/run/{name}.log"
    pid = start(guest, f"ubypass crossvm serve {name} {options}", log=log)
    wait_until(lambda: "serving" in guest.run(f"cat {log}").stdout or has_ended(guest, pid), name)
    assert not has_ended(guest, pid), shell(guest, f"cat {log}")
    return pid


@contextmanager
def serving(guest, name, options):
    pid = serve(guest, name, options)
    try:
        yield pid
    finally:
        end(guest, pid)


def image_of(peer):
    return peer.config.rw[0] / "image"


@contextmanager
def joined(caller, callee, folder):
    subprocess.run([find_tool("mkfs.ext4"), "-q", "-b4096", folder / "image", "256M"], check=True)
    main = LabConfig(kernel=caller, pti=False, append="syscall.x32=y")
    with peers(main, LabConfig(kernel=callee, pti=False, start=False, rw=[folder])) as both:
        shell(both.peer, 'insmod "$UBYPASS_MODULE" && modprobe -a loop ext4 crc32c_generic fuse')
        shell(both.peer, f"mkdir -p {DISK} && mount -o loop {image_of(both.peer)} {DISK}")
        serve(both.peer, "all", EVERYTHING)
        shell(both.main, "ubypass crossvm list")  # loads its module, with the counters
        yield both
