"""What it costs to keep a browser's copy of a chat up to date, beside writing its whole archive each time."""

import json
import time
from pathlib import Path
from statistics import median

import hitherto
from hitherto.archive.local import PartTracker, restore_parts

MESSAGES, TURNS, BRANCHES = 5000, 15, 10
EXAMPLE = Path(__file__).parent.parent / "examples" / "the-salt-road.jsonl"


def timed(work):
    start = time.process_time()
    result = work()
    return result, (time.process_time() - start) * 1000


def size(parts):
    return sum(len(text.encode()) for text in parts.values() if text) / 1000


def report_turns(label, chat, tracker, said, whole_ms):
    costs = []
    for text in said[:TURNS]:
        chat.append("user", text)
        chat.context(text, 2000)
        changes, ms = timed(tracker.changes)
        costs.append((ms, len(changes), size(changes)))
    ms, parts, kilobytes = map(median, zip(*costs, strict=True))
    print(f"{label}: {ms:.0f} ms ({ms / whole_ms:.3f} of the whole), {parts} parts, {kilobytes:.0f} KB")


def main():
    said = [json.loads(line)["mes"] for line in EXAMPLE.read_text(encoding="utf-8").splitlines()[1:]]
    with hitherto.open() as library, hitherto.open() as other:
        chat = library.create_chat("Long")
        chat.extend(
            {"role": ("user", "assistant")[index % 2], "content": said[index % len(said)]}
            for index in range(MESSAGES)
        )
        chat.scenes()
        tracker = PartTracker(library, chat.id)
        parts, whole_ms = timed(tracker.changes)
        print(f"The whole archive of {MESSAGES:,} messages: {whole_ms:.0f} ms of CPU, {size(parts):,.0f} KB")
        print(f"Restoring it: {timed(lambda: restore_parts(other, parts))[1]:.0f} ms")
        report_turns("A turn", chat, tracker, said, whole_ms)
        for _ in range(BRANCHES):
            chat.branch()
        print(f"{BRANCHES} branches from the end: {size(tracker.changes()) / BRANCHES:.0f} KB each")
        report_turns("A turn beside them", chat, tracker, said, whole_ms)


if __name__ == "__main__":
    main()
