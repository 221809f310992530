import pytest
from support.played import Model, open_library


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def library(model):
    with open_library(model=model) as library:
        yield library


@pytest.fixture
def profiles(library):
    return library.profiles


@pytest.fixture
def chat(library):
    return library.create_chat("Mill", character="Mara", user="Ada")
