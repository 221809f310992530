"""The secrets of a path: who knows each by now, and which other texts would give it away."""

from calendar import day_name, month_name
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from hitherto.facts.choices import Knowers, attribute_of
from hitherto.facts.index import Placed, SceneFacts
from hitherto.facts.names import is_called
from hitherto.memory.recaps import INSTRUCTION, Fact, Line
from hitherto.text.words import EVERYDAY_WORDS, content_words
from hitherto.timeline.messages import Message

Circle = tuple[str, ...]
"""Those who know something. Empty if everyone does."""
Scene = SceneFacts | tuple[Placed, ...]
Find = Callable[[Iterable[int]], Sequence[Message]]
_Words = frozenset[str]

# They come with any secret, and so tell of none.
_OF_SECRETS = """
admit beg confess confide cover forbid hid hidden hide learn nobody plan pledge private promise reveal secrecy
secret secretly silence swear swore vow warn wish
"""
_DATES = " ".join([*day_name, *month_name])
_PLAIN = EVERYDAY_WORDS | frozenset(content_words(_OF_SECRETS + _DATES))
_LEAST_TO_RETELL, _SHARE_TO_RETELL = 2, 0.5
_TEXTS_REMEMBERED = 20_000
_SCENES_OPENED_FOR_WORDS = 40
"""Of those without secrets. Beyond that their names and topics do, so that a long chat is not read whole."""


@dataclass(slots=True, eq=False)
class Secret:
    placed: Placed
    known_to: Circle
    is_chosen: bool
    words: _Words
    """Without its knowers' and its subject's names."""
    subject: _Words
    told_in: tuple[int, ...] = ()
    """Of the messages that it cites, those that tell it. The others only name someone."""
    author: str = ""
    """The card that wrote it, which knows it even if it only narrates those who do."""
    new: _Words = frozenset()
    """Its words that nothing open had used before."""
    keys: tuple[_Words, ...] = ()
    """What it is about: its topic, and each name or number, if they are new."""

    def is_meant_by(self, words: _Words) -> bool:
        return any(key <= words and (words - key) & (self.subject | self.words) for key in self.keys)

    def is_told_by(self, words: _Words) -> bool:
        shared, least = words & self.words, max(_LEAST_TO_RETELL, _SHARE_TO_RETELL * len(self.words))
        is_retold = len(shared) >= least and bool(shared & self.new and words & self.subject)
        return is_retold or self.is_meant_by(words)

    @property
    def is_unspoken(self) -> bool:
        """A thought or a covert act. The rest of its message may be said in front of everyone."""
        return len(self.known_to) == 1 and not self.is_chosen

    def is_in_piece(self, text: str) -> bool:
        """Of a piece of one of its messages, or a line that was made from one."""
        return not self.is_unspoken or bool((words := words_in(text)) & self.new) or self.is_echoed_by(words)

    def is_echoed_by(self, words: _Words) -> bool:
        """Enough to tell it, for a text that is known to be from the same place."""
        return len(words & self.words) >= min(_LEAST_TO_RETELL, len(self.words))


