"""What every command owes its user."""

import json
import logging
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ub_daemon import cli
from ub_daemon.output import table
from ub_daemon.service import logs

MANUAL = Path(__file__).parents[2] / "docs/command.md"


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_the_manual_has_each_command_and_its_options(name, capsys):
    with pytest.raises(SystemExit):
        cli.main([name, "--help"])
    own_options = capsys.readouterr().out.partition("\nsettings:")[0].partition("\noptions:")[2]
    section = MANUAL.read_text().partition(f"\n## {name}\n")[2].partition("\n## ")[0]
    options = set(re.findall(r"--[a-z-]+", own_options))
    assert section
    assert "--json" in options or "--report" in options
    assert {option for option in options if option not in section} <= {"--help", "--json"}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["status", "--bogus"], 2, "unrecognized arguments: --bogus"),
        (["start", "--budget=5"], 2, "from 4096 to 1073741824, not 5"),
        (["start", "--config=/no/such.toml"], 1, "cannot read /no/such.toml"),
        (["explain", "abc"], 2, "invalid int value"),
        (["explain", "99999999"], 1, "there is no process 99999999"),
        (["top", "--interval=nan"], 2, "--interval takes"),
    ],
)
def test_mistakes_as_text_and_as_json(arguments, status, message, capsys):
    assert cli.main(arguments) == status
    assert re.fullmatch(f"ubypass: .*{re.escape(message)}.*\n", capsys.readouterr().err)
    assert cli.main([*arguments, "--json"]) == status
    assert message in json.loads(capsys.readouterr().out)["error"]


@pytest.mark.parametrize("name", ["status", "run", "start", "stop"])
def test_everyday_commands_import_nothing_heavy(name):
    script = f"import sys, ub_daemon.cli, ub_daemon.commands.{name}; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    heavy = {"capstone", "iced_x86", "keystone", "elftools", "prometheus_client", "dataclasses"}
    assert not imported & (heavy | {"tomllib", "subprocess", "importlib.metadata"})


def test_names_stay_text_in_tables():
    assert table([">N", "NAME"], [(10, "a\x1b[2J\nb\udcff"), (7, "é")]) == [
        " N  NAME",
        r"10  a\x1b[2J\nb\udcff",
        " 7  é",
    ]


def test_journal_lines_carry_a_priority_and_cannot_be_forged():
    record = logging.makeLogRecord({"levelname": "WARNING", "msg": "name\n<0>forged"})
    assert logs._Formatter(for_journal=True).format(record) == r"<4>name\n<0>forged"


def test_the_log_file_is_bounded_and_stays_private(tmp_path):
    file, old = tmp_path / "daemon.log", tmp_path / "daemon.log.old"
    file.touch(0o600)
    with file.open("a") as workers_stderr:
        handler = logs.bounded_file(file, 100)
        for number in range(100):
            handler.emit(logging.makeLogRecord({"msg": f"line {number:03}"}))
        handler.close()
        print("line 100", file=workers_stderr)
    kept = old.read_text() + file.read_text()
    assert kept.splitlines() == [f"line {number:03}" for number in range(88, 101)]
    assert {path.stat().st_mode & 0o777 for path in (file, old)} == {0o600}
