"""What `doctor` asks of a machine. The checks change nothing, and read a root that tests choose."""

import gzip
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from ub_daemon.declared import MITIGATIONS, Mitigation
from ub_daemon.host.clock import Kind, kind_of_clock

TESTED_SERIES = ("6.1", "6.12", "7.3")
_HOOKED_FUNCTION = "x64_sys_call"
_NEEDED_OPTIONS = (
    "MODULES",
    "MODULE_UNLOAD",
    "KALLSYMS",
    "KPROBES",
    "MMU_NOTIFIER",
    "SECURITY",
    "DYNAMIC_FTRACE_WITH_DIRECT_CALLS",
)
# What the module cannot do without, by a header that has it. All were in Linux 5.19.
_NEEDED_INTERFACES = {
    "include/linux/resume_user_mode.h": "resume_user_mode_work",
    "arch/x86/include/asm/extable_fixup_types.h": "EX_TYPE_DEFAULT_MCE_SAFE",
    "arch/x86/include/asm/text-patching.h": "text_poke_set",
}
_VULNERABILITIES = "sys/devices/system/cpu/vulnerabilities"
_NEEDED_FLAGS = {"bmi1", "bmi2", "movbe", "lahf_lm"}
_FAMILY_OF_ZEN_3 = 0x19
_SIGN_IT = "sign the module with an enrolled key (see docs/install.md), or turn Secure Boot off"


class Finding(NamedTuple):
    check: str
    level: Literal["ok", "warning", "problem"]
    detail: str
    fix: str | None = None


class Host:
    def __init__(self, root: Path = Path("/"), release: str = os.uname().release) -> None:
        self.root = root
        self.release = release
        self.is_root = os.geteuid() == 0
        self.headers = f"lib/modules/{release}/build"

    def has(self, path: str) -> bool:
        return os.path.exists(self.root / path)

    def text(self, path: str) -> str | None:
        """None if the file is missing or not for this user to read."""
        opener = gzip.open if path.endswith(".gz") else open
        try:
            with opener(self.root / path, "rt", errors="replace") as file:
                return str(file.read()).strip()
        except OSError:
            return None

    @cached_property
    def cpu(self) -> dict[str, str]:
        first = (self.text("proc/cpuinfo") or "").partition("\n\n")[0]
        fields = (line.partition(":") for line in first.splitlines())
        return {name.strip(): value.strip() for name, _, value in fields}

    @property
    def cpu_flags(self) -> set[str]:
        return set(self.cpu.get("flags", "").split())

    @cached_property
    def vulnerabilities(self) -> dict[str, str]:
        files = sorted((self.root / _VULNERABILITIES).glob("*"))
        return {file.name: self.text(f"{_VULNERABILITIES}/{file.name}") or "" for file in files}

    @property
    def mitigations(self) -> dict[str, Mitigation]:
        """The rows of the module's table that apply here."""
        said = {} if "mitigations=off" in self.arguments else self.vulnerabilities
        said = said | {"bugs": self.cpu.get("bugs", "")}
        return {
            name: row
            for name, row in MITIGATIONS.items()
            if any(re.fullmatch(row.file, f) and re.search(row.state, t) for f, t in said.items())
        }

    @property
    def arguments(self) -> list[str]:
        return (self.text("proc/cmdline") or "").split()

    @property
    def has_slow_pext(self) -> bool:
        is_amd = self.cpu.get("vendor_id") in ("AuthenticAMD", "HygonGenuine")
        return is_amd and int(self.cpu["cpu family"]) < _FAMILY_OF_ZEN_3 and not self.is_emulated

    @property
    def clock(self) -> Kind:
        return kind_of_clock(self.cpu.get("model name", ""), self.arguments)

    @property
    def is_emulated(self) -> bool:
        return self.clock != "hardware"

    def as_root(self, command: str) -> str:
        """The command as this user can type it. A virtual environment's is not on root's PATH."""
        if sys.prefix != sys.base_prefix:
            command = re.sub("^ubypass ", lambda _: f"{sys.prefix}/bin/ubypass ", command)
        if self.is_root:
            return f"`{command}`"
        return f"`sudo {command}`" if self.has("usr/bin/sudo") else f"`{command}` as root"

    def installing(self, *packages: str) -> str | None:
        """None unless this machine's apt has them all on offer."""
        import subprocess  # slow to import

        query = ["apt-cache", f"-oDir={self.root}", "madison", *packages]
        listing = subprocess.getoutput(shlex.join(query))
        if set(re.findall(r"(?m)^ *(\S+) \|.* Packages$", listing)).issuperset(packages):
            return f"run {self.as_root(' '.join(['apt install', *packages]))}"
        return None

    def booting_with(self, argument: str) -> str:
        """Of two values for one name, the kernel takes the last."""
        if self.has("etc/default/grub") and self.has("usr/sbin/update-grub"):
            place = "GRUB_CMDLINE_LINUX_DEFAULT in /etc/default/grub"
            return f"end {place} with {argument}, run {self.as_root('update-grub')} and reboot"
        return f"end the kernel's command line with {argument} in the boot loader, and reboot"


