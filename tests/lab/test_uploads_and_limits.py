"""What the module does with bad uploads, a full arena and a full request queue."""

import random
import struct
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest
from elftools.elf.elffile import ELFFile
from in_guest import (
    SYSFS,
    build_caller,
    daemon_paused,
    has_ended,
    new_folder,
    run_watched,
    running,
    shell,
    space_of,
    stats,
    wait_for_calls,
    wait_until,
)

from ub_translator import format as fmt
from ub_translator.program import Program, Region
from ub_translator.tracing import translate

PAGE = 4096
UPLOAD = f"dd of={SYSFS}/images bs={PAGE} iflag=fullblock status=none"
MAX_UPLOADS = 32
MAX_REQUESTS, MAX_REQUESTS_PER_USER = 48, 8
one_kernel = pytest.mark.parametrize("guest", ["6.12"], indirect=True)


def image_for(program, space, size, salt=0):
    """A valid image of the program's first instructions, padded with code that never runs."""
    with program.open("rb") as file:
        elf = ELFFile(file)
        text = elf.get_section_by_name(".text")
        start, code, entry = text["sh_addr"], text.data(), elf["e_entry"]
    regions = [Region(start, start + len(code))]
    image = translate(Program(regions, lambda at, n: code[at - start :][:n]), entry, limit=1)
    padded, labels = image.code, list(image.labels)
    while len(padded) < size:
        labels.append((len(padded), 0, 0, 0))
        padded += struct.pack("<2sQ", b"\x48\xb8", salt) * 400  # mov rax, salt
        padded += struct.pack("<Bi", 0xE9, fmt.TARGET_INDIRECT - len(padded) - 5) + b"\xcc"
    return replace(image, code=padded, labels=labels).pack(space)


@contextmanager
def warm_process(guest, program, steps="cp", seconds=60):
    with running(guest, f"{program} {steps}", "eager") as pid:
        wait_for_calls(guest, pid, 500, seconds)
        yield pid


@pytest.fixture
def target(guest, compile_c):
    """A sleeping process, and a function that makes images of a few pages for it."""
    program = build_caller(compile_c)
    with warm_process(guest, program) as pid:
        space = space_of(guest, pid).id
        yield pid, lambda salt=0: image_for(program, space, 3 * PAGE, salt)


def wait_for_uploads(guest, count, seconds=5):
    wait_until(lambda: stats(guest)["uploads"] == count, f"{count} unfinished uploads", seconds)


def with_header(image, **changes):
    names = ["magic", "version", "flags", "size", "code_size", "space"]
    fields = list(fmt.HEADER.unpack_from(image))
    for name, value in changes.items():
        fields[names.index(name)] = value
    return fmt.HEADER.pack(*fields) + image[fmt.HEADER.size :]


def test_bad_images_are_refused_with_a_reason(guest, target):
    pid, make_image = target
    good = make_image()
    padding = b"\x48\xb8" + bytes(8)
    cases = [
        (random.Random(1).randbytes(3 * PAGE), "Invalid argument", "not an image"),
        (good[:20], "Invalid argument", "header"),
        (with_header(good, version=99), "Invalid argument", "version"),
        (with_header(good, size=fmt.MAX_IMAGE_SIZE + 1), "Invalid argument", "large"),
        (good + b"extra", "Invalid argument", "longer than its header"),
        (good.replace(padding * 2, padding + b"\xfa" * 10, 1), "Invalid argument", "code offset"),
        (with_header(good, space=1 << 60), "No such process", "no such address space"),
        (good[:-1] + bytes([good[-1] ^ 1]), "Stale file handle", "source"),
    ]
    images, refused = space_of(guest, pid).images, stats(guest)["images_refused"]
    for image, error, reason in cases:
        result = guest.run(f"{UPLOAD}; cat {SYSFS}/last_refusal", input=image)
        assert error in result.stderr and reason in result.stdout, result
    assert stats(guest)["images_refused"] == refused + len(cases) - 2  # the last two are sound
    assert space_of(guest, pid).images == images
    wait_for_uploads(guest, 0)

    shell(guest, UPLOAD, input=good)
    assert space_of(guest, pid).images == images + 1


def test_interleaved_uploads_do_not_mix(guest, target):
    pid, make_image = target
    folder, images = new_folder(guest), space_of(guest, pid).images
    for name, salt in (("a", 1), ("b", 2)):
        shell(guest, f"cat >{name}; mkfifo {name}.go", input=make_image(salt), cwd=folder)
    halves = f"head -c {PAGE} $name; read _ <$name.go; tail -c +{PAGE + 1} $name"
    shell(guest, f"for name in a b; do ({halves}) | {UPLOAD} & done >log 2>&1", cwd=folder)
    wait_for_uploads(guest, 2)

    intruder = guest.run(f"{UPLOAD} if=a skip=1 seek=1 conv=notrunc", cwd=folder)
    assert "Invalid argument" in intruder.stderr
    shell(guest, "echo >a.go; echo >b.go", cwd=folder)
    wait_for_uploads(guest, 0)
    assert shell(guest, "cat log", cwd=folder) == ""
    assert space_of(guest, pid).images == images + 2


