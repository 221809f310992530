"""How often the fact that a role-play message leans on is in a 2,000-token context, beside BM25.

Each model-written probe is appended to a branch of its story, and succeeds if one of its answers is in the
text of `context(None, 2000)`. The built-in writer writes the recaps. BM25 fills the same budget with whole
messages. Recall was tuned on the night shift; the salt road is held out. Name an embedding model to add it:

    python3 scripts/dev.py bench probes Xenova/all-MiniLM-L6-v2
"""

import json
import sys
from pathlib import Path

from bm25 import Bm25

import hitherto
from hitherto.text.tokens import estimate_tokens

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "benchmarks" / "data"
STORIES = {
    "night-shift": DATA / "night-shift.txt",
    "the-salt-road": ROOT / "examples" / "the-salt-road.jsonl",
}
BUDGET = 2000


def by_bm25(chat):
    texts = [f"{message.speaker}: {message.text}" for message in chat.messages()]
    index = Bm25(texts)

    def context(probe):
        text = ""
        for found in index.search(probe):
            if estimate_tokens(longer := f"{text}{texts[found]}\n") <= BUDGET:
                text = longer
        return text

    return context


def by_context(chat):
    if errors := chat.build().errors:
        sys.exit(errors[0])

    def context(probe):
        branch = chat.branch()
        branch.append("user", probe)
        return branch.context(None, BUDGET).text

    return context


def outcomes(story, retriever, model=""):
    """For each probe, whether its fact changed and whether it was in the context."""
    probes = json.loads((DATA / f"{story}.probes.json").read_text("utf-8"))["probes"]
    with hitherto.open(None) as library:
        library.configure(writer="builtin", embedding_model=model)
        context = retriever(library.import_file(STORIES[story]).chats[0])
        texts = [context(probe["text"]).casefold() for probe in probes]
    return [
        (probe["changed"], any(answer.casefold() in text for answer in probe["answers"]))
        for probe, text in zip(probes, texts, strict=True)
    ]


def report(name, results):
    groups = ([found for _, found in results], [found for changed, found in results if changed])
    print(f"  {name:26}", *(f"{sum(g) / len(g):5.0%} ({sum(g):2} of {len(g)})" for g in groups))


if __name__ == "__main__":
    for story in STORIES:
        print(f"{story:30}{'all probes':17}changed facts")
        report("BM25", outcomes(story, by_bm25))
        for model in ["", *sys.argv[1:]]:
            report(model or "Hitherto", outcomes(story, by_context, model))
