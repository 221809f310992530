"""One turn of a chat whose replies Hitherto asks for itself: its lease and what is stored."""

import re
import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from hitherto.engine import cast
from hitherto.engine.handles import reading, writing
from hitherto.engine.transaction import ChatTransaction
from hitherto.errors import InvalidValueError
from hitherto.llm.replies import split_reasoning
from hitherto.prompt.window import is_sent
from hitherto.public.chat import Chat
from hitherto.store.clock import seconds_left
from hitherto.store.documents import REPLY_LEASE, TURNS_TAKEN
from hitherto.text.hashing import digest
from hitherto.timeline import changes
from hitherto.timeline.cast import own_turn, without_own_name
from hitherto.timeline.messages import Message

# A turn has an id from its client, so sending it again after a dropped connection doubles nothing. While its reply is
# being written it holds a lease in the chat, which keeps out other tabs and other servers. The lease also marks the
# text as last stored, so that after a failed commit it is as true as the chat.
# A reply enters the chat with its first words. So one that never gets any has nothing to clear up, even after a
# crash.


Kind = Literal["send", "regenerate", "continue", "impersonate"]
Lease = dict[str, Any]

LEASE_SECONDS = 10.0
TURNS_REMEMBERED = 50


@dataclass(frozen=True, slots=True)
class Turn:
    id: str
    kind: Kind = "send"
    text: str = ""
    """The user's message, if `send` has one."""
    images: tuple[str, ...] = ()
    speaker: str | None = None
    message_id: int | None = None
    """What the client takes to be the last message. The turn is refused if it is not."""
    to: tuple[str, ...] = ()
    """Whom the user's message is whispered to."""


@dataclass(frozen=True, slots=True)
class Reply:
    """A reply under way. It goes into one swipe, unless it is a draft for the user."""

    chat: Chat
    turn_id: str
    kind: Kind
    speaker: str
    message: Message | None = None
    """As it was when the turn began."""
    is_new: bool = False
    """The message is only reserved."""
    text: str = ""
    """What it goes on from."""
    reasoning: str = ""
    others: tuple[str, ...] = ()
    """The members of its group whose turn it is not."""

    @property
    def message_id(self) -> int | None:
        return self.message.id if self.message else None

    def save(self, text: str, reasoning: str) -> bool:
        """Store what has come so far. False if the reply is no longer wanted."""
        with writing(self.chat) as chat:
            lease = chat.documents.get(REPLY_LEASE, {})
            if lease.get("turn") != self.turn_id:
                return False
            if self.message and text:
                if (swipe := self._store(chat, self.message, lease, text, reasoning)) is None:
                    return False
                lease = lease | {"swipe": swipe, "mark": digest(changes.checked_text(text))}
            chat.documents.put(REPLY_LEASE, lease | {"until": time.time() + LEASE_SECONDS})
            return not lease.get("stop")

    def finish(self, text: str, reasoning: str) -> int | None:
        """The swipe that has it, if any. Safe to call again if it fails."""
        with writing(self.chat) as chat:
            lease = chat.documents.get(REPLY_LEASE, {})
            if lease.get("turn") != self.turn_id:
                return None
            swipe = None
            if self.message and text:
                swipe = self._store(chat, self.message, lease, text, reasoning)
            elif self.message and self.kind != "continue":
                _take_back(chat, self.message, lease)
            _end_lease(chat)
            chat.update()
            return swipe

    def _store(
        self, chat: ChatTransaction, began: Message, lease: Lease, text: str, reasoning: str
    ) -> int | None:
        """The swipe that has it now. None if a person has edited or deleted that meanwhile."""
        if (swipe := lease["swipe"]) is not None:
            if (message := _as_last_stored(chat, began, lease)) is None:
                return None
            swipes = list(message.swipes)
            swipes[swipe] = replace(swipes[swipe], text=changes.checked_text(text), reasoning=reasoning)
            chat.replace(message, replace(message, swipes=tuple(swipes)))
            return int(swipe)
        first_words = changes.new_swipe(text, reasoning=reasoning)
        if self.is_new:
            chat.place(changes.with_swipe(began, first_words))
            return 0
        found = chat.path.find([began.id])
        return chat.replace(found[0], changes.add_swipe(found[0], first_words)).selected if found else None


