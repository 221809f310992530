import sqlite3
import time
from contextlib import closing

import pytest
from support.model_server import ModelServer, Scripted

import hitherto
from hitherto.engine.handles import engine_of

# The stand-in's only knowledge, which no word has.
SUBJECTS = (("violin", "Скрипка"), ("mule", "Мул"))


class EmbeddingServer(ModelServer):
    def __init__(self):
        super().__init__()
        self.failure = None
        self.meanwhile = lambda: None

    @property
    def texts(self):
        return [text for request in self.requests for text in request.body.get("input", ())]

    def _answer(self, request):
        if "input" not in request.body:
            return super()._answer(request)
        self.requests.append(request)
        self.meanwhile()
        if self.failure:
            return self.failure.status, {}, self.failure.body
        vectors = [
            [*(float(any(word in text for word in words)) for words in SUBJECTS), 0.1]
            for text in request.body["input"]
        ]
        return 200, {}, {"data": [{"index": at, "embedding": v} for at, v in enumerate(vectors)][::-1]}


@pytest.fixture
def server():
    with EmbeddingServer() as server:
        yield server


def opened(path, server, **options):
    library = hitherto.open(path, model=hitherto.Connection(server.url, "writer"), **options)
    library.configure(writer="builtin", embedding_source="connection", embedding_model="stand-in")
    return library


@pytest.fixture
def library(tmp_path, server):
    with opened(tmp_path / "a.db", server) as library:
        yield library


def stored_vectors(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        return database.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_words_serve_until_the_chat_is_embedded(chat, server):
    assert "violin" in chat.recall("violin")[0].text
    assert chat.recall("Скрипка") == []
    assert chat.build().errors == ()
    assert "violin" in chat.recall("Скрипка")[0].text
    assert {(request.path, request.body["model"]) for request in server.requests} == {
        ("/v1/embeddings", "stand-in")
    }


def test_the_model_alone_can_call_up_a_passage(library, chat):
    library.configure(scene_recap_tokens=40)
    chat.extend({"role": "user", "content": f"We row past buoy {n}."} for n in range(80))
    chat.build()
    assert "keeps a violin" in chat.context("Скрипка", 600).blocks[-1].text


def test_a_text_is_embedded_once_for_a_model(library, chat, server):
    chat.build()
    server.requests.clear()
    branch = chat.branch()
    branch.edit(chat.messages()[0].id, "A new wording.")
    branch.build()
    chat.build()
    assert len(server.texts) == 1 and "A new wording." in server.texts[0]
    library.configure(embedding_model="another")
    chat.build()
    assert len(server.texts) == 1 + chat.message_count


def test_vectors_go_with_their_text(library, chat, tmp_path):
    chat.build()
    chat.edit(chat.recall("Скрипка")[0].message_id, "No instrument.")
    assert stored_vectors(tmp_path) == chat.message_count - 1
    library.delete_chat(chat.id)
    assert stored_vectors(tmp_path) == 0


def test_a_chat_can_be_written_during_every_call(chat, server, tmp_path):
    violin = chat.messages()[4]
    server.meanwhile = lambda: chat.edit(violin.id, "My brother keeps a mule.")
    chat.build()
    chat.context("Скрипка")
    chat.prompt()
    assert chat.recall("Мул")[0].text.count("mule") == 1
    assert violin.id in [hit.message_id for hit in chat.recall("Мул", 2)]
    assert stored_vectors(tmp_path) == chat.message_count


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (Scripted(status=503, body={}), "failing or busy"),
        (Scripted(status=404, body={}), "embedding_model"),
        (Scripted(body="<html>"), "a vector for each"),
        (Scripted(body={"data": [{"embedding": [1.0]}, 5]}), "a vector for each"),
    ],
)
def test_a_failing_model_is_reported_and_done_without(chat, server, failure, cause):
    server.failure = failure
    (error,) = chat.build().errors
    assert cause in error
    for query in ("violin", "a violin", "the violin"):
        assert "violin" in chat.recall(query)[0].text
    assert len(server.requests) <= 2


def test_memory_off_means_no_calls(chat, server):
    chat.toggle_memory(False)
    chat.build()
    chat.context("violin")
    assert chat.recall("violin")
    assert server.requests == []


def test_the_background_embeds_but_leaves_much_paid_work_for_the_go_ahead(tmp_path, server, tell):
    with opened(tmp_path / "a.db", server, background=True) as library:
        library.configure(approval_tokens=2000)
        large, small = tell(library, [("Ada", "A long speech. " * 1000)]), tell(library)
        deadline = time.monotonic() + 60
        while not stored_vectors(tmp_path) and time.monotonic() < deadline:
            time.sleep(0.02)
        assert "violin" in small.recall("Скрипка")[0].text
        assert stored_vectors(tmp_path) == small.message_count
        large.build()
        assert stored_vectors(tmp_path) == small.message_count + 1


def test_a_folder_with_no_model_is_reported(library, chat, tmp_path):
    library.configure(embedding_source="local", embedding_model=str(tmp_path))
    assert "has no model.onnx" in chat.build().errors[0]
    assert "violin" in chat.recall("violin")[0].text


def test_branches_with_different_models_do_not_undo_each_other_s_vectors(library, chat, server, tmp_path):
    library.profiles.reset("Default", "writer")
    chat.end_scene(chat.messages()[5].id)
    chat.build()
    assert any("opening words" in text for text in server.texts)  # Facts are embedded too.
    library.profiles.create("Other", copy_of="Default")
    library.profiles.configure("Other", embedding_model="another")
    branch = chat.branch()
    branch.use_profile("Other")
    branch.build()
    server.requests.clear()
    chat.build()
    branch.build()
    assert server.texts == []
    assert "violin" in chat.recall("Скрипка")[0].text
    library.delete_chat(branch.id)
    library.configure(embedding_model="a third")
    chat.build()
    assert stored_vectors(tmp_path) == chat.message_count


def test_a_pause_stops_a_connections_model(chat, server):
    chat.queue.pause()
    chat.build()
    assert not server.texts


def test_vectors_that_made_room_are_read_again(library, chat):
    chat.build()
    found, kept = chat.recall("Скрипка"), engine_of(library).caches
    (indexes,) = kept.search_indexes._things.values()
    ((_, index),) = indexes.values()
    assert found and index.corpus.embeddings().size
    kept.vectors.clear()
    assert index.corpus.embeddings() is None
    assert chat.recall("Скрипка") == found


@pytest.mark.parametrize(
    ("middle", "embedded"), [("Who had the violin?", "violin"), ("It rains.", "the mule")]
)
def test_of_a_long_turn_only_its_question_or_its_end_is_embedded(chat, server, middle, embedded):
    chat.build()
    mood = "The fog lies on the water, and nobody on the quay has a word to say. " * 5
    server.requests.clear()
    chat.context(f"{mood}{middle} {mood}I saddle the mule.")
    assert embedded in server.texts[0] and len(server.texts[0]) < 300
