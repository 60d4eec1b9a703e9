"""The settings file and its flags."""

import os
import re
from argparse import ArgumentParser
from pathlib import Path

import pytest

from ub_daemon import config
from ub_daemon.host.policy import Policy, Rules

TOP = Path(__file__).parents[2]
SAMPLE = """
[allow]
executables = ["/usr/bin/redis-server", "café"]
users = ["nobody", 1000]

[deny]
cgroups = "/sys/fs/cgroup/user.slice"

[tunables]
sample_period = 1_024
timing = true

[log]
level = "DEBUG"
"""
SAMPLE_VALUES = {
    "allow.executables": ["/usr/bin/redis-server", "café"],
    "allow.users": [65534, 1000],
    "deny.cgroups": ["/user.slice"],
    "tunables.sample_period": 1024,
    "tunables.timing": 1,
    "log.level": "debug",
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "ubypass.toml"


def load(*flags):
    parser = ArgumentParser()
    config.add_flags(parser)
    return config.source_from_flags(parser.parse_args(list(map(str, flags)))).load()


@pytest.mark.parametrize("text", [SAMPLE, SAMPLE.replace("\n", "\r\n"), f"\ufeff{SAMPLE}"])
def test_a_file_as_editors_save_it(file, text):
    file.write_bytes(text.encode())
    assert config.read_file(file) == SAMPLE_VALUES


def test_rules_add_to_the_file_and_other_flags_override_it(file):
    file.write_text(SAMPLE)
    loaded = load("--config", file, "--allow-user=0", "--deny-executable=dd", "--sample-period=16")
    assert loaded.policy == Policy(
        allow=Rules(["/usr/bin/redis-server", "café"], [65534, 1000, 0]),
        deny=Rules(executables=["dd"], cgroups=["/user.slice"]),
    )
    assert loaded.tunables == {"sample_period": 16, "timing": 1}


def test_defaults(file, monkeypatch):
    monkeypatch.setattr(config, "DEFAULT_FILE", file)
    monkeypatch.delenv("UBYPASS_CACHE", raising=False)
    loaded = load()
    assert (loaded.policy, loaded.tunables, loaded.metrics_port) == (Policy(), {}, 0)
    assert (loaded.cache_directory, loaded.cache_bytes) == (Path("/var/cache/ubypass"), 256 << 20)
    monkeypatch.setenv("UBYPASS_CACHE", "/elsewhere")
    assert loaded.cache_directory == Path("/elsewhere")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            b"[tunables]\nsample_peroid = 32",
            "tunables.sample_peroid; did you mean tunables.sample_",
        ),
        (b"[alow]\nusers = []", "unknown key alow.users; did you mean allow.users?"),
        (b"[Deny]\nUsers = []", "did you mean deny.users?"),
        (b"budget = 4096", "did you mean tunables.budget?"),
        (b"[log]\nport = 1", "metrics.port"),
        (b"zzz = 1", "choose from allow.executables, "),
        (b'"\\u001b[2J" = 1', r"unknown key \x1b[2J"),
        (b"\n\n[deny\n", "line 3"),
        (b"[log]\nlevel = 'x'\nlevel = 'y'\n", "line 3"),
        (b"[log]\nlevel = 'warn'", "did you mean warning?"),
        (b"[tunables]\nbudget = 1", "tunables.budget takes a whole number from 4096 to 1073741824"),
        (b"[tunables]\nchain_limit = true", "not True"),
        (b"[tunables]\nchain_limit = '8'", "not '8'"),
        (b"[deny]\nusers = ['nobdy']", "deny.users names 'nobdy', which is not a user"),
        (b"[deny]\nusers = [-1]", "not -1"),
        (b"[deny]\nexecutables = ['bin/dd']", "an absolute path or a bare name"),
        (b"[deny]\nexecutables = ['']", "takes a name or a path"),
        (b"[deny]\ncgroups = ['.']", "takes a cgroup's path or name"),
        (b"[cache]\ndirectory = 'here'", "absolute path"),
        (b"#\n# caf\xe9\n", "line 2 is not UTF-8"),
        pytest.param(b"a = " + b"[" * 5000, "not valid TOML", id="deep"),
        pytest.param(b"#" * (2 << 20), "larger than 1 MiB", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(file, content, message):
    file.write_bytes(content)
    with pytest.raises(config.ConfigError, match=re.escape(message)) as refusal:
        config.read_file(file)
    assert str(file) in str(refusal.value)


def test_a_named_file_must_exist(file):
    with pytest.raises(config.ConfigError, match="No such file"):
        load("--config", file)


def test_names_print_in_an_ascii_locale(file, ubypass):
    file.write_text(SAMPLE)
    result = ubypass("reload", "--check", file, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert result.returncode == 0
    assert r"caf\xe9" in result.stdout


def test_the_shipped_file_sets_nothing_and_its_examples_are_real_keys(file):
    shipped = TOP / "packaging/ubypass.toml"
    assert config.read_file(shipped) == {}
    examples = re.sub(r"^# (\w+ = )", r"\1", shipped.read_text(), flags=re.MULTILINE)
    file.write_text(examples.replace("postgres", "root"))
    assert config.read_file(file)["metrics.port"] == 9464


def test_the_manual_lists_every_key_with_its_flag():
    manual = (TOP / "docs/configuration.md").read_text()
    rows = re.findall(r"^\| `(\w+\.\w+)` \| `(--[\w-]+)", manual, re.MULTILINE)
    assert rows == [(setting.key, setting.flag) for setting in config.SETTINGS.values()]
