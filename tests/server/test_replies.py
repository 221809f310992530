import threading

import pytest
from support.model_server import Scripted
from support.served import Served

import hitherto
from hitherto.errors import StorageError
from hitherto.integrations.replies import turn
from hitherto.integrations.replies.turn import Received


def texts(chat):
    return [message.text for message in chat.messages()]


def held(text, **more):
    return Scripted(text, hold=threading.Event(), **more)


def start(socket, chat, content="Go on.", **fields):
    socket.send("chat", save_mode="server", conversation_id=chat.id, content=content, **fields)
    return socket.until("reply_text", "error")


def test_a_turn_streams_and_is_stored(chat, socket, chat_model):
    chat_model.reply(Scripted("Under the third step.", reasoning="She would know.", pace=0.02))
    ended = socket.play(chat.id, "Where is the key?")
    assert (ended["ending"], ended["text"]) == ("done", "Under the third step.")
    pieces = [seen["text"] for seen in socket.seen if seen["type"] == "reply_text"]
    assert "".join(pieces) == "Under the third step."
    assert socket.until("conversation_saved")["conversation_id"] == chat.id
    asked, reply = chat.messages()
    assert (asked.name, reply.name, reply.swipe.reasoning) == ("Ada", "Mara", "She would know.")
    sent = chat_model.replies[0].body["messages"]
    assert sent[0]["content"].startswith("You play Mara")
    assert sent[-1] == {"role": "user", "content": "Where is the key?"}


def test_text_arrives_before_the_reply_ends(chat, socket, chat_model):
    chat_model.reply(answer := held("First", rest=" and last."))
    assert start(socket, chat)["text"] == "First"
    answer.hold.set()
    assert socket.until("reply_ended")["text"] == "First and last."


def test_reasoning_in_tags_and_the_speakers_name_are_not_the_text(chat, socket, chat_model):
    chat_model.reply("<think>Be brief.</think> Mara: No.")
    socket.play(chat.id, "Well?")
    assert (chat.message_at(-1).text, chat.message_at(-1).swipe.reasoning) == ("No.", "Be brief.")


def test_a_turn_without_a_chat_makes_one_once(server, socket):
    assert socket.play(None, "A fresh start", turn_id="one")["ending"] == "done"
    socket.send("chat", save_mode="server", content="A fresh start", turn_id="one")
    socket.until("turn_accepted")
    assert [(chat.title, chat.message_count) for chat in server.library.chats()] == [("A fresh start", 2)]


def test_regenerating_adds_a_swipe_and_tells_the_model_nothing_of_the_old_one(chat, socket, chat_model):
    chat_model.reply("I sold it to Quillfeather.", "Under the step.")
    socket.play(chat.id, "Where is the key?")
    chat.end_scene(chat.message_at(-1).id)
    socket.play(chat.id, kind="regenerate")
    reply = chat.message_at(-1)
    assert [swipe.text for swipe in reply.swipes] == ["I sold it to Quillfeather.", "Under the step."]
    assert (reply.selected, reply.forgotten) == (1, False)
    assert chat_model.replies[1].body["messages"] == chat_model.replies[0].body["messages"]


def test_continuing_lengthens_the_last_reply(chat, socket, chat_model):
    chat_model.reply(Scripted("It is under", finish_reason="length"), " the third step.")
    assert socket.play(chat.id, "Where?")["ending"] == "cut_off"
    socket.play(chat.id, kind="continue")
    assert texts(chat) == ["Where?", "It is under the third step."]
    assert chat_model.replies[1].body["messages"][-2]["content"] == "It is under"


JOINS = [
    ("She rows out past the harbour wall and on toward the lightho", "use."),
    ('"I don', "'t know.\""),
    ("*She nods slowly", "*"),
    ("灯台へ", "向かった。"),
    ("The door shuts.", "\n\nMorning comes."),
    ("It is under", " the third step. "),
    ("Ha, ha,", " ha, ha, no."),
]


