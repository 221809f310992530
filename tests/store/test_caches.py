"""What is kept in memory belongs to one library, and all libraries together keep a limited amount."""

import gc

import hitherto
from hitherto.engine import caches
from hitherto.store.statements import Codec
from hitherto.text.memo import Memo, memoize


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
    note = memoize(2, longest=5)(calls.append)
    for memo in (Memo(), Memo()):
        with memo.in_use():
            for text in ("a", "a", "longer", "longer"):
                note(text)
    note("a")
    assert calls == ["a", "longer", "longer"] * 2 + ["a"]


def test_libraries_share_one_limit_and_one_that_had_to_make_room_answers_as_before(monkeypatch):
    monkeypatch.setattr(caches, "_sizes", caches._Sizes(3000))
    monkeypatch.setattr(caches, "_ALWAYS_KEPT", 2)
    with hitherto.open(None) as mine, hitherto.open(None) as yours:
        chats = [library.create_chat() for library in (mine, yours, yours, yours)]
        seen = []
        for chat in chats:
            chat.append("user", "This is Orla Finch, the pilot. Orla Finch sold the map.")
            seen.append(chat.lore())
        assert not mine._engine.caches.facts._things and yours._engine.caches.facts._things
        assert seen[0] and chats[0].lore() == seen[0]


def test_vectors_make_room_for_the_rest_of_chats_in_play_but_not_for_chats_that_lie_idle(monkeypatch):
    monkeypatch.setattr(caches, "_sizes", caches._Sizes(700))
    kept = caches.Caches()

    def hits(chats):
        found = []
        for chat in map(str, chats):
            found.append((bool(kept.facts.get(chat)), bool(kept.vectors.get(chat))))
            kept.facts.keep(chat, "lore", 6)
            kept.vectors.keep(chat, "vectors", 9)
        return found

    hits(range(100))
    assert all(has_lore for has_lore, _ in hits(range(100)))
    hits([*range(10)] * 20)
    assert hits(range(10)) == [(True, True)] * 10


def test_stored_text_is_not_kept_by_its_parser():
    codec = Codec(list[str])
    assert codec.load('["Ada did it."]')[0] is not codec.load('["Ada did it."]')[0]


def test_after_any_change_a_library_that_remembers_gives_the_context_of_one_that_was_just_opened(tmp_path):
    with hitherto.open(tmp_path / "l.db") as library:
        chat = library.create_chat()
        for number, name in enumerate(["Orla Finch", "Captain Vane", "Tomas Wick", "Orla"] * 4):
            chat.append("user", f"I ask {name} about crate {number}.")
            chat.end_scene(chat.append("assistant", f"It was {name} who stole crate {number} at night.").id)
        old = [message.id for message in chat.messages()]
        seen = [chat.context("Who is Orla?", 3000)]
        for change in (
            lambda: chat.rename_scene(old[2], "The second crate"),
            lambda: chat.edit(old[5], "It was Orla Wick who burned the mill at night."),
            lambda: chat.forget(old[5]),
            lambda: chat.auto_lorebook.write("Orla Finch", "She owes the miller."),
            lambda: chat.append("user", "I follow Orla Finch to the quay."),
        ):
            change()
            with hitherto.open(tmp_path / "l.db") as opened:
                seen.append(opened.chats()[0].context("Who is Orla?", 3000))
            assert chat.context("Who is Orla?", 3000) == seen[-1] != seen[-2]
