"""The wheel, the sdist, a git URL and the Debian package, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ub_daemon import __version__
from ub_daemon.module.kbuild import build_module
from ub_eval.lab.kernels import find_kernel

TOP = Path(__file__).parents[2]
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
BYPASSED = "/sys/kernel/ubypass/stats/bypassed"


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def scratch():
    """Unlike pytest's own folders, any user in a guest can read this one."""
    with tempfile.TemporaryDirectory(prefix="ubypass-install-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def repository(scratch):
    """The working tree, committed elsewhere, so that nothing is built in the checkout."""
    copy = scratch / "repository"
    litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "tests")
    shutil.copytree(TOP, copy, ignore=litter)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "--message=test"]):
        run(*git, *arguments)
    return copy


@pytest.fixture(scope="module")
def sources(scratch, repository):
    dist = scratch / "dist"
    run(sys.executable, "-m", "build", "--outdir", dist, repository)  # the wheel from the sdist
    (wheel,), (sdist,) = dist.glob("*.whl"), dist.glob("*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": f"git+file://{repository}"}


def files_under(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}


def test_the_wheel_holds_every_file(sources, repository, tmp_path):
    shutil.unpack_archive(sources["wheel"], tmp_path, "zip")
    for folder in ("lkm", "kernel-hooks", "workloads"):
        assert files_under(tmp_path / "ub_daemon/data" / folder) == files_under(repository / folder)
    for package in map(Path, ("daemon/ub_daemon", "eval/ub_eval", "translator/ub_translator")):
        assert files_under(repository / package) - files_under(tmp_path / package.name) == set()


@pytest.fixture(scope="module")
def install(scratch):
    """Gives the command. The libraries stay from one install to the next."""
    environment = scratch / "venv"
    run("/usr/bin/python3", "-m", "venv", environment)

    def replace_with(source):
        run(environment / "bin/pip", "uninstall", "--yes", "ubypass")
        run(environment / "bin/pip", "install", "--no-compile", source)
        return environment / "bin/ubypass"

    return replace_with


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_a_pip_install_works_elsewhere(kind, sources, install, tmp_path):
    ubypass = install(sources[kind])
    elsewhere = {"cwd": "/", "env": os.environ | {"XDG_CACHE_HOME": str(tmp_path)}}
    assert "verifier: accepted" in run(ubypass, "inspect", LIBC, "read", **elsewhere)
    assert "--kernel" in run(ubypass, "lab", "--help", **elsewhere)


@pytest.mark.soak
def test_an_installed_wheel_runs_the_lab(sources, install, guest_slot, drain):
    ubypass = install(sources["wheel"])
    guest_slot.empty()
    script = f"command -v ubypass; ubypass run --eager {drain}; cat {BYPASSED}"
    said = run(ubypass, "lab", "--", "sh", "-c", script, cwd="/", input="x" * 4000)
    used, bypassed = said.split()
    assert used == str(ubypass)
    assert int(bypassed) > 3800


@pytest.mark.parametrize("cache", [{}, {"XDG_CACHE_HOME": "/run/empty"}])
@pytest.mark.soak
def test_start_builds_the_module_or_finds_it_built(machine, cache):
    env = {"UBYPASS_MODULE": ""} | cache
    assert "preparing the module for Linux 6.1" in machine.ubypass("start", env=env, timeout=4800)
    machine.ubypass(f"run --eager {machine.drain}", input=bytes(4000))
    assert int(machine.shell(f"cat {BYPASSED}")) > 3800


@pytest.fixture(scope="module")
def packages(scratch):
    return run(TOP / "packaging/build", sys.executable, scratch).split()


@pytest.fixture(scope="module")
def unpacked(packages, scratch):
    for package in packages:
        run("dpkg-deb", "--extract", package, scratch / "unpacked")
    return scratch / "unpacked"


