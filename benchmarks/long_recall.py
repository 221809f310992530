"""What recall loses in a long chat by scoring a shortlist, beside scoring every passage.

One chat holds the five LoCoMo conversations, the two stories, three CRD3 transcripts and, for the second
round, 8,000 generated messages. The figures are LoCoMo's evidence share, as in locomo.py, and the share of
the role-play probes whose answer is in the best 8,000 characters. The generated messages are made from the
stories, so the probes are left out of that round. It reads ../shared/bench.
"""

import json
import sys
from itertools import accumulate, islice
from statistics import mean
from unittest.mock import patch

import locomo
import probes
from long_chats import texts

import hitherto
from hitherto.recall import shortlist

BUDGETS = (4000, 8000)
GENERATED = 8000


def within(hits, sizes, budget):
    totals = accumulate(sizes)
    return [hit for hit, total in zip(hits, totals, strict=True) if total <= budget]


def evidence_shares(chat, questions, lengths):
    shares = []
    for question, evidence in questions:
        found = [hit.message_id for hit in chat.recall(question, 80)]
        taken = (within(found, map(lengths.get, found), budget) for budget in BUDGETS)
        shares.append([len(evidence.intersection(some)) / len(evidence) for some in taken])
    return " ".join(f"{mean(column):.3f}" for column in zip(*shares, strict=True))


def answered(chat, asked):
    outcomes = []
    for probe in asked:
        found = [hit.text.casefold() for hit in chat.recall(probe["text"], 80)]
        text = " ".join(within(found, map(len, found), BUDGETS[-1]))
        outcomes.append(any(answer.casefold() in text for answer in probe["answers"]))
    return f"{sum(outcomes)} of {len(outcomes)}"


def compare(chat, questions, asked):
    lengths = {message.id: len(message.text) for message in chat.messages()}
    print(f"{sum(lengths.values()):,} characters")
    for name, whole in (("every passage", sys.maxsize), ("shortlist", shortlist._SCORED_WHOLE)):
        with patch.object(shortlist, "_SCORED_WHOLE", whole):
            figures = evidence_shares(chat, questions, lengths), answered(chat, asked) if asked else ""
        print(f"  {name:16}", *figures, sep="   ", flush=True)


def mixed_chat(library):
    """The chat, LoCoMo's questions with the ids of their evidence, and the probes."""
    chat, questions, asked = library.create_chat(), [], []
    for number in locomo.TUNED_ON + locomo.HELD_OUT:
        messages, its_questions = locomo.conversation(number)
        ids = [message.id for message in chat.extend(messages)]
        questions += [(text, {ids[at] for at in evidence}) for text, _, evidence in its_questions]
    for name, file in probes.STORIES.items():
        story = library.import_file(file).chats[0].messages()
        chat.extend({"role": m.role, "name": m.name, "content": m.text} for m in story)
        asked += json.loads((probes.DATA / f"{name}.probes.json").read_text("utf-8"))["probes"]
    for file in sorted((locomo.DATA.parent / "crd3").glob("*.json")):
        turns = json.loads(file.read_text("utf-8"))["turns"]
        chat.extend({"role": "user", "name": t["speaker"], "content": t["text"]} for t in turns)
    return chat, questions, asked


if __name__ == "__main__":
    if not locomo.DATA.is_dir():
        sys.exit(f"The conversations are not in {locomo.DATA}.")
    with hitherto.open(None) as library:
        chat, questions, asked = mixed_chat(library)
        compare(chat, questions, asked)
        chat.extend({"role": "user", "content": text} for text in islice(texts(), GENERATED))
        compare(chat, questions, [])
