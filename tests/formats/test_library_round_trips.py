"""Files that go into a real library and come out again."""

import pytest
from support.chat_files import lost, parsed, read_chat

import hitherto
from hitherto.formats.writing import FORMATS


@pytest.fixture
def library():
    with hitherto.open(None) as library:
        yield library


def through(library, source, target, format="sillytavern"):
    (chat,) = library.import_file(source).chats
    chat.export(target, format, overwrite=True)
    return chat


def test_every_sample_comes_out_as_it_went_in(shared, tmp_path):
    paths = sorted((shared / "samples").rglob("*.jsonl"))
    assert paths
    for path in paths:
        with hitherto.open(None) as library:
            through(library, path, tmp_path / path.name)
        before, after = (parsed(one.read_text("utf-8").strip()) for one in (path, tmp_path / path.name))
        # Where a break had no recap, Hitherto's is now the selected one.
        bare = [scene.last_index + 1 for scene in read_chat(path).scenes if not scene.recaps]
        filled = tuple(f"/{number}/extra/auto_recap_memory/scene_" for number in bare)
        assert len(before) == len(after)
        assert [place for place in lost(before, after) if not place.startswith(filled)] == [], path.name


@pytest.mark.parametrize("format", ["sillytavern", "json"])
def test_an_export_gives_another_library_the_same_story(library, example, tmp_path, format):
    first = through(library, example, tmp_path / "out", format)
    with hitherto.open(None) as other:
        (second,) = other.import_file(tmp_path / "out").chats
        told = [
            (
                [(one.name, one.text) for one in chat.messages()],
                [(one.title, one.recap) for one in chat.scenes()],
            )
            for chat in (first, second)
        ]
    assert told[0] == told[1]


@pytest.mark.parametrize("format", FORMATS)
def test_no_export_keeps_the_old_wording_of_an_edit(library, tmp_path, format):
    chat = library.create_chat("The ferry", character="Mara")
    first = chat.append("user", "I hid the brass key under the Zanzibar crate.", name="Ada")
    chat.end_scene(chat.append("assistant", "Then the lamp room stays shut tonight.").id)
    chat.export(tmp_path / "first.jsonl")
    (copy,) = library.import_file(tmp_path / "first.jsonl").chats
    assert copy.messages()[0].text == first.text
    copy.edit(copy.messages()[0].id, "I threw the brass key into the sea.")
    copy.export(tmp_path / "out", format)
    text = (tmp_path / "out").read_text("utf-8")
    assert ("into the sea" in text, "Zanzibar" in text) == (True, False)
