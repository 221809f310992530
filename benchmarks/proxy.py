"""The proxy: how much of each prompt a provider can cache, and the time that it adds to the first token.

proxy.py [SIZE ...]
"""

import json
import os
import sys
import tempfile
from contextlib import ExitStack
from itertools import islice, pairwise
from pathlib import Path
from statistics import mean

import checkout  # noqa: F401
from corpora import shuffled_sentences
from plots import BLUE, GREY, plot
from sections import progress, prose, show, table
from support.model_server import ModelServer
from support.proxy_client import Client, send, tokens, wire
from support.served import Served
from timing import timed, typical

import hitherto
from hitherto.integrations.proxy.unsaved import let_go
from hitherto.text.tokens import estimate_tokens

CONTEXT, REPLY, TURNS = 16_000, 300, 500
SIZES, TIMED_TURNS, EARLY_TURNS = (1_000, 10_000, 100_000), 20, 5
SMOOTHED_OVER = 25
LARGE = 200_000


def shared_prefix(before, after):
    """The share of a prompt's tokens that the one before began with too."""
    old, new = ("".join(f"<{m['role']}>{m['content']}" for m in prompt) for prompt in (before, after))
    shared = os.path.commonprefix([old, new])  # noqa: RUF071 (These are texts, not paths.)
    return estimate_tokens(shared) / estimate_tokens(new)


def prefixes(texts):
    """Each side's shared prefixes, and the turn from which the context is full."""
    with hitherto.open(None) as library:
        client, theirs, ours = Client(library, limit=CONTEXT - REPLY), [], []
        for _ in range(TURNS):
            ours.append(client.turn(next(texts), next(texts)).messages)
            theirs.append(client.sent)
        assert [chat.message_count for chat in library.chats()] == [2 * TURNS + 1]
    full = next(turn for turn, prompt in enumerate(theirs) if len(prompt) < len(client.card) + 2 * turn + 2)
    sides = {"the proxy": ours, "a sliding window": theirs}
    return {name: [shared_prefix(*pair) for pair in pairwise(its)] for name, its in sides.items()}, full


def draw(figure, shares):
    axes = figure.subplots()
    for (name, its), colour in zip(shares.items(), (BLUE, GREY), strict=True):
        ends = range(SMOOTHED_OVER, len(its), 5)
        axes.plot(
            ends, [100 * mean(its[end - SMOOTHED_OVER : end]) for end in ends], color=colour, label=name
        )
    axes.set(xlabel="turn", ylabel=f"% shared, mean of {SMOOTHED_OVER} turns", xlim=(0, TURNS), ylim=(0, 100))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)


def first_token(http, url, messages):
    """The time that it took, and the response's headers."""
    body = json.dumps({"model": "m", "messages": messages, "max_tokens": REPLY, "stream": True})
    with ExitStack() as stack:
        response = None

        def ask():
            nonlocal response
            response = stack.enter_context(http.stream("POST", f"{url}/chat/completions", content=body))
            next(lines := response.iter_lines())
            stack.callback(list, lines)

        return timed(ask), response.headers


def added_time(texts, size, folder):
    with ModelServer() as model, hitherto.open(folder / f"{size}.db") as library, Served(library) as server:
        library.connections.add("model", base_url=model.url, model="m")
        client = Client(library, limit=CONTEXT - REPLY)
        client.history += [wire(("user", "assistant")[n % 2], t) for n, t in enumerate(islice(texts, size))]
        chat = library.create_chat("Speed", character="Mara", user="Ada")
        chat.extend(client.history)
        direct = []

        def turn():
            client.history.append(wire("user", next(texts)))
            messages, reply = client.request(), next(texts)
            model.script(reply, reply)
            direct.append(first_token(server, model.url, messages)[0])
            spent, headers = first_token(server, f"{server.url}/v1", messages)
            assert (headers.get("X-Hitherto-Chat"), headers.get("X-Hitherto-Untouched")) == (chat.id, None)
            client.history.append(wire("assistant", reply))
            return spent

        chat.context()
        early = typical([turn() for _ in range(EARLY_TURNS)])
        chat.scenes()
        proxied = [turn() for _ in range(TIMED_TURNS)]
    ours, bare = typical(proxied), typical(direct)
    added = [one.clock - bare.clock for one in (ours, max(proxied), early)]
    progress(f"{size:,} messages: {added[0]:.0f} ms")
    return [f"{size:,}", *(f"{milliseconds:,.0f}" for milliseconds in (*added, bare.clock))]


def unsaved_time(texts):
    """A client that sends all of a history which is a little over the model's context."""
    with hitherto.open(None) as library:
        client = Client(library, context_size=LARGE, save=False)
        size = 0
        while size < LARGE * 1.05:
            client.history += [wire("user", next(texts)), wire("assistant", next(texts))]
            size += tokens(client.history[-2:])

        def turn(afresh=False):
            if afresh:
                let_go()
            messages = [*client.card, *client.history, wire("user", next(texts))]
            client.history += [messages[-1], wire("assistant", next(texts))]
            return timed(lambda: send(library, messages, **client.options))

        first = typical([turn(afresh=True) for _ in range(3)]).cpu
        later = typical([turn() for _ in range(TIMED_TURNS)]).cpu
    return [f"{len(client.history):,}", f"{first:,.0f}", f"{later:,.0f}", f"{first / later:.0f} times"]


def main(sizes):
    texts = shuffled_sentences(2, 8)
    shares, full = prefixes(texts)
    rows = [[name, f"{mean(its):.1%}", f"{mean(its[full:]):.1%}"] for name, its in shares.items()]
    with tempfile.TemporaryDirectory() as folder:
        times = [added_time(texts, size, Path(folder)) for size in sizes]
    method = f"""The share of each prompt that is a prefix of the one before, which a provider can cache. The client
        is like SillyTavern: it sends a card and the newest messages that fit in {CONTEXT:,} tokens, which is the
        sliding window. Messages are sentences of the two stories, and the built-in writer writes the memory."""
    timing = f"""Time to the first token of a stand-in model, the median of {TIMED_TURNS} turns over loopback. Just
        after an import, a turn also skims what has not been read yet; that is the median of {EARLY_TURNS}."""
    show(
        table(["shared prefix", f"over {TURNS} turns", f"once full, from turn {full + 1}"], rows),
        plot("proxy", "The shared prefix, turn by turn", lambda figure: draw(figure, shares)),
        prose(method),
        table(
            ["messages", "added, ms", "added at worst", "just after an import", "without the proxy"], times
        ),
        prose(timing),
        table(
            ["messages, not saved", "first turn, CPU ms", "later turns", "quicker by"], [unsaved_time(texts)]
        ),
        prose(
            f"With save mode `none`, a context of {LARGE:,} tokens, and a client that sends its whole history."
        ),
    )


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or SIZES)
