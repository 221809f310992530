"""The token estimate beside two real tokenizers: how far above them it is, and how much faster."""

import json
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean

import bpe_openai

from hitherto.text.tokens import TokenCounter, estimate_tokens

ROOT = Path(__file__).resolve().parent.parent
CRD3 = ROOT.parent / "shared" / "bench" / "crd3"
ENCODINGS = [bpe_openai.get_encoding(name) for name in ("cl100k_base", "o200k_base")]


def true_count(text: str) -> int:
    return max(len(encoding.encode(text)) for encoding in ENCODINGS)


def chats() -> Iterator[tuple[str, list[str]]]:
    yield "night-shift (fitted)", read(ROOT / "benchmarks" / "data" / "night-shift.txt").splitlines()
    rows = map(json.loads, read(ROOT / "examples" / "the-salt-road.jsonl").splitlines()[1:])
    yield "the-salt-road", [f"{row['name']}: {row['mes']}" for row in rows]
    for path in sorted(CRD3.glob("*.json")):
        name = f"CRD3 {path.stem}" + (" (fitted)" if path.stem == "C1E016" else "")
        yield name, [f"{turn['speaker']}: {turn['text']}" for turn in json.loads(read(path))["turns"]]


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def microseconds(count: TokenCounter, text: str) -> float:
    return min(timeit.repeat(partial(count, text), number=200, repeat=5)) / 200 * 1e6


def main() -> None:
    print("Estimate / the higher of the cl100k and o200k counts\n")
    print(f"{'model-written sample':46}{'ours':>6}{'characters / 4':>16}")
    samples = json.loads(read(ROOT / "tests" / "text" / "token_samples.json"))["samples"]
    for sample in samples:
        text, true = sample["text"], true_count(sample["text"])
        name = sample["name"] + (" (fitted)" if sample["fitted"] else "")
        print(f"{name:46}{estimate_tokens(text) / true:6.2f}{len(text) / 4 / true:16.2f}")

    print(f"\n{'chat, ten messages at a time':32}{'mean':>6}{'lowest':>8}{'single messages below 1':>26}")
    for name, lines in chats():
        passages = ["\n".join(lines[at : at + 10]) for at in range(0, len(lines), 10)]
        ratios = [estimate_tokens(passage) / true_count(passage) for passage in passages]
        below = mean(estimate_tokens(line) < true_count(line) for line in lines)
        print(f"{name:32}{mean(ratios):6.2f}{min(ratios):8.2f}{below:26.0%}")

    print(f"\n{'microseconds for 1,000 characters':34}{'ours':>6}{'cl100k':>8}{'ratio':>7}")
    for name in ("english prose", "russian", "chinese"):
        text = (next(sample["text"] for sample in samples if sample["name"] == name) * 20)[:1000]
        ours = microseconds(estimate_tokens, text)
        theirs = microseconds(lambda text: len(ENCODINGS[0].encode(text)), text)
        print(f"{name:34}{ours:6.1f}{theirs:8.0f}{theirs / ours:6.0f}x")


if __name__ == "__main__":
    main()
