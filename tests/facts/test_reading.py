"""A turn reads the facts that it needs, and gets what it would from reading them all."""

import json
import random
import sqlite3
from contextlib import closing

import pytest
from support.model_server import kind_of, rows_of, stand_in
from support.played import open_library, play

from hitherto.facts.entries import Lore
from hitherto.store import facts

TOPICS = "home", "work", "kin", "debt", "habit"


def writer(messages):
    """Five facts of each message, all on one person."""
    if kind_of(messages) != "scene":
        return stand_in(messages)
    rows = rows_of(messages, "Messages")
    found = [
        f"{number}|Mara|{topic}|Mara's {topic} is by lamp {text.split()[2]}.|{topic}cue|"
        for number, _, text in rows
        for topic in TOPICS
    ]
    lines = [{"sources": [1], "text": rows[0][2]}]
    return json.dumps({"lines": lines, "facts": found, "names": ["Mara|character"], "outdated": []})


@pytest.fixture
def file(tmp_path):
    with open_library(tmp_path / "l.db", writer) as library:
        play(chat := library.create_chat("Mill", character="Mara", user="Ada"), 120, scene=6)
        assert not chat.build().left and len(chat.facts()) == 600
    return tmp_path / "l.db"


def test_the_first_prompt_of_a_process_reads_few_of_the_facts(file, monkeypatch):
    read, placed = [], facts._placed
    monkeypatch.setattr(facts, "_placed", lambda *fact: read.append(fact) or placed(*fact))
    with open_library(file) as library:
        assert "Mara's debt is by lamp mk7x." in library.chats()[0].context("mk7x debtcue", 300).text
    assert 0 < len(read) < 200


def test_a_library_without_outlines_gives_the_same(file):
    def context():
        with open_library(file) as library:
            return library.chats()[0].context("mk7x debtcue", 300)

    before = context()
    with closing(sqlite3.connect(file)) as database, database:
        assert database.execute("DELETE FROM outlines").rowcount == 20
    assert context() == before


def test_brief_entries_give_the_context_that_whole_ones_do(file, monkeypatch):
    rng = random.Random(0)
    with open_library(file) as library:
        (chat,) = library.chats()
        old = chat.facts()
        chat.auto_lorebook.write("Mara", "Mara owes nothing.", attribute=old[3].attribute)
        chat.remember("Mara keeps bees.")
        chat.auto_lorebook.pin_fact(old[11])
    queries = [f"Mara mk{rng.randrange(120)}x {rng.choice(TOPICS)}cue" for _ in range(8)] + ["mk0x debtcue"]

    def contexts():
        with open_library(file) as library:
            return [library.chats()[0].context(query, 600) for query in queries]

    brief = contexts()
    monkeypatch.setattr(Lore, "brief", Lore.entry)
    assert brief == contexts()
    assert "owes nothing" in brief[-1].text and old[3].text not in brief[-1].text


def test_a_fact_that_its_entry_has_no_room_for_is_found_by_its_words(tale):
    tale.library.configure(lore_entry_tokens=40)
    for thing in ("kettle", "ladder", "lantern", "barrel", "anchor", "bucket"):
        tale.scene(f"Tom keeps a very old {thing} behind the door of the mill.", "Tom", thing)
    fact = next(fact for fact in tale.chat.facts() if fact.text not in tale.texts("Tom"))
    assert tale.chat.find_line(fact.text[:-1]) == fact.line


def test_a_turn_lets_go_of_the_facts_that_an_editor_read(file):
    with open_library(file) as library:
        chat, kept = library.chats()[0], library._engine.caches.facts._things
        before = chat.context("mk7x debtcue", 300)
        assert len(chat.facts()) == 600
        ((copy,),) = (family._copies for family in kept.values())
        assert copy.reader.facts_held >= 600
        assert chat.context("mk7x debtcue", 300) == before
        assert sum(len(scene.held) for scene in copy.fact_indexes[0].scenes) < 200
