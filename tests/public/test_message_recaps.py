import time

import pytest
from support.model_server import ModelServer, stand_in
from support.turns import add_turns, blocks_of, markers_in

import hitherto


def test_the_scenes_one_call_recaps_each_of_its_messages(chat, model):
    messages = add_turns(chat, 7, scene_size=5)
    chat.build()
    assert model.kinds == ["scene"]
    recapped = [markers_in(chat.get_data(message.id, "memory")) for message in messages]
    assert recapped == [{0}, {1}, {2}, {3}, {4}, set(), set()]


def test_one_at_a_time_each_new_message_or_swipe_costs_one_call(library, chat, model):
    library.configure(message_recaps="each")
    messages = add_turns(chat, 3)
    chat.build()
    assert [markers_in(chat.get_data(message.id, "memory")) for message in messages] == [{0}, {1}, {2}]
    chat.swipe(messages[2].id, "Ada burned the barge mk9x.")
    chat.build()
    assert markers_in(chat.get_data(messages[2].id, "memory")) == {9}
    chat.select_swipe(messages[2].id, 0)
    chat.build()
    assert model.kinds == ["message"] * 4


def test_switched_off_there_are_scene_recaps_and_no_message_recaps(library, chat):
    library.configure(message_recaps="off")
    messages = add_turns(chat, 5, scene_size=5)
    chat.build()
    assert [chat.get_data(message.id, "memory") for message in messages] == [None] * 5
    assert (chat.combined_recap(), chat.scenes()[0].writer) == ("", "model")


def test_a_written_recap_has_every_field():
    def thinking(messages):
        return f"<think>It is about a lantern.</think>{stand_in(messages)}"

    started = time.time()
    with ModelServer(thinking) as server:
        connection = hitherto.Connection(server.url, "small", prefill="<think>")
        with hitherto.open(None, model=connection) as library:
            library.configure(message_recaps="each")
            chat = library.create_chat()
            (message,) = add_turns(chat, 1)
            chat.build()
            data = chat.get_data(message.id)
            assert data["settings_hash"] == library.settings.writing_hash
    assert markers_in(data["memory"]) == {0}
    assert (data["include"], data["profile_used"]) == ("Recap of message(s)", "Default")
    assert (data["prefill"], data["reasoning"]) == ("<think>", "It is about a lantern.")
    assert started - 1 <= data["timestamp"] / 1000 <= time.time() + 1
    assert not any(data.get(key) for key in ("error", "edited", "exclude"))


def test_a_recap_edited_by_hand_is_marked_and_outlives_a_build(chat):
    first = add_turns(chat, 5, scene_size=5)[0]
    chat.message_recap(first.id).edit("Mara lied about the lantern.")
    chat.build()
    assert [chat.get_data(first.id, key) for key in ("memory", "edited")] == [
        "Mara lied about the lantern.",
        True,
    ]
    assert "Mara lied about the lantern." in blocks_of(chat.context(), "recap")[0].text


def test_a_recap_set_as_data_reaches_the_context_and_cites_its_message(chat):
    first = add_turns(chat, 5, scene_size=5)[0]
    chat.set_data(first.id, memory="Mara lied about the lantern.")
    (recap,) = blocks_of(chat.context(), "recap")
    assert [line.message_ids for line in recap.lines if "lied" in line.text] == [(first.id,)]


@pytest.mark.parametrize("writes", [["memory edited"], ["memory", "edited"], ["edited", "memory"]])
def test_a_recap_set_as_edited_is_a_persons_note_and_outlives_an_edit(chat, writes):
    (message,) = add_turns(chat, 1)
    values = {"memory": "Mara lied about the lantern.", "edited": True}
    for keys in writes:
        chat.set_data(message.id, {key: values[key] for key in keys.split()})
    chat.edit(message.id, "Mara dropped the lantern.")
    assert chat.get_data(message.id, "memory") == "Mara lied about the lantern."


def test_an_excluded_recap_stays_readable_and_leaves_the_context(chat):
    first = add_turns(chat, 5, scene_size=5)[0]
    chat.build()
    chat.set_data(first.id, exclude=True)
    assert (markers_in(chat.get_data(first.id, "memory")), chat.get_data(first.id, "include")) == ({0}, None)
    assert markers_in([line.text for line in blocks_of(chat.context(), "recap")[0].lines]) == {1, 2, 3, 4}
    chat.exclude(first.id, False)
    assert 0 in markers_in(blocks_of(chat.context(), "recap")[0].text)


