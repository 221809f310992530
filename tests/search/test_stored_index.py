"""The index is stored with its text, and one search can span many chats."""

import random
import sqlite3
from contextlib import closing

import pytest

import hitherto
from hitherto.engine import fact_search, indexing
from hitherto.engine.search_across import Across
from hitherto.search import postings, shortlist
from hitherto.search.query import query_of


@pytest.fixture
def indexed(monkeypatch):
    """What records are made of."""
    made, of_message, of_facts = [], indexing.message_record, fact_search.facts_record
    monkeypatch.setattr(indexing, "message_record", lambda m, said: made.append(said) or of_message(m, said))
    monkeypatch.setattr(fact_search, "facts_record", lambda scene: made.append(scene) or of_facts(scene))
    return made


def rows(file, table):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def crates(count):
    return [("Ada", f"Crate {number} holds nothing but straw.") for number in range(count)]


def test_a_prompt_stores_the_index_and_the_next_process_reads_it(tmp_path, tell, indexed):
    with hitherto.open(tmp_path / "l.db") as library:
        first = tell(library, crates(60)).prompt(400)
    assert len(indexed) == 60
    indexed.clear()
    with hitherto.open(tmp_path / "l.db") as library:
        (chat,) = library.chats()
        assert chat.prompt(400) == first
        assert chat.branch().recall("crate 7")[0].text.startswith("Crate 7 ")
    assert indexed == []


def test_a_record_is_shared_by_branches_and_goes_with_its_text(tmp_path, tell):
    with hitherto.open(file := tmp_path / "l.db") as library:
        chat = tell(library)
        chat.build()
        (branch := chat.branch()).build()
        assert rows(file, "message_terms") == 10
        chat.delete(first := chat.messages()[0].id)
        assert rows(file, "message_terms") == 10
        branch.edit(first, "Where is the spoon?")
        assert rows(file, "message_terms") == 9


def test_records_that_were_made_under_other_patterns_are_not_used(tmp_path, tell):
    with hitherto.open(tmp_path / "l.db") as library:
        tell(library).build()
        library.configure(strip_patterns=["violin"])
    with hitherto.open(tmp_path / "l.db") as library:
        assert library.chats()[0].recall("violin") == []


def test_a_shortlist_finds_what_scoring_everything_does(library, tell, monkeypatch):
    choose = random.Random(1)
    words = [f"{a}{b}{c}" for a in "bdfgklmnprtv" for b in ("ar", "on", "il", "um") for c in "bkmptz"]
    chat = tell(library, [("Ada", " ".join(choose.sample(words, 5))) for _ in range(1500)])
    queries = [" ".join(message.text.split()[:3]) for message in chat.messages()[::100]]

    def best():
        return [chat.recall(query, 1)[0].message_id for query in queries]

    exact = best()
    monkeypatch.setattr(shortlist, "_WHOLE", 100)
    assert best() == exact
    monkeypatch.setattr(postings, "_MOST_UNFILED", 10)
    assert best() == exact
    added = chat.append("user", "A zeppelin landed.")
    chat.delete(exact[0])
    assert chat.recall("zeppelin")[0].message_id == added.id
    assert exact[0] not in [hit.message_id for hit in chat.recall(queries[0])]


def found_across(library, query):
    with library._engine.reading(library.chats()[0].id) as chat:
        rows = chat.chats.all()
        across = Across(chat, "", [(row.id, row.changes) for row in rows])
        return [
            (member.row.public_id, member.path.get(one.message_id).text[one.start : one.end], one.age)
            for one in across.messages(query_of([query]), 1)
            for member in [across.open(one.chat)]
        ]


def test_a_search_across_chats_follows_each_of_them(library, tell, indexed):
    chat, other = tell(library), tell(library, crates(5))
    chat.branch()
    assert found_across(library, "violin") == [(chat.id, "My brother keeps a violin in the attic.", 5)]
    assert len(indexed) == 15
    other.edit(other.messages()[1].id, "A zeppelin landed.")
    assert found_across(library, "zeppelin") == [(other.id, "A zeppelin landed.", 3)]
    assert len(indexed) == 16
    library.configure(strip_patterns=["zeppelin"])
    assert found_across(library, "zeppelin") == []


def test_a_search_of_all_chats_messages_waits_for_no_upkeep(library, tell, monkeypatch):
    chat = tell(library)
    chat.end_scene(chat.messages()[5].id)
    chat.edit(chat.messages()[1].id, "A zeppelin landed.")
    monkeypatch.setattr(library._engine, "reading_up_to_date", None)
    assert "zeppelin" in library.recall("zeppelin")[0].text
