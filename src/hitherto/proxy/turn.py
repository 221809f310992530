"""One request, from the messages that came to the messages that go on."""

import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakValueDictionary

from hitherto.chat.base import title_from
from hitherto.context.placement import Wire
from hitherto.context.window import wire_cost
from hitherto.handles import workspace_of
from hitherto.jobs.workspace import Workspace
from hitherto.library import Library
from hitherto.library import open as open_library
from hitherto.operations import recall
from hitherto.operations.branches import branch
from hitherto.operations.set_aside import set_aside
from hitherto.proxy.budget import Limit, known_size
from hitherto.proxy.finding import Finder
from hitherto.proxy.following import Followed, appended, follow
from hitherto.proxy.outgoing import with_memory
from hitherto.proxy.reply import Awaited
from hitherto.proxy.request import Kind, PassOnError, Request, read_request
from hitherto.proxy.view import View, keep_view, last_view
from hitherto.store.chats import ChatList

_ROOM_FOR_A_REPLY = 1024
"""Where the request names no limit for it."""
_ONE_OFF = "a message with no history is not known to be a chat's"
LATE = "memory took too long"


@dataclass(frozen=True, slots=True)
class Wishes:
    """What the client's headers ask for."""

    key: str = ""
    kind: str = ""
    max_tokens: int | None = None
    memory: bool = True
    save: bool = True


@dataclass(frozen=True, slots=True)
class Prepared:
    messages: list[Wire] | None = None
    """None leaves the request as it came, and `reason` says why."""
    reason: str = ""
    chat_id: str = ""
    kind: Kind | None = None
    budget: int | None = None
    awaited: Awaited | None = None
    """None if the reply is not to be stored."""


def prepare(
    library: Library,
    body: Mapping[str, Any],
    wishes: Wishes,
    context_size: int,
    deadline: float = float("inf"),
) -> Prepared:
    """Past the `deadline`, on the monotonic clock, the caller has gone on without it and no chat is changed."""
    try:
        request = read_request(
            body.get("messages"), streamed=bool(body.get("stream")), named_kind=wishes.kind
        )
        limit = _limit(library, body, wishes, context_size)
        if wishes.save:
            return _prepare(workspace_of(library), request, wishes, limit, deadline)
        return _prepare_unsaved(library, request, wishes, limit, deadline)
    except PassOnError as reason:
        return Prepared(reason=str(reason))


