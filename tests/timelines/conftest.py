import pytest
from support.played import Model, open_library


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
