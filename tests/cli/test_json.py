import inspect
import json
import re

import pytest
import typer

from hitherto.cli.main import app
from hitherto.engine.handles import engine_of
from hitherto.public.library import Library


def commands(group):
    for command in group.commands.values():
        yield from commands(command) if hasattr(command, "commands") else [command]


def test_every_command_that_prints_a_result_has_json():
    printing = [
        command
        for command in commands(typer.main.get_command(app))
        if re.search(r"\b_?show\w*\(", inspect.getsource(command.callback).split('"""', 1)[-1])
    ]
    assert len(printing) > 40
    assert [one.name for one in printing if not any("--json" in it.opts for it in one.params)] == []


def test_what_a_change_prints_is_json_too(run):
    chat = run("new", "The mill", "--json").json["id"]
    message = run("message", "add", chat, "user", "The key is in the well.", "--json").json["id"]
    assert run("message", "hide", chat, message, "--json").json["hidden"] is True
    assert [pinned["id"] for pinned in run("pin", chat, message, "--json").json["messages"]] == [message]
    assert run("memory", chat, "off", "--json").json == {"memory_enabled": False}
    assert run("switch", "--global-mode", "on", "--json").json["global_mode"] is True
    assert run("persona", "default", "--json").json == {"default": None}
    token = run("user", "add", "Ada", "--json").json
    assert [one["id"] for one in run("token", "list", "--json").json["tokens"]] == [token["id"]]
    assert [user["name"] for user in run("user", "list", "--json").json["users"]] == ["Ada"]
    assert run("user", "limits", "Ada", "--storage-mb", 5, "--json").json["storage_mb"] == 5


@pytest.mark.parametrize(
    "switch",
    [{}, {"default_enabled": False}, {"global_mode": True}, {"global_mode": True, "global_enabled": False}],
)
def test_the_list_of_chats_says_of_memory_what_each_chat_says(run, chat, switch):
    library = Library(engine_of(chat), borrowed=True)
    _, on, off, declined = chats = [
        library.create_chat(title) for title in ("Unset", "On", "Off", "Declined")
    ]
    on.toggle_memory(True)
    off.toggle_memory(False)
    with engine_of(library).writing(declined.id) as opened:
        opened.decline_memory(True)
    library.set_memory_switch(**switch)
    listed = json.loads(run("chats", "--json").out)["chats"]
    assert [one["memory_enabled"] for one in listed] == [one.memory_enabled for one in (chat, *chats)]
