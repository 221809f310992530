"""One chat inside one transaction. Edits of its path pass through here; branches and archives copy its rows."""

import re
import time
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection

from hitherto.engine.caches import Caches
from hitherto.engine.erasing import erase_memory
from hitherto.facts.choices import Choices, Strike
from hitherto.facts.listener import OWNER
from hitherto.facts.strikes import Strikes
from hitherto.memory.message_recaps import is_excluded, own_line
from hitherto.memory.recaps import Source
from hitherto.memory.sources import parts_of, sources_of
from hitherto.memory.spans import END, MESSAGE, SCENE, Part
from hitherto.settings.profile import Settings
from hitherto.store.cast import ChatGroup
from hitherto.store.chats import ChatList, ChatRow
from hitherto.store.documents import CLIENT_PATTERNS, MEMORY_DECLINED, PLAYED_AFTER, ChatDocuments
from hitherto.store.facts import load_choices
from hitherto.store.links import Links
from hitherto.store.path import Path, PathView
from hitherto.store.pins import Pins
from hitherto.store.pools import Member
from hitherto.store.profiles import Preferences
from hitherto.store.queue import Jobs, QueueState
from hitherto.store.spans import Spans
from hitherto.text.arguments import is_title_from, title_from
from hitherto.text.cached import cached_property
from hitherto.text.clean import spelled
from hitherto.text.tokens import TokenCounter
from hitherto.timeline.cast import Group
from hitherto.timeline.messages import Message, positions_after, positions_between

_MOST_IN_A_TURN = 12
"""Messages: a person's, tool calls, and the replies of a large group."""
_NUMBERED = re.compile(r" - \w+ #\d+\Z")
"""What a branch adds to its family's title."""