@pytest.mark.parametrize(("old", "more"), JOINS)
def test_continuing_adds_exactly_what_the_model_gave(chat, socket, chat_model, old, more):
    chat.append("assistant", old)
    chat_model.reply(more)
    assert socket.play(chat.id, kind="continue")["text"] == old + more
    assert texts(chat) == [old + more]


@pytest.mark.parametrize(("old", "more"), JOINS)
def test_a_model_that_does_as_asked_keeps_the_join_though_it_cannot_start_with_a_space(
    chat, socket, chat_model, old, more
):
    chat.append("assistant", old)
    chat_model.reply(Scripted("Not now.", status=402))
    socket.play(chat.id, kind="continue")
    *_, request, last_words = chat_model.replies[0].body["messages"][-1]["content"].split("\n")
    assert "copying its last words" in request
    chat_model.reply((last_words + more).strip())
    socket.play(chat.id, kind="continue")
    assert texts(chat) == [old + more.rstrip()]


@pytest.mark.parametrize(
    "answer",
    [
        "the key lies under the third step, by the door.",
        "...the key lies under the third step, by the door.",
        "Mara: the key lies under the third step, by the door.",
        "As I told you once before, the key lies under the third step, by the door.",
        "before, the key lies under the third step, by the door.",
        "<think>Where?</think>\n\n, by the door.",
    ],
)
def test_what_a_continuation_repeats_is_not_stored_twice(answer):
    old = "As I told you once before, the key lies under the third step"
    assert Received("Mara", old, "", [answer], complete=True).read()[0] == f"{old}, by the door."


def test_a_continuation_that_is_stopped_within_its_echo_changes_nothing(chat, socket, chat_model):
    chat.append("assistant", "It is under")
    chat_model.reply(held("It is", reasoning="Go on."))
    start(socket, chat, kind="continue")
    socket.send("stop", save_mode="server", conversation_id=chat.id)
    socket.until("reply_ended")
    assert texts(chat) == ["It is under"]


@pytest.mark.parametrize("mark", ["hide", "forget"])
def test_a_hidden_reply_is_not_continued_and_is_regenerated_as_a_new_one(chat, socket, chat_model, mark):
    getattr(chat, mark)(chat.append("assistant", "I cannot help with that.").id)
    assert "Unhide" in socket.play(chat.id, kind="continue")["message"]
    socket.play(chat.id, kind="regenerate")
    assert texts(chat) == ["I cannot help with that.", "Reply number 1."]


def test_impersonating_gives_a_draft_and_stores_nothing(chat, socket, chat_model):
    chat.append("assistant", "Who goes there?")
    chat_model.reply("Ada: Only me.")
    ended = socket.play(chat.id, kind="impersonate")
    assert (ended["text"], ended["message_id"], texts(chat)) == ("Only me.", None, ["Who goes there?"])
    assert "Ada's next turn" in chat_model.replies[0].body["messages"][-1]["content"]


def test_in_a_group_the_named_member_replies(server, socket, chat_model):
    server.library.groups.add("Crew", members=["Mara", "Tom"])
    chat = server.library.create_chat(character="Crew")
    socket.play(chat.id, "Anyone?", speaker="Tom")
    socket.play(chat.id)
    assert [message.name for message in chat.messages()[1:]] == ["Tom", "Mara"]
    assert "Reply as Tom" in chat_model.replies[0].text
    assert chat_model.replies[1].body["messages"][-1]["role"] == "user"


@pytest.mark.parametrize(("name", "is_hidden"), [("Mara", False), ("Mara", True), ("Old Wick", False)])
def test_in_a_group_a_reply_is_written_again_as_its_own_speaker(server, socket, chat_model, name, is_hidden):
    server.library.groups.add("Crew", members=["Mara", "Tom"])
    chat = server.library.create_chat(character="Crew")
    chat.append("user", "Tom?")
    chat.hide(chat.append("assistant", "He is out.", name).id, is_hidden)
    socket.play(chat.id, kind="regenerate")
    assert (chat.message_at(-1).name, chat.message_at(-1).text) == (name, "Reply number 1.")
    assert f"Reply as {name}" in chat_model.replies[0].text


