"""Chooses a chat's embedding model, and has it embed messages and other texts. No transaction is open meanwhile."""

import atexit
import logging
import math
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from hitherto.engine.engine import Engine
from hitherto.engine.transaction import ChatTransaction
from hitherto.errors import HithertoError, ModelError, ModelRejectedError, log_fault
from hitherto.llm.local_embeddings import local_embedder, why_missing
from hitherto.memory.spans import END
from hitherto.search.passages import CUT_VERSION, passage_bounds
from hitherto.search.query import key_words, point_of
from hitherto.settings.groups import AUTOMATIC_MODEL, RecallSettings
from hitherto.settings.profile import connection_for_memory
from hitherto.store.documents import AWAITS_GO_AHEAD
from hitherto.store.fact_vectors import FactVectors
from hitherto.store.search import LOCAL, RecallTables
from hitherto.text.counting import counted
from hitherto.text.hashing import digest
from hitherto.text.language import is_beyond_english
from hitherto.text.story import STORY_VERSION

if TYPE_CHECKING:
    from hitherto.search.arrays import Array

_log = logging.getLogger("hitherto")


# Which model a chat uses.


ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MESSAGES_THAT_TELL = 12
_CHARACTERS_THAT_TELL = 600


def model_in_use(chat: ChatTransaction) -> str:
    """The signature of the model that embeds for this chat, or nothing. Only one model's vectors compare."""
    name = chat.settings.embedding_model
    if not name or not chat.memory_enabled:
        return ""
    if name != AUTOMATIC_MODEL:
        return chat.settings.embedding_signature
    if not _automatic_model_is_on():
        return ""
    chosen, now = chat.caches.embedding_models, (chat.row.updated_at, chat.row.last_position)
    then, model = chosen.get(chat.row.public_id, (None, ""))
    if then != now:
        model = _suited_model(chat.whole)
        chosen[chat.row.public_id] = now, model
    return model


def _automatic_model_is_on() -> bool:
    return os.environ.get("HITHERTO_EMBEDDINGS", "").lower() not in ("off", "0", "false", "no")


def vectors_key(chat: ChatTransaction, model: str) -> str:
    """What its passages' vectors are stored under. They hold only for the text and cuts that they were made of."""
    return f"{model}#{digest(CUT_VERSION, STORY_VERSION, *chat.patterns_key):x}"


def _suited_model(chat: ChatTransaction) -> str:
    """A chat that has needed the multilingual model keeps it, or each change of language would embed it anew."""
    latest = chat.path.before(END, _MESSAGES_THAT_TELL)
    positions = [message.position for message in (*chat.path.between(0, limit=1), *latest)]
    used = RecallTables(chat.connection, chat.row).models(positions)
    if any(key.startswith(LOCAL + MULTILINGUAL_MODEL) for key in used):
        return LOCAL + MULTILINGUAL_MODEL
    said = " ".join(chat.story_text(m)[:_CHARACTERS_THAT_TELL] for m in latest if chat.remembers(m))
    return LOCAL + (MULTILINGUAL_MODEL if is_beyond_english(said) else ENGLISH_MODEL)


def check_model(settings: RecallSettings) -> tuple[bool, str]:
    """Fetch and run the model, if it is a local one. Whether the settings can be followed, and what search uses."""
    name, is_automatic = settings.embedding_model, settings.embedding_model == AUTOMATIC_MODEL
    if not name or (is_automatic and not _automatic_model_is_on()):
        return True, "Search goes by words alone: the embedding model is switched off."
    if not is_automatic and settings.embedding_source == "connection":
        return True, f"Search asks the connection for the embedding model {name}."
    name = ENGLISH_MODEL if is_automatic else name
    try:
        local_embedder(name, download=True).embed(["A test."])
    except ModelError as error:
        return is_automatic, f"Search goes by words alone. {error}"
    return True, f"Search goes by words and by meaning, with {name}."


