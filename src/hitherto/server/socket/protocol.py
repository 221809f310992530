"""The messages of `/ws`. Each is one JSON object with a `type`; docs/api.md tells their order."""

import secrets
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from hitherto.replies.turn import Kind

_Id = Annotated[str, Field(min_length=1, max_length=100)]


class _Message(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)


class Chat(_Message):
    """Plays a turn."""

    type: Literal["chat"]
    save_mode: str
    """Anything but `server` stores nothing."""
    conversation_id: _Id | None = None
    """Without one, a new chat is made."""
    turn_id: _Id = Field(default_factory=lambda: secrets.token_hex(8))
    """A turn that is sent again under the same id is played once."""
    kind: Kind = "send"
    content: str = ""
    """The user's message. Without one, `send` asks for the next reply."""
    images: tuple[str, ...] = ()
    speaker: str | None = None
    message_id: int | None = None
    """If it is given and is not the last message, the turn is refused."""


class Stop(_Message):
    """Ends a reply, and keeps what has come."""

    type: Literal["stop"]
    save_mode: str
    conversation_id: _Id


class Ping(_Message):
    type: Literal["ping"]


Incoming = Annotated[Chat | Stop | Ping, Field(discriminator="type")]
INCOMING: TypeAdapter[Incoming] = TypeAdapter(Incoming)


class Ready(_Message):
    """The first message. A `reply_started` follows for each reply that is under way."""

    type: Literal["ready"] = "ready"


class Pong(_Message):
    type: Literal["pong"] = "pong"


class _OfTurn(_Message):
    conversation_id: str
    turn_id: str


class TurnAccepted(_OfTurn):
    """The user's message is in the chat, and need not be sent again."""

    type: Literal["turn_accepted"] = "turn_accepted"


class ReplyStarted(_OfTurn):
    type: Literal["reply_started"] = "reply_started"
    kind: Kind
    speaker: str
    message_id: int | None
    """None for a draft of the user's message, which is not stored."""
    text: str
    reasoning: str


class ReplyText(_OfTurn):
    """More of a reply; or with `whole`, all of it so far."""

    type: Literal["reply_text"] = "reply_text"
    text: str
    reasoning: str
    whole: bool


class ReplyEnded(_OfTurn):
    type: Literal["reply_ended"] = "reply_ended"
    message_id: int | None
    text: str
    reasoning: str
    ending: Literal["done", "stopped", "cut_off", "failed"]
    error: str | None


class ConversationSaved(_OfTurn):
    """After `reply_ended`, in Server mode only."""

    type: Literal["conversation_saved"] = "conversation_saved"


class Changed(_Message):
    """These chats were made, changed or deleted, by anyone. Read again what you show of them."""

    type: Literal["changed"] = "changed"
    conversation_ids: list[str]


class Error(_Message):
    type: Literal["error"] = "error"
    error_type: str
    message: str
    conversation_id: str | None = None
    turn_id: str | None = None


Outgoing = (
    Ready | Pong | TurnAccepted | ReplyStarted | ReplyText | ReplyEnded | ConversationSaved | Changed | Error
)


def schemas() -> dict[str, Any]:
    """As components of an OpenAPI document, each named with the prefix `Socket`."""
    references = "#/components/schemas/Socket{model}"
    incoming = INCOMING.json_schema(ref_template=references)
    outgoing = TypeAdapter(Outgoing).json_schema(ref_template=references, mode="serialization")
    named = incoming.pop("$defs") | outgoing.pop("$defs") | {"Incoming": incoming, "Outgoing": outgoing}
    return {f"Socket{name}": schema for name, schema in named.items()}
