import pytest
from support.model_server import stand_in

import hitherto


@pytest.fixture
def library():
    with hitherto.open(None, model=stand_in) as library:
        library.configure(detect_scenes=False)
        yield library


@pytest.fixture
def crew(library):
    """A chat of Ada with Mara, Tobin Reed and Will."""
    library.characters.add("Mara", description="{{char}} steers.")
    library.characters.add("Tobin Reed", description="{{char}} cooks.", post_history_instructions="Be gruff.")
    library.groups.add("The crew", members=["Mara", "Tobin Reed", "Will"])
    return library.create_chat("Barge", character="The crew", user="Ada")