def units_folder(unpacked):
    """Debian 12's debhelper chooses /lib, and Debian 13's /usr/lib."""
    (folder,) = unpacked.glob("**/lib/systemd/system")
    return folder


def test_the_man_page_and_the_completion(unpacked):
    manual = run("man", "--local-file", unpacked / "usr/share/man/man1/ubypass.1.gz")
    assert "ubypass explain" in manual
    assert "EXIT STATUS" in manual

    def complete(*words):
        script = (
            f". {unpacked}/usr/share/bash-completion/completions/ubypass\n"
            f"COMP_WORDS=({' '.join(words)}); COMP_CWORD={len(words) - 1}\n"
            '_shtab_ubypass; echo "${COMPREPLY[@]}"'
        )
        return sorted(run("bash", "-c", script).split())

    assert complete("ubypass", "st") == ["start", "status", "stop"]
    assert complete("ubypass", "ev") == ["eval"]
    assert complete("ubypass", "start", "--deny-u") == ["--deny-user"]


def test_the_package_can_measure(unpacked, tmp_path):
    ubypass = unpacked / "usr/bin/ubypass"
    assert "--quick" in run(ubypass, "eval", "--help", cwd="/")
    assert (unpacked / "usr/lib/ubypass/ub_daemon/data/workloads/getppid_loop.c").is_file()
    # This environment's matplotlib stands in for Debian's, which the package recommends.
    results = TOP / "tests/eval/results-format-1.json"
    run(sys.executable, "-I", ubypass, "eval", "report", results, "--out", tmp_path, cwd="/")
    assert (tmp_path / "report.html").stat().st_size


def test_the_package_estimates_with_nothing_but_python(unpacked):
    estimate = ["/usr/bin/python3", "-BSm", "ub_daemon", "estimate", "--json", "--"]
    dd = ["/bin/dd", "if=/dev/zero", "of=/dev/null", "bs=64", "count=500000"]
    said = run(*estimate, *dd, cwd=unpacked / "usr/lib/ubypass", env={"PATH": "/none"})
    assert json.loads(said)["syscalls"] > 500_000


def test_the_unit_is_hardened(unpacked):
    unit = units_folder(unpacked) / "ubypass.service"
    run("systemd-analyze", "security", "--offline=true", "--threshold=35", unit)
    limits = {"CPUQuota=100%", "MemoryMax=2G", "OOMPolicy=continue"}
    assert limits <= set(unit.read_text().splitlines())


@pytest.mark.parametrize(
    ("release", "is_built"),
    [
        *((release, False) for release in ("5.15.0-1-amd64", "6.0.12")),
        *((release, True) for release in ("6.1.0-9-amd64", "6.18.2", "7.3.8+deb13-amd64", "10.0")),
    ],
)
def test_dkms_builds_from_linux_6_1_on(unpacked, release, is_built):
    script = '. "$0"; [[ $1 =~ $BUILD_EXCLUSIVE_KERNEL ]]'
    settings = unpacked / f"usr/src/ubypass-{__version__}/dkms.conf"
    assert subprocess.run(["bash", "-c", script, settings, release]).returncode == (not is_built)


def test_dkms_installs_every_module_that_is_built(unpacked):
    script = '. "$0"; for i in ${!DEST_MODULE_LOCATION[@]}; do echo ${BUILT_MODULE_NAME[i]}; done'
    named = run("bash", "-c", script, unpacked / f"usr/src/ubypass-{__version__}/dkms.conf")
    built = build_module(find_kernel("6.1").headers).parent.glob("*.ko")
    assert sorted(named.split()) == sorted(module.stem for module in built)


@pytest.mark.soak
def test_the_packaged_source_builds_as_dkms_builds_it(unpacked, tmp_path):
    """dkms itself is kept off this machine, where it would make a signing key."""
    kernel = find_kernel("6.1")
    work = shutil.copytree(unpacked / f"usr/src/ubypass-{__version__}", tmp_path / "build")
    command = ["make", "-j2", f"KERNELRELEASE={kernel.release}", "-C", kernel.headers, f"M={work}"]
    run(*command, env={"PATH": os.environ["PATH"]})
    assert run("/usr/sbin/modinfo", "--field=name", work / "ubypass.ko") == "ubypass\n"


