"""The built-in running recap, as `hitherto recap` prints it, beside two baselines of whole sentences.

On three long role-play transcripts (CRD3), each method has 1,000 words; the recap's titles and speakers count
towards them. ROUGE is recall against a synopsis that people wrote. "Names" is the share of the synopsis's
names (capitalised inside a sentence, never in lower case there, present in the transcript) that a text has.
On two model-written stories, the recap has its default budget. "Scene words" is the share of the content words
of each scene's summary (data/*.scenes.json) that a text quotes from that very scene, as a mean over the scenes.
The writer's weights were chosen on all five, so the scores are floors to keep, not evidence about other chats.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from typing import Any

from rouge_score.rouge_scorer import RougeScorer

import hitherto
from hitherto.memory.recaps import Source
from hitherto.text.sentences import split_sentences
from hitherto.text.tokens import estimate_tokens
from hitherto.text.words import content_words
from hitherto.writers.builtin import recap_scene

SHARED = Path(__file__).resolve().parent.parent.parent / "shared"
DATA = Path(__file__).resolve().parent / "data"
STORIES = [DATA.parent.parent / "examples" / "the-salt-road.jsonl", DATA / "night-shift.txt"]
WORDS = 1000
FLOORS = {"ROUGE-1": 0.50, "names": 0.80}
ROUGE = RougeScorer(["rouge1", "rouge2"], use_stemmer=True)


def run_recap(path: Path, *options: str) -> dict[str, Any]:
    command = [sys.executable, "-m", "hitherto", "recap", str(path), "--json", *options]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        sys.exit(f"{path.name}: {done.stderr.strip()}")
    return json.loads(done.stdout)


def fullest_recap(path: Path) -> tuple[int, str]:
    """A budget whose recap comes close to WORDS words without passing them; and that recap."""
    budget, words = 2 * WORDS, 0
    fitting: list[tuple[int, str]] = []
    while len(fitting) < 3 and not 0.98 * WORDS <= words <= WORDS:
        text = run_recap(path, "--budget", str(budget))["running_recap"]
        if (words := len(text.split())) <= WORDS:
            fitting.append((budget, text))
        budget = int(budget * 0.995 * WORDS / words)
    return max(fitting, key=lambda attempt: len(attempt[1].split()))


def first_words(sentences: Iterable[str]) -> str:
    taken, room = [], WORDS
    for sentence in sentences:
        if (room := room - len(sentence.split())) < 0:
            break
        taken.append(sentence)
    return " ".join(taken)


def score(text: str, episode: dict[str, Any]) -> dict[str, float]:
    synopsis = episode["synopsis"]
    in_transcript = set(re.findall(r"\w+", " ".join(turn["text"] for turn in episode["turns"])))
    in_synopsis = set(re.findall(r"\w+", synopsis))
    capitalised = set(re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", synopsis))
    names = {name for name in capitalised & in_transcript if name.lower() not in in_synopsis}
    rouge = ROUGE.score(synopsis, text)
    found = names.intersection(re.findall(r"\w+", text))
    return {
        "ROUGE-1": rouge["rouge1"].recall,
        "ROUGE-2": rouge["rouge2"].recall,
        "names": len(found) / len(names),
    }


def print_row(label: str, scores: list[dict[str, float]]) -> dict[str, float]:
    means = {measure: fmean(one[measure] for one in scores) for measure in scores[0]}
    print(f"{label:44}" + "".join(f"{mean:9.3f}" for mean in means.values()))
    return means


def recap_samples() -> None:
    for path in sorted((SHARED / "samples" / "sillytavern").rglob("*.jsonl")):
        recap = run_recap(path)
        if not (words := len(recap["running_recap"].split())):
            sys.exit(f"{path.name}: the recap is empty.")
        print(f"{path.stem[-60:]:62}{recap['messages']:3} messages, {words:3} words")


def recap_episodes(episodes: list[dict[str, Any]]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        paths = [Path(folder, f"{number}.txt") for number in range(len(episodes))]
        for path, episode in zip(paths, episodes, strict=True):
            path.write_text("".join(f"{t['speaker']}: {t['text']}\n" for t in episode["turns"]), "utf-8")
        recaps = list(pool.map(fullest_recap, paths))
    print(f"\n{'':44}{'ROUGE-1':>9}{'ROUGE-2':>9}{'names':>9}")
    last, shuffled, ours = [], [], []
    for episode, (budget, text) in zip(episodes, recaps, strict=True):
        sentences = [sentence for turn in episode["turns"] for sentence in split_sentences(turn["text"])]
        last.append(score(first_words(reversed(sentences)), episode))
        for seed in range(5):
            shuffled.append(
                score(first_words(random.Random(seed).sample(sentences, len(sentences))), episode)
            )
        ours.append(score(text, episode))
        print_row(f"  {episode['title']}, {budget} tokens", ours[-1:])
    means = print_row("built-in running recap", ours)
    print_row("last sentences", last)
    print_row("random sentences", shuffled)
    return means


def scene_words(quoted: Iterable[tuple[int, str]], scenes: list[dict[str, Any]]) -> float:
    """`quoted` pairs each piece of text with the index of its message."""
    words = {(at, word) for at, text in quoted for word in content_words(text)}
    shares = []
    for scene in scenes:
        wanted = set(content_words(scene["summary"]))
        found = {word for at, word in words if scene["first"] <= at <= scene["last"]}
        shares.append(len(wanted & found) / len(wanted))
    return fmean(shares)


def recap_story(path: Path) -> None:
    scenes = json.loads((DATA / f"{path.stem}.scenes.json").read_text("utf-8"))["scenes"]
    with hitherto.open(None) as library:
        chat = library.import_file(path).chats[0]
        chat.toggle_memory(True)
        recap, messages = chat.recap(), chat.messages()
    index = {message.id: at for at, message in enumerate(messages)}
    ours = [(index[line.message_ids[0]], line.text) for section in recap.sections for line in section.lines]
    sentences = [
        (at, f"{m.name}: {text}") for at, m in enumerate(messages) for text in split_sentences(m.text)
    ]
    shuffled = []
    for seed in range(5):
        drawn = random.Random(seed).sample(sentences, len(sentences))
        sizes = accumulate(estimate_tokens(text) + 1 for _, text in drawn)
        shuffled.append(scene_words(drawn[: sum(size <= recap.tokens for size in sizes)], scenes))
    print(f"{path.stem:44}{scene_words(ours, scenes):9.3f}{fmean(shuffled):9.3f}")


def time_writer(episode: dict[str, Any]) -> None:
    sources = [Source(at, at, "user", t["speaker"], t["text"]) for at, t in enumerate(episode["turns"])]
    thousands = sum(len(source.text) for source in sources) / 1000
    start = time.process_time()
    for source in sources:
        for sentence in split_sentences(source.text):
            content_words(sentence)
    split = time.process_time()
    for at in range(0, len(sources), 50):
        recap_scene(sources[at : at + 50], 300)
    writing, splitting = time.process_time() - split, split - start
    print(
        f"\nRecapping scenes takes {1000 * writing / thousands:.1f} ms per 1,000 characters, "
        f"{writing / splitting:.0f} times as long as splitting them into sentences and words."
    )


def main() -> None:
    paths = sorted((SHARED / "bench" / "crd3").glob("*.json"))
    if not paths:
        sys.exit("This benchmark needs ../shared.")
    episodes = [json.loads(path.read_text("utf-8")) for path in paths]
    recap_samples()
    means = recap_episodes(episodes)
    print(f"\n{'scene words':44}{'built-in':>9}{'random':>9}")
    for path in STORIES:
        recap_story(path)
    time_writer(episodes[0])
    if missed := [f"{measure} {floor:.2f}" for measure, floor in FLOORS.items() if means[measure] < floor]:
        sys.exit(f"Below the floor: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
