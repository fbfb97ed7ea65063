import json
from typing import NamedTuple

import pytest

from steinbound._cli.main import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.out, parse_constant=refuse)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder. Words are split at spaces."""
    monkeypatch.chdir(tmp_path)

    def run(words, *more):
        code = main([*words.split(), *map(str, more)])
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def refusal(command):
    """The one line that a command must be refused with."""

    def run(words, *more):
        code, out, err = command(words, *more)
        assert (code, out, err.count("\n")) == (2, "", 1)
        return err

    return run
