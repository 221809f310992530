"""Detected scenes beside fixed cuts, on chats whose true scenes are known. Lower is better.

Pk is how often two messages, half a mean scene apart, are wrongly put in one scene or in two. WindowDiff also
counts a wrong number of breaks between them. Both fixed cuts are told something of the answer: the true mean
length of a scene, or the length that scores the best Pk.

The weights were chosen on the chats marked "development". In these chats a scene often opens with the speaker
who closed the last, which real chats do less, so one row gives every second message to another speaker.
"""

import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import accumulate, count
from pathlib import Path
from statistics import fmean

import hitherto
from hitherto.formats.reading import read
from hitherto.timeline.messages import Role

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "benchmarks" / "data"
SHARED = ROOT.parent / "shared" / "bench"


@dataclass(frozen=True)
class Turn:
    role: Role
    name: str
    text: str
    sent_at: datetime | None


def story(path: Path) -> tuple[list[Turn], list[int]]:
    turns = [Turn(m.role, m.name, m.text, m.sent_at) for m in read(path.read_bytes(), path.stem).messages]
    scenes = json.loads((DATA / f"{path.stem}.scenes.json").read_text("utf-8"))["scenes"]
    return turns, [scene["last"] for scene in scenes[:-1]]


def locomo(path: Path) -> tuple[list[Turn], list[int]]:
    """Each session is a scene."""
    chat = json.loads(path.read_text("utf-8"))
    turns: list[Turn] = []
    ends = []
    for number in count(1):
        if f"session_{number}" not in chat:
            break
        date = chat[f"session_{number}_date_time"]
        sent_at = datetime.strptime(date, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        turns += [Turn("user", turn["speaker"], turn["text"], sent_at) for turn in chat[f"session_{number}"]]
        ends.append(len(turns) - 1)
    return turns, ends[:-1]


def labelled_chats() -> Iterator[tuple[str, list[Turn], list[int]]]:
    yield "the-salt-road (held out)", *story(ROOT / "examples" / "the-salt-road.jsonl")
    yield "night-shift (development)", *story(DATA / "night-shift.txt")
    for path in sorted(SHARED.glob("locomo/*.json")):
        yield f"LoCoMo {path.stem} (development)", *locomo(path)


def detect(turns: Sequence[Turn]) -> list[int]:
    with hitherto.open(None) as library:
        chat = library.create_chat("Scenes")
        for turn in turns:
            chat.append(turn.role, turn.text, name=turn.name, sent_at=turn.sent_at)
        sizes = [scene.message_count for scene in chat.scenes()]
    return [end - 1 for end in accumulate(sizes) if end < len(turns)]


def errors(true: Sequence[int], found: Sequence[int], messages: int) -> tuple[float, float]:
    """Pk and WindowDiff."""
    apart = round(messages / (len(true) + 1) / 2)
    counts = [
        [bisect_left(breaks, at + apart) - bisect_left(breaks, at) for breaks in (true, found)]
        for at in range(messages - apart)
    ]
    return fmean(bool(a) != bool(b) for a, b in counts), fmean(a != b for a, b in counts)


def methods(turns: list[Turn], true: list[int]) -> Iterator[tuple[str, Sequence[int]]]:
    def cut(size: int) -> range:
        return range(size - 1, len(turns) - 1, size)

    mean = round(len(turns) / (len(true) + 1))
    best = min(range(2, 101), key=lambda size: errors(true, cut(size), len(turns)))
    yield f"fixed cut, true mean length ({mean})", cut(mean)
    yield f"fixed cut, best length ({best})", cut(best)
    untimed = [replace(turn, sent_at=None) for turn in turns]
    yield "ours, times hidden", detect(untimed)
    alternating = [replace(turn, name="AB"[at % 2]) for at, turn in enumerate(untimed)]
    yield "ours, times and speakers hidden", detect(alternating)
    if any(turn.sent_at for turn in turns):
        yield "ours, with times", detect(turns)


def main() -> None:
    for name, turns, true in labelled_chats():
        print(f"{f'{name}, {len(true) + 1} scenes':42}{'Pk':>6}{'WindowDiff':>12}{'scenes':>8}")
        for method, found in methods(turns, true):
            pk, window_diff = errors(true, found, len(turns))
            print(f"  {method:40}{pk:6.3f}{window_diff:12.3f}{len(found) + 1:8}")


if __name__ == "__main__":
    main()