class Secrets:
    """A fact is one if its writer or a person says who knows it. Scenes are read in story order, each once."""

    def __init__(self, chosen: Sequence[Knowers] = ()) -> None:
        self.chosen = chosen
        self.scenes: list[Scene] = []
        self._choices: defaultdict[int, list[Knowers]] = defaultdict(list)
        for choice in chosen:
            for id_ in choice.fact.message_ids or (0,):
                self._choices[id_].append(choice)
        self._by_id: dict[int, Secret] = {}
        self._by_word: defaultdict[str, list[Secret]] = defaultdict(list)
        self._by_message: defaultdict[int, list[Secret]] = defaultdict(list)
        self._told: dict[str, list[Secret]] = {}
        self._spoken: set[str] = set()
        self._unread: list[SceneFacts | Fact] = []
        """What is open. Its words are needed only once a secret follows."""
        self._scenes_to_open = _SCENES_OPENED_FOR_WORDS

    def read_on(self, scenes: Sequence[Scene], find: Find) -> None:
        """The scenes after those that it has."""
        marked = [list(self._secrets_in(scene)) if self._may_have_some(scene) else [] for scene in scenes]
        cited = {id_ for secret in chain(*marked) for id_ in secret.placed.fact.message_ids}
        messages = {message.id: message for message in find(cited)}
        for scene, secrets in zip(scenes, marked, strict=True):
            if isinstance(scene, SceneFacts) and not self._may_have_some(scene):
                self._unread.append(scene)
                continue
            own = {secret.placed.fact.id: secret for secret in secrets}
            for placed in sorted(scene, key=lambda one: (one.newest_id, one.fact.id not in own)):
                fact, secret = placed.fact, own.get(placed.fact.id)
                if fact.is_out or (secret and fact.is_change):
                    self._pass_on(fact, secret)
                if secret and self._by_id.setdefault(fact.id, secret) is secret and secret.known_to:
                    self._file(secret, messages)
                elif not (secret and secret.known_to):
                    self._unread.append(fact)
        self.scenes += scenes
        self._told.clear()

    def __iter__(self) -> Iterator[Secret]:
        """Those that have not come out."""
        return (secret for secret in self._by_id.values() if secret.known_to)

    @property
    def is_empty(self) -> bool:
        """Not even of one that has come out."""
        return not self._by_id

    def own(self, fact: Fact) -> Secret | None:
        """Also if it has come out, or a person has said that everyone knows it."""
        return self._by_id.get(fact.id) if self._by_id else None

    def of_fact(self, fact: Fact) -> list[Secret]:
        """A fact that is not marked itself is as secret as what it gives away."""
        if own := self.own(fact):
            return [own] if own.known_to else []
        if fact.known_to:  # It is pinned in words that its scene no longer has.
            return [_secret(Placed(0, 0, 0, fact), fact.known_to, is_chosen=False)]
        if fact.is_out or fact.entity_type == INSTRUCTION or not self._by_id:
            return []
        text = f"{fact.entity} {fact.text}"
        return self.of_piece(text, () if fact.line.kind == "written" else fact.message_ids)

    def of_line(self, line: Line) -> list[Secret]:
        if line.kind == "note" and (own := self._by_id.get(line.key)):
            return [own] if own.known_to else []
        return self.of_piece(line.text, line.message_ids) if self._by_id else []

    def of_piece(self, text: str, message_ids: Iterable[int]) -> list[Secret]:
        """Whatever was made from a secret's messages may tell it in any words."""
        return [
            *(one for one in self.of_messages(message_ids) if one.is_in_piece(text)),
            *self._of_words(text),
        ]

    def of_messages(self, message_ids: Iterable[int]) -> list[Secret]:
        return [secret for id_ in message_ids for secret in self._by_message.get(id_, ()) if secret.known_to]

    def _of_words(self, text: str) -> list[Secret]:
        if not self._by_word:
            return []
        if text not in self._told:
            if len(self._told) >= _TEXTS_REMEMBERED:
                self._told.clear()
            self._told[text] = self._told_by(words_in(text))
        return [secret for secret in self._told[text] if secret.known_to]

    def _may_have_some(self, scene: Scene) -> bool:
        if not isinstance(scene, SceneFacts):
            return True
        return scene.outline.has_secrets or bool(self._choices and self._choices.keys() & scene.outline.ids)

    def _open_words(self, unread: SceneFacts | Fact) -> _Words:
        if isinstance(unread, Fact):
            return _words_of(unread) if unread.line.kind == "written" else frozenset()
        if not unread.has_more_than_quotes:
            return frozenset()
        if self._scenes_to_open:
            self._scenes_to_open -= 1
            return frozenset[str]().union(*(self._open_words(placed.fact) for placed in unread))
        return words_in(" ".join([*unread.outline.labels, unread.outline.attributes]))

    def _secrets_in(self, scene: Scene) -> Iterator[Secret]:
        for placed in scene:
            if self._choices and (choice := self._choice_on(placed.fact, scene)):
                yield _secret(placed, choice.names, is_chosen=True)
            elif placed.fact.known_to:
                yield _secret(placed, placed.fact.known_to, is_chosen=False)

    def _choice_on(self, fact: Fact, scene: Scene) -> Knowers | None:
        """Where the chosen fact has been written again, the choice goes to what says the same."""
        near = [choice for id_ in fact.message_ids or (0,) for choice in self._choices.get(id_, ())]
        exact = [choice for choice in near if choice.fact.id == fact.id]
        orphans = (c for c in near if all(placed.fact.id != c.fact.id for placed in scene))
        return next(chain(exact, (choice for choice in orphans if says_the_same(choice.fact, fact))), None)

    def _told_by(self, words: _Words) -> list[Secret]:
        near = dict.fromkeys(chain.from_iterable(self._by_word.get(word, ()) for word in sorted(words)))
        return [secret for secret in near if secret.is_told_by(words)]

    def _file(self, secret: Secret, messages: Mapping[int, Message]) -> None:
        """A word tells of a secret only if it came in with it."""
        fact = secret.placed.fact
        self._spoken.update(*map(self._open_words, self._unread))
        self._unread.clear()
        secret.new = (secret.words | secret.subject) - self._spoken - words_in(" ".join(secret.known_to))
        named = (*fact.text.split()[1:], *fact.entity.split()[-1:])
        names = (word for word in named if word[0].isupper() or word[0].isdigit())
        keys = map(words_in, (fact.attribute.rstrip("0123456789"), *names))
        secret.keys = tuple(key for key in keys if key & secret.new)
        for word in secret.new:
            self._by_word[word].append(secret)

        cited = [messages[id_] for id_ in fact.message_ids if id_ in messages]
        telling = [message for message in cited if secret.is_echoed_by(words_in(message.text))] or cited
        secret.told_in = tuple(message.id for message in telling)
        for id_ in secret.told_in:
            self._by_message[id_].append(secret)
        cards = {message.speaker for message in cited if message.role == "assistant"}
        if len(cards) == 1 and telling[0].role == "assistant" and not secret.is_chosen:
            secret.author = cards.pop()

    def _pass_on(self, fact: Fact, telling: Secret | None) -> None:
        """Whoever knows a fact that names an older secret's subject and says what it is about knows that too."""
        words = _words_of(fact)
        for older in self._told_by(words):
            is_named = words & older.subject and older.is_meant_by(words)
            if is_named and older.known_to and not (older.is_chosen or _same_scene(older, telling)):
                older.known_to = _joined(older.known_to, telling.known_to) if telling else ()


