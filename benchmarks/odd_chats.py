"""Chats that could cost far more than their size: Chinese ones, one with a huge paste, and one with many swipes."""

import random
import tempfile
from itertools import islice
from pathlib import Path
from statistics import mean

import checkout  # noqa: F401
from long_chats import LENGTH, Zipf, texts
from sections import progress, prose, show, table
from timing import timed

import hitherto

MESSAGES, TURNS, PASTE, SWIPES = 3000, 30, 1_000_000, (50, 500)


def chinese(length):
    """Words of one to three characters, which follow Zipf's law as their characters do."""
    rng = random.Random(0)
    characters = Zipf([chr(code) for code in rng.sample(range(0x4E00, 0x9FA5), 3000)], rng)
    words = ["".join(characters.draw() for _ in range(rng.choice((1, 2, 2, 3)))) for _ in range(30_000)]
    words = Zipf([*"的了是我你他在", *words], rng)
    while True:
        said = (words.draw() + rng.choices(("", "，", "。"), (10, 1, 1))[0] for _ in range(length))
        yield "".join(said)[: length - 1] + "。"


def as_messages(said):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(said)]


def a_turn(chat, said):
    new = list(islice(said, TURNS))
    return mean(timed(lambda text: (chat.append("user", text), chat.prompt()), text).cpu for text in new)


def life_of(file, said):
    """The CPU time of each stage."""
    messages = as_messages(islice(said, MESSAGES))
    with hitherto.open(file) as library:
        chat = library.create_chat()
        stages = [timed(lambda: (chat.extend(messages), chat.prompt())).cpu, timed(chat.build).cpu]
    with hitherto.open(file) as library:
        chat = library.chats()[0]
        return [*stages, timed(chat.prompt).cpu, a_turn(chat, said)]


def after_a_paste(file):
    with hitherto.open(file) as library:
        chat, said = library.chats()[0], texts(seed=1)
        chat.prompt()
        before = a_turn(chat, said)
        chat.append("user", "\n\n".join(islice(said, PASTE // LENGTH)))
        chat.prompt()
        return a_turn(chat, said) / before


def swiping(file, count):
    with hitherto.open(file) as library:
        chat, said = library.create_chat(), list(islice(texts(), count))
        message = chat.append("assistant", said[0])
        return sum(timed(chat.swipe, message.id, text).cpu for text in said)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), []
        english = life_of(folder / "english.db", texts())
        for label, length in (("as many bytes", LENGTH // 3), ("as many characters", LENGTH)):
            progress(f"Chinese of {label}")
            own = life_of(folder / f"{length}.db", chinese(length))
            rows.append([label, *(f"{one / other:.1f}" for one, other in zip(own, english, strict=True))])
        paste = after_a_paste(folder / "english.db")
        few, many = (swiping(folder / f"swipes {count}.db", count) for count in SWIPES)
    head = ["Chinese, times as slow as English", "adding, and a prompt", "building", "first prompt", "a turn"]
    others = [
        [f"a turn after a paste of {PASTE:,} characters, beside one before it", f"{paste:.1f}"],
        [
            f"{SWIPES[1]} swipes on one message ({many:,.0f} ms in all), beside {SWIPES[0]}",
            f"{many / few:.0f}",
        ],
    ]
    method = f"""CPU time, with the built-in writer and search by words. The chats have {MESSAGES:,} generated messages,
        of {LENGTH:,} characters in English. A message is stored with all its swipes, so each new one costs more."""
    show(table(head, rows), table(["", "times as slow"], others), prose(method))


if __name__ == "__main__":
    main()