def test_a_muted_member_answers_a_whisper_but_not_a_mention(server, socket):
    server.library.groups.add("Crew", members=["Mara", "Tom"], muted=["Tom"])
    chat = server.library.create_chat(character="Crew")
    socket.play(chat.id, "Tom?")
    socket.play(chat.id, "Psst.", to=["Tom"])
    assert [message.name for message in chat.messages()[1::2]] == ["Mara", "Tom"]


@pytest.mark.parametrize(
    "label", ["Orla Finch:", "Orla:", "**Orla:**", "**Orla Finch**:", "ORLA:", "Orla (whispering to Ada):"]
)
def test_a_speakers_name_in_any_form_is_not_the_reply(label):
    assert Received("Orla Finch", "", "", [label, " *She nods.*"]).read()[0] == "*She nods.*"


@pytest.mark.parametrize(
    "text", ["Orla nods: yes.", "*Orla: a name she hates.*", "Tom: Hello.", "Orlando: no."]
)
def test_what_only_looks_like_that_name_stays(text):
    assert Received("Orla Finch", "", "", [text]).read()[0] == text


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Tom: Aye.\n\n**Mara:** Cast off.\nNow.\nTom: Aye.\nMara: Good.", "Cast off.\nNow."),
        ("Mara: Cast off.\n\nTom (whispering to Ada): She is cross.", "Cast off."),
        ("She turns to Tom: go.\nTomorrow: rain.", None),
        ("Cast off.\n```\nMara: tired\nTom: wet\n```", None),
        ("Cast off.\n<details><summary>Status</summary>\nTom: wet\n</details>", None),
    ],
)
def test_in_a_group_a_reply_has_only_its_speakers_turn(server, socket, chat_model, said, kept):
    server.library.groups.add("Crew", members=["Mara", "Tom"])
    chat = server.library.create_chat(character="Crew")
    chat_model.reply(said)
    socket.play(chat.id, "Mara?")
    assert (chat.message_at(-1).name, chat.message_at(-1).text) == ("Mara", kept or said)


def test_a_reply_that_is_all_another_members_is_not_kept(server, socket, chat_model):
    server.library.groups.add("Crew", members=["Mara", "Tom"])
    chat = server.library.create_chat(character="Crew")
    chat_model.reply("Tom: She is out, and I know where.")
    assert "as Tom, not as Mara" in str(socket.play(chat.id, "Mara?"))
    assert [message.text for message in chat.messages()] == ["Mara?"]


def test_a_word_of_another_members_name_cuts_nothing():
    said = "She read the order.\nWatch: the north gate.\nThen she left."
    assert Received("Mara", "", "", [said], others=("Night Watch",), complete=True).read()[0] == said


def test_a_continued_reply_loses_none_of_what_it_had():
    old = "She reads the note.\nTom: back at six"
    received = Received(
        "Mara", old, "", [f"{old}, it says.\nTom: I am early."], others=("Tom",), complete=True
    )
    assert received.read()[0] == f"{old}, it says."


def test_the_prompt_on_show_is_the_one_that_an_empty_box_sends(server, chat, socket, chat_model):
    socket.play(chat.id, "Well?")
    chat.edit(chat.append("user", "Never mind.").id, " ")
    shown = server.get(f"/api/chats/{chat.id}/next-prompt").json()["messages"]
    socket.play(chat.id, " \n")
    assert shown == chat_model.replies[-1].body["messages"]
    assert shown[-1]["content"] == "[Ada says nothing. Write Mara's next turn.]"
    assert chat.message_count == 4


def test_stopping_keeps_what_came_and_hangs_up(chat, socket, chat_model):
    chat_model.reply(answer := held("Half"))
    start(socket, chat)
    socket.send("stop", save_mode="server", conversation_id=chat.id)
    assert socket.until("reply_ended")["ending"] == "stopped"
    assert texts(chat) == ["Go on.", "Half"]
    assert answer.hung_up.wait(20)


