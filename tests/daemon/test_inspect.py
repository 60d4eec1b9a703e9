"""`ubypass inspect` on files, and the symbols behind it."""

import json
import random
import subprocess

import pytest

from ub_daemon import cli
from ub_daemon.commands import inspect
from ub_daemon.host.places import FileCode
from ub_daemon.module.verifier import Verdict

LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
SOURCE = r"""
asm(".text; .globl sample; .type sample, @function; sample:"
    "mov (%rdi), %rax; syscall; test %eax, %eax; jz 1f; cpuid; 1: ret; .size sample, . - sample");
int main(void) { return 0; }
"""


@pytest.fixture(params=["-pie", "-no-pie"])
def program(request, compile_c):
    return compile_c(SOURCE, request.param)


def address_of(program, name):
    lines = subprocess.check_output(["nm", program], text=True).splitlines()
    return next(int(line.split()[0], 16) for line in lines if line.endswith(f" {name}"))


def test_the_intermediate_form_after_each_pass(compile_c, ubypass):
    text = ubypass("inspect", compile_c(SOURCE, "-pie"), "sample", "--passes").stdout
    lowered, _, rest = text.partition("after indexes:\n")
    assert lowered.startswith("after lowering:\nblock0 at ") and "make the syscall" in lowered
    assert "pext rdi" not in lowered and "pext rdi" in rest.partition("after budget:")[0]


def test_a_function_beside_its_translation(program, ubypass):
    report = json.loads(ubypass("inspect", program, "sample", "--json").stdout)
    start = address_of(program, "sample")
    assert (report["entry"], report["accepted"]) == (start, True)
    assert report["unsupported"] == [start + 9]
    rows = {row["original"]: row["translated"] for row in report["instructions"]}
    assert "pext rdi, rdi, qword [frame.low_mask]" in rows["mov rax, qword [rdi]"]
    assert rows["syscall"][-2:] == ["jmp <make the syscall>", "int3"]
    assert rows["cpuid"][-2] == f"jmp <unsupported at {start + 9:#x}>"
    assert rows["ret"][-2] == "jmp <look up r11>"


def test_places_may_be_offsets_or_addresses(program, ubypass):
    by_offset = ubypass("inspect", program, "sample+0x5").stdout
    assert "sample+0x5 (program):" in by_offset
    assert by_offset.endswith("verifier: accepted\n")
    assert ubypass("inspect", program, hex(address_of(program, "sample") + 5)).stdout == by_offset


def test_a_refusal_is_shown(monkeypatch, capsys):
    monkeypatch.setattr(inspect, "verify", lambda image: Verdict("not confined", 16))
    assert cli.main(["inspect", LIBC, "getppid"]) == 3
    assert "verifier: refused at code+0x10: not confined" in capsys.readouterr().out


def test_a_sample_of_libc_is_listed_and_accepted(capsys, monkeypatch):
    libc = FileCode(inspect.Path(LIBC))
    monkeypatch.setattr(inspect, "_open_file", lambda name: libc)
    for _, function in random.Random(1).sample(list(libc.functions().values()), 60):
        assert cli.main(["inspect", LIBC, hex(function.address), "--traced"]) == 0, function
        assert f"{function.address:x}  " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([LIBC, "getpppid"], "did you mean getppid?"),
        ([LIBC], "name a function"),
        ([LIBC, "0x1"], "0x1 is not in executable code"),
        ([LIBC, "read+zz"], "not a hexadecimal number"),
        ([LIBC, "read", "--limit=0"], "--limit takes"),
        (["/etc/passwd", "main"], "not a valid ELF file"),
        (["/etc", "main"], "not a regular file"),
        (["/no/such", "main"], "/no/such: No such file"),
        (["99999999"], "there is no process 99999999"),
    ],
)
def test_mistakes(arguments, message, capsys):
    assert cli.main(["inspect", *arguments]) in (1, 2)
    assert message in capsys.readouterr().err


def test_damaged_files_give_a_listing_or_a_message(compile_c, tmp_path, capsys):
    whole = compile_c(SOURCE, "-pie").read_bytes()
    chance, statuses = random.Random(2), set()
    for _ in range(60):
        damaged = bytearray(whole)
        for _ in range(20):
            damaged[chance.randrange(-3000, 800)] = chance.randrange(256)
        (tmp_path / "damaged").write_bytes(damaged)
        statuses.add(cli.main(["inspect", str(tmp_path / "damaged"), "sample"]))
    assert statuses == {0, 1}
