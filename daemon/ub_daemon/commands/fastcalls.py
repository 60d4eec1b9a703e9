"""Lists the providers of fastcalls, and each process's entries."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ub_daemon import runtime
from ub_daemon.module import loader
from ub_daemon.output import add_json_flag, print_json, printable, table

_DEVICES = Path("/sys/class/misc")
_HEADER = (">PID", "PROCESS", ">INDEX", "PROVIDER", ">SHARED", ">PRIVATE", ">DEVICE")


def configure(parser: ArgumentParser) -> None:
    add_json_flag(parser)


def _name_of(pid: int) -> str:
    try:
        return os.fsdecode(Path(f"/proc/{pid}/comm").read_bytes()[:-1])
    except OSError:
        return "(ended)"


def run(args: Namespace) -> int:
    module = runtime.loaded_module()
    runtime.require_root("listing fastcalls")
    providers = sorted(path.name.removeprefix("ubypass_") for path in _DEVICES.glob("ubypass_*"))
    is_fast = loader.is_loaded(loader.FASTCALL) and bool(module.read_int("fastcall_entry"))
    rows = [(pid, _name_of(pid), *rest) for pid, *rest, _ in module.fastcalls()]
    if args.json:
        keys = (
            "pid",
            "process",
            "index",
            "provider",
            "shared_bytes",
            "private_bytes",
            "device_bytes",
        )
        entries = [dict(zip(keys, row, strict=True)) for row in rows]
        print_json({"fastcall_entry": is_fast, "providers": providers, "entries": entries})
        return 0
    offered = printable(", ".join(providers)) or "none; `ubypass start --provider NAME` loads one"
    print(f"The fast entry is {'on' if is_fast else 'off'}. Providers: {offered}.")
    print(*(["", *table(_HEADER, rows)] if rows else ["No process has a fastcall."]), sep="\n")
    return 0
