"""Finds, loads and unloads the kernel module."""

import ctypes
import errno
import os
from collections.abc import Sequence
from pathlib import Path

from ub_daemon import __version__
from ub_daemon.errors import UserError
from ub_daemon.output import notice, printable

NAME = "ubypass"
FASTCALL, CROSSVM = f"{NAME}_fastcall", f"{NAME}_crossvm"
PROVIDERS = ("noop", "copy", "queue")
_SYS_DELETE_MODULE = 176
_SYS_FINIT_MODULE = 313
_SIGN_IT = "the kernel takes only signed modules; docs/install.md shows how to sign this one"
_ADVICE = {
    errno.ENOEXEC: "it was built for another kernel, or it is not a module",
    errno.EKEYREJECTED: _SIGN_IT,
    errno.ENOKEY: _SIGN_IT,
    errno.EPERM: "lockdown, kernel.modules_disabled or a container forbids loading it",
}


def headers_folder() -> Path:
    return Path("/lib/modules", os.uname().release, "build")


def _kmod(tool: str, *arguments: str) -> tuple[bool, str]:
    """Whether the tool succeeded, and what it said."""
    import subprocess  # slow to import

    try:
        result = subprocess.run(
            [tool, *arguments],
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
            capture_output=True,
            text=True,
        )
    except FileNotFoundError:
        return False, f"{tool} is not installed"
    return result.returncode == 0, (result.stdout + result.stderr).strip()


def is_installed() -> bool:
    """Whether modprobe knows this version of the module, as it does after DKMS has built it."""
    found, version = _kmod("modinfo", "--field=version", NAME)
    return found and version == __version__


def _syscall(number: int, *arguments: int | bytes) -> None:
    if ctypes.CDLL(None, use_errno=True).syscall(number, *arguments) < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))


class _KernelLog:
    """What the kernel says about the module from now on."""

    def __init__(self) -> None:
        try:
            self._fd: int | None = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        except OSError:  # a container has none
            self._fd = None
        else:
            os.lseek(self._fd, 0, os.SEEK_END)

    def messages(self) -> list[str]:
        texts = []
        while self._fd is not None:
            try:
                record = os.read(self._fd, 8192).decode(errors="replace")
            except OSError:
                break
            texts.append(record.partition(";")[2].partition("\n")[0])
        return [t for t in texts if (NAME in t or "module" in t) and "taint" not in t]

    def close(self) -> None:
        if self._fd is not None:
            os.close(self._fd)


def _build() -> Path:
    from ub_daemon.cache import cache_folder
    from ub_daemon.host.checks import Host, check_kernel, check_options
    from ub_daemon.module.kbuild import BuildError, build_module

    host = Host()
    for finding in (check_kernel(host), check_options(host)):
        if finding.level == "problem":
            raise UserError(f"{finding.detail}: {finding.fix}")
    notice(f"preparing the module for Linux {host.release}; only the first time is slow")
    try:
        return build_module(headers_folder())
    except BuildError as error:
        if "\n" not in str(error):
            raise
        log = cache_folder("builds") / "failure.log"
        log.write_text(str(error))
        raise UserError(
            f"the module does not build for Linux {host.release}; docs/install.md lists the "
            f"kernels that it is known to, and {printable(str(log))} has the compiler's words"
        ) from error


def _module_file() -> Path | None:
    """None leaves the choice to modprobe."""
    if named := os.environ.get("UBYPASS_MODULE"):
        return Path(named)
    return None if is_installed() else _build()


def _insert(name: str, file: Path | None, options: Sequence[str]) -> str | None:
    """Returns the reason for a failure."""
    if file is None:
        loaded, message = _kmod("modprobe", name, *options)
        return None if loaded else message
    try:
        with file.open("rb") as stream:
            _syscall(_SYS_FINIT_MODULE, stream.fileno(), " ".join(options).encode(), 0)
    except OSError as error:
        return f"{printable(str(file))}: {_ADVICE.get(error.errno or 0, error.strerror)}"
    return None


def load(options: Sequence[str] = (), name: str = NAME) -> None:
    """Another `name` is a module that was built with this one."""
    file = _module_file()
    if file and name != NAME:
        file = file.with_name(f"{name}.ko")
    log = _KernelLog()
    try:
        if failure := _insert(name, file, options):
            said = "".join(f"\n  the kernel says: {message}" for message in log.messages())
            raise UserError(
                f"cannot load {'the module' if name == NAME else name}: {failure}{said}\n"
                "  `ubypass doctor` checks this machine"
            )
    finally:
        log.close()


def is_loaded(name: str) -> bool:
    return Path("/sys/module", name, "initstate").exists()


def users(name: str = NAME) -> list[str]:
    """The modules that keep that one loaded."""
    return sorted(holder.name for holder in Path("/sys/module", name, "holders").glob("*"))


def require(name: str) -> None:
    """Loads an extension or a provider, unless that is done. The core must be there."""
    try:
        if not is_loaded(name):
            load(name=name)
    except UserError:
        if not is_loaded(name):  # another command may have been quicker
            raise


def load_provider(provider: str) -> None:
    require(FASTCALL)
    require(f"{NAME}_{provider}")


def try_unload_all(name: str = NAME) -> bool:
    """Its users first. False while any is in use."""
    for user in users(name):
        try_unload_all(user)
    return try_unload(name)


def try_unload(name: str = NAME) -> bool:
    """False while the module is in use."""
    try:
        _syscall(_SYS_DELETE_MODULE, name.encode(), os.O_NONBLOCK)
    except BlockingIOError:
        return False
    except FileNotFoundError:
        pass
    except OSError as error:
        raise UserError(f"cannot unload the module: {error.strerror}") from error
    return True