def test_a_reply_outlives_its_tab_and_a_resent_turn_doubles_nothing(server, chat, chat_model):
    chat_model.reply(answer := held("Half", rest=" and whole."))
    with server.socket() as first:
        start(first, chat, turn_id="t1")
    with server.socket() as second:
        assert second.until("reply_started")["text"] == "Half"
        second.send("chat", save_mode="server", conversation_id=chat.id, content="Go on.", turn_id="t1")
        second.until("turn_accepted")
        answer.hold.set()
        second.until("reply_ended")
    assert texts(chat) == ["Go on.", "Half and whole."]
    assert len(chat_model.replies) == 1


def test_a_second_turn_waits_for_the_first(chat, socket, chat_model):
    chat_model.reply(answer := held("Half"))
    start(socket, chat)
    assert "being written" in socket.play(chat.id, "Too soon")["message"]
    answer.hold.set()
    socket.until("reply_ended")
    assert texts(chat) == ["Go on.", "Half"]


def test_an_edit_during_a_reply_is_not_overwritten(chat, socket, chat_model):
    chat_model.reply(answer := held("Half", rest=" and whole."))
    start(socket, chat)
    chat.edit(chat.message_at(-1).id, "My own words.")
    answer.hold.set()
    socket.until("reply_ended")
    assert texts(chat) == ["Go on.", "My own words."]


def test_an_error_within_the_stream_is_shown_and_the_text_so_far_kept(chat, socket, chat_model):
    chat_model.reply(Scripted("So far", rest={"error": {"message": "Overloaded"}}))
    ended = socket.play(chat.id, "Go on.")
    assert ended["ending"] == "failed"
    assert "Overloaded" in ended["error"]
    assert texts(chat) == ["Go on.", "So far"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Scripted("No.", status=401), "needs an API key"),
        (Scripted(""), "empty reply"),
        (Scripted(body="<html>"), "web page"),
    ],
)
def test_a_failed_reply_leaves_nothing_behind(chat, socket, chat_model, answer, cause):
    chat_model.reply("Kept.", answer, answer)
    socket.play(chat.id, "One")
    assert cause in socket.play(chat.id, kind="regenerate")["error"]
    assert len(chat.message_at(-1).swipes) == 1
    assert cause in socket.play(chat.id, "Two")["error"]
    assert texts(chat) == ["One", "Kept.", "Two"]


def test_a_server_that_does_not_stream_is_read_too(chat, socket, chat_model):
    chat_model.reply(Scripted(body={"choices": [{"message": {"content": "All at once."}}]}))
    assert socket.play(chat.id, "Hello")["text"] == "All at once."


def test_with_no_model_the_message_is_kept_and_no_reply_is_faked(server, chat, socket):
    server.library.connections.delete("Stand-in")
    assert socket.play(chat.id, "Hello?")["error_type"] == "no_model"
    assert texts(chat) == ["Hello?"]


def test_a_turn_about_an_earlier_message_is_refused(chat, socket):
    first = chat.append("assistant", "One")
    chat.append("assistant", "Two")
    assert "Branch from it" in socket.play(chat.id, kind="regenerate", message_id=first.id)["message"]


@pytest.fixture
def as_it_was(chat):
    """The messages of a chat that is back at the first of three swipes."""
    reply = chat.append("assistant", "One")
    chat.swipe(reply.id, "Two")
    chat.swipe(reply.id, "Three")
    chat.select_swipe(reply.id, 0)
    return chat.messages()


@pytest.mark.parametrize("kind", ["send", "regenerate"])
def test_a_reply_without_words_changes_nothing(chat, as_it_was, socket, chat_model, kind):
    for failure in (Scripted("No.", status=402), Scripted("", reasoning="Hm.", finish_reason="length")):
        chat_model.reply(failure)
        assert socket.play(chat.id, kind=kind)["ending"] == "failed"
        assert chat.messages() == as_it_was

    chat_model.reply(held("", reasoning="Hm."))
    start(socket, chat, "", kind=kind)
    socket.send("stop", save_mode="server", conversation_id=chat.id)
    assert socket.until("reply_ended")["ending"] == "stopped"
    assert chat.messages() == as_it_was

    chat_model.reply(answer := held("Only a thought.", rest="</think>"))
    start(socket, chat, "", kind=kind)
    answer.hold.set()
    assert socket.until("reply_ended")["ending"] == "failed"
    assert chat.messages() == as_it_was


