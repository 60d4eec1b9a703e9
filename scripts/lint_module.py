"""Runs checkpatch on the module's source and builds it with W=1 for each lab kernel."""

import subprocess
import sys
import tempfile
from pathlib import Path

from ub_daemon.cache import cache_folder, locked
from ub_daemon.errors import UserError
from ub_daemon.module.kbuild import build_module, build_one_file
from ub_daemon.sources import source_folder
from ub_eval.lab import debian
from ub_eval.lab.initramfs import STALE_BREAKPOINTS, STEADY_CLOCK
from ub_eval.lab.kernels import METAPACKAGES, find_kernel
from ub_eval.lab.tools import run_tool

LAB_MODULES = (STALE_BREAKPOINTS, STEADY_CLOCK)
SOURCE_PACKAGE = "linux-source-6.12"
CHECKPATCH_FILES = ("checkpatch.pl", "const_structs.checkpatch", "spelling.txt")
# What checkpatch misreads, by file. Any other finding fails.
_LIST_MACROS = ("COMPLEX_MACRO", "MACRO_ARG_UNUSED")  # a list declared once and expanded twice
EXTENSIONS = ("fastcall", "crossvm")
EXCUSED = {
    "lkm/base/format.h": _LIST_MACROS,
    "lkm/space/refusal.h": _LIST_MACROS,
    "lkm/space/refusal.c": _LIST_MACROS,
    "lkm/base/settings.h": (*_LIST_MACROS, "TRAILING_SEMICOLON"),
    "lkm/verifier/sequences.c": _LIST_MACROS,
    "lkm/base/settings.c": _LIST_MACROS,
    "lkm/base/stats.h": _LIST_MACROS,
    "lkm/base/stats.c": _LIST_MACROS,
    **{f"lkm/{one}/{name}": _LIST_MACROS for one in EXTENSIONS for name in ("stats.h", "main.c")},
    "lkm/chain/syscalls.c": ("BRACKET_SPACE", "ENOSYS"),  # array designators; a missing syscall
    "lkm/chain/chain.c": ("ENOSYS",),  # the value that syscall entry leaves in ax
    "lkm/code/run.h": ("SPACING",),  # assembler macros
    "lkm/chain/paused.h": ("SPACING",),
    "lkm/fastcall/function.h": ("SPACING",),
    "lkm/fastcall/api.h": ("CONST_STRUCT",),  # a member that registering fills in
    "lkm/fastcall/table.c": ("ENOSYS",),  # these two answer for syscalls that are not there
    "lkm/crossvm/send.c": ("ENOSYS",),
    "lkm/crossvm/calls.c": ("BRACKET_SPACE", "COMPLEX_MACRO"),  # rows of a table
    "lkm/crossvm/wire.h": ("PREFER_DEFINED_ATTRIBUTE_MACRO",),  # user space includes it
    "kernel-hooks/state.h": ("MACRO_ARG_UNUSED",),  # by the kernels that do not take it
    "kernel-hooks/side_doors.c": ("ENOSYS",),
    "kernel-hooks/mitigations.h": _LIST_MACROS,
    "kernel-hooks/mitigations.c": (*_LIST_MACROS, "SPACING"),  # __has_include
    "kernel-hooks/platform.c": ("LINUX_VERSION_CODE", "CONSTANT_COMPARISON"),  # no probe can tell
}


def fetch_checkpatch() -> Path:
    folder = cache_folder("tools") / "checkpatch"
    with locked(folder):
        if not folder.exists():
            print(f"lint: fetching checkpatch from {SOURCE_PACKAGE} (once)", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                root = Path(scratch, "root")
                debian.unpack("bookworm", [SOURCE_PACKAGE], root)
                members = [f"{SOURCE_PACKAGE}/scripts/{name}" for name in CHECKPATCH_FILES]
                run_tool("tar", "-xf", f"usr/src/{SOURCE_PACKAGE}.tar.xz", *members, cwd=root)
                (root / SOURCE_PACKAGE / "scripts").rename(folder)
    return folder / "checkpatch.pl"


def passes_checkpatch() -> bool:
    top = source_folder("lkm").parent
    files = sorted([*top.glob("lkm/**/*.[chS]"), *top.glob("kernel-hooks/**/*.[chS]")])
    names = [path.relative_to(top) for path in [*files, *LAB_MODULES]]
    options = ["--no-tree", "--terse", "--show-types", "--no-summary", "--file"]
    command = ["perl", fetch_checkpatch(), *options, *names]
    result = subprocess.run(
        command, cwd=top, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    )
    lines = result.stdout.splitlines()
    findings = [line for line in lines if not _is_excused(line)]
    for finding in findings:
        print(finding)
    return not findings and (result.returncode == 0 or bool(lines))


def _is_excused(finding: str) -> bool:
    return any(f":{kind}:" in finding for kind in EXCUSED.get(finding.partition(":")[0], ()))


def main() -> int:
    try:
        clean = passes_checkpatch()
        for series in METAPACKAGES:
            build_module(find_kernel(series).headers, strict=True)
            for source in LAB_MODULES:
                build_one_file(source, find_kernel(series).headers, strict=True)
    except UserError as error:
        print(f"lint: {error}", file=sys.stderr)
        return 1
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
