"""The check of the module's layers finds what it is meant to, and the runner passes it too."""

import runpy
import subprocess
from pathlib import Path

import pytest

from ub_daemon.sources import source_folder
from ub_eval.silicon import build

lint = runpy.run_path(str(Path(__file__).parents[1] / "scripts/lint_layers.py"))


def compiled(sources, folder, *flags):
    for source in sources:
        output = folder / source.with_suffix(".o").name if folder else source.with_suffix(".o")
        subprocess.run(["gcc", "-c", *flags, source, "-o", output], check=True)
        yield output


@pytest.mark.parametrize(
    ("files", "finding"),
    [
        ({"lkm/space/a.c": '#include "../base/b.h"', "lkm/base/b.h": ""}, None),
        ({"lkm/base/a.c": '#include "../space/b.h"', "lkm/space/b.h": ""}, "includes ../space/b.h"),
        (
            {"kernel-hooks/a.c": "void b(void); void a(void) { b(); }", "lkm/main.c": "int b;"},
            "kernel-hooks/a uses b, from a later layer",
        ),
        (
            {
                "lkm/code/a.c": "extern int b; void *a = &b;",
                "lkm/code/b.c": "extern int a; void *b = &a;",
            },
            "a circle",
        ),
        (
            {"lkm/crossvm/a.c": '#include "../control/extension.h"', "lkm/control/extension.h": ""},
            None,
        ),
        (
            {"lkm/crossvm/a.c": '#include "../thread/b.h"', "lkm/thread/b.h": ""},
            "past the interface",
        ),
        ({"lkm/control/a.c": '#include "../fastcall/b.h"', "lkm/fastcall/b.h": ""}, "later layer"),
    ],
)
def test_a_use_against_the_order_is_found(tmp_path, files, finding):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    objects = compiled(list(tmp_path.rglob("*.c")), None)
    found = lint["findings"]([*lint["includes"](tmp_path), *lint["references"](tmp_path, objects)])
    assert [finding in line for line in found] == ([True] if finding else [])


def test_the_user_mode_runner_has_no_circle(tmp_path):
    sources = [Path(build.__file__).parent / name for name in build.RUNNER_SOURCES]
    objects = compiled(sources, tmp_path, f"-iquote{source_folder('lkm')}")
    uses = list(lint["references"](tmp_path, objects))
    assert uses
    assert list(lint["circles"](uses)) == []
