"""The README's commands, as a new user of each Debian release types them."""

import json
import platform
import re
import time

import pytest
from roots import SUITES, clean_root

pytestmark = pytest.mark.soak

ESTIMATE = ".venv/bin/ubypass estimate -- dd if=/dev/zero of=/dev/null bs=64 count=2000000"
HOST_SUITE = platform.freedesktop_os_release().get("VERSION_CODENAME")


@pytest.fixture
def root(suite):
    with clean_root(suite) as root:
        services = root.enabled_services()
        yield root
        assert root.enabled_services() == services
        root.shell("[ ! -e /usr/sbin/policy-rc.d ]")


@pytest.mark.parametrize("suite", SUITES)
def test_a_first_estimate_needs_only_python_and_the_rest_says_what_it_needs(root):
    before, start = root.installed(), time.monotonic()
    assert "syscalls" in root.shell(f"make setup >&2; {ESTIMATE} 2>&1")
    added = root.installed() - before
    print(f"{time.monotonic() - start:.0f} s and {len(added)} packages")
    assert not [name for name in added if re.match("qemu|gcc|bochs|nginx|redis", name)]

    assert b"setup-lab" in root.run(".venv/bin/ubypass lab -- true").stderr
    assert b"setup-eval" in root.run(".venv/bin/ubypass eval").stderr
    findings = json.loads(root.run(".venv/bin/ubypass doctor --json").stdout)["findings"]
    (headers,) = (finding for finding in findings if finding["check"] == "headers")
    (install,) = re.findall("`(sudo apt install .*?)`", headers["fix"])
    assert "Inst linux-headers-" in root.shell(f"{install} --simulate")


@pytest.mark.parametrize("suite", SUITES)
def test_the_demo(root):
    assert root.shell("make demo").count("bypassed [count]") == 3
    versions = "sh -c 'getconf GNU_LIBC_VERSION; python3 --version'"
    assert root.shell(f".venv/bin/ubypass lab -- {versions}") == root.shell(versions)


@pytest.mark.runs_all_tests
@pytest.mark.parametrize("suite", [suite for suite in SUITES if suite != HOST_SUITE])
def test_the_tests_pass_on_the_other_release(root):
    assert re.search(r"\b\d{3,} passed", root.shell("make test"))