def search_notice(chat: ChatTransaction) -> str | None:
    """Says so if the chat has a model, and yet some or all of it is searched by words alone."""
    if not (model := model_in_use(chat)):
        return None
    if model.startswith(LOCAL) and (cause := why_missing(model.removeprefix(LOCAL))):
        return f"Search goes by words alone. {cause}"
    key = vectors_key(chat, model)
    if left := RecallTables(chat.connection, chat.row).unembedded_count(key, _embedded_through(chat, key)):
        return f"Search goes by words alone in {counted(left, 'message')} not embedded yet."
    return None


def _embedded_through(
    chat: ChatTransaction, key: str, chapters: Sequence[Sequence[int]] | None = None
) -> int:
    """The end of the chapters that had all their vectors of one key, and have not changed since."""
    if not (known := chat.caches.embedded_chapters.get((chat.row.public_id, key))):
        return 0
    now = RecallTables(chat.connection, chat.row).chapters() if chapters is None else chapters
    same = takewhile(lambda pair: pair[0][1] and pair[0][1] == pair[1][1], zip(known, now, strict=False))
    return max((end for (end, _), _ in same), default=0)


# Calling the model.


_MESSAGES_IN_A_BATCH = 64
_SCENES_IN_A_BATCH = 2
_LOCAL_CHARACTERS_IN_A_BATCH = 8000
"""About half a second's work."""
_CHARACTERS_IN_A_TOKEN = 4
_QUERY_SECONDS = 5.0
_SECONDS_AFTER_A_FAILURE = 60.0


def embed_texts(
    engine: Engine, chat: ChatTransaction, model: str, texts: Sequence[str], *, patient: bool = True
) -> "Array":
    """A row for each of one or more texts, of any length: compare them by cosine. A failure is a ModelError.

    `model` is what `model_in_use` gave. Call this after the chat's transaction has ended. Unless `patient`,
    it waits for no download, and little for a server.
    """
    if not engine.models.may_embed(engine.owner, chat.settings):
        raise ModelRejectedError(
            "On this server, the only embedding_model that may be used is the operator's."
        )
    if model.startswith(LOCAL):
        return local_embedder(model.removeprefix(LOCAL), download=patient).embed(texts)
    from hitherto.llm.server_embeddings import ServerEmbedder

    access = engine.access(connection_for_memory(chat.settings))
    if access is not None and access.missing:
        raise ModelRejectedError(str(access.notice))
    if access is None or access.connection is None:
        raise ModelRejectedError(
            "embedding_source is 'connection', but there is none. Add one with `hitherto connection add`."
        )
    connection = access.connection
    timeout = connection.timeout if patient else min(connection.timeout, _QUERY_SECONDS)
    name = chat.settings.embedding_model
    return ServerEmbedder(replace(connection, model=name, timeout=timeout)).embed(texts)


def embed_all(engine: Engine, chat_id: str) -> tuple[str, ...]:
    """Returns what went wrong with a model that the user named. Being without the automatic one is no error."""
    try:
        while embed_some(engine, chat_id, approved=True):
            engine.database.let_others_write()
    except ModelError as error:
        with engine.reading(chat_id) as chat:
            if chat.settings.embedding_model != AUTOMATIC_MODEL:
                return (f"Search does without its embedding model. {error}",)
    return ()


