"""Evidence share on LoCoMo through `Chat.recall`, beside BM25. It reads ../shared/bench/locomo.

The share is that of a question's evidence messages which are among the best hits whose whole texts fit in
4,000 or 8,000 characters. Recall was tuned on conversations 26, 30 and 41. Name an embedding model to add it:

    python3 scripts/dev.py bench locomo Xenova/all-MiniLM-L6-v2
"""

import json
import re
import sys
from datetime import UTC, datetime
from itertools import accumulate, count, takewhile
from pathlib import Path
from statistics import mean

from bm25 import Bm25

import hitherto

DATA = Path(__file__).resolve().parent.parent.parent / "shared" / "bench" / "locomo"
TUNED_ON, HELD_OUT = (26, 30, 41), (42, 43)
BUDGETS = (4000, 8000)
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
LIMIT = 200


def conversation(number):
    """Its messages, and its questions as (text, category, the indexes of the evidence)."""
    data = json.loads((DATA / f"{number}.json").read_text("utf-8"))
    messages, indexes = [], {}
    for session in takewhile(data.__contains__, (f"session_{n}" for n in count(1))):
        held = datetime.strptime(data[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in data[session]:
            indexes[turn["dia_id"]] = len(messages)
            text = turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else "")
            role = "user" if turn["speaker"] == data["speaker_a"] else "assistant"
            messages.append({"role": role, "name": turn["speaker"], "content": text, "sent_at": held})
    questions = []
    for question in data["qa"]:
        cited = re.findall(r"D\d+:\d+", " ".join(question["evidence"]))
        evidence = {indexes[name] for name in cited if name in indexes}
        if evidence and question["category"] in CATEGORIES:
            questions.append((question["question"], question["category"], evidence))
    return messages, questions


def by_bm25(messages):
    index = Bm25(f"{message['name']}: {message['content']}" for message in messages)
    return index.search


def by_recall(library, messages):
    chat = library.create_chat()
    indexes = {message.id: index for index, message in enumerate(chat.extend(messages))}
    if library.settings.embedding_model and (errors := chat.build().errors):
        sys.exit(errors[0])
    return lambda question: [indexes[hit.message_id] for hit in chat.recall(question, LIMIT)]


def shares(number, retriever):
    """For each question, its category and its evidence share at each budget."""
    messages, questions = conversation(number)
    search = retriever(messages)
    for question, category, evidence in questions:
        found = search(question)
        sizes = list(accumulate(len(messages[index]["content"]) for index in found))
        taken = [
            {index for index, size in zip(found, sizes, strict=True) if size <= most} for most in BUDGETS
        ]
        yield category, [len(evidence & some) / len(evidence) for some in taken]


def report(name, retriever):
    tuned, held = ([row for n in numbers for row in shares(n, retriever)] for numbers in (TUNED_ON, HELD_OUT))
    both = [
        " ".join(f"{mean(row[1][at] for row in rows):.3f}" for at in (0, 1))
        for rows in (tuned, held, tuned + held)
    ]
    by_category = (mean(share[0] for kind, share in tuned + held if kind == wanted) for wanted in CATEGORIES)
    print(f"{name:26}", *both, " ".join(f"{share:.2f}" for share in by_category), sep="   ")


if __name__ == "__main__":
    if not DATA.is_dir():
        sys.exit(f"The conversations are not in {DATA}.")
    heads = (f"{head:11}" for head in ("tuned on", "held out", "all five"))
    print(f"{'at 4,000 and 8,000':26}", *heads, f"{', '.join(CATEGORIES.values())} at 4,000", sep="   ")
    report("BM25", by_bm25)
    for model in ["", *sys.argv[1:]]:
        with hitherto.open(None) as library:
            library.configure(writer="builtin", embedding_model=model)
            report(model or "Hitherto", lambda messages, library=library: by_recall(library, messages))
