"""Cards, profiles and lorebooks, as the page edits and downloads them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

BOOKS = {
    "sillytavern": {"entries": {"7": {"key": ["a"], "content": "Old.", "disable": False, "mine": 1}}},
    "card": {"entries": [{"keys": ["a"], "content": "Old.", "name": "x", "enabled": True, "mine": 1}]},
    "novelai": {"lorebookVersion": 5, "entries": [{"keys": ["a"], "text": "Old.", "mine": 1}]},
}


def change_entry(server, data, **changes):
    server.put("/api/lorebooks/book", json={"name": "Coast", "data": data}).raise_for_status()
    return server.patch("/api/lorebooks/entry", json={"name": "Coast", "index": 0, **changes})


@pytest.mark.parametrize("app", BOOKS)
def test_an_entry_is_changed_in_its_own_shape_and_keeps_its_other_fields(server, app):
    changes = {"title": "Ferry", "keys": ["b", "c"], "text": "New.", "constant": True, "enabled": False}
    change_entry(server, BOOKS[app], **changes).raise_for_status()
    book = server.get("/api/lorebooks/book", params={"name": "Coast"}).json()
    assert changes.items() <= book["entries"][0].items()
    assert "'mine': 1" in str(book["data"])
    assert "Old." not in str(book["data"])


@pytest.mark.parametrize("app", BOOKS)
def test_an_entry_is_added_in_the_shape_of_its_book_and_removed_without_a_trace(server, app):
    book = server.library.save_lorebook("Coast", BOOKS[app])
    fields = {"title": "Ferry", "keys": ["b", "c"], "text": "New.", "constant": True, "enabled": True}
    server.post("/api/lorebooks/entry", json={"name": "Coast", **fields}).raise_for_status()
    old, new = server.get("/api/lorebooks/book", params={"name": "Coast"}).json()["entries"]
    assert fields.items() <= new.items()
    assert new["id"] != old["id"]
    removals = [server.delete("/api/lorebooks/entry", params={"name": "Coast", "index": 1}) for _ in range(2)]
    assert [answer.status_code for answer in removals] == [204, 404]
    assert book.data() == BOOKS[app]


def test_entries_that_are_added_at_the_same_time_all_stay(server):
    server.post("/api/lorebooks", json={"name": "Coast"}).raise_for_status()
    texts = [f"Entry {number}." for number in range(16)]
    with ThreadPoolExecutor(8) as pool:
        for text in texts:
            pool.submit(server.post, "/api/lorebooks/entry", json={"name": "Coast", "text": text})
    assert sorted(entry.text for entry in server.library.lorebook("Coast").entries()) == sorted(texts)


def test_a_new_entry_writes_its_keys_as_the_others_do(server):
    book = server.library.save_lorebook("Coast", {"type": "risu", "data": [{"key": "a", "content": "Old."}]})
    server.post("/api/lorebooks/entry", json={"name": "Coast", "keys": ["b", "c"]}).raise_for_status()
    assert book.data()["data"][1]["key"] == "b, c"


def test_a_new_lorebook_does_not_replace_its_namesake(server):
    book = server.library.save_lorebook("Coast", BOOKS["card"])
    assert "already" in server.post("/api/lorebooks", json={"name": " Coast"}).json()["error"]["message"]
    assert book.data() == BOOKS["card"]


def test_an_entry_keeps_its_decorators_and_its_namesake_is_left_alone(server):
    entries = [{"id": 0, "keys": [], "content": f"@@depth 2\n{text}"} for text in ("One.", "Two.")]
    change_entry(server, {"entries": entries}, index=1, text="Three.").raise_for_status()
    stored = server.library.lorebook("Coast").data()["entries"]
    assert [entry["content"] for entry in stored] == ["@@depth 2\nOne.", "@@depth 2\nThree."]


def test_a_change_that_a_format_cannot_hold_is_refused_whole(server):
    book = {"kind": "memory", "entries": [{"keywords": ["a"], "entry": "Old."}]}
    assert "constant" in change_entry(server, book, text="New.", constant=True).json()["error"]["message"]
    assert server.library.lorebook("Coast").data() == book
    assert change_entry(server, book, index=1, text="New.").status_code == 404


def test_a_card_leaves_with_its_lorebook(server):
    server.library.characters.add("Mara", description="A keeper.")
    server.library.save_lorebook("Coast", BOOKS["card"]).attach(character="Mara")
    card = server.get("/api/characters/card", params={"name": "Mara"}).json()["data"]
    assert (card["description"], card["character_book"]) == ("A keeper.", BOOKS["card"])


def test_a_profile_file_comes_back_as_a_new_profile(server):
    server.library.configure(recap_depth=4)
    file = server.get("/api/profiles/file", params={"name": "Default"}).json()
    assert server.post("/api/profiles/file", json=file).is_client_error
    assert server.post("/api/profiles/file", json={**file, "name": "Noir", "version": 2}).is_client_error
    assert server.post("/api/profiles/file", json={**file, "name": "Noir"}).json()["settings"] == {
        "recap_depth": 4
    }
