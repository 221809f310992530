"""Good recaps, in the words that a model chose, come through the check whole."""

import json
from pathlib import Path

import pytest
from support.writing import scene, texts, writer_with

from hitherto.memory.recaps import Hints

REPLIES = Path(__file__).parent / "replies"


@pytest.fixture
def recapped(example):
    def recap(name):
        case = json.loads((REPLIES / f"{name}.json").read_text("utf-8"))
        turns = case.get("messages")
        if turns is None:
            rows = map(json.loads, example.read_text("utf-8").splitlines()[1:])
            turns = [(row["name"], row["mes"]) for row in rows][slice(*case["example"])]
        return case["reply"], writer_with(case["reply"]).recap_scene(scene(*turns), Hints()).draft

    return recap


@pytest.mark.parametrize("name", sorted(path.stem for path in REPLIES.glob("*.json")))
def test_everything_in_a_good_reply_is_kept(recapped, name):
    reply, draft = recapped(name)
    assert draft.title == reply["title"]
    assert [(kept.text, kept.weight) for kept in draft.lines] == [
        (x["text"], x["weight"]) for x in reply["lines"]
    ]
    assert texts(draft.message_recaps) == [recap["text"] for recap in reply["messages"]]
    assert [(fact.line.text, list(fact.aliases)) for fact in draft.facts] == [
        (fact["text"], fact["aliases"]) for fact in reply["facts"]
    ]


def test_the_check_adds_few_sources_to_well_cited_lines(recapped):
    reply, draft = recapped("guide")
    added = sum(len(kept.message_ids) for kept in draft.lines) - sum(
        len(x["sources"]) for x in reply["lines"]
    )
    assert added <= len(draft.lines)


def test_a_good_chapter_is_kept(recapped):
    parts = [recapped(name)[1] for name in ("shaft", "trial")]
    reply = json.loads((REPLIES.parent / "chapter_reply.json").read_text("utf-8"))["reply"]
    chapter = writer_with(reply).recap_chapter(parts).draft
    assert chapter.title == reply["title"]
    assert texts(chapter.lines)[: len(reply["lines"])] == [line["text"] for line in reply["lines"]]