@pytest.mark.parametrize("kind", ["send", "regenerate", "continue"])
def test_a_server_that_dies_before_the_first_word_leaves_nothing(chat, as_it_was, socket, monkeypatch, kind):
    with monkeypatch.context() as patch:
        patch.setattr(turn, "LEASE_SECONDS", -1)
        turn.begin(chat, turn.Turn("lost", kind)).save("One" if kind == "continue" else "", "")
    assert chat.messages() == as_it_was
    socket.play(chat.id, "Well?")
    assert texts(chat) == ["One", "Well?", "Reply number 1."]


def test_a_replys_first_words_are_stored_before_they_are_shown(chat, as_it_was, socket, chat_model):
    chat_model.reply(answer := held("Fo", rest={"error": {"message": "Overloaded"}}))
    start(socket, chat, kind="regenerate")
    assert texts(chat) == ["Fo"]
    answer.hold.set()
    assert socket.until("reply_ended")["swipe"] == 3
    assert [swipe.text for swipe in chat.message_at(-1).swipes] == ["One", "Two", "Three", "Fo"]


def test_a_reply_keeps_its_place_if_the_chat_goes_on_before_its_first_word(chat):
    reply = turn.begin(chat, turn.Turn("slow", text="Who?"))
    chat.end_scene(chat.append("user", "Anyone?").id)
    chat.build()
    reply.finish("Quillfeather.", "")
    assert texts(chat) == ["Who?", "Quillfeather.", "Anyone?"]
    assert (chat.message_at(1).id, chat.scenes()[0].message_count) == (reply.message_id, 3)


def test_a_save_that_is_rolled_back_does_not_cost_the_rest_of_the_reply(chat, monkeypatch):
    def fail(*_):
        raise StorageError("The database went away.")

    reply = turn.begin(chat, turn.Turn("one", text="Go on."))
    assert reply.save("Half", "")
    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr("hitherto.store.database.advance_stamp", fail)
        reply.save("Half and", "")
    for _ in range(2):
        reply.finish("Half and whole.", "")
    assert texts(chat) == ["Go on.", "Half and whole."]


def test_a_reply_is_stopped_from_another_server(tmp_path, chat_model):
    chat_model.reply(held("Half"))
    file, model = tmp_path / "library.db", chat_model.connection
    with hitherto.open(file, model=model) as one, hitherto.open(file) as two:
        chat = one.create_chat()
        with Served(one) as first, Served(two) as second, first.socket() as here, second.socket() as there:
            start(here, chat)
            assert there.until("changed")["conversation_ids"] == [chat.id]
            there.send("stop", save_mode="server", conversation_id=chat.id)
            assert here.until("reply_ended")["ending"] == "stopped"
        assert texts(chat) == ["Go on.", "Half"]


@pytest.mark.parametrize("frame", ["{", "[]", '{"type": "dance"}', '{"type": "chat", "content": "No mode"}'])
def test_a_bad_frame_is_answered_and_stores_nothing(server, socket, frame):
    socket.connection.send(frame)
    assert socket.until("error")["error_type"] == "invalid_value"
    socket.send("ping")
    socket.until("pong")
    assert server.library.chats() == []


def test_half_an_emoji_does_not_cost_the_message(chat, socket):
    assert socket.play(chat.id, "Look \ud83d")["type"] == "reply_ended"
    assert texts(chat)[0] == "Look \ufffd"


def test_the_error_about_a_bad_message_names_its_turn_or_call(chat, socket):
    error = socket.play(chat.id, kind="dance", turn_id="t1")
    assert (error["error_type"], error["conversation_id"], error["turn_id"]) == (
        "invalid_value",
        chat.id,
        "t1",
    )
    socket.send("call", call_id="c1", turn_id=7, save_mode="none", method="GET", path="/api/with space")
    error = socket.until("error")
    assert (error["call_id"], error["turn_id"]) == ("c1", None)
