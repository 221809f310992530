import random

import pytest
from support.archives import UncheckedGame, parts_of, row_count, seen, tree
from support.played import Model, open_library, play

import hitherto
from hitherto.archive.local import PartTracker, copy_belongings, move_family, restore_parts


def apply(held, changes):
    return {key: text for key, text in (held | changes).items() if text is not None}


def test_the_changes_add_up_to_the_archive_after_every_step_of_random_play(tmp_path):
    browser = {}

    def save(game):
        chat = game.library.chat(game.timelines[0].id)
        if browser.get("library") is not game.library:
            browser.update(
                library=game.library, tracker=PartTracker(game.library, chat.id, browser.get("held"))
            )
        browser["held"] = apply(browser.get("held", {}), browser["tracker"].changes())
        assert browser["held"] == parts_of(game.library, chat)

    game = UncheckedGame(11, tmp_path / "game.db", save)
    chats = game.go_on(30)
    shuffled = random.Random(1).sample(list(browser["held"].items()), len(browser["held"]))
    with game.library, open_library(None, Model()) as memory:
        copy_belongings(game.library, memory)
        assert sorted(restore_parts(memory, dict(shuffled))) == sorted(chat.id for chat in chats)
        assert [seen(memory.chat(chat.id)) for chat in chats] == list(map(seen, chats))


def test_a_turn_changes_a_few_small_parts_and_a_branch_repeats_no_text(library, chat):
    play(chat, 300, scene=0)
    tracker = PartTracker(library, chat.id)
    whole = sum(map(len, tracker.changes().values()))
    assert tracker.changes() == {}
    chat.append("user", "One more.")
    changes = tracker.changes()
    assert len(changes) == 2
    assert sum(map(len, changes.values())) < whole / 10
    chat.branch()
    assert "burns by the door" not in "".join(tracker.changes().values())


def test_after_a_restart_the_browser_is_sent_nothing_that_it_has(library, story):
    held = parts_of(library, story)
    with open_library() as memory:
        restore_parts(memory, held)
        tracker = PartTracker(memory, story.id, held)
        assert tracker.changes() == {}
        memory.delete_chat(story.id)
        assert apply(held, tracker.changes()) == {}


def test_a_family_moves_there_and_back(library, story, other):
    story.checkpoint("Here")
    before = seen(story), tree(story)
    move_family(library, other, story.id)
    assert (library.chats(), row_count(library, "revisions"), library.lorebooks()) == ([], 0, [])
    assert (seen(other.chat(story.id)), tree(other.chat(story.id))) == before
    move_family(other, library, story.id)
    assert (seen(story), tree(story), story.build().written) == (*before, 0)


def test_a_family_stays_where_it_is_if_the_move_fails(library, story):
    (closed := hitherto.open()).close()
    with pytest.raises(hitherto.StorageError):
        move_family(library, closed, story.id)
    assert story.message_count == 10


def test_belongings_follow_their_source_and_what_was_made_in_memory_stays(tmp_path):
    with hitherto.open(tmp_path / "library.db") as disk, hitherto.open() as memory:
        ada = disk._of("ada")
        disk._of("bo").characters.add("Of Bo")
        ada.create_chat("On disk")
        ada.characters.add("Mara")
        ada.characters.add("Osk")
        ada.connections.add("Paid", base_url="http://127.0.0.1:9/v1", model="m", api_key="sk-secret-1234")
        copy_belongings(ada, memory)
        memory.characters.add("Only here")
        ada.characters.delete("Osk")
        ada.configure(scene_recap_tokens=77)
        copy_belongings(ada, memory)
        assert [character.name for character in memory.characters.all()] == ["Mara", "Only here"]
        assert (memory.settings.scene_recap_tokens, memory.chats()) == (77, [])
        assert list(memory._database.keys.read("").values()) == ["sk-secret-1234"]
        with pytest.raises(hitherto.InvalidValueError):
            copy_belongings(memory, ada)
