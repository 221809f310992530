import pytest
from support.providers import Provider
from support.turns import add_turns

import hitherto


@pytest.fixture
def file(tmp_path):
    return tmp_path / "home" / "library.db"


@pytest.fixture
def library(file):
    with hitherto.open(file) as library:
        library.configure(retry_seconds=0)
        yield library


@pytest.fixture
def connections(library):
    return library.connections


@pytest.fixture
def chat(library):
    """With two closed scenes."""
    chat = library.create_chat("Mill", character="Mara", user="Ada")
    add_turns(chat, 10, scene_size=5)
    return chat


@pytest.fixture
def server():
    with Provider() as server:
        yield server


@pytest.fixture
def other():
    with Provider(key="") as server:
        yield server
