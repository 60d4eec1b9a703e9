"""Each workload runs, and each check of its output can fail."""

import subprocess

import pytest

from ub_daemon.sources import source_folder
from ub_eval.experiments.anycall import make_tree
from ub_eval.experiments.packets import private_network
from ub_eval.measure.loops import Loop
from ub_eval.measure.programs import program
from ub_eval.measure.sample import Variant, WrongRun
from ub_eval.measure.target import guest_target

on_one_kernel = pytest.mark.parametrize("guest", ["6.12"], indirect=True)


def stock(target, name, *arguments):
    return Loop(name, 333, arguments).measure(target, Variant.STOCK)


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def test_every_program_builds():
    sources = source_folder("workloads")
    files = [*sources.glob("*.c"), *sources.glob("tools/*.c")]
    names = {str(path.relative_to(sources).with_suffix("")) for path in files}
    for name in names - {"harness", "sender"}:
        assert program(name).read_bytes().startswith(b"\x7fELF")


@pytest.mark.parametrize(
    "command",
    [
        "getppid_loop",
        "getpid_burst",
        "compute 1001",
        "hand_back 0",
        "hand_back 77",
        "fork_exec",
        "open_close /dev/shm",
        "after_syscall pwrite 100",
    ],
)
def test_a_workload_passes_its_own_check(native, command):
    sample = stock(native, *command.split())
    assert (sample.operations, sample.bypassed) == (333, 0)


@pytest.mark.parametrize(("work", "offset"), [("plain", 1024), ("plain", 2047), ("sum", 1500)])
def test_a_wrong_byte_fails_the_reads(native, work, offset):
    arguments = (native.scratch / "data", 1024, work, "cached")
    stock(native, "file_read", *arguments)
    overwrite(arguments[0], offset, b"?")
    with pytest.raises(WrongRun, match="wrong bytes at offset 1024"):
        stock(native, "file_read", *arguments)


def test_reads_start_again_at_the_end_of_the_file(native):
    assert stock(native, "file_read", native.scratch / "data", 65536, "sum", "uncached").cpu_ns


def test_a_lost_magic_number_fails_the_search(native):
    tree = make_tree(native, 120)
    stock(native, "file_search", tree, 120)
    overwrite(tree / "1" / "56", 32, b"?")
    with pytest.raises(WrongRun, match="wrong verdict on 1/56"):
        stock(native, "file_search", tree, 120)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("getppid_loop -n 0", "expected a number from 1"),
        ("getppid_loop extra", "usage:"),
        ("compute 1e3", "not '1e3'"),
        ("file_read /dev/null 100 plain cached", "power of two"),
        ("file_read /dev/null 64 add cached", "expected plain or sum"),
    ],
)
def test_bad_arguments_are_named(command, message):
    name, *arguments = command.split()
    result = subprocess.run([program(name), *arguments], capture_output=True, text=True)
    assert result.returncode == 2
    assert message in result.stderr


@on_one_kernel
def test_the_peers_count_what_was_sent(guest):
    target = guest_target(guest)
    data, veth = target.scratch / "data", private_network(target)
    try:
        ring = Loop("uring_read", 100, [data, 64, 32]).measure(target, Variant.IO_URING)
        arguments = [program("xdp_counter.bpf"), 1472, "sum"]
        xdp = Loop("xdp_counter", 500, arguments, veth).measure(target, Variant.XDP)
        assert (ring.syscalls, xdp.syscalls) == (4, 0)
        target.run(f"printf '?' | dd of={data} bs=1 seek=640 conv=notrunc")
        with pytest.raises(WrongRun, match="wrong bytes at offset 640"):
            stock(target, "uring_read", data, 64, 32)
    finally:
        target.accelerate(True)
        target.tidy(f"rm -r {target.scratch}")


@on_one_kernel
@pytest.mark.soak
def test_the_raw_socket_counter_is_accelerated(guest):
    target = guest_target(guest)
    loop = Loop("raw_socket", 2000, [128, "sum"], private_network(target))
    sample = loop.measure(target, Variant.EAGER)
    target.accelerate(True)
    assert sample.syscalls >= 2000
    assert sample.bypassed >= 1800
