"""What a person's calls read and hold in a long chat, counted and not timed."""

from collections import Counter
from contextlib import contextmanager

import pytest
from support.played import open_library, play

from hitherto.engine import corrections
from hitherto.engine.engine import Engine
from hitherto.facts.entries import Lore
from hitherto.store.statements import Codec, is_snapshot

SCENES, LENGTH = 8, 6


@pytest.fixture
def chat(model):
    with open_library(None, model) as library:
        speakers = [f"B{first}l{second}wick" for first in "aeiouyr" for second in "aeiouyr"]
        play(chat := library.create_chat(), SCENES * LENGTH, scene=LENGTH, speakers=speakers)
        chat.build()
        yield chat


@contextmanager
def counted(monkeypatch):
    """Stored values by their type, and the whole entries that are made."""
    counts, load, dump, entry = Counter(), Codec.load, Codec.dump, Lore.entry

    def loading(codec, body):
        counts[type(value := load(codec, body)).__name__] += 1
        return value

    def dumping(codec, value):
        counts[f"stored {type(value).__name__}"] += 1
        return dump(codec, value)

    def making(lore, root):
        counts["entries"] += root not in lore._entries
        return entry(lore, root)

    with monkeypatch.context() as patch:
        patch.setattr(Codec, "load", loading)
        patch.setattr(Codec, "dump", dumping)
        patch.setattr(Lore, "entry", making)
        yield counts


def transactions(monkeypatch):
    """A list that gets each one in which a chat is opened."""
    opened, open_ = [], Engine.open
    monkeypatch.setattr(Engine, "open", lambda *given: opened.append(given[1]) or open_(*given))
    return opened


def test_a_message_is_written_once_for_a_new_swipe_and_for_a_choice_of_one(chat, monkeypatch):
    last = chat.message_at(-1).id
    with counted(monkeypatch) as counts:
        chat.swipe(last, "The lamp goes out.")
        chat.select_swipe(last, 0)
    assert (counts["_Revision"], counts["stored _Revision"]) == (2, 2)


def test_the_combined_recap_reads_each_scene_s_version_once(chat, monkeypatch):
    with counted(monkeypatch) as counts:
        assert len(chat.combined_recap().splitlines()) == SCENES * LENGTH
    assert counts["Artifact"] == SCENES


def test_the_first_deletion_reads_no_later_scene(chat, monkeypatch):
    with counted(monkeypatch) as counts:
        chat.delete(chat.message_at(1).id)
    assert 0 < counts["Artifact"] < SCENES


def test_a_page_of_facts_makes_only_its_own_entries(chat, monkeypatch):
    with counted(monkeypatch) as counts:
        page = chat.facts(limit=2)
        assert chat.auto_lorebook.secrets() == []
    assert counts["entries"] <= len(chat.lore()) / 2
    assert page == chat.facts()[:2]


def test_a_strike_looks_for_its_statement_without_the_lock_and_without_the_whole_lore(chat, monkeypatch):
    fact, entries, snapshots, statements = chat.facts()[-1], len(chat.lore()), [], corrections.standing_lines
    chat.remember("The tide is out.")

    def watched(lore, test):
        snapshots.append(is_snapshot(opened[-1]))
        return statements(lore, test)

    opened = transactions(monkeypatch)
    monkeypatch.setattr(corrections, "standing_lines", watched)
    with counted(monkeypatch) as counts:
        assert chat.strike(fact.text) == fact.line
    assert snapshots == [True]
    assert counts["entries"] < entries / 2


@pytest.mark.parametrize(
    "correct",
    [
        lambda chat, fact: chat.strike(fact),
        lambda chat, fact: chat.auto_lorebook.delete_fact(fact),
        lambda chat, fact: chat.auto_lorebook.write(fact.about, "The lamp is out.", shown=fact.line),
        lambda chat, fact: chat.message_recap(fact.message_ids[0]).edit("The lamp is out."),
    ],
)
def test_a_correction_reads_the_facts_for_repeats_before_it_takes_the_lock(chat, monkeypatch, correct):
    fact, locked, words_in = chat.facts()[-1], [], corrections._words_in

    def watched(scene):
        locked.append(not is_snapshot(opened[-1]))
        return words_in(scene)

    opened = transactions(monkeypatch)
    monkeypatch.setattr(corrections, "_words_in", watched)
    correct(chat, fact)
    assert len(locked) >= SCENES
    assert not any(locked)
