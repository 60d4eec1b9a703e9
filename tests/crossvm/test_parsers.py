"""What each side makes of the other's bytes, and the layout that both must agree on."""

import ctypes
import posixpath
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from ub_daemon.crossvm import wire
from ub_daemon.sources import source_folder

LKM = source_folder("lkm")
PLANTED = {
    "a long buffer": ("calls.c", "request->arguments[i + 1] > UB_DATA_SIZE", "0"),
    "a long reply": ("calls.c", "(__u64)result > room", "0"),
    "a restart": ("calls.c", "result >= -UB_MOST_ERRNO", "1"),
    "the stand-in's own descriptor": ("serving.h", ">= UB_FIRST_DESCRIPTOR", ">= 0"),
    "a path in its own /proc": ("serving.h", "ub_count_paths(own->call) == 1", "1"),
}


def fuzz(folder, inputs, bug=None):
    for name in ("crossvm", "base"):
        shutil.copytree(LKM / name, folder / name)
    shutil.copy(Path(wire.__file__).with_name("serving.h"), folder)
    if bug:
        file = next(folder.rglob(bug[0]))
        assert file.read_text().count(bug[1]) == 1
        file.write_text(file.read_text().replace(*bug[1:]))
    warnings = ["-w"] if bug else ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]
    checks = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    sources = [Path(__file__).with_name("fuzz_target.c"), "crossvm/calls.c", "crossvm/paths.c"]
    subprocess.run(["clang", "-O1", "-I.", *warnings, *checks, *sources], cwd=folder, check=True)
    options = [f"-runs={inputs}", "-seed=1", "-max_len=96", "-len_control=0", "-verbosity=0"]
    # ASan of this age can collide with a randomised address space.
    command = ["setarch", "-R", "./a.out", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, errors="replace")


@pytest.mark.parametrize("inputs", [300_000, pytest.param(10**7, marks=pytest.mark.soak)])
def test_no_bytes_get_past_either_parser(tmp_path, inputs):
    result = fuzz(tmp_path, inputs)
    assert result.returncode == 0, result.stderr[-3000:]
    assert min(map(int, result.stdout.split())) > inputs / 50


@pytest.mark.parametrize("bug", PLANTED)
def test_the_fuzzer_finds_a_planted_bug(tmp_path, bug):
    assert "Assertion" in fuzz(tmp_path, 300_000, PLANTED[bug]).stderr


def test_paths_are_read_as_python_reads_them(compile_c):
    library = ctypes.CDLL(compile_c(LKM / "crossvm/paths.c", "-shared", "-fPIC"))
    library.ub_path_matches.restype = ctypes.c_bool
    choose = random.Random(1).choices
    for _ in range(3000):
        path = "/" + "/".join(choose(["a", "ab", "b", ".", "..", "...", ""], k=5))
        expected = posixpath.normpath("/" + path.lstrip("/")).rstrip("/")
        text = ctypes.create_string_buffer(path.encode())
        library.ub_path_normalise(text)
        assert text.value.decode() == expected
        is_under = f"{expected}/".startswith(("/a/", "/b/a/"))
        assert library.ub_path_matches(text, b"/a\0/b/a", 2) == is_under


@pytest.mark.parametrize(
    ("path", "descriptor", "rest"),
    [
        (b"/proc/self/fd/12", 12, None),
        (b"//proc/thread-self//fd/0//a/../b", 0, b"a/../b"),
        (b"/dev/fd/3/", 3, b""),
        (b"/dev/stderr", 2, None),
        (b"/proc/self/cwd/a", -100, b"a"),
        *((path, -1, None) for path in (b"/dev/fd/", b"/dev/fd/03", b"/dev/fd/3x", b"dev/fd/3")),
        *((path, -1, None) for path in (b"/dev/fd/4294967299", b"/proc/self/fdinfo/3", b"/", b"")),
    ],
)
def test_a_process_s_own_links_are_recognised(compile_c, path, descriptor, rest):
    library = ctypes.CDLL(compile_c(LKM / "crossvm/paths.c", "-shared", "-fPIC"))
    found = ctypes.c_char_p()
    assert (library.ub_path_own_link(path, ctypes.byref(found)), found.value) == (descriptor, rest)


def test_python_has_the_layout_of_the_header(compile_c):
    names = ["CHANNELS", "SESSIONS", "OFFERS"]
    names += [name for name in vars(wire) if name.endswith("_SIZE") or name.startswith("CROSSVM_")]
    expected = {f"UB_{name}": getattr(wire, name) for name in names} | {
        "sizeof(struct ub_crossvm_attach)": wire.ATTACH.size,
        "offsetof(struct ub_session_block, epoch)": wire.EPOCH_AT,
        "offsetof(struct ub_session_block, judged)": wire.JUDGED_AT,
        "offsetof(struct ub_session_block, refusal)": wire.REFUSAL_AT,
    }
    prints = "".join(f'printf("%ld\\n", (long){name});' for name in expected)
    headers = ("<stddef.h>", "<stdio.h>", f'"{LKM}/crossvm/wire.h"')
    source = "".join(f"#include {name}\n" for name in headers) + f"int main(void) {{{prints}}}"
    assert list(map(int, subprocess.check_output(compile_c(source)).split())) == [
        *expected.values()
    ]
