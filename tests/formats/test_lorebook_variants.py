import json
from dataclasses import astuple, replace

import pytest
from support.exports import png_with

import hitherto
from hitherto.formats import lorebook

KEYS, TEXT = ["mule", "Dobbin"], "The mule kicks."
CARD = {"entries": [{"keys": KEYS, "content": TEXT, "name": "Mule", "insertion_order": 7, "enabled": True}]}
BOOKS = {
    "sillytavern": {"entries": {"0": {"key": KEYS, "content": TEXT, "comment": "Mule", "order": 7}}},
    "card": CARD,
    "v3": {"spec": "lorebook_v3", "data": CARD},
    "novelai": {
        "lorebookVersion": 5,
        "entries": [
            {"keys": KEYS, "text": TEXT, "displayName": "Mule", "contextConfig": {"budgetPriority": 7}}
        ],
    },
    "agnai": {"kind": "memory", "entries": [{"keywords": KEYS, "entry": TEXT, "name": "Mule", "weight": 7}]},
    "risu": {
        "type": "risu",
        "data": [
            {
                "key": "mule, Dobbin",
                "secondkey": "unused",
                "content": TEXT,
                "comment": "Mule",
                "insertorder": 7,
            }
        ],
    },
}


def meaning(book):
    return [astuple(replace(entry, uid="")) for entry in lorebook.entries(book, "")]


@pytest.mark.parametrize("app", BOOKS)
def test_each_apps_book_activates_and_goes_back_out_as_equal_json(app, tmp_path):
    data = BOOKS[app] | {"novel": {"a": None}}
    (tmp_path / "Salt.lorebook").write_text(json.dumps(data))
    with hitherto.open(None) as library:
        library.import_file(tmp_path / "Salt.lorebook")
        chat = library.create_chat()
        library.lorebook("Salt").attach(chat)
        chat.append("user", "Where is Dobbin?")
        assert TEXT in chat.context().text
        library.lorebook("Salt").export(tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == data


@pytest.mark.parametrize("app", BOOKS)
def test_each_apps_book_has_the_same_entry_also_when_put_in_a_card(app):
    in_card = json.loads(json.dumps(lorebook.for_card(BOOKS[app])))
    assert meaning(BOOKS[app]) == meaning(in_card) == meaning(BOOKS["sillytavern"])


def test_a_novelai_book_is_found_in_its_picture():
    assert lorebook.from_picture(png_with(naidata=BOOKS["novelai"]), "Salt").data == BOOKS["novelai"]
    assert lorebook.from_picture(png_with(chara={"name": "Mara"}), "Salt") is None


@pytest.mark.parametrize(
    ("name", "count", "keys"), [("eldoria", 4, 15), ("toaru", 18, 46), ("nativetavern-japanese", 8, 25)]
)
def test_a_real_book_gives_its_known_counts(shared, name, count, keys):
    data = json.loads((shared / "samples/public/lorebooks" / f"{name}.json").read_bytes())
    entries = lorebook.entries(data, name)
    assert (len(entries), sum(len(entry.keys) for entry in entries)) == (count, keys)
    assert all(entry.enabled and entry.content and not entry.constant for entry in entries)


def test_sillytaverns_book_means_the_same_in_a_card(shared):
    data = json.loads((shared / "samples/sillytavern/worlds/Gullwick Lore.json").read_bytes())
    in_card = json.loads(json.dumps(lorebook.for_card(data)))
    assert meaning(data) == meaning(in_card)
    assert {"exclude_recursion", "selectiveLogic"} <= in_card["entries"][0]["extensions"].keys()