def test_a_partial_upload_ends_with_its_writer(guest, target):
    pid, make_image = target
    images = space_of(guest, pid).images
    shell(guest, UPLOAD, input=make_image()[: 2 * PAGE])
    wait_for_uploads(guest, 0)
    assert space_of(guest, pid).images == images


@one_kernel
def test_stalled_uploads_are_bounded_and_expire(guest, target):
    _, make_image = target
    folder = new_folder(guest)
    shell(guest, "cat >start", input=make_image()[:PAGE], cwd=folder)
    script = f"""
import os, signal
page, (reader, writer) = open("start", "rb").read(), os.pipe()
for _ in range({MAX_UPLOADS + 1}):
    if os.fork() == 0:
        os.close(1), os.close(2), signal.alarm(20)
        try:
            os.write(os.open("{SYSFS}/images", os.O_WRONLY), page)
            os.write(writer, b"+")
        except OSError:
            os.write(writer, b"-")
        signal.pause()
    print(os.read(reader, 1).decode(), end="", flush=True)
"""
    taken = shell(guest, ["/usr/bin/python3", "-IS", "-c", script], cwd=folder)
    assert taken == "+" * MAX_UPLOADS + "-"
    # Sooner than the writers end.
    wait_for_uploads(guest, 0, seconds=14)
    shell(guest, UPLOAD, input=make_image())


@one_kernel
def test_a_full_arena_evicts_the_heaviest_user(guest, compile_c):
    program, size = build_caller(compile_c), fmt.MAX_CODE_SIZE - 0x4000
    with ExitStack() as stack:
        # The modest user's process is the least recently used of all.
        modest = stack.enter_context(warm_process(guest, program))
        hogs = [stack.enter_context(warm_process(guest, program, "1cp")) for _ in range(3)]
        before, modest_images = stats(guest), space_of(guest, modest).images

        def upload(hog, salt):
            return guest.run(UPLOAD, input=image_for(program, space_of(guest, hog).id, size, salt))

        # One process may hold half of the arena, and the image that crosses that line.
        results = [upload(hogs[0], salt) for salt in range(10)]
        assert [result.returncode for result in results] == [0] * 9 + [1]
        assert "No space left" in results[-1].stderr
        for salt in range(10, 17):
            assert upload(hogs[1 + salt % 2], salt).returncode == 0

        after = stats(guest)
        assert after["evictions"] > before["evictions"]
        assert after["arena_full"] > before["arena_full"]
        assert after["arena_used"] <= after["arena_size"]
        assert space_of(guest, hogs[0]).images == 0
        assert space_of(guest, modest).images == modest_images > 0
        assert run_watched(guest, f"{program} c").counts["bypassed"] >= 495
        log = "/run/ubypass/daemon.log"
        wait_until(lambda: "the arena was full" in shell(guest, f"cat {log}"), "a warning")


@one_kernel
def test_the_request_queue_is_bounded_for_each_user_and_for_all(guest, compile_c):
    program = build_caller(compile_c)
    log = new_folder(guest) / "log"

    def start_callers(command, *users):
        """One more for each user than the queue takes."""
        starts = [f"{command.format(user)} >>{log} 2>&1 & echo $!" for user in users]
        script = "\n".join([f"echo eager >{SYSFS}/watch", *starts * (MAX_REQUESTS_PER_USER + 1)])
        return shell(guest, script).split()

    def queued():
        requests = shell(guest, f"cat {SYSFS}/requests").splitlines()
        return Counter(request.split()[3] for request in requests)

    with daemon_paused(guest):
        dropped = stats(guest)["requests_dropped"]
        start_callers(f"({program} {{}}c; echo $?)", 1)
        wait_until(lambda: stats(guest)["requests_dropped"] > dropped, "a request to be dropped")
        assert queued()["60001"] == MAX_REQUESTS_PER_USER
        others = start_callers(f"{program} {{}}c", 2, 3, 4, 5, 6, 7)
        wait_until(lambda: queued().total() >= MAX_REQUESTS, "the queue to fill")
        time.sleep(0.5)
        assert queued().total() == MAX_REQUESTS
        assert max(queued().values()) <= MAX_REQUESTS_PER_USER
        shell(guest, f"kill -KILL {' '.join(others)}")
        wait_until(lambda: queued().total() <= 2 * MAX_REQUESTS_PER_USER, "the queue to shrink")

    successes = "0\n" * (MAX_REQUESTS_PER_USER + 1)
    wait_until(lambda: shell(guest, f"cat {log}") == successes, "the first user's programs to end")


def test_a_stalled_daemon_blocks_no_ordinary_program(guest, compile_c):
    with daemon_paused(guest), running(guest, f"{build_caller(compile_c)} e") as pid:
        wait_until(lambda: (space := space_of(guest, pid)) and space.pending, "a request")
        calls = wait_for_calls(guest, pid, 1)["syscalls"]
        wait_for_calls(guest, pid, calls + 5000)
        assert space_of(guest, pid).pending and not has_ended(guest, pid)
