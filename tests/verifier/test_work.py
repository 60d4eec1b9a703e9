"""Verification work grows with an image's size and no faster. It is counted, not timed."""

import subprocess
from pathlib import Path

import pytest
from image_builder import PROGRAM, build

from ub_daemon.module.verifier import SOURCES
from ub_daemon.sources import source_folder
from ub_translator import format as fmt

MOST_BLOCKS_PER_BYTE = 128


def repeated(text, size):
    """About `size` bytes of image: copies of the statements, each with a label and an exit."""
    unit = build(f"start: debt=0; {text}; jmp syscall")
    unit_size = len(unit.code) + fmt.LABEL.size * len(unit.labels)
    parts = build(".entry; jmp syscall")
    code = bytearray(parts.code)
    for _ in range(min(size // unit_size, fmt.MAX_CODE_SIZE // len(unit.code) - 1)):
        parts.labels += [(len(code) + offset, *facts) for offset, *facts in unit.labels]
        code += unit.code
        code[-5:-1] = (fmt.TARGET_SYSCALL - len(code) + 1).to_bytes(4, "little", signed=True)
    parts.code = bytes(code)
    return parts


def short_instructions(size):
    return repeated("clc;" * 500, size)


def branches(size):
    return repeated("je short next;" * 60 + "next:", size)


def labels(size):
    return repeated("".join(f"jmp short l{n}; l{n}: debt={2 + 2 * n};" for n in range(100)), size)


def traps_and_points(size):
    parts = repeated("mov ebx, 1;" + "mov [rbx], al;" * 60, size)
    parts.faults = [(PROGRAM, label[0], 0, 0) for label in parts.labels]
    return parts


def entries(size):
    parts = repeated(".entry", size)
    parts.entries = [
        (PROGRAM, label[0]) for label in parts.labels[:: len(parts.labels) // fmt.MAX_ENTRIES + 6]
    ]
    return parts


@pytest.fixture(scope="module")
def blocks_per_byte(compile_c):
    folder = source_folder("lkm") / "verifier"
    sources = [str(folder / name) for name in SOURCES]
    main = Path(__file__).with_name("count_work.c")
    program = compile_c(main, *sources, f"-I{folder}", "-fsanitize-coverage=trace-pc")

    def count(parts):
        image = parts.pack()
        result = subprocess.run([program], input=image, capture_output=True)
        assert result.returncode == 0, result.stderr
        return int(result.stdout) / len(image)

    return count


@pytest.mark.parametrize("shape", [short_instructions, branches, labels, traps_and_points, entries])
def test_work_is_linear(blocks_per_byte, shape):
    small, large = (blocks_per_byte(shape(size)) for size in (1 << 14, 4_000_000))
    print(f"{small:.1f} and {large:.1f} blocks a byte")
    assert 1 < large < MOST_BLOCKS_PER_BYTE
    assert large < 1.5 * small  # a branch finds its label by bisection: 19 steps at most
