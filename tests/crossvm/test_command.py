"""What `crossvm serve` offers unless it is told otherwise."""

from argparse import ArgumentParser

import pytest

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
