"""The doctor's findings, on made-up machines."""

import gzip
import json
import re
import subprocess
from argparse import Namespace

import pytest

from ub_daemon.commands import doctor
from ub_daemon.commands.doctor import outlook
from ub_daemon.host.checks import Host, check_platform, examine
from ub_daemon.sources import source_folder

RELEASE = "6.1.0-40-amd64"
BUILD = f"lib/modules/{RELEASE}/build"
OPTIONS = "".join(
    f"CONFIG_{name}=y\n"
    for name in (
        *("MODULES", "MODULE_UNLOAD", "KALLSYMS", "KPROBES", "MMU_NOTIFIER", "SECURITY"),
        "DYNAMIC_FTRACE_WITH_DIRECT_CALLS",
    )
)
FLAGS = "lm bmi1 bmi2 movbe lahf_lm"
TRACED = "sys/kernel/tracing/enabled_functions"
SRSO = "sys/devices/system/cpu/vulnerabilities/spec_rstack_overflow"
LOCKDOWN = "sys/kernel/security/lockdown"


def cpu(flags=FLAGS, vendor="GenuineIntel", family=6, model="A CPU"):
    text = f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel name\t: {model}\nflags\t: {flags}"
    return {"proc/cpuinfo": text}


HEALTHY = cpu() | {
    "proc/kallsyms": "0000000000000000 T x64_sys_call\n0000000000000000 T other\n",
    f"boot/config-{RELEASE}": OPTIONS,
    f"{BUILD}/Module.symvers": "",
    LOCKDOWN: "[none] integrity confidentiality",
    TRACED: "x64_sys_call (1)      \ttramp: 0xffffffffc0000000\n",
}


@pytest.fixture
def machine(tmp_path):
    def make(changes, release=RELEASE):
        for name, text in (HEALTHY | changes).items():
            if text is not None:
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return Host(tmp_path, release)

    return make


def complaints(host, prebuilt=None):
    return [finding for finding in examine(host, prebuilt) if finding.level != "ok"]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        cpu(vendor="AuthenticAMD", family=25),
        cpu(f"{FLAGS} sev sev_es"),  # a host of confidential guests is not one
        {f"boot/config-{RELEASE}": None, "proc/config.gz": gzip.compress(OPTIONS.encode())},
    ],
)
def test_a_healthy_machine(machine, changes):
    assert complaints(machine(changes)) == []


@pytest.mark.parametrize(
    ("changes", "level", "words"),
    [
        (cpu("lm bmi1 movbe lahf_lm"), "problem", "lacks BMI2"),
        (cpu(vendor="AuthenticAMD", family=23), "warning", "slow pext"),
        (cpu(f"{FLAGS} hypervisor tdx_guest"), "problem", "confidential"),
        (cpu(f"{FLAGS} fred"), "problem", "fred=off"),
        ({"sys/hypervisor/guest_type": "PV\n"}, "problem", "Xen PV"),
        (
            {"sys/devices/system/cpu/vulnerabilities/retbleed": "Mitigation: Stuffing"},
            "problem",
            "retbleed=stuff",
        ),
        ({SRSO: "Mitigation: IBPB on VMEXIT only"}, "problem", "--accept-srso"),
        ({SRSO: "Mitigation: IBPB on context switch"}, "problem", "--accept-srso"),
        (
            {
                SRSO: "Mitigation: Reduced Speculation",
                "sys/module/ubypass/parameters/accept_srso": "Y",
            },
            "warning",
            "Safe RET",
        ),
        ({f"boot/config-{RELEASE}": f"{OPTIONS}CONFIG_PREEMPT_RT=y"}, "problem", "PREEMPT_RT"),
        ({f"{BUILD}/include/linux/ftrace.h": ""}, "problem", "too old"),
        ({"proc/sys/kernel/yama/ptrace_scope": "3"}, "problem", "Yama"),
        ({"proc/kallsyms": "0 T do_syscall_64\n"}, "problem", "no x64_sys_call"),
        (
            {f"boot/config-{RELEASE}": OPTIONS.replace("CONFIG_KPROBES=y", "")},
            "problem",
            "lacks CONFIG_KPROBES",
        ),
        ({f"{BUILD}/Module.symvers": None}, "problem", f"the headers of Linux {RELEASE}"),
        ({LOCKDOWN: "none [integrity] confidentiality"}, "problem", "signed"),
        ({LOCKDOWN: "none integrity [confidentiality]"}, "problem", "kprobes"),
        ({"sys/module/module/parameters/sig_enforce": "Y\n"}, "problem", "signed"),
        ({"proc/sys/kernel/modules_disabled": "1\n"}, "problem", "disabled"),
        ({"proc/sys/kernel/ftrace_enabled": "0\n"}, "problem", "echo 1 >/proc/sys/kernel/ftrace"),
        ({TRACED: "x64_sys_call (1) R   D\ttramp: x\n\tdirect-->bpf\n"}, "problem", "BPF"),
        ({TRACED: "a (1)\nx64_sys_call (1) R I      M\n"}, "problem", "livepatch"),
    ],
)
def test_each_fault_is_found_alone_and_has_a_fix(machine, changes, level, words):
    (finding,) = complaints(machine(changes))
    assert finding.level == level
    assert finding.fix
    assert words in f"{finding.detail} {finding.fix}"


