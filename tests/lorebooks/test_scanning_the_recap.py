import pytest

import hitherto


@pytest.mark.parametrize("scan", [True, False])
def test_the_running_recap_activates_entries_only_when_asked_to(scan):
    with hitherto.open() as library:
        library.configure(lorebook_scan_recap=scan)
        chat = library.create_chat("Story")
        for text in ("The ferry leaves from Gullwick.", "We wait.", "We wait some more."):
            chat.append("user", text)
        book = {"entries": {"0": {"uid": 0, "key": ["Gullwick"], "content": "A foggy port."}}}
        library.save_lorebook("Places", book).attach(chat)
        assert ("A foggy port." in chat.context().text) == scan
