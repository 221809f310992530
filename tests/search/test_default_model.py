"""The embedding model that a user gets without asking for one."""

import os
import subprocess
import sys
import threading
import time

import pytest
from typer.testing import CliRunner

import hitherto
from hitherto.cli.home import library_file
from hitherto.cli.main import app
from hitherto.engine import embedding
from hitherto.engine.embedding import ENGLISH_MODEL, MULTILINGUAL_MODEL, embed_texts, model_in_use
from hitherto.engine.handles import engine_of
from hitherto.llm import local_embeddings

LODGING = "How much does lodging cost?"
GERMAN = (
    "Ich habe den Schlüssel nicht, und du hast ihn auch nicht. Er ist mit dem Boot auf die Insel gefahren."
)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A machine with no model yet, whose hub fails, after a wait if `answers` is cleared."""

    class Hub:
        def __init__(self):
            self.asked, self.answers = [], threading.Event()

        def look_up(self, url, **_):
            self.asked.append("/".join(url.partition("/resolve/")[0].split("/")[-2:]))
            self.answers.wait(60)
            raise ConnectionError

    monkeypatch.delenv("HITHERTO_EMBEDDINGS")
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", (hub := Hub()).look_up)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(local_embeddings, "_loaded", {})
    monkeypatch.setattr(local_embeddings, "_failures", {})
    hub.answers.set()
    yield hub
    hub.answers.set()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_what_was_just_said_is_found_by_meaning(real_embedder, chat):
    assert "innkeeper" in chat.recall(LODGING)[0].text
    assert chat.search_notice is None


def test_appending_and_prompting_is_enough_to_get_vectors(real_embedder, chat):
    assert "10 messages" in chat.search_notice
    chat.prompt()
    until(lambda: chat.search_notice is None)


@pytest.mark.slow
def test_a_program_that_ends_amid_a_backlog_ends_well_and_keeps_what_is_done(real_embedder, tmp_path):
    script = """
import sys, time, hitherto
chat = hitherto.open(sys.argv[1]).create_chat()
chat.extend({"role": "user", "content": f"The caravan crossed dune {n}, and then it rested. " * 30} for n in range(400))
chat.recall("camels")
while "400" in (notice := chat.search_notice) or "not embedded yet" not in notice:
    time.sleep(0.01)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "a.db"], capture_output=True, env=os.environ
    )
    assert (done.returncode, done.stderr) == (0, b"")
    with hitherto.open(tmp_path / "a.db") as library:
        assert "not embedded yet" in (notice := library.chats()[0].search_notice) and "400" not in notice


def test_other_texts_are_embedded_with_the_chats_model(real_embedder, chat):
    with engine_of(chat).reading(chat.id) as opened:
        model = model_in_use(opened)
    inn, hotel, mule = embed_texts(engine_of(chat), opened, model, ["an inn", "a hotel", "a mule"])
    assert inn @ hotel > inn @ mule


def test_vectors_that_cost_nothing_are_in_no_archive(real_embedder, chat, tmp_path):
    chat.build()
    chat.export(tmp_path / "chat.json")
    with hitherto.open(None) as other:
        assert "10 messages" in other.import_file(tmp_path / "chat.json").chats[0].search_notice


def test_other_patterns_make_other_vectors(real_embedder, library, chat):
    assert chat.build().search_notice is None
    library.configure(strip_patterns=["The innkeeper.*"])
    assert "10 messages" in chat.search_notice


def test_no_turn_waits_for_the_download(hub, chat):
    hub.answers.clear()
    chat.prompt()
    until(lambda: hub.asked)
    assert chat.prompt() and "violin" in chat.recall("violin")[0].text
    assert "not downloaded yet" in chat.search_notice
    hub.answers.set()
    until(lambda: "cannot be downloaded" in chat.search_notice)


@pytest.mark.parametrize("command", ["recall", "search"])
def test_a_command_says_once_why_it_goes_by_words(hub, tell, command, caplog, monkeypatch):
    monkeypatch.setattr(embedding, "_SECONDS_TO_FINISH", 60)
    with hitherto.open(library_file()) as library:
        (chat := tell(library)).prompt()
    monkeypatch.setattr(embedding._backlog, "_last_failure", "")
    caplog.clear()
    result = CliRunner().invoke(app, [command, *[chat.id] * (command == "recall"), "violin"])
    assert (result.output + caplog.text).count("words alone") == 1
    assert "cannot be downloaded" in result.stderr and "keeps a violin" in result.stdout


def test_a_pause_does_not_stop_a_local_model(real_embedder, chat):
    chat.queue.pause()
    assert chat.build().search_notice is None
    assert "violin" in chat.recall("musical instrument")[0].text


def test_a_search_of_all_chats_tells_how_many_are_not_embedded(real_embedder, tell, monkeypatch):
    monkeypatch.setattr(embedding._backlog, "add", lambda _: None)
    with hitherto.open(library_file()) as library:
        done, waiting = tell(library), tell(library)
        done.share("done")
        done.build()
        waiting.append("user", "And the cello?")
    assert "1 chat not embedded yet" in CliRunner().invoke(app, ["search", "violin"]).stderr
    assert not CliRunner().invoke(app, ["search", "violin", "--pool", "done"]).stderr


def test_with_no_network_search_goes_by_words_and_says_so(hub, tell):
    with hitherto.open(library_file()) as library:
        chat = tell(library)
        report = chat.build()
    assert report.errors == () and "words alone" in report.search_notice
    for command in (["build", chat.id], ["queue", "status", chat.id], ["recall", chat.id, "violin"]):
        result = CliRunner().invoke(app, command)
        assert result.exit_code == 0 and "cannot be downloaded" in " ".join(result.output.split())
    assert "keeps a violin" in result.output
    assert "ok       Search goes by words alone" in CliRunner().invoke(app, ["doctor"]).output
    assert hub.asked == [ENGLISH_MODEL]


def test_recapping_a_file_downloads_nothing(hub, example):
    assert CliRunner().invoke(app, ["recap", str(example)]).exit_code == 0
    assert hub.asked == []


def test_a_setting_switches_it_off(hub, library, chat):
    library.configure(embedding_model="")
    assert chat.build().search_notice is None and chat.recall("violin") and chat.prompt()
    assert hub.asked == []


@pytest.mark.parametrize(
    ("text", "model"),
    [
        (GERMAN, MULTILINGUAL_MODEL),
        ("我把黄铜钥匙藏在第三级台阶下面了。", MULTILINGUAL_MODEL),
        ("Zoë and I had a crème brûlée at the café, and she said that it was très bien.", ENGLISH_MODEL),
    ],
)
def test_the_language_chooses_the_model(hub, library, tell, text, model):
    tell(library, [("Ada", "Hello, and welcome to the inn."), *[("Mara", text)] * 6]).build()
    assert hub.asked == [model]


def test_a_chat_keeps_the_multilingual_model(real_embedder, library, tell, monkeypatch):
    monkeypatch.setitem(local_embeddings._loaded, MULTILINGUAL_MODEL, real_embedder)
    chat = tell(library, [("Mara", GERMAN)] * 6)
    chat.build()
    chat.extend({"role": "user", "content": "And that is the end of it."} for _ in range(30))
    assert "30 messages" in chat.search_notice