def _limit(library: Library, body: Mapping[str, Any], wishes: Wishes, context_size: int) -> Limit:
    if wishes.max_tokens:
        return Limit(wishes.max_tokens, is_stated=True)
    asked = body.get("max_completion_tokens") or body.get("max_tokens")
    reply = asked if isinstance(asked, int) and asked > 0 else _ROOM_FOR_A_REPLY
    tools = library.count_tokens(json.dumps(body["tools"], ensure_ascii=False)) if body.get("tools") else 0
    return Limit(context_size - min(reply + tools, context_size // 2))


def _prepare_unsaved(
    library: Library, request: Request, wishes: Wishes, limit: Limit, deadline: float
) -> Prepared:
    """A history that is too long is recapped in a library in memory, which ends with the request."""
    count = workspace_of(library).count_tokens
    if not wishes.memory or sum(wire_cost(message, count) for message in request.messages) <= limit.tokens:
        return Prepared(reason="nothing is saved, and there is nothing to recap", kind=request.kind)
    with open_library(None, count_tokens=count) as scratch:
        # It has no vectors to search, and it is the operator's: it would call any embedding model named.
        scratch.configure(**library.settings.model_dump() | {"embedding_model": ""})
        prepared = _prepare(workspace_of(scratch), replace(request, kind="turn"), Wishes(), limit, deadline)
    return replace(prepared, chat_id="", kind=request.kind, awaited=None)


def _prepare(
    workspace: Workspace, request: Request, wishes: Wishes, limit: Limit, deadline: float
) -> Prepared:
    costs = [wire_cost(message, workspace.count_tokens) for message in request.messages]
    with workspace.database.reading() as transaction:
        Finder(workspace, transaction)  # Its first reading is slow, and needs no write lock.
    with workspace.database.writing() as transaction:
        if time.monotonic() > deadline:
            raise PassOnError(LATE)
        followed = _followed(workspace, Finder(workspace, transaction), request, wishes.key)
        chat, last = followed.chat, followed.replaced or followed.window[-1][1]
        size = _size_if_cut(followed, sum(costs))
        keep_view(chat, replace(followed.view, size=size or sum(costs)))
        is_on = wishes.memory and chat.memory_enabled

    chat_id, kind = chat.row.public_id, _kind(request, followed)
    awaited = Awaited(workspace, chat_id, kind, last, request.speaker or chat.row.character)
    prepared = Prepared(chat_id=chat_id, kind=kind, awaited=awaited if request.tells_story else None)
    if not is_on:
        return replace(prepared, reason="memory is off")
    budget = limit.budget(size)
    with _one_at_a_time(workspace, chat_id, deadline):
        recall.prepare(workspace, chat_id, None)
        answered = followed.window[-1][1].position
        with workspace.settled(chat_id) as chat, set_aside(chat, chat.path.between(answered)):
            chat.speaker = request.speaker or None
            messages = with_memory(chat, request, followed.window, costs, budget)
    return replace(prepared, messages=messages, budget=budget)


def _followed(workspace: Workspace, finder: Finder, request: Request, key: str) -> Followed:
    named = finder.named(key) if key else None
    if request.is_lone and not key:
        raise PassOnError(_ONE_OFF)
    match = (
        finder.in_family(named.family, request) if named else finder.by_history(request, has_key=bool(key))
    )
    spoken = [said for said in request.history if said.role != "system"]
    if named and request.is_lone:
        chat = finder.open(named)
        view = last_view(chat)
        if view.prompts not in (0, request.prompts):
            raise PassOnError(_ONE_OFF)
        if not (match and match.alignment.is_whole):  # This client leaves the history to Hitherto.
            return appended(chat, view, request, spoken)
    if not request.tells_story and (match is None or match.alignment.parts_ways):
        raise PassOnError("a request that is not story starts no chat and no branch")
    if match:
        if key and not named:
            match.chat.update(key=key)
        return follow(match, request)
    if named:
        chat = finder.open(named)
        return appended(
            branch(chat, None, "branch", None) if named.message_count else chat, View(), request, spoken
        )
    asked = next((said.text for said in spoken if said.role == "user"), spoken[0].text)
    row = ChatList(finder.transaction, workspace.owner).create(
        request.character or title_from(asked),
        character=request.character,
        user_name=request.user,
        key=key or None,
    )
    return appended(finder.open(row), View(), request, spoken)


def _kind(request: Request, followed: Followed) -> Kind:
    if not request.tells_story:
        return request.kind
    if followed.replaced:
        return "swipe"
    return request.kind if followed.window[-1][1].role == "assistant" else "turn"


def _size_if_cut(followed: Followed, sent: int) -> int | None:
    chat = followed.chat
    older = chat.path.before(followed.window[0][1].position, 1)
    if older:
        return known_size(followed.view.size, sent, wire_cost(older[0], chat.count_tokens))
    return None


class _Readers(WeakValueDictionary[str, threading.Lock]):
    """By chat id."""


@contextmanager
def _one_at_a_time(workspace: Workspace, chat_id: str, deadline: float) -> Iterator[None]:
    """The first reading of a huge chat outlasts its request and goes on. Later requests must not pile onto it."""
    lock = workspace.caches.of(_Readers).setdefault(chat_id, threading.Lock())
    if not lock.acquire(timeout=min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX)):
        raise PassOnError(LATE)
    try:
        yield
    finally:
        lock.release()