def begin(chat: Chat, turn: Turn, *, with_reply: bool = True) -> Reply | None:
    """Store the user's message and take the lease for the reply. None if the turn was taken before."""
    with writing(chat) as opened:
        taken = opened.documents.get(TURNS_TAKEN, [])
        if turn.id in taken:
            return None
        if _is_leased(opened):
            raise InvalidValueError("A reply is being written in this chat. Stop it or wait for it.")
        last = opened.path.last()
        if turn.message_id is not None and (last is None or last.id != turn.message_id):
            raise InvalidValueError("That is not the last message. Branch from it first.")
        _end_lease(opened)  # If there is one, its server died.
        opened.documents.put(TURNS_TAKEN, [*taken, turn.id][-TURNS_REMEMBERED:])
        if turn.kind == "send" and (turn.text.strip() or turn.images):
            said = changes.new_message("user", changes.new_swipe(turn.text, images=turn.images), None)
            opened.append(cast.addressed(opened, [said], [turn.to]))
        if not with_reply:
            return None
        reply = _reply_to(chat, opened, turn)
        if group := opened.group:
            reply = replace(reply, others=tuple(name for name in group.members if name != reply.speaker))
        lease = {
            "turn": turn.id,
            "until": time.time() + LEASE_SECONDS,
            "reserved": [reply.message_id] if reply.is_new else [],
            "swipe": reply.message.selected if reply.message and reply.kind == "continue" else None,
            "mark": digest(reply.text),
        }
        opened.documents.put(REPLY_LEASE, lease)
        return reply


def is_replying(chat: Chat) -> bool:
    with reading(chat) as opened:
        return _is_leased(opened)


def _is_leased(chat: ChatTransaction) -> bool:
    return bool(seconds_left(chat.documents.get(REPLY_LEASE, {}).get("until", 0), LEASE_SECONDS, time.time()))


def ask_to_stop(chat: Chat) -> None:
    """For a reply that another process is writing."""
    with writing(chat) as opened:
        if lease := opened.documents.get(REPLY_LEASE):
            opened.documents.put(REPLY_LEASE, lease | {"stop": True})


def _end_lease(chat: ChatTransaction) -> None:
    if lease := chat.documents.get(REPLY_LEASE):
        chat.documents.remove(REPLY_LEASE)
        chat.path.forget_unused_ids(lease.get("reserved", []))


def _reply_to(chat: Chat, opened: ChatTransaction, turn: Turn) -> Reply:
    last = opened.path.last()
    own = last if last and last.role == "assistant" else None
    if turn.kind == "impersonate":
        return Reply(chat, turn.id, turn.kind, opened.names["user"])
    if turn.kind == "continue":
        if own is None:
            raise InvalidValueError("Only a reply can be continued, and the last message is none.")
        if not is_sent(own):
            raise InvalidValueError(
                "The model does not get this reply, so it cannot go on with it. Unhide it."
            )
        return Reply(chat, turn.id, turn.kind, own.name, own, text=own.text, reasoning=own.swipe.reasoning)
    # A new swipe of a hidden reply would be hidden too, so that gets a new message after it.
    if turn.kind == "regenerate" and own and is_sent(own):
        return Reply(chat, turn.id, turn.kind, own.name, own)
    again = own.name if own and opened.group and turn.kind == "regenerate" else ""
    name = again or cast.whose_turn(opened, turn.speaker) or opened.row.character
    blank = changes.new_message("assistant", changes.new_swipe(""), name)
    message = opened.reserve(*cast.addressed(opened, [blank], [None]))
    return Reply(chat, turn.id, turn.kind, message.name, message, is_new=True)


