"""One turn of a chat whose replies Hitherto asks for itself.

A turn has an id from its client, so sending it again after a dropped connection doubles nothing. While its
reply is being written it holds a lease in the chat, which keeps out other tabs and other servers.
The lease also marks the text as last stored, so that after a failed commit it is as true as the chat.
"""

import time
from dataclasses import dataclass, replace
from typing import Literal

from hitherto.chat import Chat
from hitherto.errors import InvalidValueError
from hitherto.handles import writing
from hitherto.jobs.open_chat import OpenChat
from hitherto.operations import cast
from hitherto.store.document_names import REPLY_LEASE, TURNS_TAKEN
from hitherto.text.clean import clean_text
from hitherto.text.hashing import digest
from hitherto.timeline import changes
from hitherto.timeline.messages import Message, Swipe

Kind = Literal["send", "regenerate", "continue", "impersonate"]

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


@dataclass(frozen=True, slots=True)
class Reply:
    """A reply under way. It goes into one swipe, unless it is a draft for the user."""

    chat: Chat
    turn_id: str
    kind: Kind
    speaker: str
    message_id: int | None = None
    swipe: int = 0
    text: str = ""
    """What it goes on from."""
    reasoning: str = ""

    def save(self, text: str, reasoning: str) -> bool:
        """Store what has come so far. False if the reply is no longer wanted."""
        with writing(self.chat) as chat:
            lease = chat.documents.get(REPLY_LEASE, {})
            if lease.get("turn") != self.turn_id:
                return False
            if not self._store(chat, lease["mark"], text, reasoning):
                return False
            chat.documents.put(REPLY_LEASE, lease | _renewal(changes.checked_text(text)))
            return not lease.get("stop")

    def finish(self, text: str, reasoning: str) -> None:
        """Safe to call again if it fails."""
        with writing(self.chat) as chat:
            lease = chat.documents.get(REPLY_LEASE, {})
            if lease.get("turn") != self.turn_id:
                return
            self._store(chat, lease["mark"], text, reasoning)
            _end_lease(chat)
            chat.update()

    def _store(self, chat: OpenChat, mark: int, text: str, reasoning: str) -> bool:
        if self.message_id is None:
            return True
        found = chat.path.find([self.message_id])
        swipes = list(found[0].swipes) if found else []
        if self.swipe >= len(swipes) or digest(swipes[self.swipe].text) != mark:
            return False  # A person has edited or deleted it meanwhile.
        swipes[self.swipe] = replace(swipes[self.swipe], text=changes.checked_text(text), reasoning=reasoning)
        chat.replace(found[0], replace(found[0], swipes=tuple(swipes)))
        return True


def begin(chat: Chat, turn: Turn, *, with_reply: bool = True) -> Reply | None:
    """Store the user's message and a blank place for the reply. None if the turn was taken before."""
    with writing(chat) as opened:
        taken = opened.documents.get(TURNS_TAKEN, [])
        if turn.id in taken:
            return None
        if is_replying(opened):
            raise InvalidValueError("A reply is being written in this chat. Stop it or wait for it.")
        last = opened.path.last()
        if turn.message_id is not None and (last is None or last.id != turn.message_id):
            raise InvalidValueError("That is not the last message. Branch from it first.")
        _end_lease(opened)  # If there is one, its server died.
        opened.documents.put(TURNS_TAKEN, [*taken, turn.id][-TURNS_REMEMBERED:])
        if turn.kind == "send" and (turn.text.strip() or turn.images):
            said = changes.new_message("user", changes.new_swipe(turn.text, images=turn.images), None)
            opened.append(cast.with_default_names(opened, [said], appended=True))
        if not with_reply:
            return None
        reply = _place_for(chat, opened, turn)
        blank = None if reply.kind == "continue" else reply.message_id
        lease = {"turn": turn.id, "blank": blank, "swipe": reply.swipe}
        opened.documents.put(REPLY_LEASE, lease | _renewal(reply.text))
        return reply


def is_replying(chat: OpenChat) -> bool:
    return bool(chat.documents.get(REPLY_LEASE, {}).get("until", 0) > time.time())


def ask_to_stop(chat: Chat) -> None:
    """For a reply that another process is writing."""
    with writing(chat) as opened:
        if lease := opened.documents.get(REPLY_LEASE):
            opened.documents.put(REPLY_LEASE, lease | {"stop": True})


def _renewal(text: str) -> dict[str, object]:
    return {"until": time.time() + LEASE_SECONDS, "mark": digest(text)}


def _end_lease(chat: OpenChat) -> None:
    """The place that was made for its reply goes with it, if nothing came."""
    if lease := chat.documents.get(REPLY_LEASE):
        chat.documents.remove(REPLY_LEASE)
        for message in chat.path.find([lease["blank"]]):
            if lease["swipe"] < len(message.swipes):
                _drop_if_blank(chat, message, lease["swipe"])


def _place_for(chat: Chat, opened: OpenChat, turn: Turn) -> Reply:
    last = opened.path.last()
    own = last if last and last.role == "assistant" else None
    if turn.kind == "impersonate":
        return Reply(chat, turn.id, turn.kind, opened.names["user"])
    if turn.kind == "continue":
        if own is None:
            raise InvalidValueError("Only a reply can be continued, and the last message is none.")
        return Reply(chat, turn.id, turn.kind, own.name, own.id, own.selected, own.text, own.swipe.reasoning)
    if turn.kind == "regenerate" and own:
        message = opened.replace(own, changes.add_swipe(own, changes.new_swipe("")))
    else:
        cast.give_the_turn(opened, turn.speaker)
        name = opened.speaker or opened.row.character
        message = opened.append([changes.new_message("assistant", changes.new_swipe(""), name)])[0]
    return Reply(chat, turn.id, turn.kind, message.name, message.id, message.selected)


def end_broken_off(chat: OpenChat, text: str, reasoning: str) -> None:
    """In a restored chat. Its page has seen more of a reply than was stored, which is only every few seconds."""
    if (last := chat.path.last()) is None:
        return
    if (text or reasoning) and last.role == "assistant" and text.startswith(last.text):
        swipe = replace(last.swipe, text=clean_text(text), reasoning=clean_text(reasoning))
        last = chat.replace(last, changes.with_swipe(last, swipe))
    _drop_if_blank(chat, last, last.selected)


def _drop_if_blank(chat: OpenChat, message: Message, swipe: int) -> None:
    if message.role != "assistant" or not _is_blank(message.swipes[swipe]):
        return
    if len(message.swipes) == 1:
        chat.remove(message)
    else:
        chat.replace(message, changes.delete_swipe(message, swipe))


def _is_blank(swipe: Swipe) -> bool:
    return not (swipe.text or swipe.reasoning or swipe.images or swipe.tool_calls)
