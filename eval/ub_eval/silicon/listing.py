"""The loaded images as assembly, with how often each instruction runs, found by single steps."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from iced_x86 import Decoder, Formatter, FormatterSyntax, Instruction

from ub_eval.silicon.breakdown import by_purpose
from ub_eval.silicon.layout import Mode
from ub_eval.silicon.snapshot import Snapshot
from ub_eval.silicon.subjects import Subject
from ub_translator.format import TARGET_INDIRECT, TARGET_POINT, TARGET_SYSCALL
from ub_translator.image import Image

_LONGEST_INSTRUCTION = 15
_PATHS_BETWEEN_STEPPED = (500, 1000)
_FORMATTER = Formatter(FormatterSyntax.INTEL)
_FORMATTER.hex_prefix, _FORMATTER.hex_suffix, _FORMATTER.uppercase_hex = "0x", "", False
_FORMATTER.branch_leading_zeros = _FORMATTER.show_branch_size = False
_FORMATTER.space_after_operand_separator = True


def assembly(instruction: Instruction) -> str:
    """Names the branch targets that lie outside an image."""
    target = instruction.near_branch_target - (1 << 64)
    if target < -(1 << 31):
        return _FORMATTER.format(instruction)
    names = {TARGET_SYSCALL: "syscall", TARGET_INDIRECT: "indirect"}
    name = names.get(target, f"point {TARGET_POINT - target}")
    return f"{_FORMATTER.format_mnemonic(instruction)} {name}"


def _count_steps(subject: Subject, mode: Mode) -> float:
    """Instructions in the average path. Few paths are stepped, or timers would run in most."""
    paths, control = subject.paths, subject.paths.process.control
    control.steps, gaps = 0, Random(0)
    for _ in range(subject.stepped_paths):
        paths.run(mode, gaps.randrange(*_PATHS_BETWEEN_STEPPED))
        control.step_limit = 1
        paths.run(mode, 1)
        control.step_limit = 0
    return int(control.steps) / subject.stepped_paths


def _lines(snapshot: Snapshot, image: Image, counts: Sequence[float]) -> Iterator[str]:
    origins: dict[int, list[int]] = {}
    for offset, ip in image.origins:
        origins.setdefault(offset, []).append(ip)
    for instruction in Decoder(64, image.code):
        offset = instruction.ip
        line = f"{counts[offset]:8.3f} {offset:6x}  {assembly(instruction):46}"
        for ip in origins.get(offset, ()):
            original = Decoder(64, snapshot.read(ip, _LONGEST_INSTRUCTION), ip=ip).decode()
            line += f" ; {assembly(original):38} {snapshot.place(ip)}"
        yield line.rstrip()


def counted_listing(subject: Subject) -> str:
    """Counts are for the average path of the stepped run. The optimised image comes last."""
    process, tiers = subject.paths.process, subject.paths.tiers
    path_count = subject.stepped_paths
    original, translated = (_count_steps(subject, mode) for mode in (Mode.NATIVE, Mode.TRANSLATED))
    purposes: Counter[str] = Counter()
    body = []
    for offset, image in tiers.images:
        counts = array("I")
        address = process.address("ub_step_counts") + offset * counts.itemsize
        counts.frombytes(process.read(address, len(image.code) * counts.itemsize))
        if any(counts):
            purposes += by_purpose(image, counts)
            body.append(
                f"\n# image of {len(image.code)} bytes: {sum(counts) / path_count:.1f} a path"
            )
            body += _lines(tiers.snapshot, image, [count / path_count for count in counts])
    heading = [
        f"# instructions a path: {original:.1f} original, {translated:.1f} translated",
        f"# (each side stepped through its own sample of {path_count} paths)",
        *(f"# {count / path_count:8.1f}  {name}" for name, count in purposes.most_common()),
    ]
    return "\n".join([*heading, *body, ""])