def exercise_service(machine):
    started = machine.guest.run("systemctl start ubypass")
    assert started.returncode == 0, machine.shell("journalctl")
    daemon = int(machine.shell("systemctl show --value -p MainPID ubypass"))
    status = machine.shell(f"cat /proc/{daemon}/status")
    assert "Seccomp:\t2" in status
    assert "CapEff:\t00000000000c00e3" in status

    machine.ubypass(f"run --eager --user www-data {machine.drain}", input=bytes(4000))
    assert int(machine.shell(f"cat {BYPASSED}")) > 3800, machine.shell("journalctl -t ubypass")
    bypassed = int(machine.shell(f"cat {BYPASSED}"))
    machine.shell("systemctl restart ubypass")
    assert int(machine.shell(f"cat {BYPASSED}")) >= bypassed  # so the module has stayed
    machine.write("/etc/ubypass/ubypass.toml", "[metrics]\nport = 9464\n")
    machine.shell("systemctl reload ubypass")
    assert "ubypass_enabled 1" in machine.shell("busybox wget -qO- http://127.0.0.1:9464/metrics")
    machine.write("/etc/ubypass/ubypass.toml", "[metrics]\nprot = 9464\n")
    assert machine.guest.run("systemctl reload ubypass").returncode
    machine.wait_until("journalctl -t ubypass -p err | grep -q 'did you mean metrics.port'")


@pytest.mark.soak
def test_the_service_works_in_its_sandbox(unpacked, machine):
    """The files are put in place by hand, since dpkg and DKMS take minutes in the lab."""
    run(sys.executable, "-m", "compileall", unpacked / "usr/lib/ubypass")
    try:
        machine.shell(
            f"cd {unpacked}; cp -a usr/share/ubypass /etc; cp usr/bin/ubypass /usr/bin; "
            f"cp {units_folder(unpacked)}/*.service /lib/systemd/system; "
            "mkdir /usr/lib/ubypass; mount --bind usr/lib/ubypass /usr/lib/ubypass"
        )
        machine.start_systemd("ubypass*.service")  # its units inherit UBYPASS_MODULE
        exercise_service(machine)
        machine.shell("systemctl stop ubypass")
        machine.wait_until("[ ! -e /sys/kernel/ubypass ]")
    finally:
        machine.guest.kill()


@pytest.mark.soak
def test_the_package_installs_serves_and_goes(packages, machine):
    try:
        # An emulated compiler takes many minutes, so DKMS is told to copy the lab's build.
        built = Path(machine.guest.env.pop("UBYPASS_MODULE")).parent
        machine.write("/etc/dkms/ubypass.conf", f'MAKE[0]="cp {built}/*.ko ."\nCLEAN=true\n')
        machine.shell("mount -t tmpfs none /lib/modules/$(uname -r)/kernel")  # spares depmod
        machine.shell("rm -f /var/lib/man-db/auto-update")  # or all the host's pages are indexed
        machine.shell(f"dpkg --install {' '.join(packages)}", timeout=2400)
        assert f"ubypass/{__version__}" in machine.shell("dkms status")
        assert "verifier: accepted" in machine.shell(f"/usr/bin/ubypass inspect {LIBC} getppid")
        machine.start_systemd("ubypass*.service")
        exercise_service(machine)
        machine.shell("dpkg --purge ubypass ubypass-dkms", timeout=900)
        left = "/sys/kernel/ubypass /usr/lib/ubypass /usr/src/ubypass* /var/*/ubypass /etc/ubypass"
        assert machine.guest.run(f"ls -d {left}; dkms status; modinfo -n ubypass").stdout == ""
    finally:
        machine.guest.kill()