def end_of(scene: Scene) -> int:
    return scene.outline.last if isinstance(scene, SceneFacts) else scene[0].last


def says_the_same(old: Fact, new: Fact) -> bool:
    """Of two facts that share a message, or two notes."""
    if attribute_of(old) == attribute_of(new) and is_called(old.entity, new.entity):
        return True
    ours, theirs = (words_in(fact.text) - words_in(fact.entity) - _PLAIN for fact in (old, new))
    least = max(_LEAST_TO_RETELL, _SHARE_TO_RETELL * min(len(ours), len(theirs)))
    return bool(old.message_ids) and len(ours & theirs) >= least


def is_still_told(fact: Fact, message: Message) -> bool:
    """By a message that it cites, which may have been reworded."""
    if message.key in fact.line.basis:
        return True
    secret = _secret(Placed(0, 0, 0, fact), fact.known_to, is_chosen=False)
    return bool(secret.words) and secret.is_echoed_by(words_in(message.text))


def is_in(name: str, circle: Circle) -> bool:
    return any(is_called(name, known) for known in circle)


def words_in(text: str) -> _Words:
    return frozenset(content_words(text))


def _joined(circle: Circle, others: Circle) -> Circle:
    return (*circle, *(name for name in others if not is_in(name, circle))) if others else ()


def _secret(placed: Placed, known_to: Circle, *, is_chosen: bool) -> Secret:
    subject = words_in(placed.fact.entity)
    words = _words_of(placed.fact) - _PLAIN - subject - words_in(" ".join(known_to))
    return Secret(placed, known_to, is_chosen, words, subject)


def _same_scene(one: Secret, other: Secret | None) -> bool:
    return other is not None and one.placed.last == other.placed.last


def _words_of(fact: Fact) -> _Words:
    return words_in(f"{fact.entity} {fact.text}")
