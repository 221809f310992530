"""The proxy: how much of each prompt a provider can cache, and the time that it adds to the first token.

The client is like SillyTavern: a card, then as many of the newest messages as fit in 16,000 tokens, less 300
for the reply. It sends no headers. What it sends is the sliding window. The messages are sentences of the two
stories, and the built-in writer writes the memory. Arguments choose the sizes to time; 0 is the replay.
"""

import json
import os
import random
import sys
import tempfile
import time
from itertools import count, islice, pairwise
from pathlib import Path
from statistics import mean, median

import hitherto
from hitherto.text.sentences import split_sentences
from hitherto.text.tokens import estimate_tokens

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support.model_server import ModelServer  # noqa: E402
from support.proxy_client import Client, tokens, wire  # noqa: E402
from support.served import Served  # noqa: E402

CONTEXT, REPLY, TURNS, TARGET = 16_000, 300, 500, 0.8
SIZES, TIMED_TURNS = (1_000, 10_000, 100_000), 20


def story():
    """A user's two sentences and a reply's eight, for ever."""
    with hitherto.open(None) as library:
        files = (ROOT / "benchmarks" / "data" / "night-shift.txt", ROOT / "examples" / "the-salt-road.jsonl")
        texts = [message.text for file in files for message in library.import_file(file).chats[0].messages()]
    sentences, choose = [sentence for text in texts for sentence in split_sentences(text)], random.Random(0)
    return (" ".join(choose.sample(sentences, 8 if number % 2 else 2)) for number in count())


def shared_prefix(before, after):
    """The share of a prompt's tokens that the one before began with too."""
    old, new = ("".join(f"<{m['role']}>{m['content']}" for m in prompt) for prompt in (before, after))
    shared = os.path.commonprefix([old, new])  # noqa: RUF071 (These are texts, not paths.)
    return estimate_tokens(shared) / estimate_tokens(new)


def prefixes(texts):
    with hitherto.open(None) as library:
        client, theirs, ours = Client(library, limit=CONTEXT - REPLY), [], []
        for _ in range(TURNS):
            ours.append(client.turn(next(texts), next(texts)).messages)
            theirs.append(client.sent)
        assert [chat.message_count for chat in library.chats()] == [2 * TURNS + 1]
    full = next(turn for turn, prompt in enumerate(theirs) if len(prompt) < len(client.card) + 2 * turn + 2)
    print(f"{TURNS} turns at {CONTEXT:,} tokens, full from turn {full + 1}. Target: {TARGET:.0%} shared.")
    for name, prompts in (("proxy", ours), ("sliding window", theirs)):
        shares, sizes = [shared_prefix(*pair) for pair in pairwise(prompts)], list(map(tokens, prompts))
        print(
            f"  {name:15} shared prefix {mean(shares):.1%}, once full {mean(shares[full:]):.1%};"
            f" tokens once full: mean {mean(sizes[full:]):,.0f}, most {max(sizes):,}"
        )


def first_token(http, url, messages):
    """Milliseconds by the clock and of CPU time, and the response's headers."""
    body = json.dumps({"model": "m", "messages": messages, "max_tokens": REPLY, "stream": True})
    clock, cpu = time.perf_counter(), time.process_time()
    with http.stream("POST", f"{url}/chat/completions", content=body) as response:
        lines = response.iter_lines()
        next(lines)
        spent = (time.perf_counter() - clock) * 1000, (time.process_time() - cpu) * 1000
        list(lines)
    return *spent, response.headers


def added_time(texts, size, folder):
    with ModelServer() as model, hitherto.open(folder / f"{size}.db") as library, Served(library) as server:
        library.connections.add("model", base_url=model.url, model="m")
        client = Client(library, limit=CONTEXT - REPLY)
        client.history += [wire(("user", "assistant")[n % 2], t) for n, t in enumerate(islice(texts, size))]
        chat = library.create_chat("Speed", character="Mara", user="Ada")
        chat.extend(client.history)
        began = time.perf_counter()
        chat.context()
        reading = time.perf_counter() - began
        direct, proxied = [], []
        for _ in range(TIMED_TURNS):
            client.history.append(wire("user", next(texts)))
            messages, reply = client.request(), next(texts)
            model.script(reply, reply)
            direct.append(first_token(server, model.url, messages)[:2])
            *spent, headers = first_token(server, f"{server.url}/v1", messages)
            assert (headers.get("X-Hitherto-Chat"), headers.get("X-Hitherto-Untouched")) == (chat.id, None)
            proxied.append(spent)
            client.history.append(wire("assistant", reply))
    (clock, cpu), (bare, bare_cpu) = (map(median, zip(*times, strict=True)) for times in (proxied, direct))
    print(
        f"  {size:7,} messages: {clock - bare:.0f} ms ({cpu - bare_cpu:.0f} ms of CPU time), slowest"
        f" {max(proxied)[0] - bare:.0f} ms; direct {bare:.1f} ms; first reading, not counted, {reading:.1f} s"
    )


def main():
    texts = story()
    if not sys.argv[1:] or "0" in sys.argv[1:]:
        prefixes(texts)
    print(f"Added to the first token, median of {TIMED_TURNS} turns over loopback, on disk:")
    with tempfile.TemporaryDirectory() as folder:
        for size in filter(None, map(int, sys.argv[1:] or SIZES)):
            added_time(texts, size, Path(folder))


if __name__ == "__main__":
    main()
