"""A seeded client plays several chats at once, and the library is held to what the client really has."""

import random
from itertools import count

import pytest
from support.played import markers, open_library
from support.proxy_client import IMPERSONATE, Client, line, texts, tokens, wire

LIMIT = 900


def with_notes(history):
    history.insert(max(len(history) - 3, 0), wire("system", "[Keep the pace slow.]"))
    return history


class Game:
    def __init__(self, library, seed):
        self.random = random.Random(seed)
        self.library = library
        self.fresh = (line(f"mk{number}x") for number in count())
        self.keyed = seed % 2
        self.clients = []
        self.divergences = 0
        self.start()

    def start(self):
        key = f"key-{len(self.clients)}" if self.keyed else ""
        self.clients.append(
            client := Client(self.library, limit=LIMIT, alter=with_notes, key=key, max_tokens=LIMIT)
        )
        self.divergences += 1
        for _ in range(2):
            client.turn(next(self.fresh), next(self.fresh))
        return client

    def step(self):
        roll, client = self.random, self.random.choice(self.clients[-3:])
        move = roll.choices(
            ("turn", "repeat", "swipe", "back", "continue", "edit", "delete", "aside", "branch", "start"),
            (30, 8, 8, 4, 4, 6, 3, 4, 2, 0.5),
        )[0]
        history, expected = client.history, "turn"
        if move == "start":
            return self.start(), expected
        if move in ("swipe", "back"):
            kept = history[-1]
            client.swipe(next(self.fresh))
            if move == "swipe":
                return client, "swipe"
            history[-1] = kept
        if move == "continue":
            client.go_on(next(self.fresh))
            return client, "continue"
        if move == "aside":
            asked = client.ask(next(self.fresh), roll.choice([IMPERSONATE, "Name the mood."]), stream=False)
            assert asked.kind in ("impersonate", "background")
            return client, asked.kind
        if move == "edit" and len(history) > 8:
            history[-roll.randint(3, 7)]["content"] = next(self.fresh)
        if move == "delete" and len(history) > 14:
            del history[-roll.randint(3, 6)]
        if move == "branch" and len(history) > 12:
            cuts = [n for n in range(6, len(history) - 3) if history[n - 1]["role"] == "assistant"]
            self.clients.append(client := client.branch(roll.choice(cuts)))
            self.divergences += 1
            move = "turn"
        client.turn("Go on." if move == "repeat" else next(self.fresh), next(self.fresh))
        return client, expected


def play(seed, steps):
    with open_library(detect_scenes=True) as library:
        game = Game(library, seed)
        for _ in range(steps):
            client, kind = game.step()
            sent = client.last
            assert sent.kind == kind
            assert texts(client.chat) == client.texts
            answered = client.history[:-1] if kind in ("turn", "swipe") else client.history
            assert markers(sent.messages) <= markers(answered)
            assert tokens(sent.messages) <= LIMIT
            assert sent.messages[:3] == client.card
        assert len(library.chats()) == game.divergences
        assert max(len(client.history) for client in game.clients) > 24, "some history was cut off"


@pytest.mark.parametrize("seed", range(2))
def test_the_library_follows_a_client_through_everything_that_it_does(seed):
    play(seed, 60)