def _as_last_stored(chat: ChatTransaction, began: Message, lease: Lease) -> Message | None:
    """The reply's message, if its swipe is there and nobody else has changed it."""
    found, swipe = chat.path.find([began.id]), lease["swipe"]
    is_there = found and swipe is not None and swipe < len(found[0].swipes)
    return found[0] if is_there and digest(found[0].swipes[swipe].text) == lease["mark"] else None


def _take_back(chat: ChatTransaction, began: Message, lease: Lease) -> None:
    """What was stored, if anything, has turned out to be reasoning, a name or another member's turn."""
    if (message := _as_last_stored(chat, began, lease)) is None:
        return
    if len(message.swipes) == 1:
        chat.remove(message)
        return
    without = changes.delete_swipe(message, lease["swipe"])
    if message.selected == lease["swipe"]:
        without = replace(without, selected=min(began.selected, len(without.swipes) - 1))
    chat.replace(message, without)


# What is stored of the pieces that a model has sent so far.
# Nothing is put between a reply and its continuation, since only the model knows whether a word goes on, or a new
# word or paragraph starts. But models start no message with a space, and servers trim one. So the model is asked to
# begin with the reply's last words: the join then lies within its answer, and the echo is dropped.


_LAST_CHARACTERS = 40
_LEAST_CHARACTERS = 12
_BEFORE_AN_ECHO = ' \n.…"“'


def request_to_join(earlier: str) -> str:
    """What follows the request to continue a text."""
    if not (words := _last_words(earlier)):
        return ""
    return f"\n[Begin by copying its last words exactly, then write on from there. They are:]\n{words}"


@dataclass(slots=True)
class Received:
    speaker: str
    earlier_text: str
    earlier_reasoning: str
    texts: list[str] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)
    complete: bool = False
    """The model has said all that it meant to."""
    others: tuple[str, ...] = ()

    def read(self) -> tuple[str, str]:
        """The whole text and the whole reasoning."""
        text, reasoning = self._as_written()
        return own_turn(text, self.speaker, self.others, len(self.earlier_text))[0], reasoning

    @property
    def wrong_speaker(self) -> str | None:
        """The other member as whom the model began."""
        return own_turn(self._as_written()[0], self.speaker, self.others, len(self.earlier_text))[1]

    def _as_written(self) -> tuple[str, str]:
        given = "".join(self.texts)
        text, tagged = split_reasoning(given)
        if self.earlier_text and text:
            text = _with_its_spacing(text, given)
        text = without_own_name(text, self.speaker)
        more = self._without_echo(text) if self.earlier_text else text.lstrip()
        thoughts = (self.earlier_reasoning, "".join(self.thoughts).strip() or tagged)
        return self.earlier_text + (more if more.strip() else ""), "\n\n".join(filter(None, thoughts))

    def _without_echo(self, text: str) -> str:
        earlier, said = self.earlier_text.strip(), text.lstrip()
        if not earlier:
            return text
        if not self.complete and earlier.startswith(said):
            return ""
        words = _last_words(earlier)
        before, echo, more = said.partition(earlier if said.startswith(earlier) else words)
        if echo and earlier.endswith(before.lstrip(_BEFORE_AN_ECHO) + echo):
            return more.removeprefix(self.earlier_text[len(self.earlier_text.rstrip()) :])
        return "" if not self.complete and words.startswith(said) else text


def _last_words(text: str) -> str:
    """From the start of a word, in a script that has spaces."""
    text = text.strip()
    end = text[-_LAST_CHARACTERS:]
    gap = re.search(r"\s+", end[:-_LEAST_CHARACTERS]) if end != text else None
    return end[gap.end() if gap else 0 :].lstrip()


def _with_its_spacing(text: str, given: str) -> str:
    """Line breaks after reasoning only set that apart."""
    start = given.rfind(text)
    before = given[:start].rstrip()
    return given[len(before) :].lstrip("\n") if before else given