def _series(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:2]]


def check_cpu(host: Host) -> Finding:
    model = host.cpu.get("model name", "this CPU")
    if "lm" not in host.cpu_flags:
        return Finding("cpu", "problem", f"{model} is not x86-64", "use an x86-64 machine")
    if missing := sorted(_NEEDED_FLAGS - host.cpu_flags):
        fix = "use Haswell, Zen or later; give a virtual machine the host's CPU model"
        return Finding("cpu", "problem", f"{model} lacks {', '.join(missing).upper()}", fix)
    if host.has_slow_pext:
        detail = f"{model} has a slow pext, which translated code uses on every pointer"
        return Finding("cpu", "warning", detail, "use Zen 3 or later")
    return Finding("cpu", "ok", f"{model} has BMI2")


def check_platform(host: Host) -> Finding:
    flags = host.cpu_flags
    if host.text("sys/hypervisor/guest_type") == "PV":
        return Finding("platform", "problem", "a Xen PV guest", "run the guest as HVM or PVH")
    if "hypervisor" in flags and (
        flags & {"tdx_guest", "sev", "sev_es", "sev_snp"} or host.has("dev/sev-guest")
    ):
        fix = "use a guest without SEV or TDX"
        return Finding("platform", "problem", "a confidential guest", fix)
    if "fred" in flags:
        detail = "the kernel enters by FRED, which ubypass does not support"
        return Finding("platform", "problem", detail, host.booting_with("fred=off"))
    if _series(host.release) > _series(TESTED_SERIES[-1]) and not host.has("sys/kernel/ubypass"):
        detail = f"the module refuses a kernel after {TESTED_SERIES[-1]} without accept_new_kernel"
        return Finding("platform", "problem", detail, "upgrade ubypass, or boot an older kernel")
    return Finding("platform", "ok", "a virtual machine" if "hypervisor" in flags else "bare metal")


def check_mitigations(host: Host) -> Iterator[Finding]:
    for row in host.mitigations.values():
        if row.answer == "refused":
            fix = "boot without retbleed=stuff and indirect_target_selection=stuff"
            yield Finding("defence", "problem", row.meaning, fix)
        elif row.answer == "opt_in":
            accepted = host.text("sys/module/ubypass/parameters/accept_srso") == "Y"
            # spec_rstack_overflow=ibpb would close the gap, at a cost far above any gain.
            fix = (
                "leave ubypass off, unless `estimate` shows a gain and you trust every program "
                f"that it would accelerate; then run {host.as_root('ubypass start --accept-srso')}"
            )
            yield Finding("defence", "warning" if accepted else "problem", row.meaning, fix)
        else:
            yield Finding("defence", "ok", row.meaning)


def _missing_interface(host: Host) -> str | None:
    """None as well if there are no headers to look in."""
    for top in (f"lib/modules/{host.release}/source", host.headers):
        if host.has(f"{top}/include/linux/ftrace.h"):
            wanted = _NEEDED_INTERFACES.items()
            return next((n for h, n in wanted if n not in (host.text(f"{top}/{h}") or "")), None)
    return None


def check_kernel(host: Host) -> Finding:
    name = f"Linux {host.release}"
    fix = f"boot a current Linux {' or '.join(TESTED_SERIES)}"
    symbols = host.text("proc/kallsyms")
    if symbols and f" {_HOOKED_FUNCTION}\n" not in symbols:
        return Finding("kernel", "problem", f"{name} has no {_HOOKED_FUNCTION} to hook", fix)
    if missing := _missing_interface(host):
        return Finding("kernel", "problem", f"{name} is too old: it has no {missing}", fix)
    if _series(host.release) not in map(_series, TESTED_SERIES):
        detail = f"{name} is untested, and the module may not build for it"
        return Finding("kernel", "warning", detail, fix)
    return Finding("kernel", "ok", name)


def _get_headers(host: Host) -> str:
    """A container's or a self-built kernel has no package, and an old one's leaves the archive."""
    if exact := host.installing(f"linux-headers-{host.release}"):
        return exact
    flavour = "cloud-amd64" if "-cloud-" in host.release else "amd64"
    current = host.installing(f"linux-image-{flavour}", f"linux-headers-{flavour}")
    otherwise = f", or {current} and boot that kernel" if current else ""
    return f"get the headers of Linux {host.release} from where that kernel came{otherwise}"


