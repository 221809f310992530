"""The share of a LoCoMo question's evidence that `Chat.recall` finds, beside BM25."""

import re
from functools import partial
from itertools import accumulate
from statistics import mean

from corpora import public, sessions_of
from retrievers import MODELS, Bm25, built, minilm
from sections import prose, show, table, verdict

import hitherto

TUNED_ON, HELD_OUT = ("26", "30", "41"), ("42", "43")
BUDGETS = (4000, 8000)
TARGETS = dict(zip(MODELS, [(0.88, 0.93), (0.90, 0.94)], strict=True))
MULTI_HOP, ADVERSARIAL = 1, 5
LIMIT = 200


def read(conversation):
    """Its messages, and its questions as (text, category, the indexes of the evidence)."""
    messages, indexes = [], {}
    for _, held, turns in sessions_of(conversation):
        for turn in turns:
            indexes[turn["dia_id"]] = len(messages)
            text = turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else "")
            role = "user" if turn["speaker"] == conversation["speaker_a"] else "assistant"
            messages.append({"role": role, "name": turn["speaker"], "content": text, "sent_at": held})
    questions = []
    for question in conversation["qa"]:
        cited = re.findall(r"D\d+:\d+", " ".join(question["evidence"]))
        evidence = {indexes[name] for name in cited if name in indexes}
        if evidence and question["category"] != ADVERSARIAL:
            questions.append((question["question"], question["category"], evidence))
    return messages, questions


def within(budget, found, size_of):
    """The first of `found` whose sizes fit."""
    totals = accumulate(map(size_of, found))
    return [each for each, total in zip(found, totals, strict=True) if total <= budget]


def evidence_shares(found, evidence, size_of):
    return [len(evidence.intersection(within(budget, found, size_of))) / len(evidence) for budget in BUDGETS]


def means(shares):
    return [mean(column) for column in zip(*shares, strict=True)]


def cell(shares):
    return ", ".join(f"{share:.3f}" for share in means(shares))


def by_bm25(messages):
    return Bm25(f"{message['name']}: {message['content']}" for message in messages).search


def by_recall(library, messages):
    chat = library.create_chat()
    indexes = {message.id: index for index, message in enumerate(chat.extend(messages))}
    if library.settings.embedding_model:
        built(chat)
    return lambda question: [indexes[hit.message_id] for hit in chat.recall(question, LIMIT)]


def outcomes(conversations, retriever):
    """For each question: its conversation, its category and its evidence shares."""
    for name, conversation in conversations.items():
        messages, questions = read(conversation)
        search, sizes = retriever(messages), [len(message["content"]) for message in messages]
        for question, category, evidence in questions:
            yield name, category, evidence_shares(search(question), evidence, sizes.__getitem__)


def main():
    conversations = public("locomo")
    minilm()
    results = {"BM25": list(outcomes(conversations, by_bm25))}
    for name, model in MODELS.items():
        with hitherto.open(None) as library:
            library.configure(writer="builtin", embedding_model=model)
            results[name] = list(outcomes(conversations, partial(by_recall, library)))
    groups = {
        f"{', '.join(TUNED_ON)}, tuned on": lambda name, _: name in TUNED_ON,
        f"{', '.join(HELD_OUT)}, held out": lambda name, _: name in HELD_OUT,
        "all, multi-hop questions only": lambda _, category: category == MULTI_HOP,
        "all": lambda *_: True,
    }
    rows = [
        [label, *(cell(shares for *key, shares in its if wanted(*key)) for its in results.values())]
        for label, wanted in groups.items()
    ]
    met = []
    for name, targets in TARGETS.items():
        pairs = zip(means(shares for *_, shares in results[name]), targets, strict=True)
        met.append(", ".join(verdict(f"{target:.2f}", share >= target) for share, target in pairs))
    method = f"""The share of a question's evidence among the best hits of `recall()` whose whole texts fit in
        {BUDGETS[0]:,} and in {BUDGETS[1]:,} characters, over {len(results["BM25"])} questions. Adversarial
        questions are left out."""
    show(table(["conversations", *results], [*rows, ["target", "", *met]]), prose(method))


if __name__ == "__main__":
    main()