def test_a_scenes_last_message_shows_its_name_recap_and_versions(chat):
    last = add_turns(chat, 5, scene_size=5)[-1]
    chat.build()
    written = chat.scenes()[0].recap
    chat.rename_scene(last.id, "Dawn")
    chat.scene_recap(last.id).edit("They left at dawn.")
    data = chat.get_data(last.id)
    assert (data["scene_break_name"], data["scene_recap_memory"]) == ("Dawn", "They left at dawn.")
    assert (data["scene_recap_versions"], data["scene_recap_current_index"]) == (
        [written, "They left at dawn."],
        1,
    )


def test_scene_fields_set_as_data_are_the_scene(chat):
    middle = add_turns(chat, 6)[2]
    versions = ["They met.", "They parted."]
    chat.set_data(
        middle.id, scene_break_name="Dawn", scene_recap_versions=versions, scene_recap_current_index=0
    )
    scene = chat.scenes()[0]
    assert (scene.last_id, scene.title, scene.recap) == (middle.id, "Dawn", "They met.")
    chat.set_data(middle.id, scene_recap_current_index=1)
    assert chat.scenes()[0].recap == chat.get_data(middle.id, "scene_recap_memory") == "They parted."
    assert chat.get_data(middle.id, "scene_recap_versions") == versions


def test_an_index_counts_among_the_versions_that_come_with_it(chat):
    last = add_turns(chat, 5, scene_size=5)[-1]
    chat.build()
    chat.set_data(last.id, scene_recap_versions=["They met.", "They parted."], scene_recap_current_index=0)
    assert chat.scenes()[0].recap == "They met."


def test_a_new_recap_keeps_the_fields_that_come_with_it(chat):
    first = add_turns(chat, 5, scene_size=5)[0]
    chat.build()
    chat.set_data(first.id, memory="Mara lied.", include="Recap of message(s)")
    assert chat.get_data(first.id, "include") == "Recap of message(s)"


def test_data_that_is_read_and_written_back_changes_nothing(chat):
    last = add_turns(chat, 5, scene_size=5)[-1]
    chat.build()
    data, scenes = chat.get_data(last.id), chat.scenes()
    chat.set_data(last.id, data)
    assert (chat.get_data(last.id), chat.scenes()) == (data, scenes)


@pytest.mark.parametrize("mode", ["each", "with_scene"])
def test_a_failure_shows_on_its_message_after_a_restart_until_it_is_mended(file, mode):
    with hitherto.open(file, model=lambda _: "") as library:
        library.configure(message_recaps=mode, retry_seconds=0)
        chat = library.create_chat()
        last = add_turns(chat, 2, scene_size=2 if mode == "with_scene" else None)[-1]
        chat.set_data(last.id, error=None)
        (cause,) = chat.build().errors
    with hitherto.open(file, model=stand_in) as library:
        chat = library.chat(chat.id)
        assert chat.get_data(last.id, "error") == cause
        chat.build()
        assert (chat.get_data(last.id, "error"), markers_in(chat.get_data(last.id, "memory"))) == (None, {1})


def test_a_restart_writes_no_recap_again(file, model):
    with hitherto.open(file, model=model) as library:
        chat = library.create_chat()
        first = add_turns(chat, 5, scene_size=5)[0]
        chat.build()
        data = chat.get_data(first.id)
    with hitherto.open(file, model=model) as library:
        library.chat(chat.id).build()
        assert (library.chat(chat.id).get_data(first.id), model.kinds) == (data, ["scene"])


def test_the_combined_recap_joins_the_included_recaps_of_a_range(chat):
    ids = [message.id for message in add_turns(chat, 8, scene_size=4)]
    chat.build()
    chat.exclude(ids[2])
    chat.forget(ids[3])
    chat.set_data(ids[5], memory="Set by hand.")
    lines = chat.combined_recap(ids[1], ids[6]).split("\n")
    assert [markers_in(line) or line for line in lines] == [{1}, {4}, "Set by hand.", {6}]
    assert markers_in(chat.combined_recap()) == {0, 1, 4, 6, 7}


def test_a_correction_follows_each_edit_of_the_message_recap_that_shows_it():
    with hitherto.open(None) as library:
        chat = library.create_chat(character="Mara", user="Ada")
        said = chat.append("assistant", "Osric is expected at Marlow, as promised.")
        chat.end_scene(said.id)
        (scene := chat.scene_recap(said.id)).edit(scene.text.replace("Marlow", "Dunwich"))
        for old, new in (("Dunwich", "Exeter"), ("Exeter", "Filey")):
            (recap := chat.message_recap(said.id)).edit(recap.text.replace(old, new))
            assert new in (told := chat.context("Osric").text) and old not in told
