"""Prepares ubypass on the host for use in the guest, where all work is far slower."""

import os
import sys
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from ub_daemon.module.kbuild import BuildError, build_module
from ub_eval.lab.config import LabConfig
from ub_eval.lab.kernels import Kernel
from ub_eval.lab.tools import SYSTEM_PATH

_PACKAGES = ("ub_translator", "ub_daemon", "ub_eval")
_INHERITED = ("HOME", "TERM", "XDG_CACHE_HOME")


def package_folders() -> Iterator[Path]:
    for package in _PACKAGES:
        spec = find_spec(package)
        assert spec and spec.submodule_search_locations
        yield from map(Path, spec.submodule_search_locations)


def guest_environment(kernel: Kernel, config: LabConfig) -> dict[str, str]:
    """Builds the module. Little else is inherited, so that runs are repeatable."""
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    folders = [sysconfig.get_path("scripts"), *SYSTEM_PATH.split(":"), *os.get_exec_path()]
    env |= {"PATH": ":".join(dict.fromkeys(folders)), "LANG": "C.UTF-8", "USER": "root"}
    try:
        env["UBYPASS_MODULE"] = str(build_module(kernel.headers))
    except BuildError:
        if config.start:
            raise
        print("ubypass: the module does not build, so UBYPASS_MODULE is unset", file=sys.stderr)
    return env
