import pytest
from support.chat_files import read_chat


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file whose extension says nothing."""

    def read(content):
        path = tmp_path / "The ferry.dat"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_chat(path)

    return read
