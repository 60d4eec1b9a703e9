"""Each rule of docs/image-format.md, by example. A refusal for the wrong reason fails."""

import re
from dataclasses import replace

import pytest
from image_builder import PROGRAM, build, build_body
from verifier_cases import CASES

from ub_daemon.module.verifier import SOURCES, LinkKind, verify
from ub_daemon.sources import source_folder
from ub_translator import format as fmt

LIMIT = 1 << fmt.ADDRESS_BITS
GOOD = build_body("mov ebx, 1; next: small=rbx; mov rax, [rbx]")
END = len(GOOD.code)


def spoilt(**sections):
    return replace(GOOD, **sections).pack()


def with_byte_set(offset):
    image = bytearray(GOOD.pack())
    image[offset] = 1
    return bytes(image)


ENTRIES_END = fmt.HEADER.size + fmt.ENTRY.size
SOURCES_END = ENTRIES_END + 2 * fmt.POINT.size + fmt.SOURCE.size
BAD_TABLES = [
    ("header is cut short", b""),
    ("header is cut short", GOOD.pack()[: fmt.HEADER.size - 1]),
    ("not an image", GOOD.pack(magic=0x464C457F)),
    ("unknown image version", GOOD.pack(version=fmt.IMAGE_VERSION + 1)),
    ("unknown image flag", GOOD.pack(flags=2)),
    ("image is too large", GOOD.pack(size=fmt.MAX_IMAGE_SIZE + 1)),
    ("code size is out of range", spoilt(code=b"")),
    ("code size is out of range", GOOD.pack(code_size=fmt.MAX_CODE_SIZE + 1)),
    ("entry count is out of range", spoilt(entries=[])),
    ("entry count is out of range", GOOD.pack(entry_count=fmt.MAX_ENTRIES + 1)),
    ("too many points", GOOD.pack(point_count=fmt.MAX_POINTS + 1)),
    ("more fault points than points", GOOD.pack(fault_count=3)),
    ("sections do not add up to the size", GOOD.pack(source_size=3)),
    # These two add up in 32 bits.
    ("sections do not add up to the size", GOOD.pack(source_count=1 + (1 << 28))),
    ("sections do not add up to the size", GOOD.pack(label_count=2 + (1 << 30))),
    ("size differs from the header's", GOOD.pack()[:-1]),
    ("size differs from the header's", GOOD.pack() + b"\0"),
    ("reserved field is set", with_byte_set(ENTRIES_END - 1)),
    ("reserved field is set", with_byte_set(SOURCES_END - 1)),
    ("reserved field is set", with_byte_set(SOURCES_END + fmt.LABEL.size - 1)),
    ("entry address is out of range", spoilt(entries=[(LIMIT, 0)])),
    ("entry is outside the code", spoilt(entries=[(PROGRAM, END)])),
    ("entry is not a label", spoilt(entries=[(PROGRAM, 0), (PROGRAM + 1, 7)])),
    ("point address is out of range", spoilt(exits=[(LIMIT, 0, 0, 0)])),
    ("point is outside the code", spoilt(faults=[(PROGRAM, END, 0, 0)])),
    (
        "point has a reason that only the module may give",
        spoilt(exits=[(PROGRAM, 0, 0, fmt.ExitReason.MISSING + 1)]),
    ),
    ("fault points are not sorted", spoilt(faults=[(PROGRAM, 1, 0, 0), (PROGRAM, 0, 0, 0)])),
    ("no fault point covers a trap", spoilt(faults=[])),
    ("no fault point covers a trap", spoilt(faults=[(PROGRAM, 9, 0, 0)])),
    ("source is empty", spoilt(sources=[(PROGRAM, 2), (PROGRAM + 2, 0)])),
    ("source address is out of range", spoilt(sources=[(LIMIT - 1, 2)])),
    ("source address is out of range", spoilt(sources=[((1 << 64) - 1, 2)])),
    ("sources overlap or are not sorted", spoilt(sources=[(PROGRAM, 1), (PROGRAM, 1)])),
    ("sources do not add up to their bytes", spoilt(sources=[(PROGRAM, 1)])),
    ("sources do not add up to their bytes", spoilt(sources=[(0, 3), (4, 0xFFFFFFFF)])),
    ("label is outside the code", spoilt(labels=[*GOOD.labels, (END, 0, 0, 0)])),
    ("labels are not sorted", spoilt(labels=GOOD.labels[::-1])),
    ("labels are not sorted", spoilt(labels=[GOOD.labels[0], *GOOD.labels])),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.place)
