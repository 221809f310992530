"""An export of all chats ends with what else the library has: cards, lorebooks, profiles and choices."""

import json

import pytest

import hitherto

BOOK = {"entries": {"0": {"key": ["mule"], "content": "Pudge is a mule."}}}


def export(description="A keeper.", **more):
    values = {
        "character/Orla": {"name": "Orla", "description": description},
        "character/Deleted": None,
        "character_lorebooks/Orla": ["World"],
        "persona/Ada": {"name": "Ada"},
        "group/Crew": {"name": "Crew", "members": ["Orla", "Tom"]},
        "lorebook/World": BOOK,
        "option/lorebooks": ["World"],
        "profile/default": {"writer": "builtin"},
    } | more
    parts = {key: json.dumps(value) for key, value in values.items()}
    return json.dumps({"conversations": [], "hitherto": {"belongings": parts}}).encode()


def outcomes(library, content):
    summary = library.import_files([("all.json", content)]).summary()
    kinds = ("characters", "personas", "groups", "lorebooks")
    return {one["name"]: one["outcome"] for kind in kinds for one in summary[kind]}, summary["warnings"]


@pytest.mark.parametrize("padding", [0, 2_000_000])
def test_what_is_lacking_is_added_and_nothing_else_changes(library, padding):
    names, settings = ("Orla", "Ada", "Crew", "World"), library.settings
    library.create_chat()
    brought, (warning,) = outcomes(library, export(padding=" " * padding))
    assert brought == dict.fromkeys(names, "new") and "lorebooks on every chat" in warning
    again, (warning, _) = outcomes(library, export("A thief."))
    assert again == dict.fromkeys(names, "unchanged") and "The one here is kept" in warning
    assert library.characters.get("Orla").description == "A keeper."
    assert library.settings == settings
    for character, is_known in (("Orla", True), ("Tom", False)):
        (chat := library.create_chat(character=character)).append("user", "The mule?")
        assert ("Pudge" in chat.context().text) == is_known


def furnished(library):
    """Its export, as the page makes it."""
    library.import_files([("all.json", export())])
    library.personas.default = "Ada"
    for name, share in (("Unused", 0.2), ("Orla's", 0.3), ("Usual", 0.4)):
        library.profiles.create(name)
        library.profiles.configure(name, memory_share=share)
    library.profiles.activate("Usual")
    library.profiles.assign("Orla's", character="Orla")
    library.set_memory_switch(default_enabled=False)
    (chat := library.create_chat(character="Orla")).append("user", "The mule?")
    chat.remember_other_chats(True)
    chat.share("stables")
    parts = library.moves.parts(chat.id)
    record = {"id": chat.id, "title": chat.title, "messages": [], "hitherto": parts}
    whole = {"conversations": [record], "hitherto": {"belongings": library.moves.belongings()}}
    return json.dumps({"export_date": "2026-01-01", "source": "browser-local"} | whole).encode()


def state(library):
    (old,), new = library.chats(), [library.create_chat(character=name) for name in ("Orla", "Tom")]
    chats = [(c.user, c.pools, c.memory_enabled, c.settings.model_dump()) for c in (old, *new)]
    new[1].toggle_memory(True)
    new[1].append("user", "The mule?")
    knows = "Pudge" in new[1].context().text
    for chat in new:
        library.delete_chat(chat.id)
    rosters = [roster.all() for roster in (library.characters, library.personas, library.groups)]
    return chats, knows, rosters, sorted(profile.name for profile in library.profiles.all())


@pytest.fixture
def empty():
    with hitherto.open(None) as library:
        yield library


def test_an_empty_library_becomes_what_the_exported_one_was(empty):
    with hitherto.open(None) as source:
        content, wanted = furnished(source), state(source)
        assert source.import_files([("all.json", content)]).warnings == [] and state(source) == wanted
    assert wanted[1]
    for outcome in ("new", "unchanged"):
        report = empty.import_files([("all.json", content)])
        assert (report.warnings, report.skipped, len(report.profiles)) == ([], [], 3)
        kinds = ("characters", "personas", "groups", "lorebooks", "profiles")
        assert {one["outcome"] for kind in kinds for one in report.summary()[kind]} == {outcome}
        assert state(empty) == wanted


def test_a_library_with_chats_gets_the_profiles_and_none_of_the_choices(library):
    own = library.create_chat(character="Orla")
    before = own.pools, own.settings, own.memory_enabled
    with hitherto.open(None) as source:
        (warning,) = library.import_files([("all.json", furnished(source))]).warnings
    assert "pools of characters" in warning and library.personas.default is None
    assert (own.pools, own.settings, own.memory_enabled) == before
    assert library.profiles.get("Unused").settings.memory_share == 0.2


def test_an_export_lifts_no_safeguard_and_has_no_connection(library):
    library.configure(spending_cap_tokens=1000)
    with hitherto.open(None) as source:
        source.connections.add("Mine", base_url="http://127.0.0.1:9/v1", model="m", api_key="sk-mine")
        content = furnished(source)
    assert b"sk-mine" not in content and b"127.0.0.1" not in content
    library.import_files([("all.json", content)])
    assert {profile.settings.spending_cap_tokens for profile in library.profiles.all()} == {1000}


@pytest.mark.parametrize(
    "content",
    [export()[:-40], *(export(**{key: 7}) for key in ("group/Crew", "option/profiles", "pools/characters"))],
    ids=["cut off", "no group", "no profiles", "no pools"],
)
def test_damage_is_reported_and_brings_nothing(library, content):
    brought, warnings = outcomes(library, content)
    assert not brought and "damaged" in warnings[0]
    with pytest.raises(hitherto.NotFoundError):
        library.characters.get("Orla")
