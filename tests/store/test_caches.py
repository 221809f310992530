"""What is kept in memory belongs to one library, and all libraries together keep a limited amount."""

import gc
from weakref import WeakSet

import hitherto
from hitherto.jobs import shelves
from hitherto.jobs.shelves import Shelf
from hitherto.text.memo import Memo, remembered


def holders_of(word):
    gc.collect()
    held = (each for holder in gc.get_objects() for each in gc.get_referents(holder))
    return sum(type(each) is str and word[::-1] in each.lower() for each in held)


def test_a_library_that_is_gone_leaves_no_text_in_the_process():
    backwards = "xorblezq"  # Or this file's own constant would be found.
    with hitherto.open(None) as library:
        chat = library.create_chat()
        told = f"This is Orla {backwards[::-1].title()}, the pilot. She sold the map."
        chat.extend({"role": "user", "content": f"{told} It cost {n}."} for n in range(40))
        chat.prompt(500)
        del told
        assert holders_of(backwards)
    del library, chat
    assert not holders_of(backwards)


def test_a_result_is_kept_only_in_the_memo_in_use_and_only_for_a_short_text():
    calls = []
    note = remembered(2, longest=5)(calls.append)
    for memo in (Memo(), Memo()):
        with memo.in_use():
            for text in ("a", "a", "longer", "longer"):
                note(text)
    note("a")
    assert calls == ["a", "longer", "longer"] * 2 + ["a"]


def test_what_was_used_longest_ago_makes_room_whoever_owns_it(monkeypatch):
    monkeypatch.setattr(shelves, "_MOST_BYTES", 100)
    monkeypatch.setattr(Shelf, "_all", WeakSet())
    mine, yours = Shelf(), Shelf()
    mine.keep("old", "old", "old", {1: 60})
    yours.keep("root", "root", "family", {2: 60})
    yours.keep("branch", "branch", "family", {2: 60, 3: 10})
    assert mine.get("old") == "old"
    mine.keep("huge", "huge", "huge", {4: 5000})
    assert [mine.get("old"), mine.get("huge"), *yours.of_family("family")] == [None, "huge", "branch", "root"]
