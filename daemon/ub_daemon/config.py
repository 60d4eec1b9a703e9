"""The settings. One table gives the file's keys, the flags and their checks."""

import os
import pwd
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ub_daemon.declared import TUNABLES, Tunable
from ub_daemon.errors import UserError
from ub_daemon.host.policy import Policy, Rules
from ub_daemon.host.procfs import CGROUP_MOUNT
from ub_daemon.output import printable

DEFAULT_FILE = Path("/etc/ubypass/ubypass.toml")
LOG_LEVELS = ("debug", "info", "warning", "error")
_LARGEST_FILE = 1 << 20
_EVERYONE = "allow.everyone"
LOOPBACK = "127.0.0.1"
# A space may well belong to a path, but not if another path follows it.
_SEPARATOR_IN_PATH, _SEPARATOR_IN_NAME = r"\s*[,;|]\s*|\s+(?=/)", r"\s*[,;|]\s*|\s+"

Values = dict[str, Any]  # by dotted key, as in "deny.users"


class ConfigError(UserError):
    pass


def _suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    from difflib import get_close_matches

    choices = list(known)
    close = get_close_matches(word.lower(), choices, n=1, cutoff=cutoff)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(choices)}"


def _number(low: int, high: int) -> Callable[[object], int]:
    def check(value: object) -> int:
        if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
            raise ValueError(f"takes a whole number from {low} to {high}, not {value!r}")
        return value

    return check


def _switch(value: object) -> int:
    if not isinstance(value, int) or value not in (0, 1):
        raise ValueError(f"takes true or false (1 or 0 as a flag), not {value!r}")
    return int(value)


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError(f"takes a name or a path, not {value!r}")
    return value.strip()


def _folder(value: object) -> str:
    if not (path := _text(value)).startswith("/"):
        raise ValueError(f"takes an absolute path, not {value!r}")
    return path


def _executable(value: object) -> str:
    pattern = _text(value)
    if "/" in pattern and not pattern.startswith("/"):
        raise ValueError(f"takes an absolute path or a bare name, not {value!r}")
    return pattern


def _cgroup(value: object) -> str:
    pattern = _text(value)
    if not pattern.strip("./") and pattern != "/":
        raise ValueError(f"takes a cgroup's path or name, not {value!r}")
    return re.sub(f"^{CGROUP_MOUNT}/", "/", pattern)


def _user(value: object) -> int:
    if not isinstance(value, str):
        return _number(0, 2**32 - 2)(value)
    name = _text(value)
    try:
        return _user(int(name)) if name.isdecimal() else pwd.getpwnam(name).pw_uid
    except KeyError:
        raise ValueError(f"names {value!r}, which is not a user on this machine") from None


def _address(value: object) -> str:
    from ipaddress import ip_address  # slow to import

    try:
        return str(ip_address(str(value).strip()))
    except ValueError:
        raise ValueError(f"takes an IP address, such as {LOOPBACK}, not {value!r}") from None


def _list_warning(key: str, pattern: str) -> str | None:
    separator = _SEPARATOR_IN_PATH if pattern.startswith("/") else _SEPARATOR_IN_NAME
    if not re.search(separator, re.sub(r"\[[^]]*]", "?", pattern)):
        return None
    items = ", ".join(f'"{item}"' for item in re.split(separator, pattern) if item)
    return printable(
        f'{key} has "{pattern}", which is one rule and looks like a list; '
        f"for several, write [{items}] or repeat {SETTINGS[key].flag}"
    )


def _log_level(value: object) -> str:
    if (level := str(value).lower()) not in LOG_LEVELS:
        raise ValueError(f"does not take {value!r}; {_suggestion(level, LOG_LEVELS)}")
    return level


class Setting(NamedTuple):
    key: str
    check: Callable[[object], object]
    metavar: str
    help: str

    @property
    def is_list(self) -> bool:
        return self.key.startswith(("allow.", "deny.")) and self.key != _EVERYONE

    @property
    def flag(self) -> str:
        name = self.key.removeprefix("tunables.").replace(".", "-").replace("_", "-")
        return f"--{name.removesuffix('s') if self.is_list else name}"

    def from_file(self, value: object) -> object:
        if self.is_list:
            return [self.check(item) for item in (value if isinstance(value, list) else [value])]
        return self.check(value)

    def from_flag(self, text: str) -> object:
        try:
            return self.check(int(text) if self.metavar == "N" and text.isdecimal() else text)
        except ValueError as error:
            raise ArgumentTypeError(error) from None


def _rules(table: str, verb: str) -> list[Setting]:
    return [
        Setting(f"{table}.executables", _executable, "PATTERN", f"{verb} this program"),
        Setting(f"{table}.users", _user, "USER", f"{verb} this user's processes"),
        Setting(f"{table}.cgroups", _cgroup, "PATTERN", f"{verb} this cgroup and those below it"),
    ]


def _tunable(name: str, tunable: Tunable) -> Setting:
    check = _switch if tunable.most == 1 else _number(tunable.least, tunable.most)
    return Setting(f"tunables.{name}", check, "N", tunable.meaning)


