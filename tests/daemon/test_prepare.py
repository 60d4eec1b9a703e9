"""`ubypass prepare`, and the choice of code for a request in bulk. Neither needs the module."""

import json
import os
import subprocess
import sys
from contextlib import closing

import pytest
from elftools.elf.elffile import ELFFile

from ub_daemon.service.cache_folder import prepared_folder
from ub_daemon.worker.prepared import Prepared
from ub_daemon.worker.store import translator_version
from ub_translator.blocks import BlockReader
from ub_translator.guessing import likely_blocks
from ub_translator.pieces import assemble
from ub_translator.program import Program, Region

BASE = 0x7F1200000000


def prepare(cache, *arguments):
    command = [sys.executable, "-m", "ub_daemon", "prepare", f"--cache-directory={cache}"]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)


def test_a_file_with_systemtap_probes_is_read(compile_c, tmp_path):
    """Their notes have the type of a build ID. Debian's libstdc++ and Python carry them."""
    note = r".pushsection .note.stapsdt, \"\", @note; .long 8, 4, 3; .asciz \"stapsdt\"; .long 0"
    library = compile_c(f'asm("{note}; .popsection"); void f(void) {{}}', "-shared")
    assert prepare(tmp_path, library, "--no-libraries").returncode == 0


def test_every_function_gets_an_entry_wherever_the_file_is_mapped(compile_c, tmp_path):
    source = "".join(
        f"int f{n}(int x) {{ return x > {n} ? x * {n} : f{n}(x + 9) / 3; }}" for n in range(99)
    )
    library = compile_c(source, "-shared", "-fPIC")
    result = prepare(tmp_path, library, "--no-libraries", "--json")
    assert [file["file"] for file in json.loads(result.stdout)["files"]] == [str(library)]
    with library.open("rb") as file:
        elf = ELFFile(file)
        code = next(s for s in elf.iter_segments("PT_LOAD") if s["p_flags"] & 1)
        symbols = elf.get_section_by_name(".dynsym").iter_symbols()
        starts = [s["st_value"] - code["p_vaddr"] for s in symbols if s.name.startswith("f")]
    assert len(starts) == 99

    (stored,) = prepared_folder(tmp_path).iterdir()
    folder = os.open(stored.parent, os.O_RDONLY)
    region = Region(BASE, BASE + -(-code["p_memsz"] // 4096) * 4096)

    def opened(version):
        return closing(Prepared(folder, stored.name, version, region))

    with opened(translator_version()) as pieces:
        for address in (BASE + start for start in starts):
            assert address in pieces.load(pieces.start_of(address)).image.entries
    with opened(bytes(32)) as pieces:
        assert pieces.start_of(BASE + starts[0]) is None
    stored.write_bytes(stored.read_bytes()[:-50])
    with opened(translator_version()) as pieces:
        assert pieces.start_of(BASE + starts[0]) is None
    os.close(folder)


@pytest.mark.parametrize(
    ("file", "said"), [("/none", "no such file"), ("/etc", "not a file"), (__file__, "ELF")]
)
def test_a_wrong_file_is_named_before_any_work(tmp_path, file, said):
    result = prepare(tmp_path / "cache", "/bin/true", file)
    assert result.returncode == 1 and file in result.stderr and said in result.stderr
    assert not (tmp_path / "cache").exists()


def test_a_gap_behind_known_code_is_found_in_the_same_request():
    code = assemble("jmp known; int3; known: jmp gap; int3; gap: ret").ljust(64, b"\xcc")
    program = Program([Region(BASE, BASE + 64)], lambda at, size: code[at - BASE :][:size])
    blocks = likely_blocks(BlockReader(program), [BASE], [], {BASE + 3}, 100)
    assert [block.start - BASE for block in blocks] == [0, 6]


def test_a_block_is_kept_between_requests_only_while_its_bytes_are_the_same():
    def program(code):
        page = code.ljust(4096, b"\xc3")
        return Program([Region(BASE, BASE + 4096)], lambda at, size: page[at - BASE :][:size])

    reader = BlockReader(program(b"\x50"))
    first = reader.at(BASE)
    reader.go_on_with(program(b"\x50"))
    assert reader.at(BASE) is first
    reader.go_on_with(program(b"\x51"))
    assert reader.at(BASE).source == b"\x51\xc3"
