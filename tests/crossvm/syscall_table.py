"""Finds the syscalls that take a descriptor or a string, by the guest kernel's own account."""

import re
from collections import defaultdict
from pathlib import Path

from in_guest import shell

MANUAL = Path(__file__).parents[2] / "docs/crossvm.md"
_AT_FDCWD = "-100"
_TRACED_AS = {"sendfile64": "sendfile", "umount": "umount2"}
_DESCRIPTOR = re.compile(r"(?!nfds$|max_fd$)(\w*fd|fd_\w+|fd(in|out)|fildes|mqdes)$")
_FOLDER = re.compile(r"(?!pidfd|oldfd)\w*(dfd|dirfd)$")
_STRING = re.compile(r"(const )?char \*$")
# Where zeroes would ask for something that never concerns the file.
_SET = {
    "fcntl": {1: "3"},  # F_GETFL
    "mmap": {1: "4096", 2: "1", 3: "2"},
    "close_range": {1: "-1"},
}


def _parameters(guest):
    formats = "cd /sys/kernel/tracing/events/syscalls; grep field: sys_enter_*/format"
    found = defaultdict(list)
    pattern = r"sys_enter_(\w+)/format:\s*field:(.*?) ?(\w+);\s*offset:(\d+)"
    for name, kind, parameter, offset in re.findall(pattern, shell(guest, formats)):
        name = _TRACED_AS.get(name, re.sub(r"^new(?!fstatat)", "", name))
        if int(offset) >= 16:
            found[name].append((kind, parameter))
    return found


def _numbers(guest):
    header = guest.kernel.headers / "arch/x86/include/generated/uapi/asm/unistd_64.h"
    return dict(re.findall(r"#define __NR_(\w+) (\d+)", header.read_text()))


def _role(kind, parameter):
    if "*" not in kind and _DESCRIPTOR.match(parameter):
        return "folder" if _FOLDER.match(parameter) else "file"
    return "string" if _STRING.match(kind) and not re.search("buf|addr", parameter) else None


def trials(guest):
    """Each syscall's lines for probe.c: one for each descriptor, and one for its strings."""
    numbers = _numbers(guest)
    for name, parameters in _parameters(guest).items():
        roles = [_role(*parameter) for parameter in parameters]
        plain = {"folder": _AT_FDCWD, "file": "here", "string": "name", None: "0"}
        base = [_SET.get(name, {}).get(i, plain[role]) for i, role in enumerate(roles)]
        changes = [{i: role} for i, role in enumerate(roles) if role in ("file", "folder")]
        # Beside a descriptor, a string is mostly an attribute's name or some options.
        if "string" in roles and ("file" not in roles or "pathname" in dict(parameters).values()):
            changes.append({i: "path" for i, role in enumerate(roles) if role == "string"})
        for change in changes:
            yield name, " ".join([numbers[name], *(change.get(i, w) for i, w in enumerate(base))])


def documented(heading):
    """The syscalls that the manual names in one section."""
    section = MANUAL.read_text().partition(f"### {heading}\n")[2].partition("\n#")[0]
    return set(re.findall(r"`([a-z_0-9]+)`", section))
