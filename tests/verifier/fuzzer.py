"""Builds and runs the libFuzzer target, which joins the verifier to the oracle."""

import hashlib
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ub_daemon.cache import cache_folder, locked
from ub_daemon.module.verifier import INCLUDES, SOURCES
from ub_daemon.sources import source_folder

HERE = Path(__file__).parent
VERIFIER = source_folder("lkm") / "verifier"
CLANG = ["clang", "-std=gnu11", "-O2", "-g", "-Wall", "-Wextra", "-Werror", f"-I{VERIFIER}"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
# Only the verifier guides the search.
FLAGS = {
    **{VERIFIER / name: [*SANITIZERS, "-fsanitize=fuzzer-no-link"] for name in SOURCES},
    HERE / "fuzz_target.c": SANITIZERS,
    HERE / "recipe.c": [],
    HERE / "oracle.c": [],
    HERE / "cpu.c": [],
}


def _clang(arguments, text=""):
    """Returns the output file, which is cached by all that goes into it."""
    headers = [*(VERIFIER / name for name in INCLUDES), VERIFIER / "../code/run.h"]
    headers += sorted(HERE.glob("*.h"))
    inputs = repr([CLANG, arguments, text, *map(Path.read_text, headers)])
    output = cache_folder("fuzzer") / hashlib.sha256(inputs.encode()).hexdigest()[:16]
    with locked(output):
        if not output.exists():
            command = [*CLANG, f"-I{HERE}", *arguments, "-o", f"{output}.partial"]
            subprocess.run(command, input=text, text=True, check=True)
            Path(f"{output}.partial").replace(output)
    return str(output)


def planted(file, text, replacement):
    """A file of the verifier, with a bug for the fuzzer to find."""
    source = (VERIFIER / file).read_text()
    assert source.count(text) == 1, f"{file} has no one place for {replacement!r}"
    return source.replace(text, replacement)


def build(sabotage=None):
    """`sabotage` holds the arguments of `planted`."""
    objects = []
    for path, flags in FLAGS.items():
        text = path.read_text()
        if sabotage and path == VERIFIER / sabotage[0]:
            text, flags = planted(*sabotage), [*flags, "-w"]
        objects.append(_clang([*flags, "-c", "-xc", "-"], text))
    return _clang([*SANITIZERS, "-fsanitize=fuzzer", *objects, "-lZydis"])


@dataclass
class Outcome:
    status: int
    log: str

    @property
    def violation(self):
        found = re.search(r"(?m)^violation: (.*)", self.log)
        return found and found[1]

    @property
    def totals(self):
        line = re.search(r"(?m)^totals: (.*)", self.log)[1]
        return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", line)}

    def assert_clean(self):
        assert self.status == 0, self.log[-4000:]


def _run(program, images, options, environment=None):
    with tempfile.TemporaryDirectory() as corpus:
        for number, image in enumerate(images):
            Path(corpus, f"{number:06}").write_bytes(image)
        found = f"-artifact_prefix={cache_folder('fuzzer')}/"
        # ASan of this age can collide with a randomised address space.
        command = ["nice", "setarch", "-R", program, found, "-reload=0", *options, corpus]
        result = subprocess.run(
            command, capture_output=True, errors="replace", env=os.environ | (environment or {})
        )
    return Outcome(result.returncode, result.stderr)


def fuzz(seeds, inputs, sabotage=None, seed=1):
    options = [f"-runs={inputs}", f"-seed={seed}", "-max_len=2048", "-verbosity=0"]
    return _run(build(sabotage), seeds, options)


def execute(images, runs, sabotage=None):
    """Gives each image that verifies to the oracle, from so many hostile states."""
    return _run(
        build(sabotage), images, ["-runs=0", "-max_len=4194304"], {"ORACLE_RUNS": str(runs)}
    )
