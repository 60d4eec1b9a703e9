"""Building against Debian's kernels, whichever release this machine runs."""

import re
import subprocess
import sys

import pytest
from roots import TOP

from ub_daemon.module.kbuild import build_one_file
from ub_eval.lab.initramfs import STALE_BREAKPOINTS
from ub_eval.lab.kernels import METAPACKAGES, find_kernel


@pytest.mark.parametrize("series", METAPACKAGES)
def test_a_module_is_built_by_its_kernels_own_compiler(series):
    headers = find_kernel(series).headers
    (major,) = re.findall(r"CONFIG_GCC_VERSION=(\d+)\d{4}", (headers / ".config").read_text())
    module = build_one_file(STALE_BREAKPOINTS, headers, strict=True)
    assert f"GCC: (Debian {major}.".encode() in module.read_bytes()


@pytest.mark.soak
def test_the_module_builds_for_every_header_package():
    command = [sys.executable, TOP / "scripts/build_for_debian.py", "--all"]
    built = subprocess.check_output(command, text=True)
    assert "built for 6.1." in built and "+deb13-amd64" in built
