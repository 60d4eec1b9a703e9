"""What `crossvm serve` offers unless it is told otherwise."""

from argparse import ArgumentParser

import pytest

from ub_daemon.arguments import command_of
from ub_daemon.commands import crossvm


def parse(*words):
    parser = ArgumentParser()
    crossvm.configure(parser)
    return parser.parse_args(["serve", "w", *words])


@pytest.mark.parametrize(
    ("words", "complaint"),
    [([], "required: --root"), (["--root=/", "--writable", "--read-only"], "not allowed with")],
)
def test_what_is_offered_must_be_clear(capsys, words, complaint):
    with pytest.raises(SystemExit):
        parse(*words)
    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize("options", [[], ["--path", "/a", "--timeout=2"]])
def test_the_commands_own_words_stay_as_they_are(options):
    parser, words = ArgumentParser(), ["grep", "--path", "--", "-x", "--json"]
    crossvm.configure(parser)
    args = parser.parse_args(["run", "peer/w", *options, "--", *words])
    assert (args.world, command_of(args), args.json) == ("peer/w", words, False)
    assert (args.path, args.timeout) == ((["/a"], 2) if options else ([], None))
