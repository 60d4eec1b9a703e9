"""The Debian packages, built on each release and installed on a clean system of it."""

import os
import subprocess
import sys

import pytest
from roots import CLONE, SUITES, TOP, clean_root

from ub_daemon import __version__

pytestmark = pytest.mark.soak

RELEASE_0_2_0 = "881e171"
APT = "DEBIAN_FRONTEND=noninteractive apt-get -y --no-install-recommends"
SETTINGS = "/etc/ubypass/ubypass.toml"
ENABLED = "/etc/systemd/system/multi-user.target.wants/ubypass.service"


@pytest.fixture(scope="module", params=SUITES)
def suite(request):
    return request.param


@pytest.fixture(scope="module")
def builder(suite):
    with clean_root(suite) as root:
        root.shell("make deb")
        yield root


@pytest.fixture(scope="module")
def old_package(tmp_path_factory):
    tree = tmp_path_factory.mktemp("0.2.0")
    source = subprocess.check_output(["git", "archive", RELEASE_0_2_0], cwd=TOP)
    subprocess.run(["tar", "-x"], input=source, cwd=tree, check=True)
    env = os.environ | {"PYTHONPATH": "daemon:eval:translator"}
    subprocess.run([sys.executable, "packaging/build_deb.py"], cwd=tree, env=env, check=True)
    return (tree / "dist/ubypass_0.2.0_amd64.deb").read_bytes()


@pytest.fixture
def system(suite, builder):
    """With the packages in /tmp, and the headers that are the quickest to install."""
    with clean_root(suite) as root:
        root.shell("tar -x -C /tmp", input=builder.run("cd dist; tar -c *.deb").stdout)
        wanted = "linux-headers-cloud-amd64 tiny-initramfs"
        root.shell(f"rm -r {CLONE}; apt-get update; {APT} install {wanted}", "root")
        yield root


def assert_it_works(system):
    (status,) = system.shell("dkms status", "root").splitlines()
    assert status.startswith(f"ubypass/{__version__},") and status.endswith(": installed")
    built = system.shell("ls /lib/modules/*/updates/dkms").split()
    kernel = status.split(", ")[1]
    assert {"ubypass", "ubypass_noop"} <= {name.partition(".")[0] for name in built}
    assert system.shell(f"modinfo -k {kernel} -F version ubypass", "root").strip() == __version__
    libc = "/lib/x86_64-linux-gnu/libc.so.6"
    assert "verifier: accepted" in system.shell(f"ubypass inspect {libc} getppid")
    assert "--quick" in system.shell("ubypass eval --help")
    system.shell("getent group ubypass")


def assert_it_purges(system):
    system.shell(f"{APT} purge ubypass ubypass-dkms", "root")
    places = "/etc /usr /var/cache /var/lib"
    assert system.shell(f"find {places} -name '*ubypass*' ! -name '*.deb'", "root") == ""


def test_lintian_has_nothing_to_say(builder):
    builder.shell(f"{APT} install lintian", "root")
    assert builder.shell("lintian --fail-on error,warning dist/*.deb") == ""


def test_installing_enables_nothing_and_purging_leaves_nothing(system):
    system.shell(f"{APT} install /tmp/*.deb", "root")
    assert not [link for link in system.enabled_services() if "ubypass" in link]
    assert "[allow]" in system.shell(f"cat {SETTINGS}")
    assert_it_works(system)
    assert_it_purges(system)


def test_an_upgrade_asks_nothing_and_keeps_the_settings(system, old_package):
    system.shell("cat >/var/tmp/old.deb", input=old_package)
    system.shell(f"{APT} install /var/tmp/old.deb", "root")
    assert "ubypass/0.2.0" in system.shell("dkms status", "root")
    system.shell(f"echo 'level = \"debug\"' >>{SETTINGS}", "root")
    system.shell(f"mkdir -p {os.path.dirname(ENABLED)}", "root")
    system.shell(f"ln -s /lib/systemd/system/ubypass.service {ENABLED}", "root")
    settings = system.shell(f"cat {SETTINGS}")

    system.shell(f"{APT} install /tmp/*.deb", "root")
    assert system.shell(f"cat {SETTINGS}") == settings
    system.shell(f"[ -e {ENABLED} ] && [ ! -e /usr/src/ubypass-0.2.0 ]")
    assert_it_works(system)
    assert_it_purges(system)
