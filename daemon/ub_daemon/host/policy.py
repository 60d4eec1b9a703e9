"""Decides which processes may be accelerated."""

import grp
import os
import pwd
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import NamedTuple

from ub_daemon.host import procfs

_NAME_LENGTH = 15  # the kernel cuts a process's name here
GROUP = "ubypass"
_SYSTEM_ACCOUNTS = range(1000)
_DYNAMIC_USERS = range(61184, 65520)  # systemd's, for services


class Identity(NamedTuple):
    """What the rules can ask of a process."""

    name: str
    executable: str
    uid: int
    cgroups: Sequence[str]
    pid: int = 0
    real_uid: int = 0
    gids: Sequence[int] = ()
    is_contained: bool = False  # it is in a PID namespace below this process's
    is_watched: bool = False  # a privileged `ubypass run` started it


def identify(tid: int) -> Identity:
    """Raises OSError if the thread has gone."""
    status = procfs.status(tid)
    pid, (real_uid, uid, *_) = int(status["Tgid"]), map(int, status["Uid"].split())
    return Identity(
        name=procfs.thread_stat(pid).name,
        executable=os.readlink(f"/proc/{tid}/exe").removesuffix(" (deleted)"),
        uid=uid,
        cgroups=list(procfs.cgroups(tid).values()),
        pid=pid,
        real_uid=real_uid,
        gids=[int(status["Gid"].split()[1]), *map(int, status["Groups"].split())],
        is_contained=len(status["NSpid"].split()) > 1,
    )


def _is_executable(pattern: str, process: Identity) -> bool:
    """Follows links: Debian's redis-server, for one, is a link to redis-check-rdb."""
    if pattern.startswith("/"):
        spellings = (pattern, os.path.realpath(pattern))
        return any(fnmatchcase(process.executable, spelling) for spelling in spellings)
    return (
        fnmatchcase(os.path.basename(process.executable), pattern)
        or fnmatchcase(process.name, pattern)
        or process.name == pattern[:_NAME_LENGTH]
    )


def _is_in_cgroup(pattern: str, process: Identity) -> bool:
    paths = [PurePosixPath(cgroup) for cgroup in process.cgroups]
    levels = [level for path in paths for level in (path, *path.parents)]
    return any(level.match(pattern) for level in levels)


def _is_member(process: Identity) -> bool:
    """One who has just been added counts without logging in again."""
    with suppress(KeyError):
        group = grp.getgrnam(GROUP)
        return (
            group.gr_gid in process.gids or pwd.getpwuid(process.real_uid).pw_name in group.gr_mem
        )
    return False


def _default_objection(process: Identity, starter: int | None) -> str | None:
    """Translated code runs in ring 0, so with no rule only those get there whom root trusts."""
    if process.is_watched:
        return None
    if process.is_contained:
        return (
            "it is in a container, and those are accelerated only by an allow rule, such as "
            "allow.cgroups, or with allow.everyone"
        )
    for uid in (process.real_uid, process.uid):
        is_trusted = uid in _SYSTEM_ACCOUNTS or uid in _DYNAMIC_USERS or uid == starter
        if not is_trusted and not _is_member(process):
            return (
                f"uid {uid} is no system account, and other users are accelerated only as members "
                f"of the group {GROUP}, by a rule such as allow.users, or with allow.everyone"
            )
    return None


class Rules(NamedTuple):
    executables: Sequence[str] = ()
    users: Sequence[int] = ()
    cgroups: Sequence[str] = ()

    def matches(self, process: Identity | None) -> Iterator[str]:
        """The rules that name the process, in words. Without one, all the rules."""
        for pattern in self.executables:
            if not process or _is_executable(pattern, process):
                yield f"executables has {pattern}"
        for uid in self.users:
            if not process or uid == process.uid:
                yield f"users has uid {uid}"
        for pattern in self.cgroups:
            if not process or _is_in_cgroup(pattern, process):
                yield f"cgroups has {pattern}"

    def match(self, process: Identity) -> str | None:
        """The first rule that names the process."""
        return next(self.matches(process), None)


class Policy(NamedTuple):
    allow: Rules = Rules()
    deny: Rules = Rules()
    everyone: bool = False
    starter: int | None = None  # the user who started the daemon through sudo

    @property
    def rules(self) -> list[str]:
        return self.matches(None)

    def matches(self, process: Identity | None) -> list[str]:
        return [
            *(f"allow.{rule}" for rule in self.allow.matches(process)),
            *(f"deny.{rule}" for rule in self.deny.matches(process)),
        ]

    def unmatched(self, matched_before: Sequence[str]) -> list[str]:
        """The rules that name no running process, and have named none before."""
        rules = [rule for rule in self.rules if rule not in matched_before]
        for pid in procfs.processes() if rules else ():
            with suppress(OSError):  # a kernel thread, or it has ended
                matches = self.matches(identify(pid))
                rules = [rule for rule in rules if rule not in matches]
        return rules

    def objection(self, process: Identity) -> str | None:
        """Why the process must be left alone, or None if it may be accelerated."""
        if rule := self.deny.match(process):
            return f"deny.{rule}"
        if any(self.allow):
            return None if self.allow.match(process) else "there are allow rules, and none names it"
        return None if self.everyone else _default_objection(process, self.starter)
