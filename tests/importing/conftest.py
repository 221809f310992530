import builtins
import io
import os

import pytest


@pytest.fixture
def opened(monkeypatch):
    """The files that are opened, by any of Python's ways."""
    names = []

    def watch(module):
        real = module.open
        monkeypatch.setattr(
            module, "open", lambda name, *a, **k: names.append(str(name)) or real(name, *a, **k)
        )

    for module in (builtins, io, os):
        watch(module)
    return names
