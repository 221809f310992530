import importlib
import re
from pathlib import Path

import pytest
from support.model_server import ModelServer

import hitherto


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The user's stored connection."""
    monkeypatch.setenv("HITHERTO_HOME", str(tmp_path))
    with ModelServer() as server:
        with hitherto.open(tmp_path / "library.db") as library:
            library.connections.add("mine", base_url=server.url, model="stand-in")
        yield server


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).resolve().parents[2] / "benchmarks")
    return importlib.import_module("own_model").main


def test_it_says_what_it_would_spend_and_sends_nothing_unasked(server, bench, capsys):
    with pytest.raises(SystemExit, match="Nothing was sent"):
        bench(["--scenes", "2"])
    assert "2 model calls" in capsys.readouterr().err
    assert not server.requests


def test_it_sets_the_model_beside_the_built_in_writer_and_leaves_the_library_alone(
    server, bench, capsys, tmp_path
):
    bench(["--scenes", "2", "--yes"])
    said = capsys.readouterr().out
    assert "| built-in writer | stand-in |" in said
    assert re.search(r"context \| \d+ of \d+ \| \d+ of \d+ \|", said)
    assert len(server.requests) == 2
    with hitherto.open(tmp_path / "library.db") as library:
        assert not library.chats()
