import json

import pytest
from typer.testing import CliRunner

import hitherto
from hitherto.cli.main import app


def run(*arguments, stdin=None):
    outcome = CliRunner().invoke(app, arguments, input=stdin, catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout) if "--json" in arguments else outcome.stdout


def test_a_character_is_added_changed_greeted_and_deleted():
    run(
        "character", "add", "Mara", "first_mes=Hello, {{user}}.", "alternate_greetings=Well?", "scenario=1984"
    )
    run("character", "change", "Mara", "description=-", 'extensions={"fav": true}', stdin="Tall.\nDry.\n")
    card = run("character", "show", "Mara", "--json")
    assert (card["description"], card["scenario"], card["extensions"]) == (
        "Tall.\nDry.",
        "1984",
        {"fav": True},
    )
    run("persona", "add", "Ada")
    assert run("persona", "default", "Ada") == "Ada\n"
    run("new", "Ferry", "--character", "Mara")
    run("new", "Quiet", "--character", "Mara", "--no-greet")
    assert run("show", "Ferry", "--json")["messages"][0]["swipes"] == ["Hello, Ada.", "Well?"]
    assert run("show", "Quiet", "--json")["messages"] == []
    assert run("character", "list") == "Mara\n"
    run("character", "delete", "Mara")
    assert run("character", "list", "--json") == {"characters": []}


def test_a_chats_cast_is_shown_and_changed():
    run("group", "add", "Crew", "members=Mara", "members=Tobin")
    run("persona", "add", "Bo")
    run("new", "Barge", "--character", "Crew")
    assert run("cast", "Barge", "muted=Mara", "--json")["next_speaker"] == "Tobin"
    run("group", "change", "Crew", "muted=")
    assert {"user: Bo", "next_speaker: Mara"} <= set(run("cast", "Barge", "--persona", "Bo").splitlines())


@pytest.mark.parametrize("argument", ["extensions={", "extensions=3", "scenario", "mood=dry", "name=Other"])
def test_a_bad_field_is_named_and_adds_nothing(argument):
    with pytest.raises(hitherto.InvalidValueError, match=argument.partition("=")[0]):
        run("character", "add", "Mara", argument)
    assert run("character", "list") == ""
