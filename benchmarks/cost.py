"""The model calls and input tokens that a chat's memory costs, beside the figures that auto-recap states.

The chat has scenes of 30 messages of 250 tokens, with a day between them. Each repeats the text of one
scene of the example story. The restless chat has the whole story's text running on through those scenes,
so that its subject changes every few messages and more breaks are found; its calls are per 30 messages.

Input tokens include instructions, hints and schema. The stand-in model leaves shorter hints than a real
one may, so the last column also charges every scene call for as many hints as it can be given.
"""

import json
import sys
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import hitherto
from hitherto.settings.connection import Connection
from hitherto.text.tokens import estimate_tokens
from hitherto.writers.model.writer import HINT_TOKENS

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support.model_server import ModelServer  # noqa: E402

SCENES, SCENE_MESSAGES, MESSAGE_TOKENS = 48, 30, 250
MOST_CALLS, MOST_TOKENS = 1.3, 1.5


def message_texts(*, restless):
    rows = (ROOT / "examples" / "the-salt-road.jsonl").read_text("utf-8").splitlines()[1:]
    story = [json.loads(row)["mes"] for row in rows]
    labels = json.loads((ROOT / "benchmarks" / "data" / "the-salt-road.scenes.json").read_text("utf-8"))
    subjects = [story] if restless else [story[s["first"] : s["last"] + 1] for s in labels["scenes"]]
    for words in islice(cycle([cycle(" ".join(subject).split()) for subject in subjects]), SCENES):
        for _ in range(SCENE_MESSAGES):
            text = next(words)
            while estimate_tokens(text) < MESSAGE_TOKENS:
                text += " " + next(words)
            yield text


def build(texts, *, by_hand):
    """The requests that building the chat's memory makes."""
    start = datetime(2026, 1, 1, tzinfo=UTC)
    with ModelServer() as server, hitherto.open(None, model=Connection(server.url, "m")) as library:
        library.configure(detect_scenes=not by_hand)
        chat = library.create_chat("Cost")
        for at, text in enumerate(texts):
            day, minute = divmod(at, SCENE_MESSAGES)
            role, name = ("user", "Ada") if at % 2 else ("assistant", "Mara")
            message = chat.append(role, text, name=name, sent_at=start + timedelta(days=day, minutes=minute))
            if minute == SCENE_MESSAGES - 1:
                if by_hand:
                    chat.end_scene(message.id)
                chat.build()
        return server.requests


def report(name, *, by_hand=False, restless=False):
    texts = list(message_texts(restless=restless))
    own = sum(map(estimate_tokens, texts))
    requests = build(texts, by_hand=by_hand)
    scene_calls = sum(request.kind == "scene" for request in requests)
    calls, tokens = len(requests) / SCENES, sum(request.input_tokens for request in requests) / own
    most = tokens + scene_calls * 2 * HINT_TOKENS / own
    verdict = "" if calls <= MOST_CALLS and tokens <= MOST_TOKENS else "  over the target"
    counts = f"{scene_calls:12}{len(requests) - scene_calls:8}"
    print(f"{name:22}{counts}{calls:15.2f}{tokens:14.2f}{most:17.2f}{verdict}", flush=True)


def main():
    print(f"{f'{SCENES} scenes':22} scene calls  others  calls a scene  input / chat  with most hints")
    report("breaks by hand", by_hand=True)
    report("breaks detected")
    report("detected, restless", restless=True)
    print(f"{'target':42}{MOST_CALLS:15}{MOST_TOKENS:14}")
    print(f"{'auto-recap, as stated':42}{24:15}{13.9:14}")


if __name__ == "__main__":
    main()