@pytest.mark.parametrize(
    ("is_root", "files", "fix"),
    [
        (False, {}, "as root"),
        (True, {}, "a kernel with tracefs"),
        (True, {"sys/kernel/tracing/mount point": ""}, "mount -t tracefs"),
        (True, {"sys/kernel/tracing/trace": ""}, "lockdown"),
    ],
)
def test_root_is_never_told_to_be_root(machine, is_root, files, fix):
    host = machine({TRACED: None} | files)
    host.is_root = is_root
    (finding,) = complaints(host)
    assert fix in finding.fix
    assert ("root" in finding.fix) != is_root


def apt_offering(*packages):
    stanza = "Package: {}\nVersion: 1\nArchitecture: amd64\nFilename: a.deb\nSize: 1\n\n"
    return {
        "etc/apt/sources.list": "deb [trusted=yes] file:/archive ./\n",
        "var/lib/apt/lists/_archive_._Packages": "".join(map(stanza.format, packages)),
        "var/lib/dpkg/status": "",
        "var/cache/apt/archives/partial/.keep": "",
        "usr/bin/sudo": "",
    }


@pytest.mark.parametrize(
    ("offered", "commands"),
    [
        ([f"linux-headers-{RELEASE}"], [f"sudo apt install linux-headers-{RELEASE}"]),
        (
            ["linux-image-amd64", "linux-headers-amd64", f"linux-headers-{RELEASE}-other"],
            ["sudo apt install linux-image-amd64 linux-headers-amd64"],
        ),
        (["linux-headers-amd64"], []),
        ([], []),
    ],
)
def test_only_headers_that_apt_offers_are_named(machine, offered, commands):
    host = machine({f"{BUILD}/Module.symvers": None} | apt_offering(*offered))
    host.is_root = False
    (finding,) = complaints(host)
    assert re.findall("`(.*?)`", finding.fix) == commands


@pytest.mark.parametrize("has_grub", [True, False])
def test_the_way_out_of_fred_suits_the_boot_loader(machine, has_grub):
    grub = {"etc/default/grub": "", "usr/sbin/update-grub": ""} if has_grub else {}
    (finding,) = complaints(machine(cpu(f"{FLAGS} fred") | grub))
    assert "fred=off" in finding.fix and "reboot" in finding.fix
    assert ("update-grub" in finding.fix) == has_grub


def test_zen_5_is_not_told_to_flush_at_every_entry_and_gets_a_command_that_exists(machine):
    host = machine({SRSO: "Mitigation: IBPB on VMEXIT only"})
    host.is_root = True
    (finding,) = complaints(host)
    assert "ibpb" not in finding.fix.lower()
    command = re.findall("`(.*?)`", finding.fix)[-1]
    subprocess.run(f"{command} --help", shell=True, env={"PATH": "/none"}, check=True)


def test_no_gain_is_promised_where_it_cannot_run(machine, monkeypatch, capsys):
    monkeypatch.setattr(doctor, "Host", lambda: machine(cpu("lm")))
    monkeypatch.setattr(doctor, "measure_transition_ns", lambda: 400)
    monkeypatch.setattr(doctor, "is_measurable", lambda: True)
    assert doctor.run(Namespace(json=False)) == doctor.run(Namespace(json=True)) == 3
    text, document = capsys.readouterr().out.rstrip().rsplit("\n", 1)
    assert "cannot run here" in text and "Gain" not in text
    assert json.loads(document)["gain"] == "unknown"


def test_the_rows_for_this_cpu_are_shown(machine):
    said = "Mitigation: Enhanced / Automatic IBRS; IBPB: conditional; BHI: BHI_DIS_S"
    host = machine({"sys/devices/system/cpu/vulnerabilities/spectre_v2": said})
    assert list(host.mitigations) == ["shared_predictors", "history_by_ring"]
    assert any("ibhf" in finding.detail for finding in examine(host, None))


def test_an_installed_module_needs_no_headers(machine):
    assert complaints(machine({f"{BUILD}/Module.symvers": None}), "installed") == []


@pytest.mark.parametrize(("release", "tested"), [("6.12.9+bpo", True), ("6.10.1", False)])
def test_other_kernels_are_called_untested(machine, release, tested):
    checks = {finding.check for finding in complaints(machine({}, release))}
    assert ("kernel" not in checks) == tested


def test_a_kernel_that_the_module_does_not_know_is_a_problem(machine):
    source = (source_folder("kernel-hooks") / "platform.c").read_text()
    major, minor = re.search(r"LAST_KNOWN_SERIES KERNEL_VERSION\((\d+), (\d+)", source).groups()
    for series, level in ((minor, "ok"), (int(minor) + 1, "problem")):
        assert check_platform(machine({}, f"{major}.{series}.9-amd64")).level == level


@pytest.mark.parametrize(
    ("changes", "nanoseconds", "filtered", "gain"),
    [
        ({}, 400, False, "likely"),
        ({}, 100, False, "small"),
        ({}, 35, False, "unlikely"),
        ({}, 400, True, "unknown"),
        (cpu(vendor="AuthenticAMD", family=23), 400, False, "unlikely"),
        (cpu(model="QEMU TCG CPU version 2.5+"), 9000, False, "unknown"),
        ({"proc/cmdline": "pti=on lab.clock=emulated"}, 9000, False, "unknown"),
        ({"proc/cmdline": "lab.clock=instructions"}, 9000, False, "unknown"),
    ],
)
def test_outlook(machine, changes, nanoseconds, filtered, gain):
    assert outlook(machine(changes), nanoseconds, filtered).gain == gain