def embed_some(engine: Engine, chat_id: str, *, approved: bool, patient: bool = True) -> bool:
    """Embed a batch of the messages that lack vectors, or else of the facts. False if no more may be done now."""
    with engine.reading(chat_id) as chat:
        if not (model := model_in_use(chat)):
            return False
        key, is_local = vectors_key(chat, model), model.startswith(LOCAL)
        if not is_local and (chat.queue.get().paused or not (approved or _is_small_work(chat, key))):
            return False
        chapters = (tables := RecallTables(chat.connection, chat.row)).chapters()
        revisions = tables.unembedded(key, _embedded_through(chat, key, chapters), _MESSAGES_IN_A_BATCH)
        after = _embedded_through(chat, model, chapters)
        artifacts = FactVectors(chat.connection, chat.row).unembedded(model, after, _SCENES_IN_A_BATCH)
        passages = _passages(chat, revisions, _LOCAL_CHARACTERS_IN_A_BATCH if is_local else math.inf)
        facts = {} if passages else {id_: chat.links.artifact(id_).draft.facts for id_ in artifacts}
    for stored_under, lacking in ((key, revisions), (model, artifacts)):
        if not lacking:
            chat.caches.embedded_chapters[chat_id, stored_under] = chapters
    if not (passages or facts):
        return False
    vectors = _embedded(engine, chat, model, passages, patient=patient)
    for id_, its in facts.items():
        texts = [f"{fact.text} {fact.attribute}, {' '.join(fact.cues)}" for fact in its]
        vectors |= _embedded(engine, chat, model, {id_: texts}, patient=patient)
    with engine.writing(chat_id) as now:
        if passages:
            RecallTables(now.connection, now.row).put_vectors(key, vectors)
        for id_, its in facts.items():
            FactVectors(now.connection, now.row).put(model, id_, [fact.id for fact in its], vectors[id_])
        is_unchanged = now.row.changes == chat.row.changes
    if is_done := is_unchanged and not artifacts and len(passages) == len(revisions) < _MESSAGES_IN_A_BATCH:
        chat.caches.embedded_chapters[chat_id, key] = chapters
    return not is_done


def _passages(chat: ChatTransaction, revisions: Mapping[int, int], most: float) -> dict[int, list[str]]:
    """By revision, for the newest of some messages, up to about so many characters."""
    passages = {}
    for message in reversed(chat.path.find(revisions)):
        said = chat.story_text(message)
        passages[revisions[message.id]] = [said[start:end] for start, end in passage_bounds(said)]
        if (most := most - len(said)) < 0:
            break
    return passages


def _embedded(
    engine: Engine, chat: ChatTransaction, model: str, groups: Mapping[int, list[str]], *, patient: bool
) -> dict[int, bytes]:
    """The vectors of each group of texts, as they are stored."""
    from hitherto.search.vectors import packed

    stored = dict.fromkeys(groups, b"")
    if texts := [text for group in groups.values() for text in group]:
        vectors = embed_texts(engine, chat, model, texts, patient=patient)
        chat.caches.embedder_rests_until.pop(model, None)
        for id_, group in groups.items():
            stored[id_], vectors = packed(vectors[: len(group)]), vectors[len(group) :]
    return stored


def embed_query(engine: Engine, chat: ChatTransaction, model: str, text: str) -> None:
    """Leave a query's vectors for `query_vectors`. Call it after the chat's transaction has ended.

    A failure only means that recall does without, and leaves a server alone for a while. Building reports it.
    """
    vectors, rests_until = chat.caches.query_vectors, chat.caches.embedder_rests_until
    if not (model and text.strip()) or (model, text) in vectors:
        return
    if time.monotonic() < rests_until.get(model, 0):
        return
    with chat.caches.memo.in_use():
        texts = [point_of(text), *key_words(text)]
    try:
        found = embed_texts(engine, chat, model, texts, patient=False)
    except ModelError:
        if not model.startswith(LOCAL):
            rests_until[model] = time.monotonic() + _SECONDS_AFTER_A_FAILURE
        return
    vectors[model, text] = found


def query_vectors(chat: ChatTransaction, text: str) -> "Array | None":
    """A row for the text, then one for each of its key words."""
    return chat.caches.query_vectors.get((model_in_use(chat), text))


def query_vector(chat: ChatTransaction, text: str) -> "Array | None":
    return None if (vectors := query_vectors(chat, text)) is None else vectors[0]