class ChatTransaction:
    def __init__(
        self, connection: Connection, row: ChatRow, count_tokens: TokenCounter, caches: Caches
    ) -> None:
        self.caches = caches
        self.connection = connection
        self.row = row
        self.count_tokens = count_tokens
        self.chats = ChatList(connection, row.owner)
        self.preferences = Preferences(connection, row.owner)
        self.documents = ChatDocuments(connection, row.id)
        self.path = Path(connection, row)
        self.spans = Spans(connection, row)
        self.links = Links(connection, row)
        self.pins = Pins(connection, row)
        self.jobs = Jobs(connection, row)
        self.queue = QueueState(connection, row)
        self._count_when_opened = row.message_count
        self.end = self.choices_end = END
        """The last positions of its messages, and of what people decided. See `ending_at`."""
        self.listener = OWNER
        """For whom it is read. See `engine/knowing.py`."""
        self._whole: ChatTransaction | None = None
        self.is_behind = self.is_late = False
        """Whether a turn reads it though upkeep is due, and whether that turn has no time for a search."""
        self.skimmed: dict[tuple[int, int], Part | None] = {}
        """See `engine/backlog.py`."""
        self.drawn: list[Member] | None = None
        """See `drawn_by`."""

    def open(self, row: ChatRow) -> "ChatTransaction":
        """Another chat, in the same transaction."""
        return ChatTransaction(self.connection, row, self.count_tokens, self.caches)

    def ending_at(self, position: int) -> "ChatTransaction":
        """For reading only: the chat as it is for writing again the message that follows a position.

        The scene that this message is in is open again. What a person decided while it was the newest still
        holds, as it does for a new swipe: a correction is often made in order to have a reply written again.
        """
        if self._whole and position >= self.end:
            return self
        view = copy(self)
        view._whole, view.listener = self.whole, OWNER
        if later := self.path.between(position, limit=_MOST_IN_A_TURN) if position < END else []:
            view.end = later[0].position - 1
            # A reply that calls tools is several messages.
            past_it = (m for before, m in pairwise(later) if "tool" not in (before.role, m.role))
            last = self.choices_end if len(later) < _MOST_IN_A_TURN else later[-1].position
            view.choices_end = next((m.position - 1 for m in past_it), last)
            view.row = replace(self.row, message_count=self.row.message_count - self.path.count(view.end))
        view.path = PathView(self.connection, self.row, view.end)
        view.spans = Spans(self.connection, self.row, view.end)
        view.links = Links(self.connection, self.row, view.choices_end)
        view.pins = Pins(self.connection, self.row, view.choices_end)
        return view

    @property
    def whole(self) -> "ChatTransaction":
        """Without the end that `ending_at` gave it."""
        return self._whole or self

    @cached_property
    def profile(self) -> str:
        """The id of the profile that it loads."""
        return self.preferences.profiles.loaded_by(self.row)

    @property
    def profile_name(self) -> str:
        return self.preferences.profiles.catalogue().names[self.profile]

    @cached_property
    def settings(self) -> Settings:
        return self.preferences.profiles.settings(self.profile)

    @property
    def names(self) -> dict[str, str]:
        return self.names_for(None)

    def names_for(self, speaker: str | None) -> dict[str, str]:
        """The values of the `user` and `char` macros."""
        return {"user": self.row.user_name or "User", "char": speaker or self.row.character or "Assistant"}

    @cached_property
    def group(self) -> Group | None:
        return ChatGroup(self.connection, self.row).get()

    @property
    def memory_off(self) -> tuple[str, ...]:
        """The members of its group whose messages memory does not take."""
        return self.group.memory_off if self.group else ()

    def remembers(self, message: Message) -> bool:
        off = self.memory_off and message.role == "assistant" and spelled(message.name) in self.memory_off
        return not (message.forgotten or off)

    @property
    def choices(self) -> Choices:
        stored = load_choices(self.documents)
        return stored if self.choices_end == END else stored.through(self.choices_end)

    @property
    def strikes(self) -> Strikes:
        """Good until a message or a choice changes."""
        return self.strikes_among(strike for strike in self.choices.strikes if not strike.aside)

    def strikes_among(self, strikes: Iterable[Strike]) -> Strikes:
        return Strikes(strikes, lambda ids: self.sources(self.path.find(ids)))

    def citable_keys(self, message_ids: Iterable[int]) -> frozenset[int]:
        if self.memory_off:
            return frozenset(m.key for m in self.path.find(message_ids) if self.remembers(m))
        return frozenset(self.path.keys(message_ids).values())

    @property
    def memory_enabled(self) -> bool:
        declined = bool(self.documents.get(MEMORY_DECLINED))
        return self.preferences.switch().enabled(self.row.memory_enabled, declined=declined)

    def decline_memory(self, declined: bool) -> None:
        """A client's wish for no memory. It goes before every switch, so that nothing is paid for."""
        if declined == bool(self.documents.get(MEMORY_DECLINED)):
            return
        if declined:
            self.documents.put(MEMORY_DECLINED, True)
        else:
            self.documents.remove(MEMORY_DECLINED)
        self.update(updated_at=time.time())

    def update(self, **values: Any) -> None:
        self.row = self.chats.update(self.row, **values)

    @cached_property
    def _client_patterns(self) -> dict[str, list[str]]:
        return dict(self.documents.get(CLIENT_PATTERNS, {}))

    def keep_client_patterns(self, patterns: dict[str, list[str]]) -> None:
        if patterns != self._client_patterns:
            self.documents.put(CLIENT_PATTERNS, patterns)
            self._client_patterns = patterns
            self.update(updated_at=time.time())

    def patterns_for(self, role: str) -> tuple[str, ...]:
        """What memory strips from the messages of a role."""
        return (*self._client_patterns.get(role, ()), *self.settings.strip_patterns)

    @property
    def patterns_key(self) -> tuple[str, ...]:
        """Changes when the patterns of any role do."""
        theirs = sorted(self._client_patterns.items())
        return (*self.settings.strip_patterns, *(f"{role}:{each}" for role, own in theirs for each in own))

    def sources(self, messages: Sequence[Message]) -> list[Source]:
        """The messages that memory takes, as writers see them."""
        return sources_of(filter(self.remembers, messages), self.patterns_for, self.caches.stripper)

    def story_text(self, message: Message) -> str:
        patterns = self.patterns_for(message.role)
        return parts_of(message.text, message.role, message.name, patterns, self.caches.stripper).story

    def bounds(self, level: int, position: int) -> tuple[int, int]:
        return self.spans.bounds(level, position)

    def append(self, messages: Sequence[Message]) -> list[Message]:
        if not messages:
            return []
        positions = positions_after(self.row.last_position, len(messages))
        return self._add(messages, positions, last_position=positions[-1])

    def insert(self, messages: Sequence[Message], *, before: Message) -> list[Message]:
        previous = self.path.before(before.position, 1)
        positions = positions_between(previous[0].position if previous else 0, before.position, len(messages))
        self.touch(positions[0])
        self.touch(positions[-1])
        return self._add(messages, positions)

    def reserve(self, message: Message) -> Message:
        """Give it an id and the next position, where `place` can put it later."""
        positions = positions_after(self.row.last_position, 1)
        self.update(last_position=positions[0])
        return replace(message, id=self.path.new_ids(positions)[0], position=positions[0])

    def place(self, reserved: Message) -> None:
        self.path.add([reserved])
        self.touch(reserved.position)
        self.update(message_count=self.row.message_count + 1, updated_at=time.time())

    def replace(self, old: Message, new: Message) -> Message:
        if new != old or repr(new.swipe.data) != repr(old.swipe.data):  # In Python 1 equals True.
            if len(new.swipes) < len(old.swipes):
                erase_memory(self, old, new)
            self.path.replace(old, new)
            if _as_memory_sees(new) != _as_memory_sees(old):
                self.touch(old.position)
            if new.forgotten or old.text not in (swipe.text for swipe in reversed(new.swipes)):
                self._drop_title_from(old)
            self.update(updated_at=time.time())
        return new

    def remove(self, message: Message) -> None:
        erase_memory(self, message)
        self.path.remove(message)
        self.pins.remove_message(message.position)
        self.touch(message.position)
        self._drop_title_from(message)
        self.update(message_count=self.row.message_count - 1, updated_at=time.time())

    def touch(self, position: int, level: int = SCENE) -> None:
        """Drop the derived recaps over a position. Upkeep derives them again before anything reads them."""
        if level == SCENE:
            self.jobs.start_over((MESSAGE, position))
        while span := self.spans.covering(level, position):
            self.spans.clear_recap(span)
            self.jobs.start_over((level, span.end))
            level += 1

    def _drop_title_from(self, gone: Message) -> None:
        """A chat may be named by its first question, and a title reaches the prompts of a pool."""
        if gone.role != "user" or self.row.title == self.row.character:
            return
        name = _NUMBERED.sub("", title := self.row.title)
        if any(is_title_from(name, swipe.text) for swipe in gone.swipes):
            asked = (
                m for m in self.path.first(_MOST_IN_A_TURN) if m.role == "user" and not (m.forgotten or m.to)
            )
            self.update(title=title_from(next((m.text for m in asked), "")) + title[len(name) :])

    def _add(self, messages: Sequence[Message], positions: Sequence[int], **counters: int) -> list[Message]:
        ids = self.path.new_ids(positions)
        placed = [replace(m, id=id_, position=p) for m, id_, p in zip(messages, ids, positions, strict=True)]
        self.path.add(placed)
        self._note_arrival(len(placed))
        self.update(message_count=self.row.message_count + len(placed), updated_at=time.time(), **counters)
        return placed

    def _note_arrival(self, count: int) -> None:
        """Tells live play from history that comes in bulk, as a chat's first messages may. See `backlog_of`."""
        arrived = self.row.message_count + count - self._count_when_opened
        is_a_turn = self._count_when_opened > 0 and arrived <= _MOST_IN_A_TURN
        is_in_play = self.documents.get(PLAYED_AFTER) is not None
        if is_a_turn and not is_in_play:
            self.documents.put(PLAYED_AFTER, self.row.last_position)
        elif is_in_play and not is_a_turn:
            self.documents.remove(PLAYED_AFTER)


def _as_memory_sees(message: Message) -> object:
    return Source.of(message), message.forgotten, is_excluded(message), own_line(message)
