import pytest

import hitherto


@pytest.fixture
def library():
    with hitherto.open(None) as opened:
        yield opened
