"""How far the token estimate is above two real tokenizers."""

import json
from statistics import mean

import bpe_openai
from checkout import ROOT
from corpora import NIGHT_SHIFT, SALT_ROAD, STORIES, messages_of, public
from sections import prose, show, table

from hitherto.text.tokens import estimate_tokens

ENCODINGS = [bpe_openai.get_encoding(name) for name in ("cl100k_base", "o200k_base")]
FITTED_EPISODE = "C1E016"
PASSAGE = 10


def ratio(text):
    return estimate_tokens(text) / max(len(encoding.encode(text)) for encoding in ENCODINGS)


def row(name, texts):
    ratios = list(map(ratio, texts))
    return [name, f"{mean(ratios):.2f}", f"{min(ratios):.2f}"]


def chat_row(name, lines):
    passages = ["\n".join(lines[at : at + PASSAGE]) for at in range(0, len(lines), PASSAGE)]
    return [*row(name, passages), f"{mean(ratio(line) < 1 for line in lines):.1%}"]


def main():
    episodes = public("crd3")
    del episodes[FITTED_EPISODE]
    samples = json.loads((ROOT / "tests" / "text" / "token_samples.json").read_text("utf-8"))["samples"]
    rows = []
    for label, fitted in (("fitted to", True), ("held out", False)):
        texts = [sample["text"] for sample in samples if sample["fitted"] == fitted]
        rows.append(row(f"{len(texts)} samples, {label}", texts))
    for story, label in ((NIGHT_SHIFT, "fitted to"), (SALT_ROAD, "held out")):
        rows.append(
            chat_row(f"{STORIES[story]}, {label}", [f"{m.name}: {m.text}" for m in messages_of(story)])
        )
    turns = [turn for episode in episodes.values() for turn in episode["turns"]]
    rows.append(chat_row("CRD3, held out", [f"{turn['speaker']}: {turn['text']}" for turn in turns]))
    method = f"""The estimate, divided by the higher of the cl100k and o200k counts. The samples are model-written,
        in many scripts, code and data; chats are counted {PASSAGE} messages at a time. For an exact count, pass
        your own `count_tokens`."""
    show(table(["", "mean", "lowest", "single messages below 1"], rows), prose(method))


if __name__ == "__main__":
    main()
