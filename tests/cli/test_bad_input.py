import os
import sqlite3
from contextlib import closing

import pytest

import hitherto


@pytest.mark.parametrize("command", ["recap", "import"])
@pytest.mark.parametrize(
    "content",
    [None, b"", b" \r\n\n", bytes(range(256)) * 8, b'[{"role": "user", "cont', b'{"a": 1}'],
    ids=["missing", "empty", "blank", "binary", "cut off", "no chat"],
)
def test_a_file_with_no_chat_in_it_is_named(run, refusal, tmp_path, command, content):
    if content is not None:
        (tmp_path / "odd.jsonl").write_bytes(content)
    assert "odd.jsonl" in refusal(command, tmp_path / "odd.jsonl")
    assert run("chats", "--json").json["chats"] == []


def test_a_file_cut_off_in_its_last_line_is_read_up_to_there(run, source):
    cut = source.read_bytes()[:-40]
    source.write_bytes(cut)
    outcome = run("recap", source, "--json")
    (warning,) = outcome.err.splitlines()
    assert (outcome.json["messages"], "line 13" in warning.lower()) == (11, True)
    assert source.read_bytes() == cut


@pytest.mark.parametrize(
    "command",
    ["show", "build", "context", "delete", "queue status"],
)
def test_an_unknown_chat_is_named(refusal, chat, command):
    assert "'Barge'" in refusal(*command.split(), "Barge")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("message edit Mill 99 text", "no message 99"),
        (f"message delete Mill {10**30}", "no message"),
        ("message select-swipe Mill 1 4", "no swipe 4"),
        ("message data Mill 1 mood", "KEY=VALUE"),
        ("branch Mill --at 1 --swipe 4", "no swipe 4"),
        ("scene remove Mill 2", "No scene ends"),
        ("versions show Mill chapter:1", "scene:12"),
        ("versions select Mill scene:1 7", "no version 7"),
        ("versions regenerate Mill scene:1", "needs a model"),
        ("queue cancel Mill scene-99", "no job"),
        ("sources Mill zeppelin", "No line"),
        ("settings recap_depth=deep", "recap_depth"),
        ("settings self=1", "no setting"),
        ("export Mill -o .", "folder"),
        ("recap .", "folder"),
    ],
)
def test_a_command_that_cannot_be_done_names_the_cause(refusal, chat, command, cause):
    assert cause in refusal(*command.split())


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("recpa", "recap"),
        ("recap", "file"),
        ("recap a --budget many", "--budget"),
        ("context Mill --budget -1", "--budget"),
        ("export Mill -o a --format pdf", "pdf"),
        ("chats --jsn", "--json"),
        ("chats --home", "--home"),
    ],
)
def test_a_mistyped_command_gets_one_line(refusal, command, cause):
    assert cause in refusal(*command.split(), code=2).lower()


@pytest.mark.parametrize("command", [[], ["scene"]])
def test_a_command_with_nothing_to_do_shows_its_help(run, command):
    outcome = run(*command, code=2)
    assert "Usage" in outcome.out + outcome.err
    assert "hitherto: " not in outcome.err


@pytest.mark.parametrize("below", ["", "inner"])
def test_a_home_that_is_a_file_is_left_alone(refusal, home, below):
    home.write_text("mine")
    assert "is a file" in refusal("chats", "--home", home / below)
    assert home.read_text() == "mine"


@pytest.mark.skipif(os.name != "posix", reason="Windows makes up a folder for any name")
def test_a_home_in_the_folder_of_no_user_is_named(refusal):
    assert "~no such user" in refusal("chats", "--home", "~no such user/stories")


def another_programs(file):
    with closing(sqlite3.connect(file)) as database:
        database.execute("CREATE TABLE recipes (name)")


def newer(file):
    hitherto.open(file).close()
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")


def cut_off(file):
    hitherto.open(file).close()
    file.write_bytes(file.read_bytes()[:6000])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (another_programs, "not a Hitherto library"),
        (newer, "newer"),
        (cut_off, "malformed"),
        (lambda file: file.write_text("Dear diary. " * 50), "not a database"),
    ],
)
def test_a_database_that_cannot_be_used_is_named_and_left_alone(refusal, home, make, cause):
    home.mkdir()
    make(file := home / "library.db")
    before = file.read_bytes()
    line = refusal("new", "Dawn")
    assert (cause in line, str(file) in line, file.read_bytes() == before) == (True, True, True)


def test_a_model_address_that_is_no_address_is_refused(refusal, chat, monkeypatch):
    monkeypatch.setenv("HITHERTO_BASE_URL", "my model")
    assert "http://" in refusal("build")
