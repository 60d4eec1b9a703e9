"""One self-test on this machine, which is left as it was found."""

import glob
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ub_daemon import __version__, runtime
from ub_daemon.cache import cache_folder
from ub_daemon.errors import UserError
from ub_daemon.host.checks import Host, examine
from ub_daemon.module.sysfs import Module
from ub_eval.measure.loops import Loop
from ub_eval.measure.programs import program
from ub_eval.measure.sample import Variant
from ub_eval.measure.target import Target, accelerated_host
from ub_eval.selftest import suite
from ub_eval.selftest.trial import Outcome, try_program

LOOPS = {
    "getppid": Loop("getppid_loop", 50_000),
    "a syscall every 100 multiplications": Loop("compute", 50_000, [100]),
    "a syscall every 1,000 multiplications": Loop("compute", 50_000, [1000]),
}


def build() -> dict[Path, Path]:
    for name in (*(loop.name for loop in LOOPS.values()), "tools/meter"):
        program(name)
    return suite.build_all()


def _ubypass(*arguments: str) -> None:
    result = subprocess.run([sys.executable, "-m", "ub_daemon", *arguments], capture_output=True)
    if result.returncode:
        raise UserError(result.stderr.decode(errors="replace").strip().removeprefix("ubypass: "))


@contextmanager
def _started(module: Module, scratch: Path) -> Iterator[None]:
    """If it is not running yet, ubypass is started for the test's own programs alone."""
    if runtime.daemon_pid():
        runtime.require_current(module)
        trace_length = module.read_int("trace_length")
        try:
            yield
        finally:
            module.write("trace_length", trace_length)
        return
    folders = (scratch, cache_folder("conformance"), cache_folder("workloads"))
    rules = [f"--allow-executable={glob.escape(str(folder))}/*" for folder in folders]
    _ubypass("start", "--config=/dev/null", f"--cache-directory={scratch}/cache", *rules)
    try:
        yield
    finally:
        _ubypass("stop")


def _across_topics(sources: list[Path]) -> list[Path]:
    """So that a run that is cut short has seen some of each."""
    seen: Counter[Path] = Counter()
    rank = {}
    for source in sources:
        rank[source] = seen[source.parent]
        seen[source.parent] += 1
    return sorted(sources, key=rank.__getitem__)


def _reason_to_leave_out(source: Path, built: dict[Path, Path], host: Host) -> str | None:
    if reasons := suite.declared(source, "Lab only"):
        return reasons[0]
    if missing := set(suite.declared(source, "Needs")) - host.cpu_flags:
        return f"this CPU lacks {', '.join(missing)}"
    return None if source in built else "it does not build with the compilers here"


def _time_loop(target: Target, loop: Loop) -> dict[str, float]:
    stock, eager = (loop.measure(target, variant) for variant in (Variant.STOCK, Variant.EAGER))
    return {
        "native_ns": round(stock.cpu_per_operation, 1),
        "accelerated_ns": round(eager.cpu_per_operation, 1),
        "share_bypassed": round(eager.share_bypassed, 4),
    }


def run_here(sources: list[Path], seconds: float) -> dict[str, Any]:
    """No program starts after `seconds`, unless that is 0."""
    runtime.require_root("the self-test")
    deadline = time.monotonic() + (seconds or float("inf"))
    host, module, built = Host(), Module(), build()
    outcomes = {}
    with tempfile.TemporaryDirectory(prefix="ubypass-selftest-") as folder:
        scratch = Path(folder)
        scratch.chmod(0o755)
        with _started(module, scratch), accelerated_host() as target:
            for source in _across_topics(sources):
                if reason := _reason_to_leave_out(source, built, host):
                    outcomes[source] = Outcome("cannot run here", detail=reason)
                elif time.monotonic() > deadline:
                    outcomes[source] = Outcome("not run", detail="out of time")
                else:
                    outcomes[source] = try_program(module, built[source], scratch)
            loops = {name: _time_loop(target, loop) for name, loop in LOOPS.items()}
            return {
                "ubypass": __version__,
                "system": asdict(target.system) | {"flags": sorted(host.cpu_flags)},
                "defences": module.read("mitigations").split(),
                "findings": [finding._asdict() for finding in examine(host, "loaded")],
                "programs": {suite.name_of(s): outcomes[s]._asdict() for s in sources},
                "loops": loops,
                "exits": module.read_counters("exits"),
            }
