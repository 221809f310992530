import pytest
from support.archives import occupied
from support.played import Model, open_library, play


@pytest.fixture(params=["empty", "occupied"])
def other(request):
    with open_library(None, Model()) if request.param == "empty" else occupied() as library:
        yield library


@pytest.fixture
def story(chat):
    play(chat, 10)
    chat.build()
    return chat


@pytest.fixture
def exported(tmp_path):
    def exported(chat, **options):
        chat.export(file := tmp_path / f"{len(list(tmp_path.iterdir()))}.json", "json", **options)
        return file

    return exported