def check_options(host: Host) -> Finding:
    places = (f"boot/config-{host.release}", f"{host.headers}/.config", "proc/config.gz")
    options = next(filter(None, map(host.text, places)), None)
    if options is None:
        detail = "the kernel's configuration cannot be read"
        return Finding("options", "warning", detail, _get_headers(host))
    lines = set(options.splitlines())
    if "CONFIG_PREEMPT_RT=y" in lines:
        detail = "this is a PREEMPT_RT kernel, and translated code runs with interrupts off"
        return Finding("options", "problem", detail, "boot a kernel without PREEMPT_RT")
    if missing := [f"CONFIG_{name}" for name in _NEEDED_OPTIONS if f"CONFIG_{name}=y" not in lines]:
        fix = "boot a distribution's kernel, or build one with these options"
        return Finding("options", "problem", f"the kernel lacks {', '.join(missing)}", fix)
    return Finding("options", "ok", "the kernel has ftrace direct calls, kprobes and MMU notifiers")


def check_headers(host: Host, prebuilt: str | None) -> Finding:
    if prebuilt:
        return Finding("headers", "ok", f"not needed: the module is {prebuilt}")
    if not host.has(f"{host.headers}/Module.symvers"):
        return Finding("headers", "problem", f"none in /{host.headers}", _get_headers(host))
    if missing := [tool for tool in ("gcc", "make") if not shutil.which(tool)]:
        detail = f"building the module needs {' and '.join(missing)}"
        return Finding("headers", "problem", detail, host.installing(*missing) or "install that")
    return Finding("headers", "ok", f"in /{host.headers}")


def check_lockdown(host: Host, prebuilt: str | None) -> Finding:
    lockdown = host.text("sys/kernel/security/lockdown") or "[none]"
    if "[confidentiality]" in lockdown:
        detail = "the module uses kprobes, and so keeps out of confidentiality lockdown"
        return Finding("lockdown", "problem", detail, "boot with lockdown=integrity instead")
    if host.has("sys/kernel/ubypass"):
        return Finding("lockdown", "ok", "the kernel has accepted the module")
    if host.text("proc/sys/kernel/modules_disabled") == "1":
        fix = "load the module earlier in the boot than kernel.modules_disabled is set"
        return Finding("lockdown", "problem", "loading modules is disabled", fix)
    if "[integrity]" in lockdown or host.text("sys/module/module/parameters/sig_enforce") == "Y":
        detail = "the kernel takes only signed modules"
        return Finding("lockdown", "warning" if prebuilt else "problem", detail, _SIGN_IT)
    return Finding("lockdown", "ok", "the kernel takes unsigned modules")


def _see_hooks(host: Host) -> str:
    if not host.is_root:
        return "run this as root"
    if not host.has("sys/kernel/tracing"):
        return "boot a kernel with tracefs; a container may also hide the host's"
    if host.has("sys/kernel/tracing/trace"):
        return "lift the lockdown or the security policy that hides ftrace's enabled_functions"
    return "run `mount -t tracefs tracefs /sys/kernel/tracing`, outside any container"


def check_hook(host: Host) -> Finding:
    if host.text("proc/sys/kernel/ftrace_enabled") == "0":
        switch_on = host.as_root("sh -c 'echo 1 >/proc/sys/kernel/ftrace_enabled'")
        return Finding("hook", "problem", "ftrace is off", f"run {switch_on}")
    if host.text("sys/kernel/ubypass/enabled") == "1":
        detail = f"ubypass has hooked {_HOOKED_FUNCTION}; stop it to livepatch that one function"
        return Finding("hook", "ok", detail)
    traced = host.text("sys/kernel/tracing/enabled_functions")
    if traced is None:
        return Finding("hook", "warning", "cannot look for a conflicting hook", _see_hooks(host))
    # A mere tracer can share the function. I (changes the address) and D (direct call) cannot.
    if re.search(rf"^{_HOOKED_FUNCTION} \(\d+\)[ A-Z]* [ID]\s", f"{traced}\n", re.MULTILINE):
        detail = f"a livepatch or a BPF program has hooked {_HOOKED_FUNCTION}"
        fix = "find it in /sys/kernel/livepatch or among the BPF links, and detach it"
        return Finding("hook", "problem", detail, fix)
    return Finding("hook", "ok", f"{_HOOKED_FUNCTION} is free")


def check_yama(host: Host) -> Finding:
    """Opening /proc/PID/mem counts as attaching, which scope 3 refuses even to root."""
    if host.text("proc/sys/kernel/yama/ptrace_scope") == "3":
        detail = "Yama's scope 3 keeps the daemon from reading programs' code"
        fix = "set kernel.yama.ptrace_scope=2 in /etc/sysctl.d, and reboot"
        return Finding("ptrace", "problem", detail, fix)
    return Finding("ptrace", "ok", "root may read programs' code")


def examine(host: Host, prebuilt: str | None) -> Iterator[Finding]:
    """`prebuilt` says where a built module is, if there is one."""
    yield check_cpu(host)
    yield check_platform(host)
    yield from check_mitigations(host)
    yield check_kernel(host)
    yield check_options(host)
    yield check_headers(host, prebuilt)
    yield check_lockdown(host, prebuilt)
    yield check_hook(host)
    yield check_yama(host)
