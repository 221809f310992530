import io
import json
import sys
from dataclasses import dataclass

import pytest
from support.model_server import ModelServer
from support.turns import add_turns

import hitherto
from hitherto.cli.main import main


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command in this process, and checks its exit code. `typed` comes from a terminal."""

    def run(*arguments, code=0, stdin=b"", typed=None):
        monkeypatch.setattr(sys, "argv", ["hitherto", *map(str, arguments)])
        stream = io.TextIOWrapper(io.BytesIO(stdin)) if typed is None else Terminal(io.BytesIO(typed))
        monkeypatch.setattr(sys, "stdin", stream)
        with pytest.raises(SystemExit) as stopped:
            main()
        outcome = Outcome(stopped.value.code or 0, *capsys.readouterr())
        assert outcome.code == code, outcome
        return outcome

    return run


@pytest.fixture
def refusal(run):
    """Runs a command that must fail with one line and no result, and gives the line."""

    def refusal(*arguments, code=1):
        outcome = run(*arguments, code=code)
        (line,) = outcome.err.splitlines()
        assert (outcome.out, line.startswith("hitherto: ")) == ("", True)
        return line

    return refusal


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def chat(home):
    """The chat "Mill" in the home's library: messages 1 to 12, with breaks after 5 and 10."""
    with hitherto.open(home / "library.db") as library:
        library.configure(retry_seconds=0)
        chat = library.create_chat("Mill", character="Mara", user="Ada")
        add_turns(chat, 12, scene_size=5)
        yield chat


@pytest.fixture
def source(chat, tmp_path):
    chat.export(tmp_path / "Barge.jsonl")
    return tmp_path / "Barge.jsonl"


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as server:
        monkeypatch.setenv("HITHERTO_BASE_URL", server.url)
        monkeypatch.setenv("HITHERTO_MODEL", "small")
        yield server