_TABLE = [
    *_rules("allow", "accelerate only"),
    Setting(_EVERYONE, _switch, "", "accelerate every user's programs, and containers"),
    *_rules("deny", "never accelerate"),
    *(_tunable(name, tunable) for name, tunable in TUNABLES.items()),
    Setting("cache.directory", _folder, "DIR", "where translations are kept"),
    Setting("cache.size_mib", _number(1, 1 << 20), "N", "the size of the cache"),
    Setting("metrics.port", _number(0, 65535), "N", "serve Prometheus on this port; 0 is off"),
    Setting("metrics.address", _address, "IP", f"listen there, and not on {LOOPBACK}"),
    Setting("log.level", _log_level, "LEVEL", ", ".join(LOG_LEVELS)),
]
SETTINGS = {setting.key: setting for setting in _TABLE}


class Config(NamedTuple):
    values: Values

    @property
    def policy(self) -> Policy:
        allow = self._table("allow")
        everyone = bool(allow.pop("everyone", False))
        return Policy(Rules(**allow), Rules(**self._table("deny")), everyone)

    @property
    def tunables(self) -> dict[str, int]:
        """Only those that are set: the module owns the defaults."""
        return self._table("tunables")

    @property
    def cache_directory(self) -> Path:
        default = os.environ.get("UBYPASS_CACHE") or "/var/cache/ubypass"
        return Path(self.values.get("cache.directory", default))

    @property
    def cache_bytes(self) -> int:
        return int(self.values.get("cache.size_mib", 256)) << 20

    @property
    def metrics_port(self) -> int:
        return int(self.values.get("metrics.port", 0))

    @property
    def metrics_address(self) -> str:
        return str(self.values.get("metrics.address", LOOPBACK))

    @property
    def warnings(self) -> list[str]:
        """About settings that are valid, and are unlikely to be what was meant."""
        lists = {key: value for key, value in self.values.items() if isinstance(value, list)}
        patterns = [(key, rule) for key in lists for rule in lists[key] if isinstance(rule, str)]
        return [warning for rule in patterns if (warning := _list_warning(*rule))]

    @property
    def log_level(self) -> str:
        return str(self.values.get("log.level", "info"))

    def _table(self, name: str) -> Values:
        pairs = ((key.partition("."), value) for key, value in self.values.items())
        return {key: value for (table, _, key), value in pairs if table == name}


class ConfigSource(NamedTuple):
    """Where the settings come from, so that a reload can read them again."""

    file: Path | None  # None is the default file, which need not exist
    flags: Values

    def load(self) -> Config:
        file = self.file or DEFAULT_FILE
        values = read_file(file) if self.file or file.exists() else {}
        for key, value in self.flags.items():
            values[key] = values.get(key, []) + value if SETTINGS[key].is_list else value
        return Config(values)


def add_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "settings", "A rule may be repeated and adds to the file's. Other flags override the file."
    )
    group.add_argument("--config", type=Path, metavar="FILE", help=f"default: {DEFAULT_FILE}")
    for setting in SETTINGS.values():
        if setting.key == _EVERYONE:
            group.add_argument(
                setting.flag, dest=setting.key, action="store_const", const=1, help=setting.help
            )
            continue
        group.add_argument(
            setting.flag,
            dest=setting.key,
            action="append" if setting.is_list else "store",
            type=setting.from_flag,
            metavar=setting.metavar,
            help=setting.help,
        )


def source_from_flags(args: Namespace) -> ConfigSource:
    flags = {key: value for key in SETTINGS if (value := getattr(args, key)) is not None}
    return ConfigSource(args.config and args.config.absolute(), flags)


def read_file(file: Path) -> Values:
    import tomllib  # slow to import, and many machines have no file

    name = printable(str(file))
    try:
        with file.open("rb") as stream:
            content = stream.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise ConfigError(f"{name}: larger than {_LARGEST_FILE >> 20} MiB")
        document = tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"cannot read {name}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{name}: line {line} is not UTF-8; save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{name}: not valid TOML: {error}") from None

    values = {}
    for key, value in _flatten(document):
        if key not in SETTINGS:
            raise ConfigError(f"{name}: unknown key {printable(key)}; {_suggest_key(key)}")
        try:
            values[key] = SETTINGS[key].from_file(value)
        except ValueError as error:
            raise ConfigError(f"{name}: {key} {error}") from None
    return values


def _flatten(document: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    for name, table in document.items():
        if isinstance(table, dict):
            yield from ((f"{name}.{key}", value) for key, value in table.items())
        else:
            yield name, table


def _suggest_key(key: str) -> str:
    """A known name under the wrong heading is as likely as a misspelt one."""
    leaf = key.rpartition(".")[2].lower()
    namesakes = [known for known in SETTINGS if known.endswith(f".{leaf}")]
    return _suggestion(key, namesakes, cutoff=0) if namesakes else _suggestion(key, SETTINGS)
