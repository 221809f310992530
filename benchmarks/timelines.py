"""What a long chat, a branch and an old edit cost, each beside its baseline.

    timelines.py [turns] [branch] [chain] [edit]

Every library is a file, and the model is the tests' stand-in. Times are medians of CPU time, taken in turns
from the two sides. `turns` and `chain` use messages of about 80 characters; `branch` and `edit` use 1,000.
Building the memory of 100,000 messages for `turns` takes several minutes.
"""

import random
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from functools import cache
from pathlib import Path
from statistics import median

import hitherto

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support.model_server import kind_of, stand_in  # noqa: E402

SILLYTAVERN_COPY_BYTES = 19_000_000
ROUNDS = 300
calls = Counter()
rng = random.Random(3)


def model(messages):
    calls[kind_of(messages)] += 1
    return stand_in(messages)


@cache
def words():
    with hitherto.open(None) as library:
        (story,) = library.import_file(ROOT / "examples" / "the-salt-road.jsonl").chats
        return " ".join(message.text for message in story.messages()).split()


def text_of(length):
    """Runs of words from all over the example story, so that no two messages are alike."""
    text = ""
    while len(text) < length:
        start = rng.randrange(len(words()))
        text += " ".join(words()[start : start + 8]) + " "
    return text[:length]


def built_chat(library, count, length):
    chat = library.create_chat("Long", character="Mara", user="Ada")
    while (left := count - chat.message_count) > 0:
        roles = ("user", "assistant") * 500
        chat.extend({"role": role, "content": text_of(length)} for role in roles[:left])
        assert chat.build().left == 0
    return chat


@cache
def long_chat(folder):
    """10,000 messages of 1,000 characters with their memory built, as its file and its id."""
    with hitherto.open(folder / "long.db", model=model) as library:
        return folder / "long.db", built_chat(library, 10_000, 1000).id


def side_by_side(name, baseline, measured, action):
    """Each round plays a turn in both chats. What it leaves pending is built outside the timing."""
    times = {baseline: [], measured: []}
    for _ in range(ROUNDS):
        text = text_of(80)
        for chat, taken in times.items():
            start = time.process_time()
            action(chat, text)
            taken.append(time.process_time() - start)
            chat.build()
    first, second = (median(taken) * 1000 for taken in times.values())
    print(f"  {name:28}{first:8.2f} ms{second:8.2f} ms{second / first:8.2f} times", flush=True)


def append_and_plan(chat, text):
    chat.append("user", text)
    chat.queue.status()


def whole_turn(chat, text):
    chat.append("user", text)
    chat.prompt(4000)
    chat.swipe(chat.append("assistant", text[::-1]).id, text.upper())
    chat.queue.status()


def turns(folder):
    with hitherto.open(folder / "a.db", model=model) as a, hitherto.open(folder / "b.db", model=model) as b:
        short, long = built_chat(a, 1000, 80), built_chat(b, 100_000, 80)
        print("At 1,000 messages, and at 100,000 (target: about as long)")
        side_by_side("append and plan", short, long, append_and_plan)


def chain(folder):
    with hitherto.open(folder / "chain.db", model=model) as library:
        root = tip = built_chat(library, 1000, 80)
        for _ in range(200):
            tip = tip.branch()
            tip.swipe(tip.messages(last=1)[0].id, text_of(80))
        print("In a root of 1,000 messages, and in the 200th branch of its branches (target: as fast)")
        side_by_side("append and plan", root, tip, append_and_plan)
        side_by_side("append, prompt, reply, swipe", root, tip, whole_turn)


def used_bytes(file):
    """Free pages are left out, or a branch could hide in them."""
    with closing(sqlite3.connect(file)) as connection:
        pages, free, size = (
            connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size


def branch(folder):
    file, chat_id = long_chat(folder)
    with hitherto.open(file, model=model) as library:
        before, start = used_bytes(file), time.process_time()
        calls.clear()
        fork = library.chat(chat_id).branch()
        milliseconds = (time.process_time() - start) * 1000
        fork.build()
        fork.prompt(8000)
        added = used_bytes(file) - before
    print("A branch of 10,000 messages, after its first prompt (target: 3% of SillyTavern's copy, no call)")
    share = added / SILLYTAVERN_COPY_BYTES
    print(
        f"  {added:,} bytes, {share:.1%} of 19 MB; {milliseconds:.0f} ms, {calls.total()} calls", flush=True
    )


def edit(folder):
    file, chat_id = long_chat(folder)
    print("50 edits of old messages among 10,000 (target: 1 scene and at most 4 chapters each)")
    with hitherto.open(file, model=model) as library:
        chat, costs = library.chat(chat_id), Counter()
        for message in rng.sample(chat.messages()[:9000], 50):
            calls.clear()
            chat.edit(message.id, text_of(1000))
            scenes = sum(job.type == "scene" for job in chat.queue.status().jobs)
            assert chat.build().left == 0
            costs[scenes, calls["scene"], calls["chapter"]] += 1
    print("  edits  scenes  scene calls  chapter calls")
    for (scenes, scene_calls, chapter_calls), count in sorted(costs.items()):
        print(f"{count:7}{scenes:8}{scene_calls:13}{chapter_calls:15}")
    print("  A scene that does not fit the model's 16,384 tokens takes a call for each part.", flush=True)


def main():
    parts = {part.__name__: part for part in (turns, branch, chain, edit)}
    if not parts.keys() >= set(sys.argv[1:]):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
