import json
from datetime import UTC, datetime

import pytest
from support.chat_files import HEADER, jsonl, line, read_chat

from hitherto.formats.chat_file import FileScene

MOMENT = datetime(2024, 3, 5, 14, 7, 9, tzinfo=UTC)
LOCAL = datetime(2024, 3, 5, 14, 7).astimezone()


@pytest.mark.parametrize(
    ("spelling", "moment"),
    [
        ("2024-03-05T14:07:09.000Z", MOMENT),
        ("2024-03-05 16:07:09+02:00", MOMENT),
        ("2024-03-05T14:07", LOCAL),
        ("2024-03-05", datetime(2024, 3, 5).astimezone()),
        (1709647629000, MOMENT),
        ("1709647629000", MOMENT),
        (1709647629, MOMENT),
        ("March 5, 2024 2:07pm", LOCAL),
        ("Mar 5, 2024 2:07PM", LOCAL),
        ("March 5, 2024 12:07am", LOCAL.replace(hour=0)),
        ("2024-03-05@14h07m09s123ms", MOMENT.replace(microsecond=123000)),
        ("2024-3-5@14h07m09s", MOMENT),
        ("2024-3-5 @14h 07m 09s 12ms", MOMENT.replace(microsecond=12000)),
        *((junk, None) for junk in ["", "soon", "2024-13-45", None, True, [], 10**30]),
    ],
)
def test_every_spelling_of_a_date_is_read(read, spelling, moment):
    sent_at = read(jsonl(line("Ada", "Hi", send_date=spelling))).messages[0].sent_at
    assert sent_at == moment
    assert sent_at is None or sent_at.tzinfo is UTC


def test_speakers_come_from_the_messages(read):
    solo = read(jsonl(HEADER, line("Mara", "Hi"), line("Ada", "Hello")))
    group = read(jsonl(line("Mara", "Hi"), line("Bram", "Post!"), line("Ada", "Hello")))
    assert (solo.character, solo.user, group.character, group.user) == ("Mara", "Ada", "", "Ada")
    assert [message.name for message in group.messages] == ["Mara", "Bram", "Ada"]


def test_hidden_messages_narrators_and_comments_are_told_apart(read):
    chat = read(
        jsonl(
            line("Ada", "Psst", is_system=True),
            line("System", "Fog.", is_system="", extra={"type": "narrator"}),
            line("Note", "Ask later.", is_system=True, extra={"type": "comment"}),
        )
    )
    states = [(message.role, message.hidden, message.forgotten) for message in chat.messages]
    assert states == [("user", True, False), ("system", False, False), ("system", True, True)]


def test_the_line_is_the_truth_for_its_selected_swipe(read):
    def extra(word):
        return {
            "reasoning": f"{word} thought",
            "auto_recap_memory": {"memory": f"{word} recap", "mood": word},
        }

    infos = [{"extra": extra("first")}, {"extra": extra("stale")}]
    swiped = line(
        "Mara", "Now", swipes=["First", "Stale"], swipe_id=1, swipe_info=infos, extra=extra("fresh")
    )
    (message,) = read(jsonl(swiped)).messages
    assert message.selected == 1
    assert [(one.text, one.reasoning, one.data, one.recaps[0].value) for one in message.swipes] == [
        ("First", "first thought", {"mood": "first"}, "first recap"),
        ("Now", "fresh thought", {"mood": "fresh"}, "fresh recap"),
    ]
    (recap,) = message.swipe.recaps
    assert (recap.fingerprint, recap.provenance.writer) == (message.swipe.fingerprint, "imported")
    assert "Now" not in json.dumps([message.foreign, message.swipe.foreign])


@pytest.mark.parametrize("index", [1.0, "1"])
def test_a_swipe_number_may_be_spelled_another_way(read, index):
    (message,) = read(jsonl(line("Mara", "New", swipes=["A", "Stale"], swipe_id=index))).messages
    assert [swipe.text for swipe in message.swipes] == ["A", "New"]


@pytest.mark.parametrize("junk", [None, 7, -1, "text", [], [None, 3], {"0": {}}, True])
@pytest.mark.parametrize("key", ["swipes", "swipe_id", "swipe_info", "extra", "name"])
def test_malformed_fields_never_cost_the_message(read, key, junk):
    chat = read(jsonl(line("Mara", "B", swipes=["A", "B"], swipe_id=1) | {key: junk}))
    assert (chat.messages[0].text, chat.warnings) == ("B", ())


@pytest.mark.parametrize("name", ["auto_recap_memory", "auto_recap", "auto_summarize_memory"])
def test_message_data_is_read_under_each_of_its_names(read, name):
    block = {"memory": "Ada waves.", "exclude": True, "scene_break": True, "scene_break_name": "Hello"}
    header = {"chat_metadata": {"auto_recap": {"enabled": False}}}
    chat = read(jsonl(header, line("Ada", "Hi", extra={name: block})))
    swipe = chat.messages[0].swipe
    assert (swipe.data, swipe.recaps[0].value) == ({"exclude": True}, "Ada waves.")
    assert (chat.scenes, chat.memory_enabled) == ((FileScene(0, "Hello"),), False)


@pytest.mark.parametrize(
    "version",
    [
        {"stage1": {"extracted": ["no"]}, "stage2": {"recap": {"outcomes": "A.", "state": "B."}}},
        {"stage1": {"extracted": ["no"]}, "stage3": {"developments": ["A."], "open": ["B."]}},
        {"recap": "A.\nB.", "atmosphere": "no", "setting_lore": [{"content": "no"}]},
        {"rc": "A.\nB.", "sl": []},
        {"chronological_items": ["A.", "B."]},
        ["A.", "B."],
        {"plot": ["A."], "goals": ["B."]},
        {"summary": "A.\nB.", "lorebooks": []},
        {"pending_decisions": ["B."], "events": ["A."], "secrets": {}},
        '```json\n{"recap": "A.\\nB."}\n```',
        "A.\nB.",
    ],
)
def test_each_shape_of_a_scene_recap_gives_its_text(read, version):
    versions = ["", "Older.", version if isinstance(version, str) else json.dumps(version)]
    block = {"scene_break": True, "scene_recap_versions": versions, "scene_recap_current_index": 9}
    chat = read(jsonl(line("Ada", "Hi", extra={"auto_recap_memory": block})))
    assert chat.scenes == (FileScene(0, "", ("Older.", "A.\nB."), 1),)


@pytest.mark.parametrize(
    ("name", "ends", "recapped"),
    [
        ("auto-recap-current/Mira - lighthouse", {3: "A storm", 7: "Odo had lent", 11: "Zoë returned"}, []),
        ("auto-recap-old/Mira - old", {3: "Tam agreed", 7: "Odo had lent"}, [0, 2]),
        ("auto-recap-documented/Mira - documented", {3: "Tam promised"}, [0, 1, 2, 6]),
    ],
)
def test_the_samples_of_auto_recap_give_their_scenes_and_recaps(shared, name, ends, recapped):
    chat = read_chat(shared / "samples" / "memory-extensions" / f"{name}.jsonl")
    assert [scene.last_index for scene in chat.scenes] == list(ends)
    assert all(scene.recaps[scene.selected].startswith(ends[scene.last_index]) for scene in chat.scenes)
    assert [index for index, message in enumerate(chat.messages) if message.swipe.recaps] == recapped
