import gc
import os
from pathlib import Path

import pytest
from support.played import Model, open_library

ROOT = Path(__file__).resolve().parent.parent


def pytest_collection_finish():
    """Or the collector would walk all the modules and tests again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path):
    """No test touches a real library or a real model."""
    for name in [name for name in os.environ if name.startswith("HITHERTO_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HITHERTO_HOME", str(tmp_path / "home"))


@pytest.fixture
def shared():
    """Other people's samples, kept beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is not here")
    return folder


@pytest.fixture
def example():
    return ROOT / "examples" / "the-salt-road.jsonl"


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def library(model):
    with open_library(None, model) as library:
        yield library


@pytest.fixture
def chat(library):
    return library.create_chat("The lamp", character="Mara", user="Ada")