def test_code(case):
    assert verify(case.image()).refusal == case.refusal, case.assembly


@pytest.mark.parametrize(("refusal", "image"), BAD_TABLES, ids=[row[0] for row in BAD_TABLES])
def test_bad_table(refusal, image):
    assert verify(image).refusal == refusal


def test_tables_at_their_limits():
    last = LIMIT - 1
    image = spoilt(
        entries=[(last, 0)] * fmt.MAX_ENTRIES,
        faults=[(last, 8, -8, 0)] * (fmt.MAX_POINTS - 1),
        exits=[(last, END - 1, 8, fmt.ExitReason.MISSING)],
        sources=[(last - 1, 1), (last, 1)],
    )
    assert verify(image).refusal is None


def test_every_refusal_has_a_case():
    text = "".join((source_folder("lkm") / "verifier" / name).read_text() for name in SOURCES)
    text = re.sub(r"(?m)^(#include|_Static_assert).*", "", text)
    tested = {case.refusal for case in CASES} | {refusal for refusal, _ in BAD_TABLES}
    assert set(re.findall(r'"(.*?)"', text)) - tested == {"unknown sequence"}  # unreachable


def test_credit_is_bounded():
    def refusal(steps):
        walk = "sub rbx, 2048;" * steps  # 519 of debt each
        text = f".confine rbx; .charge 2*MAX_DEBT point1; .charge 2*MAX_DEBT point1; {walk}"
        return verify(build_body(text).pack()).refusal

    assert (refusal(15), refusal(16)) == (None, "too much debt")


def test_a_refusal_names_the_instruction():
    assert verify(build_body("clc; clc; mov rax, [rbx]").pack()).offset == 5


def test_links():
    parts = build(
        """
        .entry
        .confine rbx
        mov rax, [rbx]; lea rax, [rbx+8]; mov [rsp], rax
        div rcx; pxor xmm0, xmm0; popcnt eax, eax; shlx eax, eax, eax
        je point3; je indirect; .charge 9 point3; jmp syscall
        """
    )
    parts.faults = [(PROGRAM, offset, 0, 0) for offset in (3, 24, 36)]
    links = verify(parts.pack()).links
    assert tuple(link[:3] for link in links) == (
        (10, LinkKind.FAULT, 0),
        (13, LinkKind.PROBE, 0),
        (24, LinkKind.FAULT, 1),
        (35, LinkKind.FAULT, 1),
        (38, LinkKind.FAULT, 2),
        (42, LinkKind.FAULT, 2),
        (53, LinkKind.POINT, 3),
        (59, LinkKind.INDIRECT, 0),
        (69, LinkKind.CHARGE, 1 << 0 | 1 << 3 | 1 << 11),
        (71, LinkKind.POINT, 3),
        (76, LinkKind.SYSCALL, 0),
    )


@pytest.mark.parametrize("target", ["indirect", "point1"])
@pytest.mark.parametrize(("padding", "steps"), [(15, 1), (16, 2)])
def test_a_branch_that_leaves_owes_its_debt_rounded_up(target, padding, steps):
    """The entry has 3 bytes and the branch 6, and the division counts as 8. A step is 32."""
    parts = build(f".entry; div rcx; {'clc; ' * padding}je {target}; jmp syscall")
    parts.faults = [(PROGRAM, 0, 0, 0)]
    assert verify(parts.pack()).links[1].debt_steps == steps
