"""How much of its budget a prompt fills, and how much of it a provider can take from its cache."""

import io
import sys
import time
from contextlib import ExitStack, closing, redirect_stdout
from functools import lru_cache
from itertools import cycle, islice
from os.path import commonprefix
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import checkout  # noqa: F401
from long_chats import CHARACTER, LENGTH, USER, texts
from sections import progress, prose, show, table
from support import sillytavern
from support.browser import DESKTOP, chromium
from support.companion import as_file, message
from support.model_server import stand_in
from support.proxy_client import CARD, send, wire
from support.served import Served
from support.strict import assert_strict

import hitherto
from hitherto.integrations.hosting.accounts import Users
from hitherto.integrations.sillytavern import Extension
from hitherto.prompt.window import MESSAGE_OVERHEAD
from hitherto.text.tokens import estimate_tokens

TURNS, TURNS_IN_SILLYTAVERN = 500, 90
BUDGETS = (32_000, 200_000)
CHARACTERS_IN_A_TOKEN = 3
REPLY_TOKENS = 300  # In SillyTavern's default preset.
count = lru_cache(10_000)(estimate_tokens)


def size(prompt):
    return sum(count(message["content"]) + MESSAGE_OVERHEAD for message in prompt)


def checked(prompt):
    assert_strict(prompt)
    return prompt, size(prompt)


def as_read(prompt, hoisted):
    """One text, as a chat template makes it. Some servers first move all system messages to the top."""
    in_order = sorted(prompt, key=lambda message: message["role"] != "system") if hoisted else prompt
    return "".join(f"<{message['role']}>{message['content']}" for message in in_order)


def figures(prompts, budget):
    """The mean and the largest share of the budget; the mean shared prefix, as sent and hoisted."""
    fills, shared, before = [], {False: [], True: []}, None
    for prompt, tokens in prompts:
        fills.append(tokens / budget)
        for hoisted, shares in shared.items() if before else ():
            text = as_read(prompt, hoisted)
            shares.append(len(commonprefix([as_read(before, hoisted), text])) / len(text))  # noqa: RUF071
        before = prompt
    return mean(fills), max(fills), mean(shared[False]), mean(shared[True])


def from_the_library(library, chat, said, budget):
    while True:
        chat.extend([next(said)])
        yield checked(chat.prompt(budget, system="\n\n".join(CARD)))
        chat.extend([next(said)])
        chat.build()


def from_the_proxy(library, chat, said, budget):
    """The client cuts its history to the budget, and the proxy is not told what that is."""
    card, history = [wire("system", text) for text in CARD], [wire(m.role, m.text) for m in chat.messages()]
    while True:
        history.append(next(said))
        over = size([*card, *history]) - budget
        while over > 0:
            over -= size([history.pop(0)])
        reply = next(said)
        yield checked(send(library, [*card, *history], reply["content"], context_size=1_000_000).messages)
        history.append(reply)
        chat.build()


def from_sillytavern(library, chat, said, budget):
    """With its own card and preset, and by its own count."""
    lines = [message(n, m.text, character=sillytavern.CHARACTER) for n, m in enumerate(chat.messages()[1:])]
    library.delete_chat(chat.id)
    library.configure(approval_tokens=100_000_000)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        server, model = stack.enter_context(Served(library)), stack.enter_context(sillytavern.AnyModel())
        url, user = stack.enter_context(sillytavern.running(folder)), folder / "data" / "default-user"
        Extension(folder).install(Users(library), server.url, [url])
        sillytavern.connect(user, model.url, budget + REPLY_TOKENS)
        for book in (user / "worlds").iterdir():  # An entry that comes or goes changes the top of its prompt.
            book.write_text('{"entries": {}}', encoding="utf-8")
        (chats := user / "chats" / sillytavern.AVATAR).mkdir(exist_ok=True)
        (chats / "Long.jsonl").write_text(as_file(lines), encoding="utf-8")
        tavern = sillytavern.Tavern(stack.enter_context(chromium()).new_page(**DESKTOP), url, model)
        tavern.open("Long")
        tavern.command("/get_memory_enabled quiet=true")
        for _ in range(300):  # The extension sends the chat in its own time.
            if found := [chat for chat in library.chats() if chat.title == "Long"]:
                break
            time.sleep(0.1)
        (chat,) = found
        while True:
            chat.build()
            with redirect_stdout(io.StringIO()):
                tavern.say(next(said)["content"], next(said)["content"])
            prompt = model.replies[-1].body["messages"]
            text = "\n".join(each["content"] for each in prompt)
            assert "[The story so far]" in text
            yield (
                prompt,
                tavern.do("return st.getTokenCountAsync(value)", text) + MESSAGE_OVERHEAD * len(prompt),
            )


def measured(way, budget, model, turns):
    said = (wire(role, text) for role, text in zip(cycle(("user", "assistant")), texts()))
    with hitherto.open(None, model=model) as library:
        chat = library.create_chat(character=CHARACTER, user=USER)
        chat.extend(islice(said, budget * CHARACTERS_IN_A_TOKEN // LENGTH * 2))
        chat.build()
        with closing(way(library, chat, said, budget)) as prompts:
            return figures(islice(prompts, turns), budget)


def cells(fill, most, as_sent, hoisted):
    return [f"{share:.1%}" for share in (fill, most, as_sent, hoisted)]


def main(turns=TURNS):
    ways = {"library": (from_the_library, turns), "proxy": (from_the_proxy, turns)}
    if sillytavern.is_installed():
        ways["SillyTavern"] = from_sillytavern, min(turns, TURNS_IN_SILLYTAVERN)
    runs = [(name, *way, budget, stand_in) for name, way in ways.items() for budget in BUDGETS]
    rows = []
    for name, way, played, budget, model in [
        *runs,
        ("library, with no model", *ways["library"], BUDGETS[0], None),
    ]:
        rows.append([name, f"{budget:,}", str(played), *cells(*measured(way, budget, model, played))])
        progress(" ".join(rows[-1]))
    head = ["caller", "budget", "turns", "filled", "fullest", "prefix of the one before", "if hoisted"]
    show(
        prose(f"""A chat of about twice the budget goes on, in messages of {LENGTH:,} characters, while a
            stand-in model writes its memory. Tokens are Hitherto's estimate, or SillyTavern's own count,
            and the shares are means. No chat has a lorebook. SillyTavern is measured once
            `dev.py sillytavern` has installed it."""),
        table(head, rows),
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