def _is_small_work(chat: ChatTransaction, key: str) -> bool:
    if chat.documents.get(AWAITS_GO_AHEAD):
        return False
    return _unembedded_size(chat, key) / _CHARACTERS_IN_A_TOKEN <= chat.settings.approval_tokens


def _unembedded_size(chat: ChatTransaction, key: str) -> int:
    return RecallTables(chat.connection, chat.row).unembedded_size(key, _embedded_through(chat, key))


# A local model costs nothing, so it works unasked: in one thread for the process, which lives while there is work.


_SECONDS_TO_FINISH = 1.0
_Chat = tuple[Engine, str]


class _Backlog:
    """Chats take turns by the batch, and the one that was used last goes first."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._chats: OrderedDict[_Chat, None] = OrderedDict()
        self._at_work: _Chat | None = None
        self._thread: threading.Thread | None = None
        self._last_failure = ""

    def add(self, chat: _Chat) -> None:
        with self._changed:
            self._chats[chat] = None
            self._chats.move_to_end(chat, last=False)
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._work, name="hitherto-embed", daemon=True)
                self._thread.start()

    def finish(self, wanted: Callable[[Engine], bool]) -> None:
        def theirs() -> list[_Chat]:
            return [chat for chat in (*self._chats, self._at_work) if chat and wanted(chat[0])]

        with self._changed:
            self._changed.wait_for(lambda: not theirs(), _SECONDS_TO_FINISH)
            for chat in theirs():
                self._chats.pop(chat, None)
            if theirs():
                self._at_work = None

    def _work(self) -> None:
        more = False
        while chat := self._next(again=more):
            more = False
            try:
                more = embed_some(*chat, approved=False)
                chat[0].database.let_others_write()
            except ModelError as error:
                if self._last_failure != str(error):
                    self._last_failure = str(error)
                    _log.warning("Search goes by words alone. %s", error)
            except HithertoError:
                pass  # The chat is gone, or its library is closed or full. Its next use tries again.
            except Exception as error:
                if not chat[0].database.closed:
                    log_fault(error)

    def _next(self, *, again: bool) -> _Chat | None:
        with self._changed:
            if again and self._at_work:
                self._chats.setdefault(self._at_work)
            self._at_work = self._chats.popitem(last=False)[0] if self._chats else None
            if self._at_work is None:
                self._thread = None
            self._changed.notify_all()
            return self._at_work


_backlog = _Backlog()
atexit.register(_backlog.finish, lambda _: True)


def embed_soon(engine: Engine, chat_id: str, model: str) -> None:
    """If the model is a local one, have it fetched and the chat embedded. Nobody waits for either."""
    if model.startswith(LOCAL):
        _backlog.add((engine, chat_id))


def embed_the_latest(engine: Engine, chat_id: str) -> None:
    """Embed now what was just said, if a local model is at hand and that is all that the chat lacks."""
    with engine.reading(chat_id) as chat:
        if not (model := model_in_use(chat)).startswith(LOCAL) or not (last := chat.path.last()):
            return
        key, tables = vectors_key(chat, model), RecallTables(chat.connection, chat.row)
        size = 0 if key in tables.models([last.position]) else _unembedded_size(chat, key)
    if 0 < size <= _LOCAL_CHARACTERS_IN_A_BATCH:
        with suppress(HithertoError):
            embed_some(engine, chat_id, approved=False, patient=False)


def embed_in_background(engine: Engine, chat_id: str) -> bool:
    """A turn of background work. True if the chat needs another."""
    with engine.reading(chat_id) as chat:
        model = model_in_use(chat)
    embed_soon(engine, chat_id, model)
    return bool(model) and not model.startswith(LOCAL) and embed_some(engine, chat_id, approved=False)


def finish_embedding(engine: Engine) -> None:
    """Before a library closes. The work gets a moment, so that a program which plays one turn gets vectors too."""
    _backlog.finish(lambda other: other.database.backend is engine.database.backend)
