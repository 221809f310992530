"""How many good lines the check of sources keeps, and how many spoilt ones it lets through.

The good lines are the sentences of summaries that were written without this check in mind. A few of
them do name something from outside their scene, so 100% is not the aim. Each is checked with the
summary before it as a hint, and with the next three messages past the scene's end.
"""

import json
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

from hitherto.memory.recaps import Hints, Line
from hitherto.memory.support import Evidence, Passage
from hitherto.text.sentences import split_sentences

ROOT = Path(__file__).resolve().parent.parent
LOCOMO = ROOT.parent / "shared" / "bench" / "locomo"
STRANGERS = ("Bertram", "Ysolde", "Marcus", "Keiko")


def locomo(path):
    chat = json.loads(path.read_text("utf-8"))
    for number in range(1, 100):
        if turns := chat.get(f"session_{number}"):
            passages = [Passage(f"{t['text']} {t.get('blip_caption', '')}", t["speaker"]) for t in turns]
            # The summaries' writer was told the date.
            yield [*passages, Passage(chat[f"session_{number}_date_time"])], chat[f"session_{number}_summary"]


def example():
    rows = map(json.loads, (ROOT / "examples" / "the-salt-road.jsonl").read_text("utf-8").splitlines()[1:])
    passages = [Passage(row["mes"], row["name"]) for row in rows]
    labels = json.loads((ROOT / "benchmarks" / "data" / "the-salt-road.scenes.json").read_text("utf-8"))
    for scene in labels["scenes"]:
        yield passages[scene["first"] : scene["last"] + 1], scene["summary"]


def trials(scenes):
    """Each line to check, with its kind and its evidence."""
    for (_, earlier), ((passages, summary), (following, _)) in zip(
        scenes, pairwise(scenes[1:]), strict=False
    ):
        hints = Hints(tuple(map(Line, split_sentences(earlier))))
        evidence = Evidence(passages, hints, beyond=following[:3])
        speaker = re.compile("|".join({passage.speaker for passage in passages} - {""}))
        for nth, line in enumerate(split_sentences(summary)):
            yield "good", line, evidence
            if found := speaker.search(line):
                place = "inside" if found.start() else "first"
                yield f"invented name {place}", speaker.sub(STRANGERS[nth % 4], line, count=1), evidence
            yield "invented number", f"{line.rstrip('.')}, {nth + 71} times.", evidence
        for hint in hints.previous:
            yield "hint repeated", hint.text, evidence


def main():
    chats = {"the-salt-road": example()} | {
        f"LoCoMo {p.stem}": locomo(p) for p in sorted(LOCOMO.glob("*.json"))
    }
    kinds = ("good", "invented name inside", "invented name first", "invented number", "hint repeated")
    print(f"{'lines kept (unchecked: all)':28}" + "".join(f"{kind:>22}" for kind in kinds))
    for name, scenes in chats.items():
        tried, kept = Counter(), Counter()
        for kind, line, evidence in trials(list(scenes)):
            tried[kind] += 1
            kept[kind] += bool(evidence.sources(line, [0]))
        print(f"{name:28}" + "".join(f"{f'{kept[k] / tried[k]:.1%} of {tried[k]}':>22}" for k in kinds))


if __name__ == "__main__":
    main()
